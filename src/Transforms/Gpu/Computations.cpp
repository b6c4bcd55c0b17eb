#include "Computations.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Dialect/TileGpu/TileGpu.h"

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

static bool isApproximate(Operation *op) {
  return isa<tile::ApproxOp>(op) ||
         (isa<math::MathDialect>(op->getDialect()) && isa<FloatType>(op->getResultTypes()[0]) &&
          !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp,
               math::RoundEvenOp, math::SqrtOp, math::TruncOp>(op));
}

bool isSameOnHost(Value value) {
  if (!isLaunchInvariant(value))
    return false;
  llvm::SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op || isa<HostOp>(op))
      continue;
    auto check = [](Operation *inner) {
      return isApproximate(inner) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (op->walk(check).wasInterrupted())
      return false;
    needed.insert_range(inputsOf(op));
  }
  return true;
}

Value makeEntryTest(OpBuilder &builder, Location loc, scf::ForOp loop) {
  return builder.createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::slt, loop.getLowerBound(),
                                             loop.getUpperBound());
}

} // namespace tric::gpu
