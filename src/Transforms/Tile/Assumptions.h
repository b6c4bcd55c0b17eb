// What a fast variant assumes about its launch.

#ifndef TRIC_TRANSFORMS_TILE_ASSUMPTIONS_H
#define TRIC_TRANSFORMS_TILE_ASSUMPTIONS_H

#include "tric/Dialect/Tile/Tile.h"

#include <string>

namespace tric::tile {

/// A `tile.bounded` or `tile.multiple_of` of a launch-invariant value.
struct Assumption {
  mlir::Operation *fact;
  /// The value in the kernel author's words.
  std::string subject;
};

/// States the assumptions that pay, each as weakly as it can. They still need their guards.
llvm::SmallVector<Assumption> stateAssumptions(KernelOp kernel);

} // namespace tric::tile

#endif
