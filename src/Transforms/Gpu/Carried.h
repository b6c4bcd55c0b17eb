// The values that loops and branches pass along.

#ifndef TRIC_TRANSFORMS_GPU_CARRIED_H
#define TRIC_TRANSFORMS_GPU_CARRIED_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tric::gpu {

/// One variable of a loop or branch: the results and block arguments that stand for it, and the
/// operands that flow into them. All have one type.
struct Carried {
  llvm::SmallVector<mlir::Value, 2> values;
  llvm::SmallVector<mlir::OpOperand *, 2> sources;
};

/// Empty unless `op` is an `scf.for`, `scf.while` or `scf.if`.
inline llvm::SmallVector<Carried> carriedBy(mlir::Operation *op) {
  namespace scf = mlir::scf;
  llvm::SmallVector<Carried> all;
  if (auto loop = llvm::dyn_cast<scf::ForOp>(op)) {
    for (auto [argument, result, first, next] :
         llvm::zip(loop.getRegionIterArgs(), loop.getResults(), loop.getInitArgsMutable(),
                   loop.getBody()->getTerminator()->getOpOperands()))
      all.push_back({{argument, result}, {&first, &next}});
  } else if (auto loop = llvm::dyn_cast<scf::WhileOp>(op)) {
    for (auto [argument, first, next] : llvm::zip(loop.getBeforeArguments(), loop.getInitsMutable(),
                                                  loop.getYieldOp()->getOpOperands()))
      all.push_back({{argument}, {&first, &next}});
    for (auto [argument, result, passed] : llvm::zip(loop.getAfterArguments(), loop.getResults(),
                                                     loop.getConditionOp().getArgsMutable()))
      all.push_back({{argument, result}, {&passed}});
  } else if (auto branch = llvm::dyn_cast<scf::IfOp>(op)) {
    for (auto [index, result] : llvm::enumerate(branch.getResults()))
      all.push_back(
          {{result},
           {&branch.thenYield()->getOpOperand(index), &branch.elseYield()->getOpOperand(index)}});
  }
  return all;
}

} // namespace tric::gpu

#endif
