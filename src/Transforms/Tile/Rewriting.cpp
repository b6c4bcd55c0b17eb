#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"

using namespace mlir;

namespace tric::tile {

Value makeInteger(OpBuilder &builder, Location loc, Type type, int64_t number) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr value = builder.getIntegerAttr(
      element, APInt(64, number, true).sextOrTrunc(element.getIntOrFloatBitWidth()));
  if (auto tile = dyn_cast<RankedTensorType>(type))
    value = SplatElementsAttr::get(tile, Attribute(value));
  return arith::ConstantOp::create(builder, loc, value);
}

Value makeSplat(OpBuilder &builder, Location loc, Value scalar, ArrayRef<int64_t> shape) {
  if (shape.empty())
    return scalar;
  return SplatOp::create(builder, loc, RankedTensorType::get(shape, scalar.getType()), scalar);
}

Value resizeInteger(OpBuilder &builder, Location loc, Value value, unsigned bits) {
  unsigned own = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  Type type = withElement(value.getType(), builder.getIntegerType(bits));
  if (own < bits)
    return arith::ExtSIOp::create(builder, loc, type, value);
  return own > bits ? arith::TruncIOp::create(builder, loc, type, value) : value;
}

Operation *rebuild(OpBuilder &builder, Operation *op, ValueRange operands, TypeRange types) {
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  for (auto [result, type] : llvm::zip(copy->getResults(), types))
    result.setType(type);
  return copy;
}

std::optional<int64_t> integerOf(Value value) {
  APInt number;
  if (!matchPattern(value, m_ConstantInt(&number)))
    return std::nullopt;
  return number.getSExtValue();
}

bool isUniform(Value value) {
  SplatElementsAttr splat;
  return !isTile(value) || value.getDefiningOp<SplatOp>() ||
         matchPattern(value, m_Constant(&splat));
}

Value scalarOf(OpBuilder &builder, Value uniform) {
  if (SplatElementsAttr splat; matchPattern(uniform, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, uniform.getLoc(), splat.getSplatValue<TypedAttr>());
  return isTile(uniform) ? uniform.getDefiningOp<SplatOp>().getSource() : uniform;
}

bool containsDot(Operation *op) {
  return op->walk([](DotOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

bool containsLoop(Operation *op) {
  return op->walk([](LoopLikeOpInterface) { return WalkResult::interrupt(); }).wasInterrupted();
}

std::optional<Inequality> inequalityOf(arith::CmpIOp compare, bool outcome) {
  Value lhs = compare.getLhs(), rhs = compare.getRhs();
  switch (outcome ? compare.getPredicate() : arith::invertPredicate(compare.getPredicate())) {
  case arith::CmpIPredicate::slt:
    return Inequality{lhs, rhs, 1};
  case arith::CmpIPredicate::sle:
    return Inequality{lhs, rhs, 0};
  case arith::CmpIPredicate::sgt:
    return Inequality{rhs, lhs, 1};
  case arith::CmpIPredicate::sge:
    return Inequality{rhs, lhs, 0};
  default:
    return std::nullopt;
  }
}

SmallVector<Operation *> launchComputation(KernelOp kernel) {
  DenseSet<Operation *> needed;
  SmallVector<Operation *> computation;
  for (Operation &op : llvm::reverse(kernel.getBlock())) {
    if (needed.contains(&op))
      computation.push_back(&op);
    else if (!isa<ExtentOp, GridOp, RequireOp>(op))
      continue;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        needed.insert(operand.getDefiningOp());
    });
  }
  return computation;
}

bool launchMultiplies(KernelOp kernel) {
  return llvm::any_of(launchComputation(kernel), [](Operation *op) {
    return op->walk([](arith::MulFOp) { return WalkResult::interrupt(); }).wasInterrupted();
  });
}

void forgetFacts(Operation *launchOp) {
  OpBuilder builder(launchOp);
  for (OpOperand &operand : launchOp->getOpOperands())
    if (isInvariantButForChecks(operand.get()))
      operand.set(materializeInvariant(builder, operand.get()));
}

void isolateLaunchChecks(KernelOp kernel) {
  for (Operation &op : kernel.getBlock())
    if (isa<RequireOp, GuardOp, ExtentOp>(op))
      forgetFacts(&op);
}

} // namespace tric::tile
