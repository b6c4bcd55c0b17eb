#include "Computations.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_FLATTENLOOPS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// A longer loop fills its pipeline rarely enough.
constexpr int64_t mostTrips = 64;

/// The loop that `outer` ends with, if it is short, loads ahead, and carries all that `outer` does,
/// with only arithmetic on the counter before it.
scf::ForOp innerLoopOf(scf::ForOp outer) {
  Block &body = *outer.getBody();
  auto inner = dyn_cast_or_null<scf::ForOp>(body.getTerminator()->getPrevNode());
  if (!inner || outer->hasAttr(programsAttrName) || inner.getOps<AsyncLoadOp>().empty() ||
      !llvm::equal(inner.getInitArgs(), outer.getRegionIterArgs()) ||
      !llvm::equal(inner.getResults(), outer.getYieldedValues()) ||
      !llvm::all_of(outer.getRegionIterArgs(), [](Value value) { return value.hasOneUse(); }))
    return {};
  std::optional<llvm::APInt> trips = inner.getStaticTripCount();
  bool bare = llvm::all_of(body.without_terminator(),
                           [&](Operation &op) { return &op == inner || isArithmetic(&op); });
  return bare && trips && !trips->isZero() && trips->ule(mostTrips) ? inner : scf::ForOp();
}

/// `outer` becomes a loop over the iterations of both, numbered from 0.
void flatten(scf::ForOp outer, scf::ForOp inner) {
  ImplicitLocOpBuilder b(outer.getLoc(), outer);
  auto number = [&](uint64_t value) -> Value {
    return arith::ConstantIntOp::create(b, int64_t(value), 64);
  };
  auto widen = [&](Value value) {
    return value.getType().isInteger(64) ? value
                                         : b.createOrFold<arith::ExtUIOp>(b.getI64Type(), value);
  };
  Value first = outer.getLowerBound(), limit = outer.getUpperBound();
  Value zero = number(0), one = number(1);
  Value count = number(inner.getStaticTripCount()->getZExtValue());
  Value runs = makeEntryTest(b, b.getLoc(), outer);
  Value span = widen(b.createOrFold<arith::SubIOp>(limit, first));
  Value trips = b.createOrFold<arith::AddIOp>(
      b.createOrFold<arith::DivUIOp>(b.createOrFold<arith::SubIOp>(span, one),
                                     widen(outer.getStep())),
      one);
  Value total =
      b.createOrFold<arith::SelectOp>(runs, b.createOrFold<arith::MulIOp>(trips, count), zero);
  auto flat = scf::ForOp::create(b, zero, total, one, outer.getInitArgs(),
                                 [](OpBuilder &, Location, Value, ValueRange) {});

  b.setInsertionPointToStart(flat.getBody());
  auto counterOf = [&](scf::ForOp loop, Value trip) -> Value {
    Type type = loop.getStep().getType();
    if (!type.isInteger(64))
      trip = arith::TruncIOp::create(b, type, trip);
    return arith::AddIOp::create(b, loop.getLowerBound(),
                                 arith::MulIOp::create(b, trip, loop.getStep()));
  };
  Value trip = arith::RemUIOp::create(b, flat.getInductionVar(), count);
  outer.getInductionVar().replaceAllUsesWith(
      counterOf(outer, arith::DivUIOp::create(b, flat.getInductionVar(), count)));
  b.setInsertionPoint(inner);
  inner.getInductionVar().replaceAllUsesWith(counterOf(inner, trip));
  for (auto [variable, merged] : llvm::zip(inner.getRegionIterArgs(), flat.getRegionIterArgs()))
    variable.replaceAllUsesWith(merged);

  Block::OpListType &ops = flat.getBody()->getOperations();
  ops.splice(ops.end(), outer.getBody()->getOperations(), outer.getBody()->begin(),
             inner->getIterator());
  ops.splice(ops.end(), inner.getBody()->getOperations());
  outer.replaceAllUsesWith(flat);
  outer.erase();
}

struct FlattenLoops : impl::FlattenLoopsBase<FlattenLoops> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp outer) {
      if (scf::ForOp inner = innerLoopOf(outer))
        flatten(outer, inner);
    });
  }
};

} // namespace
} // namespace tric::gpu
