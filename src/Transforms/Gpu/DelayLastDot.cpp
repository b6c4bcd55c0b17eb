// A loop of "dot, math, dot" leaves the tensor cores idle during the math. Call the last dot, with
// the scaling of its accumulator and the load of its right operand, the loop's *tail*, and the rest
// its *head*. Running each tail one iteration late gives
//
//     head(0)
//     for i in range(1, n): first dot of head(i);  tail(i - 1);  math of head(i)
//     tail(n - 1)
//
// in which the math needs only the first dot, and so overlaps the second.

#include "Computations.h"
#include "Hazards.h"
#include "tric/Dialect/Tile/Edges.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_DELAYLASTDOT
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

struct Parts {
  /// The head is `early` and then `late`, which starts at the first use of a dot's result.
  SmallVector<Operation *> early, late, tail;
  /// What the tail takes from its own iteration's head.
  SmallVector<Value> handed;
  /// The number of the loop's variable that the tail adds to.
  unsigned accumulator;
};

/// Whether the accumulators and the delayed operand fit in a thread's registers, with some to
/// spare.
bool fitsRegisters(scf::ForOp loop, WgmmaOp last) {
  constexpr int64_t spare = 32;
  int64_t needed = spare + last.getSplit().getBlocks() * tile::shapeOf(last.getLhs())[1] / 4;
  for (WgmmaOp dot : loop.getBody()->getOps<WgmmaOp>())
    needed += dot.getSplit().getSplit().registers();
  return needed <= consumerRegisters(launchOf(loop->getParentOfType<tile::KernelOp>()));
}

/// The last dot, what leads to it from the loop's accumulator, and the cheap operations that only
/// they use.
std::optional<DenseSet<Operation *>> findTail(Block &body, WgmmaOp last, Value accumulator) {
  DenseSet<Operation *> tail{last};
  for (Operation &op : body) {
    bool follows = llvm::any_of(op.getOperands(), [&](Value value) {
      return value == accumulator || (value != last && tail.contains(value.getDefiningOp()));
    });
    if (follows && &op != last && !(op.hasTrait<OpTrait::Elementwise>() && isMemoryEffectFree(&op)))
      return std::nullopt;
    if (follows)
      tail.insert(&op);
  }
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    bool cheap = isa<TmaLoadOp, ViewOp, tile::BroadcastOp, tile::ReshapeOp, tile::SplatOp>(op);
    if (cheap && llvm::all_of(op.getUsers(), [&](Operation *user) { return tail.contains(user); }))
      tail.insert(&op);
  }
  return tail;
}

std::optional<Parts> split(scf::ForOp loop) {
  Block &body = *loop.getBody();
  SmallVector<WgmmaOp> dots(body.getOps<WgmmaOp>());
  if (dots.size() < 2 || !llvm::all_of(body, [](Operation &op) {
        return !isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) && !mayWriteGlobal(&op);
      }))
    return std::nullopt;
  WgmmaOp last = dots.back();
  if (!tile::isTile(last.getLhs()) || !last->hasOneUse() ||
      *last->user_begin() != body.getTerminator() || !fitsRegisters(loop, last))
    return std::nullopt;
  Parts parts;
  parts.accumulator = last->use_begin()->getOperandNumber();
  Value accumulator = loop.getRegionIterArg(parts.accumulator);
  std::optional<DenseSet<Operation *>> tail = findTail(body, last, accumulator);
  if (!tail)
    return std::nullopt;

  llvm::SetVector<Value> handed;
  for (Operation &op : body.without_terminator()) {
    if (tail->contains(&op)) {
      parts.tail.push_back(&op);
      for (Value value : op.getOperands())
        if (value.getParentBlock() == &body && value != accumulator &&
            !tail->contains(value.getDefiningOp()))
          handed.insert(value);
      continue;
    }
    bool usesDot = !isa<WgmmaOp>(op) && llvm::any_of(op.getOperands(), [](Value value) {
      return value.getDefiningOp<WgmmaOp>();
    });
    (usesDot || !parts.late.empty() ? parts.late : parts.early).push_back(&op);
  }
  parts.handed = llvm::to_vector(handed);
  if (llvm::any_of(parts.handed, [](Value value) { return isa<SharedType>(value.getType()); }))
    return std::nullopt;

  // The next left operand can be written only once the delayed dot is done, so it comes last.
  if (Operation *narrowing = last.getLhs().getDefiningOp();
      narrowing && narrowing->hasOneUse() && llvm::is_contained(parts.late, narrowing)) {
    llvm::erase(parts.late, narrowing);
    parts.late.push_back(narrowing);
  }
  return parts;
}

class Rotator {
public:
  Rotator(scf::ForOp loop, Parts parts)
      : loop(loop), parts(std::move(parts)), b(loop.getLoc(), loop) {}

  void run() {
    Value first = loop.getLowerBound(), limit = loop.getUpperBound();
    Value runs = makeEntryTest(b, b.getLoc(), loop);
    auto branch = scf::IfOp::create(b, loop.getResultTypes(), runs, /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, loop.getInitArgs());

    b.setInsertionPointToStart(branch.thenBlock());
    SmallVector<Value> state = emitIteration(first, loop.getInitArgs(), /*withTail=*/false);
    Value second = arith::AddIOp::create(
        b, first,
        arith::MinUIOp::create(b, loop.getStep(), arith::SubIOp::create(b, limit, first)));
    auto rotated = scf::ForOp::create(b, second, limit, loop.getStep(), state);
    b.setInsertionPointToStart(rotated.getBody());
    scf::YieldOp::create(b, emitIteration(rotated.getInductionVar(), rotated.getRegionIterArgs(),
                                          /*withTail=*/true));

    b.setInsertionPointAfter(rotated);
    SmallVector<Value> results(rotated.getResults().take_front(loop.getNumResults()));
    results[parts.accumulator] = emitTail(rotated.getResults());
    scf::YieldOp::create(b, results);
    loop.replaceAllUsesWith(branch);
    loop.erase();
  }

private:
  /// The state is the loop's variables, and then what the last head handed on.
  SmallVector<Value> emitIteration(Value counter, ValueRange state, bool withTail) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), counter);
    mapping.map(loop.getRegionIterArgs(), state.take_front(loop.getNumResults()));
    for (Operation *op : parts.early)
      b.clone(*op, mapping);
    Value accumulator = withTail ? emitTail(state) : state[parts.accumulator];
    for (Operation *op : parts.late)
      b.clone(*op, mapping);

    SmallVector<Value> next(loop.getYieldedValues());
    llvm::append_range(next, parts.handed);
    for (Value &value : next)
      value = mapping.lookupOrDefault(value);
    next[parts.accumulator] = accumulator;
    return next;
  }

  Value emitTail(ValueRange state) {
    IRMapping mapping;
    mapping.map(loop.getRegionIterArg(parts.accumulator), state[parts.accumulator]);
    mapping.map(parts.handed, state.drop_front(loop.getNumResults()));
    for (Operation *op : parts.tail)
      b.clone(*op, mapping);
    return mapping.lookup(loop.getYieldedValues()[parts.accumulator]);
  }

  scf::ForOp loop;
  Parts parts;
  ImplicitLocOpBuilder b;
};

struct DelayLastDot : impl::DelayLastDotBase<DelayLastDot> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      // A loop that runs only at the edge of a mask is too short to gain.
      if (std::optional<Parts> parts =
              loop->hasAttr(tile::edgeAttrName) ? std::nullopt : split(loop))
        Rotator(loop, *parts).run();
    });
  }
};

} // namespace
} // namespace tric::gpu
