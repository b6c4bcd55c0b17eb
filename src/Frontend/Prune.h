// Removes what the evaluator emitted in case it was needed.

#ifndef TRIC_FRONTEND_PRUNE_H
#define TRIC_FRONTEND_PRUNE_H

#include "tric/Dialect/Tile/Tile.h"

namespace tric::frontend {

/// Drops unused pure operations, and the values that branches and loops carry for nothing. Loads
/// and hints stay, used or not, since the interpreter checks them.
void prune(tile::KernelOp kernel);

} // namespace tric::frontend

#endif
