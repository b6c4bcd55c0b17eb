#include "Rewriting.h"

#include "tric/Analysis/Ranges.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_FOLDRANGES
#include "tric/Transforms/Tile/Passes.h.inc"

static arith::CmpIPredicate signedForm(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  switch (predicate) {
  case ult:
    return slt;
  case ule:
    return sle;
  case ugt:
    return sgt;
  case uge:
    return sge;
  default:
    return predicate;
  }
}

/// Later passes know only the signed comparisons.
static bool makeSigned(arith::CmpIOp compare, Ranges &ranges) {
  arith::CmpIPredicate predicate = signedForm(compare.getPredicate());
  if (predicate == compare.getPredicate() || ranges.of(compare.getLhs()).first < 0 ||
      ranges.of(compare.getRhs()).first < 0)
    return false;
  compare.setPredicate(predicate);
  return true;
}

static std::optional<bool> outcomeOf(arith::CmpIOp compare, Ranges &ranges) {
  for (bool outcome : {true, false})
    if (auto order = inequalityOf(compare, outcome))
      if (ranges.isAtMost(order->lesser, order->greater, order->gap))
        return outcome;
  return std::nullopt;
}

/// A simpler value that is equal to the only result of `op`, or null.
static Value foldByRange(Operation *op, Ranges &ranges) {
  Value result = op->getResult(0);
  OpBuilder builder(op);
  if (auto [least, most] = ranges.of(result); least == most)
    return makeInteger(builder, op->getLoc(), result.getType(), least);
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (std::optional<bool> outcome = outcomeOf(compare, ranges))
      return makeInteger(builder, op->getLoc(), result.getType(), *outcome);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    for (int side : {0, 1})
      if (ranges.isAtMost(op->getOperand(side), op->getOperand(1 - side)))
        return op->getOperand(isa<arith::MinSIOp>(op) ? side : 1 - side);
  if (isa<FloorDivOp, FloorModOp, arith::DivUIOp, arith::RemUIOp>(op) &&
      ranges.of(op->getOperand(0)).first >= 0 &&
      ranges.isAtMost(op->getOperand(0), op->getOperand(1), 1))
    return isa<FloorModOp, arith::RemUIOp>(op)
               ? op->getOperand(0)
               : makeInteger(builder, op->getLoc(), result.getType(), 0);
  if (isa<math::AbsIOp>(op) && ranges.of(op->getOperand(0)).first >= 0)
    return op->getOperand(0);
  return {};
}

/// A small integer that goes to a narrow float, and on to a wider one, can go there directly.
static bool skipExactConversion(ConvertOp outer, Ranges &ranges) {
  auto inner = outer.getSource().getDefiningOp<ConvertOp>();
  if (!inner || !getElementTypeOrSelf(inner.getSource()).isInteger() ||
      !isa<FloatType>(getElementTypeOrSelf(outer.getType())))
    return false;
  auto [least, most] = ranges.of(inner.getSource());
  if (inner.getIsUnsigned() && least < 0) {
    least = 0;
    most = llvm::maxUIntN(
        std::min(getElementTypeOrSelf(inner.getSource()).getIntOrFloatBitWidth(), 63U));
  }
  int64_t exact =
      int64_t(1) << cast<FloatType>(getElementTypeOrSelf(inner.getType())).getFPMantissaWidth();
  if (least < -exact || most > exact)
    return false;
  outer.getSourceMutable().assign(inner.getSource());
  outer.setIsUnsigned(inner.getIsUnsigned());
  return true;
}

/// Whether a loop's body can be seen never to run.
static bool isEmpty(scf::ForOp loop, Ranges &ranges) {
  return ranges.isAtMost(loop.getUpperBound(), loop.getLowerBound());
}

bool foldRanges(KernelOp kernel) {
  Ranges ranges(kernel);
  SmallVector<std::pair<Value, Value>> folds;
  SmallVector<scf::ForOp> emptyLoops;
  bool changed = false;
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op); loop && isEmpty(loop, ranges))
      emptyLoops.push_back(loop);
    if (auto conversion = dyn_cast<ConvertOp>(op))
      changed |= skipExactConversion(conversion, ranges);
    if (op->getNumResults() != 1 || isa<arith::ConstantOp>(op) ||
        !getElementTypeOrSelf(op->getResult(0)).isInteger())
      return;
    if (auto compare = dyn_cast<arith::CmpIOp>(op))
      changed |= makeSigned(compare, ranges);
    if (Value simpler = foldByRange(op, ranges))
      folds.emplace_back(op->getResult(0), simpler);
  });
  // Going backward, a replacement that is itself replaced passes its new uses on.
  for (auto [value, simpler] : llvm::reverse(folds))
    value.replaceAllUsesWith(simpler);
  for (scf::ForOp loop : emptyLoops) {
    loop->replaceAllUsesWith(loop.getInitArgs());
    loop.erase();
  }
  return changed || !folds.empty() || !emptyLoops.empty();
}

namespace {

struct FoldRangesPass : impl::FoldRangesBase<FoldRangesPass> {
  void runOnOperation() override {
    if (foldRanges(getOperation()))
      simplify(getOperation());
  }
};

} // namespace

} // namespace tric::tile
