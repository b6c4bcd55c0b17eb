// Each thread offers its least key, and the warp takes the least of those. The thread that it came
// from needs a new offer, and since all ranks are in shared memory, the whole warp looks for that
// too. A key thus costs a few instructions, however many each thread holds.

#include "Bitonic.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// The least of some keys whose indices rise.
Key leastOf(Emitter &e, ArrayRef<Key> keys) {
  if (keys.size() == 1)
    return keys[0];
  Key first = leastOf(e, keys.take_front(keys.size() / 2));
  Key second = leastOf(e, keys.drop_front(keys.size() / 2));
  return chooseKey(e, e.CreateICmpSLT(second[0], first[0]), second, first);
}

Key leastInWarp(Emitter &e, const Key &own) {
  auto least = [&](Value *word) -> Value * {
    return e.CreateIntrinsic(Intrinsic::nvvm_redux_sync_min, {word, e.i32(-1)});
  };
  Value *rank = least(own[0]);
  return {rank, least(e.CreateSelect(e.CreateICmpEQ(own[0], rank), own[1], e.i32(INT32_MAX)))};
}

class Selector {
public:
  Selector(Emitter &e, const SortNetwork &plan, int64_t axis, Value *array)
      : e(e), plan(plan), digits(plan.unsorted.digitsOf(axis)), array(array),
        own(e.threadCoordinates(plan.unsorted)[axis]), none(2, e.i32(INT32_MAX)) {
    erase_if(digits, [](const PlacedDigit &digit) { return digit.level != Level::Register; });
  }

  Keys run(ValueList ranks, int64_t wanted) {
    int64_t width = std::gcd(plan.held, 4);
    for (int64_t slot = 0; slot < plan.held; slot += width)
      e.store(addressOf(e.thread, e.i32(slot)), ranks.slice(slot, width));
    e.barrier();

    Keys keys;
    for (auto [slot, rank] : enumerate(ranks))
      keys.push_back({rank, coordinateOf(e.i32(slot))});
    Key offer = leastOf(e, keys);
    offer[1] = e.plus(own, offer[1]);

    // The loop carries the offer, and then this thread's part of the run.
    Values state(offer.begin(), offer.end());
    state.append(2 * plan.width, none[0]);
    Value *start = e.times(e.CreateAnd(e.lane, plan.span - 1), plan.width);
    state = e.repeat(wanted, state, [&](Value *position, ValueList carried) {
      Key offered(carried.take_front(2)), taken = leastInWarp(e, offered);
      Values next(wanted > 1 ? nextOffer(offered, taken) : offered);
      for (int64_t i = 0; i < plan.width; ++i)
        append_range(next, chooseKey(e, e.CreateICmpEQ(e.plus(start, i), position), taken,
                                     Key(carried.slice(2 + 2 * i, 2))));
      return next;
    });
    Keys run;
    for (int64_t i = 0; i < plan.width; ++i)
      run.emplace_back(ValueList(state).slice(2 + 2 * i, 2));
    return run;
  }

private:
  Value *addressOf(Value *thread, Value *slot) {
    return e.plus(e.plus(array, e.times(thread, 4 * plan.pitch())), e.times(slot, 4));
  }

  /// A slot's coordinate, beyond its thread's.
  Value *coordinateOf(Value *slot) {
    Value *coordinate = e.i32(0);
    for (const PlacedDigit &digit : digits) {
      coordinate = e.plus(coordinate, e.times(e.CreateURem(slot, e.i32(digit.size)), digit.stride));
      slot = e.CreateUDiv(slot, e.i32(digit.size));
    }
    return coordinate;
  }

  Key nextOffer(const Key &offered, const Key &taken) {
    Value *giver = e.CreateURem(e.CreateUDiv(taken[1], e.i32(plan.lanes.stride)), e.i32(warpSize));
    Value *hop = e.CreateSub(giver, e.lane), *origin = e.plus(own, e.times(hop, plan.lanes.stride));
    Keys left;
    for (int64_t first = 0; first < plan.held; first += warpSize) {
      Value *slot = e.plus(e.lane, first);
      Value *exists =
          first + warpSize <= plan.held ? e.getTrue() : e.CreateICmpULT(slot, e.i32(plan.held));
      Key key{e.load(addressOf(e.plus(e.thread, hop), slot), e.getInt32Ty(), 1, exists).front(),
              e.plus(origin, coordinateOf(slot))};
      left.push_back(chooseKey(e, e.both(exists, isLess(e, taken, key)), key, none));
    }
    // A key that is gone must not hide a later one of the greatest rank.
    Key least = left.front();
    for (const Key &key : drop_begin(left))
      least = chooseKey(e, isLess(e, key, least), key, least);
    return chooseKey(e, e.CreateIsNull(hop), leastInWarp(e, least), offered);
  }

  Emitter &e;
  const SortNetwork &plan;
  /// The registers' digits along the axis, by rising stride.
  SmallVector<PlacedDigit> digits;
  Value *array, *own;
  Key none;
};

} // namespace

Keys selectLeast(Emitter &e, Scratch &scratch, const SortNetwork &network, int64_t axis,
                 ValueList ranks, int64_t wanted) {
  return Selector(e, network, axis, scratch.claim()).run(ranks, wanted);
}

} // namespace tric::lowering
