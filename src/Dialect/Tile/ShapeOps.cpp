#include "tric/Dialect/Tile/Tile.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace tric::tile {

LogicalResult IotaOp::verify() {
  return getType().getRank() == 1 ? success() : emitOpError("must have rank 1");
}

void IotaOp::inferResultRanges(ArrayRef<ConstantIntRanges>, SetIntRangeFn setRange) {
  unsigned bits = getType().getElementTypeBitWidth();
  setRange(getResult(), ConstantIntRanges::fromUnsigned(APInt(bits, 0),
                                                        APInt(bits, getType().getDimSize(0) - 1)));
}

#define KEEPS_RANGE(Op)                                                                            \
  void Op::inferResultRanges(ArrayRef<ConstantIntRanges> ranges, SetIntRangeFn setRange) {         \
    setRange(getResult(), ranges[0]);                                                              \
  }
KEEPS_RANGE(SplatOp)
KEEPS_RANGE(BroadcastOp)
KEEPS_RANGE(ReshapeOp)
KEEPS_RANGE(PermuteOp)
KEEPS_RANGE(SliceOp)
#undef KEEPS_RANGE

/// Moving the elements of a constant splat gives another.
static OpFoldResult foldSplat(Attribute source, RankedTensorType type) {
  auto splat = dyn_cast_or_null<SplatElementsAttr>(source);
  return splat ? splat.resizeSplat(type) : OpFoldResult();
}

OpFoldResult SplatOp::fold(FoldAdaptor adaptor) {
  if (isa_and_nonnull<IntegerAttr, FloatAttr>(adaptor.getSource()))
    return SplatElementsAttr::get(getType(), adaptor.getSource());
  return {};
}

LogicalResult BroadcastOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), to = getType().getShape();
  if (from.size() != to.size())
    return emitOpError("must keep the rank");
  for (auto [before, after] : llvm::zip(from, to))
    if (before != 1 && before != after)
      return emitOpError("can only repeat axes of size 1");
  return success();
}

/// Folds an operation for which two in a row are the same as the last alone.
template <typename Op>
static OpFoldResult foldChain(Op op, Attribute source) {
  if (op.getSource().getType() == op.getType())
    return op.getSource();
  if (auto previous = op.getSource().template getDefiningOp<Op>();
      previous && !op.getType().getEncoding()) {
    op.getSourceMutable().assign(previous.getSource());
    return op.getResult();
  }
  return foldSplat(source, op.getType());
}

OpFoldResult BroadcastOp::fold(FoldAdaptor adaptor) {
  return foldChain(*this, adaptor.getSource());
}

LogicalResult ReshapeOp::verify() {
  if (getSource().getType().getNumElements() != getType().getNumElements())
    return emitOpError("must keep the number of elements");
  return success();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) { return foldChain(*this, adaptor.getSource()); }

LogicalResult PermuteOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), order = getOrder();
  if (order.size() != from.size() ||
      llvm::any_of(order, [&](int64_t axis) { return axis < 0 || axis >= from.size(); }) ||
      !isPermutationVector(order))
    return emitOpError("must name each axis once");
  if (getType().getShape() != ArrayRef<int64_t>(applyPermutation(from, order)))
    return emitOpError("must have the source's shape in that order");
  return success();
}

OpFoldResult PermuteOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getOrder()) && getSource().getType() == getType())
    return getSource();
  if (auto previous = getSource().getDefiningOp<PermuteOp>()) {
    setOrder(applyPermutation(previous.getOrder(), getOrder()));
    getSourceMutable().assign(previous.getSource());
    return getResult();
  }
  return foldSplat(adaptor.getSource(), getType());
}

LogicalResult SliceOp::verify() {
  ArrayRef<int64_t> from = shapeOf(getSource()), to = getType().getShape();
  if (to.size() != from.size() || getOffsets().size() != from.size() ||
      getSteps().size() != from.size())
    return emitOpError("needs one offset, step and size for each axis");
  for (auto [size, count, offset, step] : llvm::zip(from, to, getOffsets(), getSteps())) {
    __int128 last = offset + __int128(count - 1) * step;
    if (step == 0 || offset < 0 || offset >= size || last < 0 || last >= size)
      return emitOpError("must lie inside the source");
  }
  return success();
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (getSource().getType() == getType() &&
      llvm::all_of(getOffsets(), [](int64_t at) { return at == 0; }))
    return getSource();
  return foldSplat(adaptor.getSource(), getType());
}

LogicalResult ConcatOp::verify() {
  if (getAxis() >= getType().getRank())
    return emitOpError("has no such axis");
  int64_t total = 0;
  for (Value source : getSources()) {
    SmallVector<int64_t> shape(shapeOf(source));
    if (shape.size() == getType().getRank())
      total += std::exchange(shape[getAxis()], getType().getDimSize(getAxis()));
    if (getType().getShape() != ArrayRef<int64_t>(shape))
      return emitOpError("needs sources that agree on the other axes");
  }
  if (total != getType().getDimSize(getAxis()))
    return emitOpError("must be as long as its sources together");
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getSources()[0].getType() == getType() ? getSources()[0] : Value();
}

LogicalResult TakeOp::verify() {
  if (getIndices().size() != shapeOf(getSource()).size())
    return emitOpError("needs one index for each axis");
  if (getElementTypeOrSelf(getSource()) != getElementTypeOrSelf(getType()))
    return emitOpError("must keep the element type");
  for (Value index : getIndices())
    if (index.getType() != withElement(getType(), getElementTypeOrSelf(index)))
      return emitOpError("needs indices of the result's shape");
  return success();
}

} // namespace tric::tile
