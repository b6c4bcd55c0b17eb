// The accumulator's layout for a dot that each warp computes on its own.

#ifndef TRIC_LAYOUT_WARPMMA_H
#define TRIC_LAYOUT_WARPMMA_H

#include "tric/Layout/Layout.h"

namespace tric {

/// `shape` is `[M, N]` or `[batch, M, N]`. With `tensorCores` the layout is `mma.sync`'s, and
/// without, each thread has a small block of its own. The operands' buffers cover its overhang.
Layout warpMmaLayout(Shape shape, bool tensorCores, int64_t warps);

} // namespace tric

#endif
