// Scalars that are the same for every program of a launch, so that the stub can evaluate them.

#ifndef TRIC_ANALYSIS_INVARIANCE_H
#define TRIC_ANALYSIS_INVARIANCE_H

#include "mlir/IR/Builders.h"

namespace tric {

/// Whether `value` is a scalar that effect-free operations compute from kernel arguments,
/// constants, `tile.num_sms` and `tile.num_programs` alone. Branches may be among them, and
/// loops that are computed along with the conditions on which they run.
bool isLaunchInvariant(mlir::Value value);
/// The same, but the branches and loops may hold a `tile.assert` or `tile.assume`.
bool isInvariantButForChecks(mlir::Value value);

/// Whether `op` is or holds a math function, in whose last bits the stub and the GPU differ.
bool isApproximate(mlir::Operation *op);
/// Whether `value` is launch-invariant, and the stub gets for it what the GPU would.
bool isSameOnHost(mlir::Value value);

/// Clones the computation of a launch-invariant `value` at the builder's place. The copy has no
/// `tile.multiple_of` or `tile.bounded` in it, so a guard may test what those state. It has no
/// checks either.
mlir::Value materializeInvariant(mlir::OpBuilder &builder, mlir::Value value);

} // namespace tric

#endif
