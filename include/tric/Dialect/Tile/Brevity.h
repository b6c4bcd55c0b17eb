// A *brief* kernel goes without the fast paths that multiply its code, which are realigned vectors
// and a second copy for short rows. A kernel with hundreds of accesses is brief, and so are the
// steps of an entry point that has dozens, apart from their fast variants.

#ifndef TRIC_DIALECT_TILE_BREVITY_H
#define TRIC_DIALECT_TILE_BREVITY_H

#include "tric/Dialect/Tile/Tile.h"

namespace tric::tile {

inline constexpr llvm::StringLiteral briefAttrName = "tile.brief";

/// On an `scf.if` whose first side is just a faster copy of the second: a general variant drops it.
/// Its condition has the mark too, which keeps it from being merged with an equal one.
inline constexpr llvm::StringLiteral fastOnlyAttrName = "tile.fast_only";

inline bool isBrief(KernelOp kernel) { return kernel && kernel->hasAttr(briefAttrName); }

} // namespace tric::tile

#endif
