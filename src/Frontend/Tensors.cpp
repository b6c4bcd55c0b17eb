#include "Tensors.h"

#include "Arguments.h"
#include "Operators.h"
#include "Types.h"

namespace tric::frontend {
namespace {

using Axis = Tensor::Axis;

/// The stricter of two limits. Null is none.
template <typename Op>
mlir::Value tighten(Emitter &e, mlir::Value limit, mlir::Value other) {
  return limit ? e.map<Op>(limit, other) : other;
}

mlir::Value productOf(Emitter &e, ArrayRef<mlir::Value> factors) {
  mlir::Value product = e.index(1);
  for (mlir::Value factor : factors)
    product = e.multiply(product, factor);
  return product;
}

/// Whether the product of `sizes` is the true one, and has not wrapped around.
mlir::Value hasTrueProduct(Emitter &e, ArrayRef<mlir::Value> sizes) {
  if (llvm::count_if(sizes, [](mlir::Value size) { return constantOf(size) != 1; }) < 2)
    return e.flag(true);
  mlir::Value product;
  for (mlir::Value size : sizes) {
    mlir::Value factor = convert(e, Array{size, ElementType::I64}, ElementType::F64).ir;
    product = product ? e.map<arith::MulFOp>(product, factor) : factor;
  }
  return e.compare(FloatPredicate::OLT, product, e.floatLike(product, 0x1p63));
}

/// Leaves nothing inside the tensor where `condition` is false. A tensor of rank 0 gets a dropped
/// axis to say so.
void keepOnlyIf(Emitter &e, Tensor &tensor, mlir::Value condition) {
  if (tensor.axes.empty())
    tensor.axes.push_back({e.index(1), e.index(1), e.index(1), {}, 1, {}, {}, /*dropped=*/true});
  tensor.axes[0].size = e.select(condition, tensor.axes[0].size, e.index(0));
}

mlir::Value addressOfRow(Emitter &e, const Tensor &tensor, mlir::Value row) {
  mlir::Value pointer = e.map<tile::AddPtrOp>(tensor.base, e.multiply(row, tensor.axes[0].stride));
  return e.make<tile::PtrCastOp>(e.typeOf(ElementType::I64), pointer);
}

} // namespace

Tensor makeTensor(Emitter &e, const Array &pointer, ArrayRef<mlir::Value> sizes,
                  ArrayRef<mlir::Value> strides) {
  if (sizes.size() > maxRank)
    throw Failure(e.error(Diag::RankLimit) << "a tensor has at most " << maxRank
                                           << " axes, but this one would have " << sizes.size());
  Tensor tensor{pointer.ir, pointer.type.element, pointer.permission, strides.empty()};
  tensor.axes.resize(sizes.size());
  mlir::Value stride = e.index(1);
  for (size_t i = sizes.size(); i-- > 0;) {
    tensor.axes[i] = {sizes[i], strides.empty() ? stride : strides[i], sizes[i]};
    stride = e.multiply(stride, sizes[i]);
  }
  return tensor;
}

Tensor windowOf(Emitter &e, const Tensor &tensor, ArrayRef<Subscript> subscripts) {
  Tensor window = tensor;
  auto axis = window.axes.begin();
  bool isOutermost = true;
  for (const Subscript &subscript : completeSubscripts(e, subscripts, tensor.lengths().size())) {
    if (subscript.isNewAxis() || subscript.value.isTile())
      throw Failure(e.error(subscript.range, Diag::AtIndex)
                    << "'.at' takes only scalars and slices" << hint
                    << "gather, or add an axis, when you index the tensor that it gives");
    while (axis->dropped)
      ++axis;
    Axis old = *axis;
    auto inMemory = [&](mlir::Value index) {
      e.warnOfNarrowProducts(index);
      return e.add(old.offset ? old.offset : e.index(0), e.multiply(index, e.index(old.step)));
    };
    if (subscript.kind == Subscript::Index) {
      axis->offset = inMemory(toIndex(e, subscript.value, "an index"));
      axis->dropped = true;
      window.contiguous &= isOutermost;
      ++axis;
      continue;
    }

    auto bound = [&](const Value &value, mlir::Value standard) {
      return value.is<None>() ? standard : toIndex(e, value, "a slice's bound");
    };
    mlir::Value lo = bound(subscript.value, e.index(0)), hi = bound(subscript.end, old.length);
    int64_t step = stepOf(e, subscript);
    if (lo != e.index(0)) {
      axis->offset = inMemory(lo);
      axis->first = tighten<arith::MaxSIOp>(e, old.first, axis->offset);
    }
    if (hi != old.length)
      axis->end = tighten<arith::MinSIOp>(e, old.end, inMemory(hi));
    if (lo != e.index(0) || hi != old.length || step != 1) {
      std::optional<int64_t> known = e.polynomials.difference(hi, lo);
      mlir::Value extent = known ? e.index(*known) : e.subtract(hi, lo);
      axis->length = ceilDivide(e, e.map<arith::MaxSIOp>(extent, e.index(0)), step);
      axis->step = llvm::SaturatingMultiply<uint64_t>(old.step, step) & INT64_MAX;
      window.contiguous &= isOutermost && step == 1;
    }
    isOutermost = false;
    ++axis;
  }
  return window;
}

Tensor normalize(Emitter &e, const Tensor &tensor) {
  Tensor result = tensor;
  result.axes.clear();
  mlir::Value inside = e.flag(true);
  for (const Axis &axis : tensor.axes) {
    mlir::Value offset = axis.offset ? axis.offset : e.index(0);
    mlir::Value first = tighten<arith::MaxSIOp>(e, axis.first, e.index(0));
    mlir::Value end = tighten<arith::MinSIOp>(e, axis.end, axis.size);
    result.base = e.map<tile::AddPtrOp>(result.base, e.multiply(offset, axis.stride));
    if (axis.dropped) {
      inside = e.both(inside, e.within(offset, first, end));
      continue;
    }
    Axis &kept = result.axes.emplace_back();
    kept.size = ceilDivide(e, e.subtract(end, offset), axis.step);
    kept.stride = e.multiply(axis.stride, e.index(axis.step));
    kept.length = axis.length;
    kept.first = ceilDivide(e, e.subtract(first, offset), axis.step);
  }
  keepOnlyIf(e, result, inside);
  return result;
}

Tensor reshapeTensor(Emitter &e, const Value &value, const Value &shape, bool checked) {
  const Tensor &tensor = *value.get<Tensor>();
  if (!tensor.contiguous)
    throw Failure(
        e.error(value.range, Diag::ReshapeStrided)
        << "only a contiguous tensor can be reshaped, and this one may have gaps" << hint
        << "reshape the whole tensor before '.at', or reshape a tile that is read from it");
  SmallVector<mlir::Value> sizes;
  for (const Value &size : itemsOrSelf(shape)) {
    int64_t least = llvm::any_of(sizes, [](mlir::Value x) { return constantOf(x) == -1; }) ? 0 : -1;
    sizes.push_back(toIndex(e, size, "a size"));
    if (constantOf(sizes.back()).value_or(0) < least)
      throw Failure(e.error(size.range, Diag::NegativeSize)
                    << "a size cannot be negative, but this is " << toText(size) << hint
                    << "one size may be -1, for whatever keeps the total");
  }
  mlir::Value total = productOf(e, tensor.lengths());
  mlir::Value *open = llvm::find(sizes, e.index(-1));
  if (open != sizes.end())
    *open = e.index(1);
  mlir::Value isTrue = hasTrueProduct(e, sizes);
  if (open != sizes.end())
    *open = e.map<tile::FloorDivOp>(total, productOf(e, sizes));
  mlir::Value newTotal = productOf(e, sizes), fits = e.flag(true);
  std::optional<int64_t> excess = e.polynomials.difference(newTotal, total);
  if (excess.value_or(0) != 0 || isTrue == e.flag(false))
    throw Failure(e.error(shape.range, Diag::ReshapeTotal)
                  << "cannot reshape " << describe(value) << " to another number of elements");
  if (!excess) {
    fits = e.both(e.compare(Predicate::eq, newTotal, total), isTrue);
    if (checked)
      e.create<tile::AssertOp>(fits, "'reshape' must keep the tensor's total size");
  }

  // Whatever the sizes, the result must not reach outside the tensor that it is made from.
  Tensor flat = normalize(e, tensor);
  const Axis &rows = flat.axes[0];
  Array base{flat.base, {tensor.element, /*isPointer=*/true}, tensor.permission};
  Tensor result = makeTensor(e, base, sizes);
  result.firstAddress = tensor.firstAddress;
  result.endAddress = tensor.endAddress;
  auto isCut = [](const Axis &axis) { return !axis.dropped && (axis.first || axis.end); };
  if (llvm::any_of(tensor.axes, isCut)) {
    result.firstAddress =
        tighten<arith::MaxSIOp>(e, tensor.firstAddress, addressOfRow(e, flat, rows.first));
    result.endAddress =
        tighten<arith::MinSIOp>(e, tensor.endAddress, addressOfRow(e, flat, rows.size));
  } else {
    fits = e.both(fits, e.compare(Predicate::eq, rows.size, rows.length));
  }
  if (fits != e.flag(true))
    keepOnlyIf(e, result, fits);
  return result;
}

} // namespace tric::frontend
