// `tile.convert` for the other families.

#ifndef TRIC_LOWERING_CONVERSIONS_H
#define TRIC_LOWERING_CONVERSIONS_H

#include "Emitter.h"

namespace tric::lowering {

/// `from` and `to` are element types, and `isUnsigned` describes the one that is an integer.
Values convert(Emitter &e, Values elements, mlir::Type from, mlir::Type to,
               bool isUnsigned = false);

} // namespace tric::lowering

#endif
