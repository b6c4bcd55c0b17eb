// Whether two configurations of a kernel computed the same.

#ifndef TRIC_DRIVER_COMPARE_H
#define TRIC_DRIVER_COMPARE_H

#include "tric/Plan/Plan.h"
#include "tric/Support/Array.h"

namespace tric {

/// The error names the first element that differs by more than reordered sums explain. There is
/// one array for each parameter.
llvm::Error compareOutputs(const plan::EntryPoint &entry, std::span<const Array> expected,
                           std::span<const Array> actual);

} // namespace tric

#endif
