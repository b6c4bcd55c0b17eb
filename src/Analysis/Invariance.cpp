#include "tric/Analysis/Invariance.h"

#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tric {

static bool isFact(Operation *op) { return isa<tile::MultipleOfOp, tile::BoundedOp>(op); }

static bool keepsInvariance(Operation *op) {
  return op->getNumRegions() == 0 && isMemoryEffectFree(op) && !isa<tile::ProgramIdOp>(op) &&
         isa<tile::TileDialect, arith::ArithDialect, math::MathDialect>(op->getDialect());
}

/// The operations that compute `root`, operands first, if it is launch-invariant.
static std::optional<SmallVector<Operation *>> computationOf(Value root) {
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
    if (!value.getType().isIntOrFloat() && !isa<tile::PointerType>(value.getType()))
      return std::nullopt;
    if (op ? !keepsInvariance(op) : !isa<tile::KernelOp>(value.getParentBlock()->getParentOp()))
      return std::nullopt;
    if (!op || !seen.insert(op).second)
      continue;
    stack.push_back({value, true});
    for (Value operand : op->getOperands())
      stack.push_back({operand, false});
  }
  return order;
}

bool isLaunchInvariant(Value value) { return computationOf(value).has_value(); }

Value materializeInvariant(OpBuilder &builder, Value value) {
  std::optional<SmallVector<Operation *>> computation = computationOf(value);
  assert(computation && "the value is not launch-invariant");
  IRMapping copies;
  for (Operation *op : *computation) {
    if (isFact(op))
      copies.map(op->getResult(0), copies.lookupOrDefault(op->getOperand(0)));
    else
      builder.clone(*op, copies);
  }
  return copies.lookupOrDefault(value);
}

} // namespace tric
