// `load(a + (m + i0) * lda + (k + i1), (m + i0 < M) & (k + i1 < K))` is the slice at `[m, k]` of a
// tensor over `a` with the sizes `[M, K]` and the strides `[lda, 1]`.
//
// The mask gives each axis its offset and size. What is left of the address goes into the base if
// it is launch-invariant, and otherwise into the offset of an axis that the mask does not bound.

#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Polynomial.h"
#include "tric/Analysis/Ranges.h"
#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/Raised.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_RAISEACCESSES
#include "tric/Transforms/Tile/Passes.h.inc"

/// Polynomials that stay below this cannot wrap when a few are added.
static constexpr WideInt safeMagnitude = WideInt(1) << 60;
/// The limits of a tensor map.
static constexpr size_t maxRank = 5;
static constexpr int64_t maxSize = INT32_MAX, rowMultiple = 128;
static constexpr int maxMaskParts = 64;

namespace {

struct SliceAxis {
  /// The tile's axis that walks this one, or -1.
  int64_t tileAxis = -1;
  int64_t side = 1;
  Polynomial stride, offset;
  /// What the mask says: the size, and which offset is not negative.
  std::optional<Polynomial> size, natural;

  bool isMasked() const { return size || natural; }
  bool isContiguous() const { return stride == Polynomial::number(1); }
};

struct Slice {
  Value base;
  Polynomial baseOffset;
  SmallVector<SliceAxis> axes;
};

class SliceMatcher {
public:
  explicit SliceMatcher(KernelOp kernel) : ranges(kernel) {}

  std::optional<Slice> match(Operation *access);
  Value evaluate(OpBuilder &builder, Location loc, const Polynomial &polynomial) const;

private:
  bool matchMask(Value mask, SmallVector<SliceAxis *> axes, int &parts);
  bool matchBound(arith::CmpIOp compare, ArrayRef<SliceAxis *> axes);
  void placeTerm(Slice &slice, const Monomial &monomial, int64_t coefficient);
  std::optional<int64_t> roomFor(const SliceAxis &axis);

  bool isInvariant(Variable variable);
  Polynomial invariantPart(const Polynomial &polynomial);
  std::optional<std::pair<WideInt, WideInt>> safeRangeOf(const Polynomial &polynomial);

  bool isNeverNegative(const Polynomial &polynomial);

  Ranges ranges;
  PolynomialReader reader;
  DenseMap<Variable, bool> invariance;
};

} // namespace

bool SliceMatcher::isInvariant(Variable variable) {
  auto [place, isNew] = invariance.try_emplace(variable);
  if (isNew)
    place->second = variable >= firstScalar && isSameOnHost(reader.scalarOf(variable));
  return place->second;
}

Polynomial SliceMatcher::invariantPart(const Polynomial &polynomial) {
  return polynomial.filter([&](const Monomial &monomial) {
    return llvm::all_of(monomial, [&](Variable variable) { return isInvariant(variable); });
  });
}

/// The range of a polynomial of scalars, if it is far from wrapping.
std::optional<std::pair<WideInt, WideInt>> SliceMatcher::safeRangeOf(const Polynomial &polynomial) {
  WideInt least = 0, most = 0;
  for (auto &[monomial, coefficient] : polynomial.terms) {
    WideInt low = coefficient, high = coefficient;
    for (Variable variable : monomial) {
      auto [first, last] = ranges.of(reader.scalarOf(variable));
      std::tie(low, high) = std::minmax({low * first, low * last, high * first, high * last});
      if (std::max(-low, high) > safeMagnitude)
        return std::nullopt;
    }
    least += low;
    most += high;
  }
  if (std::max(-least, most) > safeMagnitude)
    return std::nullopt;
  return std::pair(least, most);
}

bool SliceMatcher::isNeverNegative(const Polynomial &polynomial) {
  auto range = safeRangeOf(polynomial);
  if (!range || range->first >= 0)
    return range.has_value();
  std::optional<LinearForm> sum = LinearForm();
  for (auto &[monomial, coefficient] : polynomial.terms) {
    if (!sum || monomial.size() > 1)
      return false;
    sum = monomial.empty() ? sum->plus(coefficient)
                           : sum->plus(ranges.formOf(reader.scalarOf(monomial[0])), coefficient);
  }
  return sum && ranges.isNeverNegative(*sum);
}

/// Reads `offset + i < size` or `offset + i >= 0`. `axes` has the slice's axis for each of the
/// comparison's own.
bool SliceMatcher::matchBound(arith::CmpIOp compare, ArrayRef<SliceAxis *> axes) {
  std::optional<Inequality> order = inequalityOf(compare, true);
  if (!order)
    return false;
  std::optional<Polynomial> lesser = reader.read(order->lesser);
  std::optional<Polynomial> greater = reader.read(order->greater);
  if (!lesser || !greater)
    return false;
  bool isUpper = *greater == greater->scalarPart();
  Polynomial index = isUpper ? *lesser : *greater, limit = isUpper ? *greater : *lesser;
  Polynomial start = index.scalarPart();
  SliceAxis *axis = nullptr;
  for (auto [position, candidate] : llvm::enumerate(axes))
    if (index - start == Polynomial::term({Variable(position)}))
      axis = candidate;
  if (!axis || limit != limit.scalarPart() || !safeRangeOf(start))
    return false;

  if (!isUpper) {
    if (axis->natural || !safeRangeOf(limit))
      return false;
    axis->natural = start - limit - Polynomial::number(order->gap);
    return true;
  }
  Polynomial size = invariantPart(limit);
  // A limit that becomes the size just as it is may be anything.
  bool isVerbatim = size == limit && order->gap == 1;
  if (axis->size || (!isVerbatim && (!safeRangeOf(size) || !safeRangeOf(limit - size))))
    return false;
  axis->offset = start - (limit - size);
  axis->size = size + Polynomial::number(1 - order->gap);
  return true;
}

bool SliceMatcher::matchMask(Value mask, SmallVector<SliceAxis *> axes, int &parts) {
  Operation *op = mask.getDefiningOp();
  if (!op || ++parts > maxMaskParts)
    return false;
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return matchBound(compare, axes);
  if (isa<arith::AndIOp, BroadcastOp>(op))
    return llvm::all_of(op->getOperands(),
                        [&](Value part) { return matchMask(part, axes, parts); });
  std::optional<SmallVector<int64_t>> sourceAxes = sourceAxesOf(op);
  if (!sourceAxes)
    return false;
  SmallVector<SliceAxis *> inner(shapeOf(op->getOperand(0)).size());
  for (auto [axis, source] : llvm::zip(axes, *sourceAxes))
    if (source >= 0)
      inner[source] = axis;
  return matchMask(op->getOperand(0), inner, parts);
}

/// A constant size that no index on `axis` reaches, if a tensor map can have it.
std::optional<int64_t> SliceMatcher::roomFor(const SliceAxis &axis) {
  auto range = safeRangeOf(axis.offset);
  if (!range || !(axis.natural || isNeverNegative(axis.offset)))
    return std::nullopt;
  int64_t size = std::max<int64_t>(int64_t(range->second) + axis.side, 1);
  if (axis.isContiguous())
    size = int64_t(llvm::alignTo(size, rowMultiple));
  return size <= maxSize ? std::optional(size) : std::nullopt;
}

/// Puts a term that differs between programs or iterations into some axis's offset.
void SliceMatcher::placeTerm(Slice &slice, const Monomial &monomial, int64_t coefficient) {
  Monomial fixed, varying;
  for (Variable variable : monomial)
    (isInvariant(variable) ? fixed : varying).push_back(variable);
  for (SliceAxis &axis : slice.axes) {
    auto &[stride, scale] = *axis.stride.terms.begin();
    if (axis.isMasked() || axis.stride.terms.size() > 1 || stride != fixed || scale < 0 ||
        coefficient % scale != 0)
      continue;
    SliceAxis moved = axis;
    moved.offset = axis.offset + Polynomial::term(varying, coefficient / scale);
    if (roomFor(moved)) {
      axis = moved;
      return;
    }
  }
  slice.axes.push_back(
      {.stride = Polynomial::term(fixed, coefficient), .offset = Polynomial::term(varying)});
}

std::optional<Slice> SliceMatcher::match(Operation *access) {
  std::optional<Polynomial> address = reader.read(memoryOf(access));
  if (!address)
    return std::nullopt;
  ArrayRef<int64_t> shape = shapeOf(memoryOf(access));
  Slice slice;
  for (auto [position, side] : llvm::enumerate(shape)) {
    Polynomial stride = address->factorOf(position);
    if (side > 1 && (stride.terms.empty() || stride != invariantPart(stride)))
      return std::nullopt;
    if (side > 1)
      slice.axes.push_back({int64_t(position), side, stride});
  }
  if (slice.axes.size() < 2 || llvm::none_of(slice.axes, std::mem_fn(&SliceAxis::isContiguous)))
    return std::nullopt;

  SmallVector<SliceAxis *> byPosition(shape.size());
  for (SliceAxis &axis : slice.axes)
    byPosition[axis.tileAxis] = &axis;
  if (int parts = 0; maskOf(access) && !matchMask(maskOf(access), byPosition, parts))
    return std::nullopt;
  Polynomial rest = address->scalarPart();
  for (SliceAxis &axis : slice.axes) {
    if (axis.natural && !axis.size)
      axis.offset = *axis.natural;
    // The slice checks for negative indices, so the mask must too, unless there are none.
    if (axis.natural ? axis.natural != axis.offset : !isNeverNegative(axis.offset))
      return std::nullopt;
    rest = rest - axis.offset * axis.stride;
  }

  Polynomial fixed = invariantPart(rest);
  for (auto &[monomial, coefficient] : (rest - fixed).terms) {
    if (monomial.size() == 1 && isa<PointerType>(reader.scalarOf(monomial[0]).getType()))
      return std::nullopt;
    placeTerm(slice, monomial, coefficient);
  }
  slice.baseOffset = fixed.filter([&](const Monomial &monomial) {
    if (monomial.size() != 1 || !isa<PointerType>(reader.scalarOf(monomial[0]).getType()))
      return true;
    slice.base = reader.scalarOf(monomial[0]);
    return false;
  });
  for (SliceAxis &axis : slice.axes) {
    if (std::optional<int64_t> room = axis.size ? std::nullopt : roomFor(axis))
      axis.size = Polynomial::number(*room);
    if (!axis.size)
      return std::nullopt;
  }
  auto depthOf = [](const SliceAxis &axis) {
    return std::pair(axis.tileAxis >= 0 && axis.isContiguous(), axis.tileAxis);
  };
  llvm::stable_sort(slice.axes, [&](const SliceAxis &first, const SliceAxis &second) {
    return depthOf(first) < depthOf(second);
  });
  return slice.axes.size() <= maxRank ? std::optional(slice) : std::nullopt;
}

Value SliceMatcher::evaluate(OpBuilder &builder, Location loc, const Polynomial &polynomial) const {
  Value sum = makeInteger(builder, loc, builder.getI64Type(), 0);
  for (auto &[monomial, coefficient] : polynomial.terms) {
    Value product = makeInteger(builder, loc, builder.getI64Type(), coefficient);
    for (Variable variable : monomial)
      product = arith::MulIOp::create(builder, loc, reader.scalarOf(variable), product);
    sum = arith::AddIOp::create(builder, loc, product, sum);
  }
  return sum;
}

static void replaceBySlice(Operation *access, const Slice &slice, const SliceMatcher &matcher) {
  OpBuilder builder(access);
  Location loc = access->getLoc();
  Type type = accessedType(access);
  SmallVector<Value> sizes, strides, offsets;
  SmallVector<int64_t> axes(shapeOf(type).size(), -1), steps(axes.size(), 1);
  for (auto [index, axis] : llvm::enumerate(slice.axes)) {
    sizes.push_back(matcher.evaluate(builder, loc, *axis.size));
    strides.push_back(matcher.evaluate(builder, loc, axis.stride));
    offsets.push_back(matcher.evaluate(builder, loc, axis.offset));
    if (axis.tileAxis >= 0)
      axes[axis.tileAxis] = index;
  }
  Value base =
      AddPtrOp::create(builder, loc, slice.base, matcher.evaluate(builder, loc, slice.baseOffset));
  auto memory = MemoryType::get(builder.getContext(), sizes.size(), getElementTypeOrSelf(type));
  Value tensor = TensorOp::create(builder, loc, memory, base, sizes, strides);
  tensor.getDefiningOp()->setAttr(raisedAttrName, builder.getUnitAttr());
  if (auto atomic = dyn_cast<AtomicOp>(access)) {
    atomic.getTensorMutable().assign(tensor);
    atomic.getOffsetsMutable().assign(offsets);
    atomic.setAxes(axes);
  } else if (auto gather = dyn_cast<GatherOp>(access))
    access->replaceAllUsesWith(LoadOp::create(builder, loc, type, tensor, offsets, Value(),
                                              gather.getOther(), axes, steps));
  else
    StoreOp::create(builder, loc, tensor, offsets, cast<ScatterOp>(access).getValue(), Value(),
                    axes, steps);
}

namespace {

struct RaiseAccessesPass : impl::RaiseAccessesBase<RaiseAccessesPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    SmallVector<Operation *> accesses, raised;
    kernel.walk([&](Operation *op) {
      auto atomic = dyn_cast<AtomicOp>(op);
      if (isa<GatherOp, ScatterOp>(op) ||
          (atomic && atomic.use_empty() && targetOf(op).hasTma() && mayHaveGuards(kernel)))
        accesses.push_back(op);
    });
    if (accesses.empty() || !containsDot(kernel))
      return;
    SliceMatcher matcher(kernel);
    for (Operation *access : accesses) {
      if (std::optional<Slice> slice = matcher.match(access)) {
        replaceBySlice(access, *slice, matcher);
        raised.push_back(access);
      }
    }
    for (Operation *access : raised)
      if (!isa<AtomicOp>(access))
        access->erase();
    if (raised.empty())
      return;
    kernel.walk([](LoopLikeOpInterface loop) {
      moveLoopInvariantCode(
          loop.getLoopRegions(),
          [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
          [](Operation *op, Region *) { return isPure(op) && !containsLoop(op); },
          [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
    });
    simplify(kernel);
  }
};

} // namespace

} // namespace tric::tile
