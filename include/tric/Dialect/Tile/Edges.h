// The mark that `--tile-split-loops` leaves for later passes.

#ifndef TRIC_DIALECT_TILE_EDGES_H
#define TRIC_DIALECT_TILE_EDGES_H

#include "llvm/ADT/StringRef.h"

namespace tric::tile {

/// On an `scf.for` that runs only the few iterations at the edge of a mask.
inline constexpr llvm::StringLiteral edgeAttrName = "tile.edge";

} // namespace tric::tile

#endif
