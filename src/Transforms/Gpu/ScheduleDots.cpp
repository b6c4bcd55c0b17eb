#include "Computations.h"
#include "Lifetimes.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

#include <deque>

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_SCHEDULEDOTS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// An operand keeps its buffer until its wgmma is waited for, so a chain of dots must stop for
/// that.
constexpr int64_t mostStagedBytesInFlight = 48 * 1024;

ChannelOp channelOf(TakeOp take) { return take.getChannel().getDefiningOp<ChannelOp>(); }

SmallVector<Value> buffersOf(WgmmaOp dot) {
  SmallVector<Value> buffers;
  for (Value operand : {dot.getLhs(), Value(dot.getRhs())})
    if (isa<SharedType>(operand.getType()))
      buffers.push_back(bufferOf(operand));
  return buffers;
}

bool reads(WgmmaOp dot, TakeOp take) {
  return llvm::any_of(buffersOf(dot), [&](Value buffer) { return buffer.getDefiningOp() == take; });
}

/// Whether `dot` reads a buffer that its own block writes.
bool stagesInLoop(WgmmaOp dot) {
  return llvm::any_of(buffersOf(dot), [&](Value buffer) {
    return buffer.getDefiningOp<ToSharedOp>() && buffer.getParentBlock() == dot->getBlock();
  });
}

bool writesShared(Operation *op) { return isa<ToSharedOp>(op) || scratchBytes(op) > 0; }

/// The wgmma that goes on adding to `value`, if that is its only use. It needs no wait.
WgmmaOp continuationOf(Value value) {
  auto dot = value.hasOneUse() ? dyn_cast<WgmmaOp>(*value.user_begin()) : WgmmaOp();
  return dot && dot.getAcc() == value && dot->getBlock() == value.getParentBlock() ? dot
                                                                                   : WgmmaOp();
}

/// Whether `dot` adds to `sum`, directly or after other wgmmas have. It then has the same
/// registers.
bool continues(WgmmaOp dot, Value sum) {
  WgmmaOp next = continuationOf(sum);
  while (next && next != dot)
    next = continuationOf(next);
  return next == dot;
}

/// The loop's last wgmma, if it can run on into the next iteration: nothing there touches its
/// accumulator or overwrites its operands.
WgmmaOp findCarriedDot(Block &block) {
  auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
  SmallVector<WgmmaOp> dots(block.getOps<WgmmaOp>());
  if (!loop || dots.empty())
    return {};
  WgmmaOp dot = dots.back();
  if (!dot->hasOneUse() || *dot->user_begin() != block.getTerminator() ||
      !isa<SharedType>(dot.getLhs().getType()) ||
      !continues(dot, loop.getRegionIterArg(dot->use_begin()->getOperandNumber())))
    return {};
  for (Operation *later = dot; later; later = later->getNextNode())
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp, TakeOp, ToSharedOp>(later) ||
        (stagesInLoop(dot) && writesShared(later)))
      return {};
  for (Value buffer : buffersOf(dot)) {
    auto take = buffer.getDefiningOp<TakeOp>();
    if (buffer.getParentBlock() == &block && take && channelOf(take).getSlots() < 2)
      return {};
  }
  return dot;
}

/// The same sum one loop further out, if that loop does nothing but arithmetic in registers around
/// this one. Scratch might share its memory with an operand that is still being read.
OpResult passedOutward(OpResult sum) {
  auto inner = cast<scf::ForOp>(sum.getOwner());
  auto outer = dyn_cast<scf::ForOp>(inner->getParentOp());
  if (!outer || !sum.hasOneUse() || *sum.user_begin() != outer.getBody()->getTerminator())
    return {};
  unsigned number = sum.use_begin()->getOperandNumber();
  Value before = outer.getRegionIterArg(number);
  bool bare = llvm::all_of(outer.getBody()->without_terminator(), [&](Operation &op) {
    return &op == inner || (isArithmetic(&op) && !writesShared(&op));
  });
  return bare && before.hasOneUse() && inner.getTiedLoopInit(sum)->get() == before
             ? outer->getResult(number)
             : OpResult();
}

/// Follows one block, knowing which wgmmas are in flight and which slots are held, oldest first.
class BlockScheduler {
public:
  explicit BlockScheduler(Block &block)
      : block(block), builder(block.getParentOp()->getContext()), carried(findCarriedDot(block)) {}

  void run() {
    for (TakeOp take : block.getOps<TakeOp>())
      lastReaders[take] = lastReaderOf(take);
    if (carried)
      inherit();
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      builder.setInsertionPoint(op);
      if (op->hasTrait<OpTrait::IsTerminator>())
        return finish();
      Operation *next = op->getNextNode();
      prepareFor(op);
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          BlockScheduler(inner).run();
      builder.setInsertionPoint(&block, next ? next->getIterator() : block.end());
      passed.insert(op);
      record(op);
      releaseSlots();
    }
    finish();
  }

private:
  /// `previous` marks what the iteration before this one left.
  struct Flight {
    WgmmaOp dot;
    bool previous;
  };
  struct Slot {
    TakeOp take;
    bool previous;
  };

  /// Slots are released in order, so the carried dot also holds up those taken after its own.
  void inherit() {
    flights.push_back({carried, true});
    for (TakeOp take : block.getOps<TakeOp>()) {
      if (!reads(carried, take) && countHeld(channelOf(take)) == 0)
        continue;
      slots.push_back({take, true});
      needSlots(channelOf(take), 2);
    }
  }

  int64_t countHeld(ChannelOp channel) const {
    return llvm::count_if(slots, [&](Slot slot) { return channelOf(slot.take) == channel; });
  }

  static void needSlots(ChannelOp channel, int64_t count) {
    channel.setLeastSlots(std::max<int64_t>(channel.getLeastSlots(), count));
  }

  bool holds(Flight flight, Slot slot) const {
    return flight.previous == slot.previous && reads(flight.dot, slot.take);
  }

  bool isRead(Slot slot) const {
    return slot.previous || passed.contains(lastReaders.at(slot.take));
  }

  /// Whether `op` makes the next iteration's value of an operand that `dot` reads from registers.
  bool replacesOperand(Operation *op, WgmmaOp dot) const {
    auto loop = dyn_cast<scf::ForOp>(block.getParentOp());
    auto operand = dyn_cast<BlockArgument>(dot.getLhs());
    return loop && operand && operand.getOwner() == &block &&
           loop.getTiedLoopYieldedValue(operand)->get().getDefiningOp() == op;
  }

  /// The math that should overlap the wgmma. Passing it through the wait keeps LLVM from moving it
  /// below.
  SmallVector<Value> finishedBefore(Operation *op) const {
    llvm::SetVector<Value> tiles;
    for (Operation *user : {op, block.getTerminator()})
      for (Value value : user->getOperands())
        if (tile::isTile(value) && getElementTypeOrSelf(value).isF32() &&
            passed.contains(value.getDefiningOp()) && !value.getDefiningOp<WgmmaOp>())
          tiles.insert(value);
    return llvm::to_vector(tiles);
  }

  /// Whether the wgmmas in flight must give their operands' memory up before `op` takes more.
  bool isCrowded(Operation *op) const {
    auto next = dyn_cast<ToSharedOp>(op);
    if (!next)
      return false;
    DenseSet<Operation *> held;
    int64_t bytes = next.getType().getPanels().bytes();
    for (Flight flight : flights)
      for (Value buffer : buffersOf(flight.dot))
        if (auto staged = buffer.getDefiningOp<ToSharedOp>();
            staged && staged->getBlock() == &block && held.insert(staged).second)
          bytes += staged.getType().getPanels().bytes();
    return !held.empty() && bytes > mostStagedBytesInFlight;
  }

  void prepareFor(Operation *op) {
    size_t needed = 0;
    SmallVector<Value> pinned;
    for (auto [index, flight] : llvm::enumerate(flights)) {
      Value result = flight.dot.getResult();
      if (!flight.previous && !continuationOf(result) &&
          llvm::any_of(result.getUsers(), [&](Operation *user) { return op->isAncestor(user); }))
        needed = index + 1;
      if (flight.previous && stagesInLoop(flight.dot) && writesShared(op))
        needed = index + 1;
      if (!flight.previous && replacesOperand(op, flight.dot)) {
        needed = index + 1;
        pinned = finishedBefore(op);
      }
    }
    // The ring may be too short to hold another slot, or to be worth growing.
    auto take = dyn_cast<TakeOp>(op);
    bool full =
        take && countHeld(channelOf(take)) >= std::min<int64_t>(channelOf(take).getSlots(), 2);
    retire(full || isCrowded(op) || isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) ? flights.size()
                                                                                 : needed,
           pinned);
  }

  void record(Operation *op) {
    if (auto take = dyn_cast<TakeOp>(op)) {
      slots.push_back({take, false});
      needSlots(channelOf(take), countHeld(channelOf(take)));
    } else if (auto dot = dyn_cast<WgmmaOp>(op)) {
      // With a newer wgmma queued the tensor cores stay busy, so waiting to free a slot costs
      // nothing.
      bool frees = llvm::any_of(slots, [&](Slot slot) {
        return isRead(slot) && !holds({dot, false}, slot) &&
               llvm::any_of(flights, [&](Flight flight) { return holds(flight, slot); });
      });
      flights.push_back({dot, false});
      if (frees)
        retire(flights.size() - 1);
    }
  }

  /// Waits for the oldest `count` wgmmas.
  void retire(size_t count, SmallVector<Value> values = {}) {
    if (count == 0)
      return;
    SmallVector<Value> buffers;
    Location loc = flights[count - 1].dot.getLoc();
    for (; count > 0; --count, flights.pop_front()) {
      auto [dot, previous] = flights.front();
      if (previous)
        continue;
      llvm::append_range(buffers, buffersOf(dot));
      if (!continuationOf(dot))
        values.push_back(dot);
    }
    wait(loc, values, buffers, flights.size());
    releaseSlots();
  }

  void wait(Location loc, ValueRange values, SmallVector<Value> buffers, int64_t pending) {
    llvm::erase_if(buffers, [](Value buffer) { return buffer.getDefiningOp<TakeOp>(); });
    auto op = WgmmaWaitOp::create(builder, loc, values.getTypes(), values, buffers, pending);
    for (auto [value, result] : llvm::zip(values, op.getResults()))
      Value(value).replaceUsesWithIf(result, [&](OpOperand &use) {
        return op->isBeforeInBlock(op->getBlock()->findAncestorOpInBlock(*use.getOwner()));
      });
  }

  void releaseSlots() {
    DenseSet<Operation *> blocked;
    for (size_t index = 0; index < slots.size();) {
      Slot slot = slots[index];
      ChannelOp channel = channelOf(slot.take);
      if (blocked.contains(channel) || !isRead(slot) ||
          llvm::any_of(flights, [&](Flight flight) { return holds(flight, slot); })) {
        blocked.insert(channel);
        ++index;
        continue;
      }
      slots.erase(slots.begin() + index);
      // One thread speaks for its warpgroup, and no wgmma tells it that the others have read this.
      if (!channel.getPlainReads() && isa<FromSharedOp>(lastReaders.at(slot.take))) {
        ProxyFenceOp::create(builder, slot.take.getLoc());
        BarrierOp::create(builder, slot.take.getLoc());
      }
      ReleaseOp::create(builder, slot.take.getLoc(), channel, countHeld(channel));
    }
  }

  void finish() {
    if (!carried)
      return retire(flights.size());
    retire(flights.size() - 1);
    OpResult sum = block.getParentOp()->getResult(carried->use_begin()->getOperandNumber());
    while (OpResult outer = passedOutward(sum))
      sum = outer;
    builder.setInsertionPointAfter(sum.getOwner());
    SmallVector<Value> lasting = buffersOf(carried);
    llvm::erase_if(lasting, [&](Value buffer) { return buffer.getParentBlock() == &block; });
    wait(carried.getLoc(), sum, lasting, 0);
    for (Slot slot : slots)
      ReleaseOp::create(builder, slot.take.getLoc(), channelOf(slot.take), 0);
  }

  Block &block;
  OpBuilder builder;
  WgmmaOp carried;
  std::deque<Flight> flights;
  SmallVector<Slot> slots;
  DenseMap<Operation *, Operation *> lastReaders;
  DenseSet<Operation *> passed;
};

struct ScheduleDots : impl::ScheduleDotsBase<ScheduleDots> {
  void runOnOperation() override { BlockScheduler(getOperation().getBlock()).run(); }
};

} // namespace
} // namespace tric::gpu
