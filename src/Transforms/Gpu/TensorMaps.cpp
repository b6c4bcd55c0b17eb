#include "TensorMaps.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/Steps.h"
#include "tric/Dialect/TileGpu/MapSteps.h"
#include "tric/Transforms/Tile/Variants.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tric::gpu {

static constexpr int64_t mostAxes = 5, mostStrideBytes = (int64_t(1) << 40) - 1;

bool mayUseTma(tile::KernelOp kernel) {
  return tile::targetOf(kernel).hasTma() && tile::mayHaveGuards(kernel);
}

std::optional<int64_t> steppedAxisOf(Shape shape, int64_t inner) {
  for (auto [axis, size] : llvm::enumerate(shape))
    if (axis != inner && size > 1)
      return axis;
  return std::nullopt;
}

std::optional<Coordinates> boxFor(const Panels &panels, Shape tile, Shape steps) {
  constexpr int64_t mostBoxSide = 256;
  Coordinates box = panels.shape;
  box[panels.inner] = panels.columnsPerPanel();
  std::optional<int64_t> stepped = steppedAxisOf(tile, panels.inner);
  if (stepped && box[*stepped] * steps[*stepped] > mostBoxSide) {
    int64_t side = mostBoxSide / steps[*stepped] / 8 * 8;
    while (side > 0 && box[*stepped] % side)
      side -= 8;
    box[*stepped] = side;
  }
  for (auto [axis, side] : llvm::enumerate(box))
    if (side < 1 || side * steps[axis] > mostBoxSide || (tile[axis] == 1 && side > 1))
      return std::nullopt;
  return box;
}

StringRef parameterNameOf(Value memory) {
  auto roots = rootsOf(memory);
  if (!roots || roots->empty())
    return "a tensor";
  BlockArgument root = roots->front();
  return cast<tile::KernelOp>(root.getOwner()->getParentOp())
      .getParam(root.getArgNumber())
      .getName();
}

void guardDistinct(BlockArgument input, BlockArgument output) {
  if (tile::isScratch(input) || tile::isScratch(output))
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(input.getLoc(), input.getOwner());
  Value first = tile::PtrCastOp::create(b, b.getI64Type(), input),
        second = tile::PtrCastOp::create(b, b.getI64Type(), output);
  Value differ = arith::CmpIOp::create(b, arith::CmpIPredicate::ne, first, second);
  tile::GuardOp::create(
      b, differ, b.getStringAttr(parameterNameOf(input) + " is not " + parameterNameOf(output)));
}

bool SliceAccess::stepsSuitTma(int64_t inner) const {
  for (auto [axis, step] : llvm::enumerate(steps))
    if (step != 1 && (!isa<tile::LoadOp>(op) || int64_t(axis) == inner || step > mostMapStep))
      return false;
  return true;
}

/// Whether a constant would fail the map's guards, so that no call could use the variant.
static bool failsGuards(tile::TensorOp tensor, int64_t contiguousAxis) {
  int64_t bytes = tile::byteWidthOf(tensor.getType().getElementType());
  for (auto [axis, sizeValue, strideValue] :
       llvm::enumerate(tensor.getSizes(), tensor.getStrides())) {
    int64_t size = getConstantIntValue(sizeValue).value_or(1),
            stride = getConstantIntValue(strideValue).value_or(16);
    if (size < 1 || size > mostTmaSize || stride < 1 || stride > mostStrideBytes / bytes ||
        (int64_t(axis) != contiguousAxis && stride * bytes % 16))
      return true;
  }
  return false;
}

bool SliceAccess::suitsTma(int64_t inner, int64_t leastRank) const {
  // A full-width access has an aligned base, aligned rows, an aligned start and a whole last chunk.
  AccessAttr access = accessOf(op);
  tile::TensorOp whole = tensor;
  Type element = whole.getType().getElementType();
  return !mask && !element.isInteger(1) && access.getAxis() == inner &&
         access.getWidth() * tile::byteWidthOf(element) == 16 &&
         whole.getType().getRank() >= leastRank && whole.getType().getRank() <= mostAxes &&
         stepsSuitTma(inner) && llvm::all_of(whole.getOperands(), isSameOnHost) &&
         !failsGuards(whole, axes[inner]);
}

/// Adds a guard that each of `values` lies from `least` to `most`, and is a multiple of `unit`.
static void guardRange(OpBuilder &builder, Location loc, ValueRange values, int64_t least,
                       int64_t most, int64_t unit, const Twine &reason) {
  auto constant = [&](int64_t number) {
    return arith::ConstantIntOp::create(builder, loc, number, 64);
  };
  Value holds = arith::ConstantIntOp::create(builder, loc, 1, 1);
  auto also = [&](arith::CmpIPredicate predicate, Value left, int64_t right) {
    holds = builder.createOrFold<arith::AndIOp>(
        loc, builder.createOrFold<arith::CmpIOp>(loc, predicate, left, constant(right)), holds);
  };
  for (Value value : values) {
    also(arith::CmpIPredicate::sge, value, least);
    also(arith::CmpIPredicate::sle, value, most);
    if (unit > 1)
      also(arith::CmpIPredicate::eq,
           builder.createOrFold<arith::AndIOp>(loc, value, constant(unit - 1)), 0);
  }
  tile::GuardOp::create(builder, loc, holds, builder.getStringAttr(reason));
}

std::pair<Value, SmallVector<Value>> SliceAccess::makeMap(Shape box, int64_t inner) const {
  tile::TensorOp original = tensor;
  int64_t rank = original.getType().getRank(),
          bytes = tile::byteWidthOf(original.getType().getElementType());

  // The buffer's rows follow the tile's axes. Those with a side of 1 may stand anywhere before the
  // last.
  Coordinates order{axes[inner]}, sides{box[inner]};
  std::optional<int64_t> stepped = steppedAxisOf(tile::shapeOf(dataOf(op)), inner);
  for (int64_t axis = int64_t(box.size()) - 1; axis >= 0; --axis)
    if (axis != inner && axis != stepped && axes[axis] >= 0)
      order.push_back(axes[axis]), sides.push_back(box[axis]);
  for (int64_t axis = rank - 1; axis >= 0; --axis)
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis), sides.push_back(1);
  if (stepped)
    order.push_back(axes[*stepped]), sides.push_back(box[*stepped]);

  Location loc = op->getLoc();
  OpBuilder builder = OpBuilder::atBlockBegin(&op->getParentOfType<tile::KernelOp>().getBlock());
  auto hoisted = [&](ValueRange values) {
    return llvm::map_to_vector(values,
                               [&](Value value) { return materializeInvariant(builder, value); });
  };
  Value base = materializeInvariant(builder, original.getBase());
  SmallVector<Value> sizes = hoisted(original.getSizes()), strides = hoisted(original.getStrides());
  SmallVector<Value> outerStrides = strides;
  outerStrides.erase(outerStrides.begin() + order[0]);
  StringRef name = parameterNameOf(original);
  guardRange(builder, loc, sizes, 1, mostTmaSize, 1, "each size of " + name + " is from 1 to 2^30");
  guardRange(builder, loc, outerStrides, 1, mostStrideBytes / bytes, 16 / bytes,
             "the strides of " + name + " are positive multiples of 16 bytes");
  Value address = tile::PtrCastOp::create(builder, loc, builder.getI64Type(), base);
  guardRange(builder, loc, address, 0, INT64_MAX, 16, name + " is aligned to 16 bytes");

  Value whole = tile::TensorOp::create(builder, loc, original.getType(), base, sizes, strides);
  Value map = TensorMapOp::create(builder, loc, whole, order, sides, sides[0] * bytes);
  if (llvm::any_of(steps, [](int64_t step) { return step != 1; }))
    map.getDefiningOp()->setAttr(
        stepsAttrName, builder.getDenseI64ArrayAttr(llvm::map_to_vector(order, [&](int64_t axis) {
          size_t side = llvm::find(axes, axis) - axes.begin();
          return side < steps.size() ? steps[side] : 1;
        })));
  return {map, llvm::map_to_vector(order, [&](int64_t axis) { return offsets[axis]; })};
}

} // namespace tric::gpu
