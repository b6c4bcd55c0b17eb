// Local rewrites of dots, memory accesses and `exp`.

#include "Rewriting.h"

#include "tric/Analysis/Polynomial.h"

#include <numbers>

using namespace mlir;

namespace tric::tile {

/// `acc + dot(a, b, 0)` is `dot(a, b, acc)`.
template <typename Add>
static LogicalResult accumulateInDot(Add add, PatternRewriter &rewriter) {
  for (int side : {1, 0}) {
    auto dot = add->getOperand(side).template getDefiningOp<DotOp>();
    if (!dot || !dot->hasOneUse() || dot->getBlock() != add->getBlock() ||
        !(matchPattern(dot.getAcc(), m_AnyZeroFloat()) || matchPattern(dot.getAcc(), m_Zero())))
      continue;
    if (getElementTypeOrSelf(dot.getLhs()).isFloat(8) && dot.getPrecision() != Precision::Fast)
      continue;
    rewriter.replaceOp(add, rebuild(rewriter, dot,
                                    {dot.getLhs(), dot.getRhs(), add->getOperand(1 - side)},
                                    dot.getType()));
    return success();
  }
  return rewriter.notifyMatchFailure(add, "no operand is a product that may take the other");
}

/// `exp(x * c)` is `exp2(x * (c * log2 e))`. Three roundings of the argument cost less than the
/// 2^-21 x |x| that the language gives `exp` beyond `exp2`.
template <bool keepsScalars>
static LogicalResult scaleExponent(math::ExpOp op, PatternRewriter &rewriter) {
  auto product = op.getOperand().getDefiningOp<arith::MulFOp>();
  APFloat factor(0.0F);
  if (!getElementTypeOrSelf(op).isF32() || !product || !product->hasOneUse() ||
      !matchPattern(product.getRhs(), m_ConstantFloat(&factor)))
    return rewriter.notifyMatchFailure(op, "the argument is not scaled by a constant");
  if (keepsScalars && !isTile(op))
    return rewriter.notifyMatchFailure(op, "a size or the grid may depend on how it rounds");
  APFloat scaled =
      convertFloat(APFloat(factor.convertToFloat() * std::numbers::log2e), APFloat::IEEEsingle());
  if (!scaled.isNormal())
    return rewriter.notifyMatchFailure(op, "the new factor is out of range");
  Value constant = arith::ConstantOp::create(rewriter, op.getLoc(),
                                             rewriter.getFloatAttr(rewriter.getF32Type(), scaled));
  rewriter.replaceOpWithNewOp<math::Exp2Op>(
      op, arith::MulFOp::create(rewriter, product.getLoc(), product.getLhs(),
                                makeSplat(rewriter, op.getLoc(), constant, shapeOf(op))));
  return success();
}

// Rearrangements that a slice can do by itself.

template <typename Op>
static void rearrangeSlice(Op op, ArrayRef<int64_t> oldAxes) {
  SmallVector<int64_t> axes, steps;
  for (int64_t old : oldAxes) {
    axes.push_back(old < 0 ? -1 : op.getAxes()[old]);
    steps.push_back(old < 0 ? 1 : op.getSteps()[old]);
  }
  op.setAxes(axes);
  op.setSteps(steps);
}

static LogicalResult rearrangeInLoad(LoadOp load, PatternRewriter &rewriter) {
  Operation *move = load->hasOneUse() ? *load->user_begin() : nullptr;
  std::optional<SmallVector<int64_t>> axes = sourceAxesOf(move);
  if (!axes)
    return rewriter.notifyMatchFailure(load, "the only use is not a rearrangement");
  Type type = move->getResult(0).getType();
  SmallVector<Value> operands;
  for (Value operand : load->getOperands())
    operands.push_back(!isTile(operand) ? operand
                                        : rebuild(rewriter, move, operand,
                                                  withElement(type, getElementTypeOrSelf(operand)))
                                              ->getResult(0));
  auto moved = cast<LoadOp>(rebuild(rewriter, load, operands, type));
  rearrangeSlice(moved, *axes);
  rewriter.replaceOp(move, moved);
  return success();
}

static LogicalResult rearrangeInStore(StoreOp store, PatternRewriter &rewriter) {
  Operation *move = store.getValue().getDefiningOp();
  std::optional<SmallVector<int64_t>> axes = sourceAxesOf(move);
  if (!axes || !move->hasOneUse())
    return rewriter.notifyMatchFailure(store, "the value is not rearranged just for this");
  Value source = move->getOperand(0), mask = store.getMask();
  SmallVector<int64_t> inverse(shapeOf(source).size(), -1);
  for (auto [to, from] : llvm::enumerate(*axes))
    if (from >= 0)
      inverse[from] = to;
  Type maskType = withElement(source.getType(), rewriter.getI1Type());
  if (mask && isa<PermuteOp>(move))
    mask = PermuteOp::create(rewriter, store.getLoc(), maskType, mask, inverse);
  else if (mask)
    mask = ReshapeOp::create(rewriter, store.getLoc(), maskType, mask);
  rewriter.modifyOpInPlace(store, [&] {
    store.getValueMutable().assign(source);
    if (mask)
      store.getMaskMutable().assign(mask);
    rearrangeSlice(store, inverse);
  });
  return success();
}

/// A store converts last, which would hide from it how the value was rearranged.
static LogicalResult convertBeforeRearranging(ConvertOp convert, PatternRewriter &rewriter) {
  Operation *move = convert.getSource().getDefiningOp();
  if (!isa_and_nonnull<PermuteOp, ReshapeOp>(move) || !move->hasOneUse() || !convert->hasOneUse() ||
      !isa<StoreOp, PermuteOp, ReshapeOp>(*convert->user_begin()))
    return rewriter.notifyMatchFailure(convert,
                                       "it does not stand between a rearrangement and a store");
  Value source = move->getOperand(0);
  Type type = withElement(source.getType(), getElementTypeOrSelf(convert.getType()));
  Value converted =
      ConvertOp::create(rewriter, convert.getLoc(), type, source, convert.getIsUnsigned());
  if (auto permute = dyn_cast<PermuteOp>(move))
    rewriter.replaceOpWithNewOp<PermuteOp>(convert, convert.getType(), converted,
                                           permute.getOrder());
  else
    rewriter.replaceOpWithNewOp<ReshapeOp>(convert, convert.getType(), converted);
  return success();
}

// Masks.

static bool isZeroBits(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

template <typename Op>
static LogicalResult dropTrueMask(Op op, PatternRewriter &rewriter) {
  if (!op.getMask() || !matchPattern(op.getMask(), m_One()))
    return rewriter.notifyMatchFailure(op, "the mask may be false");
  rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
  return success();
}

template <typename Op>
static LogicalResult dropMaskedOut(Op op, PatternRewriter &rewriter) {
  if (!op.getMask() || !matchPattern(op.getMask(), m_Zero()))
    return rewriter.notifyMatchFailure(op, "the mask may be true");
  if constexpr (llvm::is_one_of<Op, StoreOp, ScatterOp>::value)
    rewriter.eraseOp(op);
  else if (op.getOther())
    rewriter.replaceOp(op, op.getOther());
  else
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, rewriter.getZeroAttr(op.getType()));
  return success();
}

template <typename Op>
static LogicalResult dropOther(Op op, PatternRewriter &rewriter) {
  bool readsAll = std::is_same_v<Op, GatherOp> && !op.getMask();
  if (!op.getOther() || !(readsAll || isZeroBits(op.getOther())))
    return rewriter.notifyMatchFailure(op, "`other` matters");
  rewriter.modifyOpInPlace(op, [&] { op.getOtherMutable().clear(); });
  return success();
}

/// `where(mask, load(p, mask), constant)` is `load(p, mask, constant)`.
static LogicalResult chooseInGather(arith::SelectOp select, PatternRewriter &rewriter) {
  auto gather = select.getTrueValue().getDefiningOp<GatherOp>();
  Operation *other = select.getFalseValue().getDefiningOp<arith::ConstantOp>();
  if (!gather || !other || !gather->hasOneUse() || gather.getMask() != select.getCondition())
    return rewriter.notifyMatchFailure(select, "not a choice between a masked read and a constant");
  rewriter.setInsertionPoint(gather);
  rewriter.replaceOpWithNewOp<GatherOp>(select, gather.getType(), gather.getPointer(),
                                        gather.getMask(), rewriter.clone(*other)->getResult(0));
  return success();
}

void addPeepholes(RewritePatternSet &patterns, bool keepsScalars) {
  patterns.add(accumulateInDot<arith::AddFOp>);
  patterns.add(accumulateInDot<arith::AddIOp>);
  patterns.add(keepsScalars ? scaleExponent<true> : scaleExponent<false>);
  patterns.add(rearrangeInLoad);
  patterns.add(rearrangeInStore);
  patterns.add(convertBeforeRearranging);
  patterns.add(dropTrueMask<LoadOp>);
  patterns.add(dropTrueMask<StoreOp>);
  patterns.add(dropTrueMask<GatherOp>);
  patterns.add(dropTrueMask<ScatterOp>);
  patterns.add(dropTrueMask<AtomicOp>);
  patterns.add(dropMaskedOut<LoadOp>);
  patterns.add(dropMaskedOut<StoreOp>);
  patterns.add(dropMaskedOut<GatherOp>);
  patterns.add(dropMaskedOut<ScatterOp>);
  patterns.add(dropOther<LoadOp>);
  patterns.add(dropOther<GatherOp>);
  patterns.add(chooseInGather);
}

} // namespace tric::tile
