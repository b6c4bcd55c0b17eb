// A carried tile pins a layout, and hides its addresses from every later pass. In
//
//   for k in range(0, K, 64): ...; pointers += 64
//
// `pointers` becomes its first value plus `k`.

#include "Rewriting.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_REWRITEINDUCTIONS
#include "tric/Transforms/Tile/Passes.h.inc"

namespace {

/// A uniform amount that one iteration adds or subtracts.
struct Advance {
  Value amount;
  bool subtracts;
};

} // namespace

/// What an iteration adds to the loop's carried value `index`, if it does nothing else to it.
static SmallVector<Advance> advancesOf(scf::ForOp loop, unsigned index) {
  SmallVector<Advance> advances;
  auto isAmount = [&](Value value) {
    return isTile(value) ? isUniform(value) : loop.isDefinedOutsideOfLoop(value);
  };
  for (Value value = loop.getYieldedValues()[index]; value != loop.getRegionIterArg(index);) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, AddPtrOp>(op) ||
        op->getBlock() != loop.getBody())
      return {};
    int side = isa<arith::AddIOp>(op) && !isAmount(op->getOperand(1)) ? 0 : 1;
    if (!isAmount(op->getOperand(side)))
      return {};
    advances.push_back({op->getOperand(side), isa<arith::SubIOp>(op)});
    value = op->getOperand(1 - side);
  }
  return advances;
}

/// The width of the integers by which `value` moves.
static unsigned distanceBitsOf(Value value) {
  Type element = getElementTypeOrSelf(value);
  return isa<PointerType>(element) ? 64 : element.getIntOrFloatBitWidth();
}

static Value moveBy(OpBuilder &builder, Location loc, Value start, Value distance, bool subtracts) {
  distance = resizeInteger(builder, loc, distance, distanceBitsOf(start));
  distance = makeSplat(builder, loc, distance, shapeOf(start));
  if (isa<PointerType>(getElementTypeOrSelf(start)))
    return AddPtrOp::create(builder, loc, start, distance);
  if (subtracts)
    return arith::SubIOp::create(builder, loc, start, distance);
  return arith::AddIOp::create(builder, loc, start, distance);
}

/// Gives each advancing tile a carried scalar for the distance that it has moved.
static scf::ForOp carryDistances(IRRewriter &rewriter, scf::ForOp loop) {
  Location loc = loop.getLoc();
  SmallVector<std::pair<unsigned, SmallVector<Advance>>> tiles;
  SmallVector<Value> zeros;
  rewriter.setInsertionPoint(loop);
  for (auto [index, start] : llvm::enumerate(loop.getInitArgs())) {
    if (auto advances = advancesOf(loop, index); isTile(start) && !advances.empty()) {
      tiles.emplace_back(index, advances);
      zeros.push_back(
          makeInteger(rewriter, loc, rewriter.getIntegerType(distanceBitsOf(start)), 0));
    }
  }
  if (tiles.empty())
    return loop;

  auto advanceAll = [&](OpBuilder &builder, Location, ArrayRef<BlockArgument> distances) {
    SmallVector<Value> next(distances);
    for (auto [distance, tile] : llvm::zip(next, tiles))
      for (Advance advance : tile.second)
        distance =
            moveBy(builder, loc, distance, scalarOf(builder, advance.amount), advance.subtracts);
    return next;
  };
  unsigned slot = loop.getNumResults();
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(rewriter, zeros, false, advanceAll));
  for (auto &[index, advances] : tiles) {
    Value start = loop.getInitArgs()[index];
    rewriter.setInsertionPointToStart(loop.getBody());
    loop.getRegionIterArg(index).replaceAllUsesWith(
        moveBy(rewriter, loc, start, loop.getRegionIterArg(slot), false));
    rewriter.setInsertionPointAfter(loop);
    loop.getResult(index).replaceAllUsesWith(
        moveBy(rewriter, loc, start, loop.getResult(slot++), false));
  }
  return loop;
}

/// `amount` times the number of finished iterations, unless that takes a division.
static Value distanceAt(OpBuilder &builder, scf::ForOp loop, Value amount) {
  Location loc = loop.getLoc();
  int64_t step = integerOf(loop.getStep()).value_or(0);
  auto number = [&](int64_t value) {
    return makeInteger(builder, loc, builder.getI64Type(), value);
  };
  auto times = [&](Value lhs, Value rhs) {
    return builder.createOrFold<arith::MulIOp>(loc, lhs, rhs);
  };
  Value passed =
      builder.createOrFold<arith::SubIOp>(loc, loop.getInductionVar(), loop.getLowerBound());
  if (amount == loop.getStep())
    return passed;
  if (step <= 0)
    return {};
  if (auto constant = integerOf(amount); constant && *constant % step == 0)
    return times(passed, number(*constant / step));
  auto product = amount.getDefiningOp<arith::MulIOp>();
  if (product && amount.getType().isInteger(64))
    if (auto factor = integerOf(product.getRhs()); factor && *factor % step == 0)
      return times(times(passed, number(*factor / step)), product.getLhs());
  if (!llvm::isPowerOf2_64(step))
    return {};
  return times(builder.createOrFold<arith::ShRUIOp>(loc, passed, number(llvm::Log2_64(step))),
               resizeInteger(builder, loc, amount, 64));
}

static bool computeFromCounter(scf::ForOp loop) {
  if (!loop.getInductionVar().getType().isInteger(64))
    return false;
  bool changed = false;
  for (auto [index, carried] : llvm::enumerate(loop.getRegionIterArgs())) {
    SmallVector<Advance> advances = advancesOf(loop, index);
    auto builder = OpBuilder::atBlockBegin(loop.getBody());
    Value value = isTile(carried) || advances.empty() ? Value() : loop.getInitArgs()[index];
    for (Advance advance : advances) {
      Value distance = value ? distanceAt(builder, loop, advance.amount) : Value();
      value =
          distance ? moveBy(builder, loop.getLoc(), value, distance, advance.subtracts) : Value();
    }
    if (value) {
      carried.replaceAllUsesWith(value);
      changed = true;
    }
  }
  return changed;
}

namespace {

struct RewriteInductionsPass : impl::RewriteInductionsBase<RewriteInductionsPass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    bool changed = false;
    getOperation().walk([&](scf::ForOp loop) {
      unsigned carried = loop.getNumResults();
      changed |= carryDistances(rewriter, loop).getNumResults() > carried;
    });
    // This also lifts the new constants out of the loops.
    if (std::exchange(changed, false))
      simplify(getOperation());
    getOperation().walk([&](scf::ForOp loop) { changed |= computeFromCounter(loop); });
    if (changed)
      simplify(getOperation());
  }
};

} // namespace

} // namespace tric::tile
