// The passes over tile IR. `Passes.td` describes each.

#ifndef TRIC_TRANSFORMS_TILE_PASSES_H
#define TRIC_TRANSFORMS_TILE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tric::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tric/Transforms/Tile/Passes.h.inc"

} // namespace tric::tile

#endif
