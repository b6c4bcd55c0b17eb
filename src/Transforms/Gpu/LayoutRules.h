// What each operation wants of its layouts. `AssignLayouts` weighs these against each other.

#ifndef TRIC_TRANSFORMS_GPU_LAYOUTRULES_H
#define TRIC_TRANSFORMS_GPU_LAYOUTRULES_H

#include "tric/Dialect/TileGpu/TileGpu.h"

namespace tric::gpu {

/// The layout of a dot's accumulator and result.
Layout accumulatorLayout(mlir::Operation *dot);
/// The layout of a wgmma's left operand in registers.
Layout operandLayout(WgmmaOp dot);

/// A layout for `tile` that is contiguous along `axis`, in vectors of up to `width`.
Layout coalescedLayout(mlir::Value tile, int64_t axis, int64_t width, Shape reducedAxes = {});
/// The layout of a tile about which nothing is known.
Layout defaultLayout(mlir::Value tile, Shape reducedAxes = {});

/// Whether a global access in `layout` wastes so little that converting would cost more.
bool suitsAccess(mlir::Operation *access, const Layout &layout);

/// The layout of a shape operation's result that keeps `source` in its registers, and the reverse.
std::optional<Layout> forwardLayout(mlir::Operation *move, const Layout &source);
std::optional<Layout> backwardLayout(mlir::Operation *move, mlir::Value source,
                                     const Layout &result);

} // namespace tric::gpu

#endif
