// With `i = start + arange(1024)`, the pointers `x + i` become `(x + start) + arange(1024)`, and
// the mask `i < n` becomes `arange(1024) < clamp(n - start)`. Only scalars then need 64 bits.

#include "Rewriting.h"

#include "tric/Analysis/Ranges.h"
#include "tric/Analysis/Roots.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_SPLITINDICES
#include "tric/Transforms/Tile/Passes.h.inc"

/// Tile parts of so many bits cannot reach past a scalar that is clamped to `clampLimit`, and a sum
/// of the two fits in 32 bits. The limits are round, so that clamping keeps a scalar's divisors.
static constexpr unsigned smallTileBits = 29;
static constexpr int64_t clampLimit = int64_t(1) << 30;
/// Scalars of so many bits do not wrap when a small tile, or one up to `farLimit`, is added.
static constexpr unsigned safeScalarBits = 61;
static constexpr int64_t farLimit = int64_t(1) << 62;

namespace {

/// A tile as the wrapping sum of a scalar and a tile of integers. Either may be null, for zero.
struct Parts {
  Value scalar, tile;
};

class Splitter {
public:
  /// Computes the parts of `wanted` beside their definitions.
  Splitter(KernelOp kernel, SmallVector<Value> wanted);

  Parts of(Value value) const {
    auto found = parts.find(value);
    return found == parts.end() ? Parts{{}, value} : found->second;
  }

private:
  std::optional<Parts> split(Operation *op);

  DenseMap<Value, Parts> parts;
};

} // namespace

static bool isMove(Operation *op) { return isa<BroadcastOp, ReshapeOp, PermuteOp, SliceOp>(op); }

static bool isLinear(Operation *op) {
  return isMove(op) || isa<AddPtrOp, arith::AddIOp, arith::SubIOp, arith::MulIOp>(op);
}

Splitter::Splitter(KernelOp kernel, SmallVector<Value> wanted) {
  DenseSet<Operation *> needed;
  while (!wanted.empty())
    if (Operation *op = wanted.pop_back_val().getDefiningOp())
      if (needed.insert(op).second && isLinear(op))
        llvm::append_range(wanted, op->getOperands());
  kernel.walk([&](Operation *op) {
    if (std::optional<Parts> found = needed.contains(op) ? split(op) : std::nullopt)
      parts[op->getResult(0)] = *found;
  });
}

/// `lhs + rhs` or `lhs - rhs`, where null is zero.
static Value combine(OpBuilder &builder, Location loc, Value lhs, Value rhs, bool subtracts) {
  if (!rhs || (!lhs && !subtracts))
    return rhs ? rhs : lhs;
  if (!subtracts)
    return arith::AddIOp::create(builder, loc, lhs, rhs);
  return arith::SubIOp::create(builder, loc,
                               lhs ? lhs : makeInteger(builder, loc, rhs.getType(), 0), rhs);
}

std::optional<Parts> Splitter::split(Operation *op) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value result = op->getResult(0);
  if (op->getNumResults() == 1 && isUniform(result))
    return Parts{scalarOf(builder, result), {}};
  if (!isLinear(op))
    return std::nullopt;
  Parts lhs = of(op->getOperands().front()), rhs = of(op->getOperands().back());
  if (!lhs.scalar && (!rhs.scalar || isa<AddPtrOp>(op)))
    return std::nullopt;

  if (isMove(op)) {
    if (!lhs.tile)
      return lhs;
    Type type = withElement(result.getType(), getElementTypeOrSelf(lhs.tile));
    return Parts{lhs.scalar, rebuild(builder, op, lhs.tile, type)->getResult(0)};
  }
  if (isa<AddPtrOp>(op)) {
    // A narrow sum may have wrapped, so it stays whole.
    if (Value offset = op->getOperand(1); !getElementTypeOrSelf(offset).isInteger(64))
      rhs = {{}, resizeInteger(builder, loc, offset, 64)};
    return Parts{rhs.scalar ? AddPtrOp::create(builder, loc, lhs.scalar, rhs.scalar) : lhs.scalar,
                 combine(builder, loc, lhs.tile, rhs.tile, false)};
  }
  if (isa<arith::MulIOp>(op)) {
    if (rhs.tile)
      std::swap(lhs, rhs);
    if (rhs.tile || !lhs.scalar || !lhs.tile)
      return std::nullopt;
    return Parts{arith::MulIOp::create(builder, loc, lhs.scalar, rhs.scalar),
                 arith::MulIOp::create(builder, loc, lhs.tile,
                                       makeSplat(builder, loc, rhs.scalar, shapeOf(result)))};
  }
  bool subtracts = isa<arith::SubIOp>(op);
  return Parts{combine(builder, loc, lhs.scalar, rhs.scalar, subtracts),
               combine(builder, loc, lhs.tile, rhs.tile, subtracts)};
}

static void rebasePointers(Operation *access, const Splitter &splitter) {
  Value pointers = memoryOf(access);
  auto [base, offsets] = splitter.of(pointers);
  if (!base || !offsets)
    return;
  OpBuilder builder(access);
  Location loc = pointers.getLoc();
  access->replaceUsesOfWith(
      pointers,
      AddPtrOp::create(builder, loc, makeSplat(builder, loc, base, shapeOf(pointers)), offsets));
}

static Value clampTo(OpBuilder &builder, Location loc, Value scalar, int64_t limit) {
  auto number = [&](int64_t value) { return makeInteger(builder, loc, scalar.getType(), value); };
  return arith::MaxSIOp::create(
      builder, loc, arith::MinSIOp::create(builder, loc, scalar, number(limit)), number(-limit));
}

/// Whether a tile is known to be the same along its last axis, where most of a thread's elements
/// usually lie. A scalar is cheapest to add to such a tile.
static bool repeatsInRows(Value tile) {
  auto broadcast = tile.getDefiningOp<BroadcastOp>();
  return broadcast && shapeOf(broadcast.getSource()).back() == 1;
}

static void gatherScalars(arith::CmpIOp compare, const Splitter &splitter, Ranges &ranges) {
  std::array<Parts, 2> sides = {splitter.of(compare.getLhs()), splitter.of(compare.getRhs())};
  if ((!sides[0].scalar && !sides[1].scalar) || (!sides[0].tile && !sides[1].tile))
    return;
  for (auto [scalar, tile] : sides)
    if (tile &&
        (!ranges.fits(tile, smallTileBits) || (scalar && !ranges.fits(scalar, safeScalarBits))))
      return;

  OpBuilder builder(compare);
  Location loc = compare.getLoc();
  bool mayWrap = llvm::any_of(
      sides, [&](Parts side) { return side.scalar && ranges.of(side.scalar).first < 0; });
  for (Parts &side : sides)
    if (mayWrap && side.scalar && !ranges.fits(side.scalar, safeScalarBits))
      side.scalar = clampTo(builder, loc, side.scalar, farLimit);
  int target = sides[1].tile && (!sides[0].tile || repeatsInRows(sides[0].tile)) ? 0 : 1;
  Value difference = combine(builder, loc, sides[target].scalar, sides[1 - target].scalar, true);
  Value limit =
      makeSplat(builder, loc, clampTo(builder, loc, difference, clampLimit), shapeOf(compare));
  compare->setOperand(target, combine(builder, loc, sides[target].tile, limit, false));
  compare->setOperand(1 - target, sides[1 - target].tile);
}

static bool comparesIndices(arith::CmpIOp compare) {
  bool isSigned = inequalityOf(compare, true) ||
                  compare.getPredicate() == arith::CmpIPredicate::eq ||
                  compare.getPredicate() == arith::CmpIPredicate::ne;
  return isSigned && isTile(compare) && getElementTypeOrSelf(compare.getLhs()).isInteger(64);
}

namespace {

struct SplitIndicesPass : impl::SplitIndicesBase<SplitIndicesPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    SmallVector<Operation *> accesses;
    SmallVector<arith::CmpIOp> comparisons;
    SmallVector<Value> wanted;
    kernel.walk([&](Operation *op) {
      if (isa<GatherOp, ScatterOp, AtomicOp>(op) && isTile(memoryOf(op))) {
        accesses.push_back(op);
        wanted.push_back(memoryOf(op));
      } else if (auto compare = dyn_cast<arith::CmpIOp>(op); compare && comparesIndices(compare)) {
        comparisons.push_back(compare);
        llvm::append_range(wanted, op->getOperands());
      }
    });
    if (wanted.empty())
      return;

    Splitter splitter(kernel, wanted);
    Ranges ranges(kernel);
    for (Operation *access : accesses)
      rebasePointers(access, splitter);
    for (arith::CmpIOp compare : comparisons)
      gatherScalars(compare, splitter, ranges);
    // Most clamps turn out to be needless on one side, or on both.
    foldRanges(kernel);
    simplify(kernel);
  }
};

} // namespace

} // namespace tric::tile
