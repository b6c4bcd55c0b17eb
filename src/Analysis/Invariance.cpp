#include "tric/Analysis/Invariance.h"

#include "tric/Dialect/TileGpu/TileGpu.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tric {

static bool isFact(Operation *op) {
  return isa<tile::MultipleOfOp, tile::BoundedOp, gpu::HostOp>(op);
}

static bool isCheck(Operation *op) { return isa<tile::AssertOp, tile::AssumeOp>(op); }

static bool isScalar(Type type) { return type.isIntOrFloat() || isa<tile::PointerType>(type); }

/// The values from outside that `op` and its regions use, if it only computes scalars from them.
static std::optional<SmallVector<Value>> inputsOf(Operation *op, bool despiteChecks) {
  SmallVector<Value> inputs;
  // A loop that the programs may skip need not end where they do.
  bool alwaysRuns = isa<tile::KernelOp>(op->getParentOp());
  WalkResult result = op->walk([&](Operation *inner) {
    if (isa<tile::ProgramIdOp, gpu::BlockIdOp>(inner) ||
        (!alwaysRuns && isa<LoopLikeOpInterface>(inner)) ||
        !llvm::all_of(inner->getResultTypes(), isScalar) ||
        (inner->getNumRegions() == 0 && !isMemoryEffectFree(inner) &&
         !(despiteChecks && isCheck(inner))))
      return WalkResult::interrupt();
    for (Value operand : inner->getOperands())
      if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
        inputs.push_back(operand);
    return WalkResult::advance();
  });
  return result.wasInterrupted() ? std::nullopt : std::optional(inputs);
}

/// The operations that compute `root`, operands first, if it is launch-invariant.
static std::optional<SmallVector<Operation *>> computationOf(Value root, bool despiteChecks) {
  SmallVector<Operation *> order;
  DenseSet<Operation *> seen;
  SmallVector<std::pair<Value, bool>> stack{{root, false}};
  while (!stack.empty()) {
    auto [value, operandsDone] = stack.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (operandsDone) {
      order.push_back(op);
      continue;
    }
    if (!op && !isa<tile::KernelOp>(value.getParentBlock()->getParentOp()))
      return std::nullopt;
    if (!op || !seen.insert(op).second)
      continue;
    std::optional<SmallVector<Value>> inputs = inputsOf(op, despiteChecks);
    if (!inputs)
      return std::nullopt;
    stack.push_back({value, true});
    for (Value input : *inputs)
      stack.push_back({input, false});
  }
  return order;
}

bool isLaunchInvariant(Value value) {
  return computationOf(value, /*despiteChecks=*/false).has_value();
}

bool isInvariantButForChecks(Value value) {
  return computationOf(value, /*despiteChecks=*/true).has_value();
}

bool isApproximate(Operation *op) {
  auto check = [](Operation *inner) {
    bool rounds = isa<tile::ApproxOp>(inner) ||
                  (isa<math::MathDialect>(inner->getDialect()) &&
                   isa<FloatType>(inner->getResultTypes()[0]) &&
                   !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp,
                        math::RoundEvenOp, math::SqrtOp, math::TruncOp>(inner));
    return rounds ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(check).wasInterrupted();
}

bool isSameOnHost(Value value) {
  if (!isLaunchInvariant(value))
    return false;
  llvm::SetVector<Value> needed;
  needed.insert(value);
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op || isa<gpu::HostOp>(op))
      continue;
    if (isApproximate(op))
      return false;
    needed.insert_range(*inputsOf(op, /*despiteChecks=*/false));
  }
  return true;
}

Value materializeInvariant(OpBuilder &builder, Value value) {
  std::optional<SmallVector<Operation *>> computation =
      computationOf(value, /*despiteChecks=*/true);
  assert(computation && "the value is not launch-invariant");
  IRMapping copies;
  for (Operation *op : *computation) {
    if (isFact(op)) {
      copies.map(op->getResult(0), copies.lookupOrDefault(op->getOperand(0)));
      continue;
    }
    builder.clone(*op, copies)->walk([](Operation *inner) {
      if (isFact(inner))
        inner->replaceAllUsesWith(inner->getOperands());
      if (isFact(inner) || isCheck(inner))
        inner->erase();
    });
  }
  return copies.lookupOrDefault(value);
}

} // namespace tric
