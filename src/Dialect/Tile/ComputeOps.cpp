#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace tric::tile {

// Conversions.

static bool saturates(const llvm::fltSemantics &type) { return APFloat::getSizeInBits(type) == 8; }

APFloat convertFloat(APFloat value, const llvm::fltSemantics &to) {
  bool negative = value.isNegative(), wasNan = value.isNaN(), inexact = false;
  value.convert(to, APFloat::rmNearestTiesToEven, &inexact);
  return saturates(to) && !wasNan && !value.isFinite() ? APFloat::getLargest(to, negative) : value;
}

APFloat convertToFloat(const APInt &value, bool isUnsigned, const llvm::fltSemantics &to) {
  // Any 64-bit integer is exact as a quad, so there is one rounding.
  APFloat wide(APFloat::IEEEquad());
  wide.convertFromAPInt(value, !isUnsigned, APFloat::rmNearestTiesToEven);
  return convertFloat(wide, to);
}

APInt convertToInteger(const APFloat &value, unsigned bits, bool isUnsigned) {
  llvm::APSInt result(bits, isUnsigned);
  bool exact = false;
  // APFloat clamps what is out of range, and gives 0 for NaN.
  value.convertToInteger(result, APFloat::rmTowardZero, &exact);
  return result;
}

/// A constant of `type`, scalar or tile, whose every element is `element`.
static Attribute constantLike(Type type, Attribute element) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? SplatElementsAttr::get(tile, element) : element;
}

LogicalResult ConvertOp::verify() {
  Type from = getElementTypeOrSelf(getSource()), to = getElementTypeOrSelf(getType());
  if (!isa<FloatType>(from) && !isa<FloatType>(to))
    return emitOpError("needs a float on one side");
  if (from.isInteger(1) || to.isInteger(1))
    return emitOpError("does not take i1");
  return success();
}

OpFoldResult ConvertOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType())
    return getSource();
  Type to = getElementTypeOrSelf(getType());
  auto toFloat = dyn_cast<FloatType>(to);

  // Widening a float is exact, so a later conversion may start from the narrow value. Only the way
  // back to an 8-bit float differs, by clamping infinity.
  if (auto previous = getSource().getDefiningOp<ConvertOp>()) {
    Type first = getElementTypeOrSelf(previous.getSource()),
         middle = getElementTypeOrSelf(getSource());
    if (isa<FloatType>(first) && isa<FloatType>(middle) &&
        byteWidthOf(first) < byteWidthOf(middle) && !(first == to && byteWidthOf(to) == 1)) {
      getSourceMutable().assign(previous.getSource());
      return getResult();
    }
  }

  APInt integer;
  APFloat real(0.0);
  if (matchPattern(adaptor.getSource(), m_ConstantInt(&integer)))
    return constantLike(getType(), FloatAttr::get(to, convertToFloat(integer, getIsUnsigned(),
                                                                     toFloat.getFloatSemantics())));
  if (!matchPattern(adaptor.getSource(), m_ConstantFloat(&real)))
    return {};
  if (toFloat)
    return constantLike(getType(),
                        FloatAttr::get(to, convertFloat(real, toFloat.getFloatSemantics())));
  return constantLike(
      getType(),
      IntegerAttr::get(to, convertToInteger(real, to.getIntOrFloatBitWidth(), getIsUnsigned())));
}

// Floor division.

static APInt floorDivide(const APInt &lhs, const APInt &rhs) {
  if (rhs.isZero())
    return lhs;
  return rhs.isAllOnes() ? -lhs : llvm::APIntOps::RoundingSDiv(lhs, rhs, APInt::Rounding::DOWN);
}

OpFoldResult FloorDivOp::fold(FoldAdaptor adaptor) {
  APInt lhs, rhs;
  if (matchPattern(adaptor.getRhs(), m_One()))
    return getLhs();
  if (!matchPattern(adaptor.getLhs(), m_ConstantInt(&lhs)) ||
      !matchPattern(adaptor.getRhs(), m_ConstantInt(&rhs)))
    return {};
  return constantLike(getType(),
                      IntegerAttr::get(getElementTypeOrSelf(getType()), floorDivide(lhs, rhs)));
}

OpFoldResult FloorModOp::fold(FoldAdaptor adaptor) {
  APInt lhs, rhs;
  Type element = getElementTypeOrSelf(getType());
  if (!matchPattern(adaptor.getRhs(), m_ConstantInt(&rhs)))
    return {};
  if (rhs.isZero() || rhs.isOne())
    return constantLike(getType(), IntegerAttr::get(element, 0));
  if (!matchPattern(adaptor.getLhs(), m_ConstantInt(&lhs)))
    return {};
  return constantLike(getType(), IntegerAttr::get(element, lhs - floorDivide(lhs, rhs) * rhs));
}

/// The least and greatest divisor, where zero counts as one, if none is negative.
static std::optional<std::pair<APInt, APInt>> positiveDivisors(const ConstantIntRanges &range) {
  if (range.smin().isNegative())
    return std::nullopt;
  APInt one(range.smin().getBitWidth(), 1);
  return std::pair(llvm::APIntOps::smax(range.smin(), one),
                   llvm::APIntOps::smax(range.smax(), one));
}

/// The numbers that are no larger in magnitude than some number of `range`.
static ConstantIntRanges eitherSign(const ConstantIntRanges &range) {
  if (range.smin().isMinSignedValue())
    return ConstantIntRanges::maxRange(range.smin().getBitWidth());
  APInt most = llvm::APIntOps::smax(range.smin().abs(), range.smax().abs());
  return ConstantIntRanges::fromSigned(-most, most);
}

void FloorDivOp::inferResultRanges(ArrayRef<ConstantIntRanges> ranges, SetIntRangeFn setRange) {
  const APInt &least = ranges[0].smin(), &most = ranges[0].smax();
  auto divisors = positiveDivisors(ranges[1]);
  if (!divisors)
    return setRange(getResult(), eitherSign(ranges[0]));
  auto [small, large] = *divisors;
  setRange(getResult(),
           ConstantIntRanges::fromSigned(floorDivide(least, least.isNegative() ? small : large),
                                         floorDivide(most, most.isNegative() ? large : small)));
}

void FloorModOp::inferResultRanges(ArrayRef<ConstantIntRanges> ranges, SetIntRangeFn setRange) {
  unsigned bits = ranges[0].smin().getBitWidth();
  auto divisors = positiveDivisors(ranges[1]);
  if (!divisors)
    return setRange(getResult(), eitherSign(ranges[1]));
  APInt most = divisors->second - 1;
  if (!ranges[0].smin().isNegative())
    most = llvm::APIntOps::smin(most, ranges[0].smax());
  setRange(getResult(), ConstantIntRanges::fromSigned(APInt(bits, 0), most));
}

LogicalResult ApproxOp::verify() {
  size_t count = getKind() == ApproxKind::Div ? 2 : 1;
  return getSources().size() == count ? success() : emitOpError("takes ") << count << " operands";
}

// Operations along an axis.

LogicalResult DotOp::verify() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs()), acc = shapeOf(getAcc());
  size_t rank = acc.size();
  if (rank < 2 || rank > 3 || lhs.size() != rank || rhs.size() != rank)
    return emitOpError("needs operands that all have rank 2, or all rank 3");
  if (lhs.drop_back() != acc.drop_back() || rhs.drop_back(2) != acc.drop_back(2) ||
      lhs.back() != rhs[rank - 2] || rhs.back() != acc.back())
    return emitOpError("needs the shapes [M, K], [K, N] and [M, N]");
  Type left = getElementTypeOrSelf(getLhs()), right = getElementTypeOrSelf(getRhs());
  Type sum = getElementTypeOrSelf(getAcc());
  if (left != right && !(left.isFloat(8) && right.isFloat(8)))
    return emitOpError("needs operands of one type");
  bool valid = left.isInteger(8) ? sum.isInteger(32)
               : left.isF64()    ? sum.isF64()
                                 : isa<FloatType>(left) && sum.isF32();
  return valid ? success() : emitOpError("cannot add products of ") << left << " to " << sum;
}

/// Checks a reduction or scan whose results have `shape`.
static LogicalResult verifyCombiner(Operation *op, ArrayRef<int64_t> shape) {
  SmallVector<Type> elements;
  if (op->getNumResults() != op->getNumOperands())
    return op->emitOpError("needs one result for each source");
  for (auto [source, result] : llvm::zip(op->getOperands(), op->getResults())) {
    elements.push_back(getElementTypeOrSelf(source));
    if (source.getType() != withElement(op->getOperand(0).getType(), elements.back()))
      return op->emitOpError("needs sources of one shape");
    if (shapeOf(result) != shape || getElementTypeOrSelf(result) != elements.back())
      return op->emitOpError("has a result of the wrong shape or element type");
  }
  Block &body = op->getRegion(0).front();
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), elements) ||
      !llvm::equal(body.getArgumentTypes(), llvm::concat<Type>(elements, elements)))
    return op->emitOpError("needs a combiner that takes two elements and yields one");
  return success();
}

LogicalResult ReduceOp::verifyRegions() {
  if (getSources().empty())
    return emitOpError("needs a source");
  SmallVector<int64_t> kept, dropped;
  for (auto [axis, size] : llvm::enumerate(shapeOf(getSources()[0])))
    llvm::is_contained(getAxes(), axis) ? dropped.push_back(axis) : kept.push_back(size);
  if (dropped.empty() || getAxes() != ArrayRef<int64_t>(dropped))
    return emitOpError("needs ascending axes of its source");
  if (dropped.size() > 1 && !getCommutative())
    return emitOpError("must be commutative to have several axes");
  return verifyCombiner(*this, kept);
}

LogicalResult ScanOp::verifyRegions() {
  if (getSources().empty() || getAxis() >= shapeOf(getSources()[0]).size())
    return emitOpError("has no such axis");
  return verifyCombiner(*this, shapeOf(getSources()[0]));
}

LogicalResult SortOp::verify() {
  if (isa<PointerType>(getElementTypeOrSelf(getSource())))
    return emitOpError("cannot sort pointers");
  return getAxis() < shapeOf(getSource()).size() ? success() : emitOpError("has no such axis");
}

LogicalResult HistogramOp::verify() {
  return getType().getRank() == 1 ? success() : emitOpError("must have rank 1");
}

} // namespace tric::tile
