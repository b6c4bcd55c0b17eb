#include "Computations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tric::gpu {

static llvm::SetVector<Value> inputsOf(Operation *op) {
  llvm::SetVector<Value> inputs;
  inputs.insert_range(op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

std::optional<Computation> computationSince(Operation *first, Operation *op, MayMove mayMove) {
  llvm::SetVector<Operation *> ops;
  ops.insert(op);
  for (size_t i = 0; i < ops.size(); ++i) {
    for (Value input : inputsOf(ops[i])) {
      Operation *source = input.getDefiningOp();
      if (!source || source->getBlock() != first->getBlock() || source->isBeforeInBlock(first))
        continue;
      if (!mayMove(source))
        return std::nullopt;
      ops.insert(source);
    }
  }
  Computation ordered = ops.takeVector();
  llvm::sort(ordered, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return ordered;
}

std::optional<Computation> computationFromCounter(scf::ForOp loop, Operation *op, MayMove mayMove) {
  auto usesVariable = [&](Operation *each) {
    return llvm::any_of(inputsOf(each), [&](Value input) {
      return llvm::is_contained(loop.getRegionIterArgs(), input);
    });
  };
  std::optional<Computation> computation = computationSince(&loop.getBody()->front(), op, mayMove);
  return computation && llvm::none_of(*computation, usesVariable) ? computation : std::nullopt;
}

bool isArithmetic(Operation *op) { return !op->getNumRegions() && isMemoryEffectFree(op); }

Value makeEntryTest(OpBuilder &builder, Location loc, scf::ForOp loop) {
  return builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::slt, loop.getLowerBound(),
                                             loop.getUpperBound());
}

} // namespace tric::gpu
