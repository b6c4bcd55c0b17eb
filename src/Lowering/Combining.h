// Running the combiner of a reduction or scan.
//
// Most combiners simply run on overhang too, and that result is dropped. One with a loop must not:
// on values that the tile does not have, the loop may never end.

#ifndef TRIC_LOWERING_COMBINING_H
#define TRIC_LOWERING_COMBINING_H

#include "Emitter.h"

namespace tric::lowering {

bool hasLoop(mlir::Region &combiner);

/// Where `condition` is false, skips the combiner and gives `earlier`.
Values combineIf(Emitter &e, llvm::Value *condition, mlir::Region &combiner, ValueList earlier,
                 ValueList later);

} // namespace tric::lowering

#endif
