// The values that the launch stub computes on the host.

#ifndef TRIC_FRONTEND_LAUNCHVALUES_H
#define TRIC_FRONTEND_LAUNCHVALUES_H

#include "Emitter.h"

namespace tric::frontend {

/// The same scalar, computed in the kernel's own block, with branches turned into selects. Fails
/// with an error at `range` if it depends on more than the arguments and `num_sms()`.
mlir::Value toLaunchValue(Emitter &e, mlir::Value value, SourceRange range);

} // namespace tric::frontend

#endif
