// The tensor cores work through their queue while the warps do other things, so a loop of several
// dots should never wait with an empty queue. A dot is *awaited* if its own iteration uses its
// result, and *deferred* if it only adds to a sum. Awaited dots go first, and deferred ones are
// queued behind them.

#include "Computations.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_ORDERDOTS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// For addresses, and the values that the math is working on.
constexpr int64_t spareRegisters = 32;

bool isDeferred(WgmmaOp dot) {
  return dot->hasOneUse() && *dot->user_begin() == dot->getBlock()->getTerminator();
}

bool isAwaited(WgmmaOp dot) {
  return llvm::any_of(dot->getUsers(), [&](Operation *user) {
    auto next = dyn_cast<WgmmaOp>(user);
    return user != dot->getBlock()->getTerminator() && !(next && next.getAcc() == dot);
  });
}

int64_t registersOf(WgmmaOp dot) { return dot.getSplit().getSplit().registers(); }

/// Moves `dot` directly behind `earlier`, if it reads only what is loaded by then.
bool startWith(WgmmaOp dot, WgmmaOp earlier) {
  std::optional<Computation> computation =
      computationSince(earlier, dot, llvm::IsaPred<ViewOp, TmaLoadOp, arith::ConstantOp>);
  if (!computation)
    return false;
  for (Operation *op : llvm::reverse(*computation))
    op->moveAfter(earlier);
  return true;
}

/// The operand's conversion goes along, since its result would take registers all the way.
void moveBefore(WgmmaOp dot, Operation *place) {
  dot->moveBefore(place);
  auto narrowing = dot.getLhs().getDefiningOp<tile::ConvertOp>();
  if (narrowing && narrowing->hasOneUse() && narrowing->getBlock() == dot->getBlock())
    narrowing->moveBefore(dot);
}

/// Where the issue of `dot` starts: at the first of the writes of its operands that precede it.
Operation *startOf(WgmmaOp dot) {
  Operation *start = dot;
  while (isa_and_nonnull<ViewOp, ToSharedOp>(start->getPrevNode()))
    start = start->getPrevNode();
  return start;
}

void orderDots(scf::ForOp loop) {
  SmallVector<WgmmaOp> dots(loop.getBody()->getOps<WgmmaOp>());
  SmallVector<WgmmaOp> awaited = llvm::filter_to_vector(dots, isAwaited),
                       deferred = llvm::filter_to_vector(dots, isDeferred);
  if (awaited.size() < 2 || llvm::any_of(loop.getBody()->without_terminator(), [](Operation &op) {
        return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op);
      }))
    return;
  int64_t room = consumerRegisters(launchOf(loop->getParentOfType<tile::KernelOp>())) -
                 spareRegisters - llvm::sum_of(llvm::map_range(deferred, registersOf), int64_t(0)) -
                 registersOf(awaited[0]) - registersOf(awaited[1]);
  if (room < 0 || !startWith(awaited[1], awaited[0]))
    return;

  // What waits for the last awaited dot is covered by the last deferred one. Where registers are
  // short, the others cover no math, as their operands would have to live beside it.
  WgmmaOp last = awaited.back();
  llvm::erase_if(deferred, [&](WgmmaOp dot) { return last->isBeforeInBlock(dot); });
  if (deferred.empty())
    return;
  deferred.pop_back_val()->moveAfter(last);
  if (room < spareRegisters)
    for (WgmmaOp dot : deferred)
      if (dot->isBeforeInBlock(startOf(last)))
        moveBefore(dot, startOf(last));
}

struct OrderDots : impl::OrderDotsBase<OrderDots> {
  void runOnOperation() override { getOperation().walk(orderDots); }
};

} // namespace
} // namespace tric::gpu
