// Every comparison sends the lesser key to the lower position, so that no direction is chosen at
// run time. A merge of two sorted runs therefore starts by comparing each key with its *mirror*
// image, and then *cleans* each half, comparing at distances that halve.
//
// The threads of one line are numbered by their *seat*: first the lanes, then the warps. Steps
// between seats are loops over a mask, so the code grows only with a thread's own keys.

#include "Bitonic.h"

#include "tric/Analysis/Scratch.h"

using namespace llvm;

namespace tric::lowering {
namespace {

class Network {
public:
  Network(Emitter &e, Scratch &scratch, const SortNetwork &plan, Keys keys)
      : e(e), scratch(scratch), plan(plan), keys(std::move(keys)), width(plan.width),
        laneBits(Log2_64(plan.lanes.size)), spanBits(Log2_64(plan.span)),
        seat(e.numberFrom({plan.lanes, plan.warps})) {}

  Keys run() {
    if (!plan.selects) {
      sortRuns();
      dropWithinThreads();
    }
    // Both sides of each merge end with its lesser half.
    forBits(plan.selects ? laneBits : spanBits, Log2_64(plan.threads()),
            [&](Value *bit, Level level) {
              keepLesser(keys,
                         fetch(keys, e.CreateOr(e.CreateShl(e.i32(1), bit), plan.span - 1), level));
              clean(e.i32(spanBits), widestLevel());
            });
    return keys;
  }

private:
  // Within a thread.

  /// Orders each pair of keys whose numbers differ by the bits of `mask`.
  void compareRegisters(size_t mask) {
    for (size_t low = 0; low < keys.size(); ++low) {
      if (low > (low ^ mask))
        continue;
      Key a = keys[low], b = keys[low ^ mask];
      Value *swaps = isLess(e, b, a);
      keys[low] = chooseKey(e, swaps, b, a);
      keys[low ^ mask] = chooseKey(e, swaps, a, b);
    }
  }

  void cleanRegisters(int64_t length) {
    for (int64_t distance = length / 2; distance >= 1; distance /= 2)
      compareRegisters(distance);
  }

  // Between threads.

  /// The furthest that the seats of one run lie apart.
  Level widestLevel() const { return spanBits > laneBits ? Level::Warp : Level::Lane; }

  /// The `list` of the seat that differs from this one by the bits of `mask`.
  Keys fetch(Keys list, Value *mask, Level level) {
    if (auto *known = dyn_cast<ConstantInt>(mask); known && known->isZero())
      return list;
    Value *laneMask = e.times(e.CreateAnd(mask, plan.lanes.size - 1), plan.lanes.weight);
    if (level == Level::Lane) {
      for (Key &key : list)
        for (Value *&part : key)
          part = e.shuffle(Shuffle::Xor, part, laneMask);
      return list;
    }
    Value *own = e.digitValue(plan.warps);
    Value *hop = e.CreateSub(e.CreateXor(own, e.CreateLShr(mask, laneBits)), own);
    Value *partner =
        e.plus(e.CreateXor(e.thread, laneMask), e.times(hop, plan.warps.weight * warpSize));
    Values words;
    for (const Key &key : list)
      append_range(words, key);
    swapThroughScratch(words, partner);
    for (auto [number, key] : enumerate(list))
      key = Key(ValueList(words).slice(number * key.size(), key.size()));
    return list;
  }

  void swapThroughScratch(MutableArrayRef<Value *> words, Value *partner) {
    int64_t count = std::gcd<int64_t>(4, words.size());
    int64_t rowBytes = count * 4 * e.warps * warpSize;
    size_t perRound = gpu::scratchBudgetBytes / rowBytes * count;
    scratch.markInUse();
    for (size_t begin = 0; begin < words.size(); begin += perRound) {
      Value *array = scratch.claim();
      auto addressOf = [&](Value *thread, size_t number) {
        return e.plus(e.plus(array, e.times(thread, count * 4)),
                      (number - begin) / count * rowBytes);
      };
      size_t end = std::min(words.size(), begin + perRound);
      for (size_t number = begin; number < end; number += count)
        e.store(addressOf(e.thread, number), words.slice(number, count));
      e.barrier();
      for (size_t number = begin; number < end; number += count)
        copy(e.load(addressOf(partner, number), e.getInt32Ty(), count), &words[number]);
    }
  }

  /// Keeps the lesser of each key and its mirror image in `others`.
  void keepLesser(MutableArrayRef<Key> own, ArrayRef<Key> others) {
    for (auto [number, key] : enumerate(own)) {
      const Key &other = others[number ^ (width - 1)];
      key = chooseKey(e, isLess(e, other, key), other, key);
    }
  }

  /// Orders the keys of seats that differ first in `bit`.
  void compareSeats(Value *bit, Level level, bool mirrored) {
    Value *distance = e.CreateShl(e.i32(1), bit);
    Value *isUpper = e.CreateIsNotNull(e.CreateAnd(seat, distance));
    Keys others = fetch(keys, mirrored ? e.plus(e.times(distance, 2), -1) : distance, level);
    for (auto [number, key] : enumerate(keys)) {
      const Key &other = others[mirrored ? number ^ (width - 1) : number];
      key = chooseKey(e, e.CreateXor(isLess(e, other, key), isUpper), other, key);
    }
  }

  /// Sorts bitonic runs that span `bits` of the seat, which reach into the warps at that level.
  void clean(Value *bits, Level level) {
    auto downFrom = [&](Value *top, int64_t bottom, Level among) {
      loop(e.plus(top, -bottom), [&](Value *trip) {
        compareSeats(e.CreateSub(e.plus(top, -1), trip), among, /*mirrored=*/false);
      });
    };
    if (level == Level::Warp)
      downFrom(bits, laneBits, Level::Warp);
    downFrom(level == Level::Warp ? e.i32(laneBits) : bits, 0, Level::Lane);
    cleanRegisters(width);
  }

  // The whole.

  void sortRuns() {
    for (int64_t length = 2; length <= width; length *= 2) {
      compareRegisters(length - 1);
      cleanRegisters(length / 2);
    }
    forBits(0, spanBits, [&](Value *bit, Level level) {
      compareSeats(bit, level, /*mirrored=*/true);
      clean(bit, level);
    });
  }

  /// Merges the runs that the same threads hold, until one is left.
  void dropWithinThreads() {
    size_t perRun = keys.size() / plan.runs;
    for (int64_t runs = plan.runs; runs > 1; runs -= runs / 2) {
      size_t half = runs / 2 * perRun;
      Keys second(ArrayRef(keys).slice(half, half)), odd(ArrayRef(keys).drop_front(2 * half));
      keys.truncate(half);
      keepLesser(keys, fetch(second, e.i32(plan.span - 1), widestLevel()));
      clean(e.i32(spanBits), widestLevel());
      append_range(keys, odd);
    }
  }

  /// Runs `body` for each bit of the seat from `begin` up to `end`.
  void forBits(int64_t begin, int64_t end, function_ref<void(Value *bit, Level)> body) {
    int64_t middle = std::clamp(laneBits, begin, end);
    loop(e.i32(middle - begin), [&](Value *trip) { body(e.plus(trip, begin), Level::Lane); });
    loop(e.i32(end - middle), [&](Value *trip) { body(e.plus(trip, middle), Level::Warp); });
  }

  /// A loop that carries the keys. `count` may be zero.
  void loop(Value *count, function_ref<void(Value *trip)> body) {
    if (auto *known = dyn_cast<ConstantInt>(count); known && known->getSExtValue() <= 1)
      return known->isOne() ? body(e.i32(0)) : void();
    BasicBlock *before = e.GetInsertBlock();
    BasicBlock *top = BasicBlock::Create(e.getContext(), "merge", e.function);
    e.CreateBr(top);
    e.SetInsertPoint(top);
    auto carry = [&](Value *first) {
      PHINode *phi = e.CreatePHI(first->getType(), 2);
      phi->addIncoming(first, before);
      return phi;
    };
    PHINode *trip = carry(e.i32(0));
    for (Key &key : keys)
      for (Value *&part : key)
        part = carry(part);
    Keys carried = keys;
    Value *again = e.CreateICmpSLT(trip, count);

    BasicBlock *step = BasicBlock::Create(e.getContext(), "merge.step", e.function);
    e.SetInsertPoint(step);
    body(trip);
    trip->addIncoming(e.plus(trip, 1), e.GetInsertBlock());
    for (auto [phis, key] : zip_equal(carried, keys))
      for (auto [phi, part] : zip_equal(phis, key))
        cast<PHINode>(phi)->addIncoming(part, e.GetInsertBlock());
    e.CreateBr(top);

    BasicBlock *after = BasicBlock::Create(e.getContext(), "merged", e.function);
    e.SetInsertPoint(top);
    e.CreateCondBr(again, step, after);
    e.SetInsertPoint(after);
    keys = std::move(carried);
  }

  Emitter &e;
  Scratch &scratch;
  const SortNetwork &plan;
  Keys keys;
  int64_t width, laneBits, spanBits;
  Value *seat;
};

} // namespace

Value *isLess(Emitter &e, const Key &a, const Key &b) {
  if (a.size() == 1)
    return e.CreateICmpSLT(a[0], b[0]);
  // The 64-bit values stay hidden, or choosing between them would become a minimum and a maximum,
  // each of which compares again.
  auto compare = [&](const char *relation) {
    return e
        .ptx(Twine("{ .reg .b64 a, b; mov.b64 a, {$2, $1}; mov.b64 b, {$4, $3}; setp.") + relation +
                 ".s64 $0, a, b; }",
             e.getInt1Ty(), {a[0], a[1], b[0], b[1]}, Effects::None)
        .front();
  };
  if (a.size() == 2)
    return compare("lt");
  Value *tied = e.CreateAnd(compare("eq"), e.CreateICmpULT(a[2], b[2]));
  return e.CreateOr(compare("lt"), tied);
}

Key chooseKey(Emitter &e, Value *condition, const Key &first, Key second) {
  for (auto [word, other] : zip(second, first))
    word = e.CreateSelect(condition, other, word);
  return second;
}

Keys runNetwork(Emitter &e, Scratch &scratch, const SortNetwork &network, Keys keys) {
  return Network(e, scratch, network, std::move(keys)).run();
}

} // namespace tric::lowering
