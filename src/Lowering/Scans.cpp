// Scans. The layout's digits are taken by rising stride, as in a reduction that keeps its order.
// Each digit scans the totals of the digits below it, and hands its own totals up.

#include "Combining.h"
#include "Families.h"

#include "tric/Analysis/Scratch.h"
#include "tric/Layout/Reduction.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// The combination of some neighbouring elements, or of none, since a combiner has no identity.
struct Partial {
  Values parts;
  Value *present;
};
using Partials = SmallVector<Partial>;

bool isKnown(Value *flag, bool truth) {
  auto *known = dyn_cast<ConstantInt>(flag);
  return known && known->isOne() == truth;
}

class Scanner {
public:
  Scanner(Emitter &e, tile::ScanOp op)
      : e(e), op(op), backwards(op.getReverse()), guarded(needsGuard(op.getCombiner())) {}

  void run() {
    mlir::Value first = op.getSources()[0];
    Layout layout = gpu::layoutOf(first);
    int64_t axis = op.getAxis();
    // Overhang comes last, and so does no harm, unless the scan runs backwards or is guarded.
    Coordinates shape;
    for (auto [other, size] : enumerate(tile::shapeOf(first)))
      shape.push_back(guarded || (backwards && other == axis) ? size : layout.extent(other));
    flagsDiffer = shape[axis] != layout.extent(axis);
    Partials items;
    for (Value *inside : e.insideMask(layout, shape))
      items.push_back({{}, inside});
    for (mlir::Value source : op.getSources())
      for (auto [item, element] : zip(items, e.get(source)))
        item.parts.push_back(element);

    items = scan(items, planReduction(layout, axis, /*commutative=*/false, gpu::tupleBytesOf(op)),
                 /*inclusive=*/true);
    for (auto [index, result] : enumerate(op.getResults()))
      e.set(result, map_to_vector(
                        items, [index = index](const Partial &item) { return item.parts[index]; }));
  }

private:
  /// What one digit finds: for each item, the combination up to it, and for each group, the total.
  struct Sweep {
    Partials prefixes, totals;
  };

  /// For each item, the combination of those before it along `steps`, and of itself if `inclusive`.
  Partials scan(const Partials &items, ArrayRef<ReductionStep> steps, bool inclusive) {
    if (steps.empty())
      return inclusive ? items : Partials(items.size(), only(items[0], e.getFalse()));
    const ReductionStep &step = steps.front();
    bool inThread = step.level == Level::Register, isLast = steps.size() == 1;
    Sweep sweep = inThread                    ? withinThread(items, step, inclusive)
                  : step.level == Level::Lane ? acrossLanes(items, step, inclusive, isLast)
                                              : acrossWarps(items, step, inclusive);
    if (isLast)
      return sweep.prefixes;
    Partials carries = scan(sweep.totals, steps.drop_front(), /*inclusive=*/false);
    int64_t weight = step.digits[0].weight;
    for (auto [number, prefix] : enumerate(sweep.prefixes)) {
      size_t group = inThread ? number / (weight * step.size()) * weight + number % weight : number;
      prefix = combine(carries[group], prefix);
    }
    return sweep.prefixes;
  }

  Partial only(const Partial &item, Value *condition) {
    return {item.parts, e.both(item.present, condition)};
  }

  Partial combine(const Partial &earlier, const Partial &later) {
    if (isKnown(earlier.present, false))
      return later;
    if (isKnown(later.present, false))
      return earlier;
    Values parts = guarded ? combineIf(e, e.both(earlier.present, later.present), op.getCombiner(),
                                       earlier.parts, later.parts)
                           : e.combine(op.getCombiner(), earlier.parts, later.parts);
    for (auto [part, first, second] : zip(parts, earlier.parts, later.parts)) {
      if (!isKnown(earlier.present, true))
        part = e.CreateSelect(earlier.present, part, second);
      if (!isKnown(later.present, true))
        part = e.CreateSelect(later.present, part, first);
    }
    bool present = isKnown(earlier.present, true) || isKnown(later.present, true);
    return {parts, present ? e.getTrue() : e.CreateOr(earlier.present, later.present)};
  }

  bool passesFlag(const Partial &item) const { return flagsDiffer && !isa<Constant>(item.present); }

  /// Applies a way of passing values between threads to the parts, and to the flag if it may vary.
  Partial pass(const Partial &item, function_ref<Value *(Value *)> carry) {
    Values parts = map_to_vector<8>(item.parts, carry);
    return {parts, passesFlag(item) ? carry(item.present) : item.present};
  }

  /// The digit's value that comes `turn`-th, or the other way about.
  int64_t inTurn(int64_t turn, int64_t size) const { return backwards ? size - 1 - turn : turn; }
  Value *inTurn(Value *turn, int64_t size) {
    return backwards ? e.CreateSub(e.i32(size - 1), turn) : turn;
  }

  Sweep withinThread(const Partials &items, const ReductionStep &step, bool inclusive) {
    int64_t size = step.size(), weight = step.digits[0].weight;
    Sweep sweep{items};
    for (int64_t high = 0; high < int64_t(items.size()); high += weight * size) {
      for (int64_t low = 0; low < weight; ++low) {
        Partial running = only(items[0], e.getFalse());
        for (int64_t turn = 0; turn < size; ++turn) {
          int64_t number = high + inTurn(turn, size) * weight + low;
          Partial next = combine(running, items[number]);
          sweep.prefixes[number] = inclusive ? next : running;
          running = next;
        }
        sweep.totals.push_back(running);
      }
    }
    return sweep;
  }

  Sweep acrossLanes(Partials items, const ReductionStep &step, bool inclusive, bool isLast) {
    const PlacedDigit &digit = step.digits[0];
    Value *own = e.digitValue(digit), *turn = inTurn(own, digit.size);
    auto behind = [&](const Partial &item, int64_t distance) {
      Partial other = pass(item, [&](Value *value) {
        return e.shuffle(backwards ? Shuffle::Down : Shuffle::Up, value,
                         e.i32(distance * digit.weight));
      });
      return only(other, e.CreateICmpUGE(turn, e.i32(distance)));
    };
    for (int64_t distance = 1; distance < digit.size; distance *= 2)
      for (Partial &item : items)
        item = combine(behind(item, distance), item);

    Value *toLast = e.CreateSub(e.i32(inTurn(digit.size - 1, digit.size)), own);
    Value *lastLane = e.plus(e.lane, e.times(toLast, digit.weight));
    Sweep sweep;
    for (const Partial &item : items) {
      sweep.prefixes.push_back(inclusive ? item : behind(item, 1));
      if (!isLast)
        sweep.totals.push_back(
            pass(item, [&](Value *value) { return e.shuffle(Shuffle::Index, value, lastLane); }));
    }
    return sweep;
  }

  /// Each part of a tuple, and then the flag, gets an array indexed by item, warp and position.
  Sweep acrossWarps(const Partials &items, const ReductionStep &step, bool inclusive) {
    int64_t size = step.size(), positions = step.positions(), round = step.registersPerRound();
    Value *position = e.numberFrom(step.live), *ownWarp = e.numberFrom(step.digits);
    auto throughArrays = [&](size_t item, Value *warp,
                             function_ref<Value *(Value * address, Value * own)> access) {
      int64_t array = scratchUsed;
      return pass(items[item], [&](Value *own) {
        int64_t bytes = byteWidthOf(own->getType());
        Value *place = e.times(e.plus(position, e.times(warp, positions)), bytes);
        int64_t offset = std::exchange(array, array + step.arrayBytes(bytes));
        return access(e.plus(e.plus(e.sharedAddress(op), place),
                             offset + item % round * size * positions * bytes),
                      own);
      });
    };
    Value *writes = e.CreateIsNull(e.numberFrom(step.copies));
    auto writeRound = [&](size_t first) {
      if (first)
        e.barrier();
      for (size_t item = first; item < std::min<size_t>(first + round, items.size()); ++item)
        throughArrays(item, ownWarp, [&](Value *address, Value *own) {
          return e.store(address, own, writes), own;
        });
      e.barrier();
    };

    Value *ownTurn = inTurn(ownWarp, size);
    Sweep sweep;
    for (size_t item = 0; item < items.size(); ++item) {
      if (item % round == 0)
        writeRound(item);
      Partial running = only(items[item], e.getFalse()), prefix = running;
      for (int64_t turn = 0; turn < size; ++turn) {
        prefix = choose(e.CreateICmpEQ(ownTurn, e.i32(turn)), running, prefix);
        running = combine(running, throughArrays(item, e.i32(inTurn(turn, size)),
                                                 [&](Value *address, Value *own) {
                                                   return e.load(address, own->getType(), 1)[0];
                                                 }));
      }
      sweep.prefixes.push_back(inclusive ? combine(prefix, items[item]) : prefix);
      sweep.totals.push_back(running);
    }

    for (Value *part : items[0].parts)
      scratchUsed += step.arrayBytes(byteWidthOf(part->getType()));
    if (any_of(items, [&](const Partial &item) { return passesFlag(item); }))
      scratchUsed += step.arrayBytes(1);
    return sweep;
  }

  Partial choose(Value *condition, const Partial &first, Partial second) {
    if (isKnown(second.present, false))
      return only(first, condition);
    for (auto [part, other] : zip(second.parts, first.parts))
      part = e.CreateSelect(condition, other, part);
    second.present = e.CreateSelect(condition, first.present, second.present);
    return second;
  }

  Emitter &e;
  tile::ScanOp op;
  bool backwards, guarded;
  /// Whether the elements along the axis may have different flags.
  bool flagsDiffer = false;
  int64_t scratchUsed = 0;
};

} // namespace

bool lowerScan(Emitter &e, mlir::Operation *op) {
  auto scan = dyn_cast<tile::ScanOp>(op);
  if (scan)
    Scanner(e, scan).run();
  return bool(scan);
}

} // namespace tric::lowering
