// What it takes to run an operation earlier than where it stands.

#ifndef TRIC_TRANSFORMS_GPU_COMPUTATIONS_H
#define TRIC_TRANSFORMS_GPU_COMPUTATIONS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <optional>

namespace tric::gpu {

/// Operations of one block, in the order of the text. The last needs all the others.
using Computation = llvm::SmallVector<mlir::Operation *>;
using MayMove = llvm::function_ref<bool(mlir::Operation *)>;

/// `op` and what it needs from `first` on, if `mayMove` accepts all that it needs there.
std::optional<Computation> computationSince(mlir::Operation *first, mlir::Operation *op,
                                            MayMove mayMove);

/// The same for an `op` in the body of `loop`, if it needs no variable but the counter.
std::optional<Computation> computationFromCounter(mlir::scf::ForOp loop, mlir::Operation *op,
                                                  MayMove mayMove);

/// Whether `op` has no effects and no regions.
bool isArithmetic(mlir::Operation *op);

/// The condition on which `loop` has a first iteration.
mlir::Value makeEntryTest(mlir::OpBuilder &builder, mlir::Location loc, mlir::scf::ForOp loop);

} // namespace tric::gpu

#endif
