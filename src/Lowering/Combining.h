// Running the combiner of a reduction or scan.
//
// Most combiners simply run on overhang too, and that result is dropped. Some must be *guarded*: on
// values that the tile does not have, a loop may never end, and a check may fail.

#ifndef TRIC_LOWERING_COMBINING_H
#define TRIC_LOWERING_COMBINING_H

#include "Emitter.h"

namespace tric::lowering {

bool needsGuard(mlir::Region &combiner);

/// Where `condition` is false, skips the combiner and gives `earlier`.
Values combineIf(Emitter &e, llvm::Value *condition, mlir::Region &combiner, ValueList earlier,
                 ValueList later);

} // namespace tric::lowering

#endif
