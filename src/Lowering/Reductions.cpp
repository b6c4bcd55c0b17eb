// Reductions: within each thread, then by shuffles, and through shared memory only across warps.

#include "Combining.h"
#include "Families.h"

#include "tric/Analysis/Combiners.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Dialect/Tile/Searches.h"
#include "tric/Layout/Reduction.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tric::lowering {
namespace {

/// The element that changes nothing, if the combiner is a single familiar operation.
Constant *identityOf(tile::ReduceOp op, Type *type) {
  mlir::Operation *only = tile::soleCombinerOf(op);
  if (!only)
    return nullptr;
  unsigned bits = type->getScalarSizeInBits();
  if (isa<arith::AddIOp, arith::OrIOp, arith::XOrIOp, arith::MaxUIOp>(only))
    return Constant::getNullValue(type);
  if (isa<arith::AndIOp, arith::MinUIOp>(only))
    return Constant::getAllOnesValue(type);
  if (isa<arith::MaxSIOp, arith::MinSIOp>(only))
    return ConstantInt::get(type, isa<arith::MaxSIOp>(only) ? APInt::getSignedMinValue(bits)
                                                            : APInt::getSignedMaxValue(bits));
  if (isa<arith::AddFOp>(only))
    return ConstantFP::getNegativeZero(type);
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(only) && type->isFloatingPointTy())
    return ConstantFP::getInfinity(type, isa<arith::MaximumFOp>(only));
  return nullptr;
}

class Reducer {
public:
  Reducer(Emitter &e, tile::ReduceOp op)
      : e(e), op(op), layout(gpu::layoutOf(op.getSources()[0])), items(layout.registers()),
        guarded(needsGuard(op.getCombiner())) {
    for (mlir::Value source : op.getSources())
      for (auto [item, element] : zip(items, e.get(source)))
        item.push_back(element);
    maskOverhang();
  }

  void run() {
    SmallVector<ReductionStep> steps =
        planReduction(layout, op.getAxes(), op.getCommutative(), gpu::tupleBytesOf(op));
    size_t made = fuseProducts(steps) ? 1 : searchInThread(steps);
    for (const ReductionStep &step : drop_begin(steps, made)) {
      if (step.level == Level::Register)
        inThread(step, byCombiner);
      else if (step.level == Level::Lane)
        acrossLanes(step.digits[0].weight, step.size());
      else
        acrossWarps(step);
    }
    for (auto [index, result] : enumerate(op.getResults()))
      e.set(result,
            map_to_vector(items, [&, index = index](const Values &item) { return item[index]; }));
  }

private:
  /// Overhang becomes the identity. Without one, each item gets a flag that says whether it counts.
  void maskOverhang() {
    Coordinates shape(tile::shapeOf(op.getSources()[0]));
    bool overhangs = false;
    for (auto [axis, size] : enumerate(shape)) {
      if (is_contained(op.getAxes(), axis))
        flagsDiffer |= size != layout.extent(axis);
      else if (!guarded)
        size = layout.extent(axis);
      overhangs |= size != layout.extent(axis);
    }
    if (!overhangs)
      return;
    Constant *identity = identityOf(op, items[0][0]->getType());
    flagged = !identity;
    for (auto [item, inside] : zip(items, e.insideMask(layout, shape))) {
      if (identity)
        item[0] = e.CreateSelect(inside, item[0], identity);
      else
        item.push_back(inside);
    }
  }

  Values choose(Value *condition, ValueList first, ValueList second) {
    return map_to_vector<8>(zip(first, second), [&](auto pair) {
      return e.CreateSelect(condition, std::get<0>(pair), std::get<1>(pair));
    });
  }

  Values combine(ValueList earlier, ValueList later) {
    if (!flagged)
      return e.combine(op.getCombiner(), earlier, later);
    Values result = guarded ? combineIf(e, e.both(earlier.back(), later.back()), op.getCombiner(),
                                        earlier.drop_back(), later.drop_back())
                            : e.combine(op.getCombiner(), earlier.drop_back(), later.drop_back());
    result.push_back(e.getTrue());
    return choose(later.back(), choose(earlier.back(), result, later), earlier);
  }

  using Combine = function_ref<Values(ValueList, ValueList)>;

  /// As a tree, which is both quicker and more accurate than a chain.
  static Values combineAll(ArrayRef<Values> list, Combine two) {
    if (list.size() == 1)
      return list[0];
    Values earlier = combineAll(list.take_front(list.size() / 2), two);
    return two(earlier, combineAll(list.drop_front(list.size() / 2), two));
  }

  /// Makes the first step of a sum of products by multiply-adds, if nothing else needs the
  /// products.
  bool fuseProducts(ArrayRef<ReductionStep> steps) {
    mlir::Value source = op.getSources()[0];
    while (source.hasOneUse() && source.getDefiningOp<tile::ReshapeOp>())
      source = source.getDefiningOp()->getOperand(0);
    auto product = source.getDefiningOp<arith::MulFOp>();
    auto isProduct = [](const Values &item) {
      auto *made = dyn_cast<Instruction>(item[0]);
      return made && made->getOpcode() == Instruction::FMul;
    };
    if (steps.empty() || steps[0].level != Level::Register || !product || !source.hasOneUse() ||
        product->getBlock() != op->getBlock() ||
        !isa_and_nonnull<arith::AddFOp>(tile::soleCombinerOf(op)) || !all_of(items, isProduct))
      return false;
    forEachLine(steps[0], [&](ArrayRef<Values> line) {
      Value *sum = line[0][0];
      for (const Values &item : line.drop_front()) {
        auto *factors = cast<Instruction>(item[0]);
        sum = e.CreateFMA(factors->getOperand(0), factors->getOperand(1), sum);
      }
      return Values{sum};
    });
    return true;
  }

  /// The float just above `least`, so that only its equals and NaNs are not at least that. For a
  /// NaN it is the lowest float, and for infinity a NaN.
  Value *boundAbove(Value *least) {
    Value *bits =
        e.CreateBitCast(e.CreateFAdd(least, ConstantFP::getZero(least->getType())), e.getInt32Ty());
    Value *next = e.CreateAdd(bits, e.CreateOr(e.CreateAShr(bits, 31), 1));
    return e.CreateSelect(e.CreateFCmpUNO(least, least),
                          ConstantFP::getInfinity(least->getType(), /*Negative=*/true),
                          e.CreateBitCast(next, least->getType()));
  }

  /// `argmax` and `argmin` take half as many instructions if a thread finds its extreme first, as
  /// `max` and `min` would, and then where that is. Gives the number of steps that this has made.
  size_t searchInThread(ArrayRef<ReductionStep> steps) {
    auto mark = op->getAttrOfType<mlir::BoolAttr>(tile::findsGreatestAttrName);
    steps =
        steps.take_while([](const ReductionStep &step) { return step.level == Level::Register; });
    if (!mark || steps.empty() || !op.getCommutative() || items[0].size() != 2 || flagged ||
        !items[0][0]->getType()->isFloatTy())
      return 0;
    // For each item that the steps leave, the registers that it stands for, by their position.
    MapVector<int64_t, std::map<int64_t, Values>> lines;
    for (auto [number, item] : enumerate(items)) {
      Coordinates at = layout.ofRegister(number);
      int64_t position = std::exchange(at[op.getAxes().front()], 0);
      lines[*layout.registerAt(at)][position] = item;
    }
    for (const ReductionStep &step : steps)
      inThread(step, [&](ValueList earlier, ValueList later) {
        Intrinsic::ID id = mark.getValue() ? Intrinsic::maximum : Intrinsic::minimum;
        return Values{e.CreateBinaryIntrinsic(id, earlier[0], later[0]), earlier[1]};
      });

    auto asLeast = [&](Value *value) { return mark.getValue() ? e.CreateFNeg(value) : value; };
    for (auto [item, line] : zip_equal(items, make_second_range(lines))) {
      Value *bound = boundAbove(asLeast(item[0]));
      Value *found = ConstantInt::get(item[1]->getType(), line.rbegin()->first);
      for (const auto &[position, candidate] : drop_begin(reverse(line)))
        found = e.CreateSelect(e.CreateFCmpULT(asLeast(candidate[0]), bound),
                               ConstantInt::get(found->getType(), position), found);
      item[1] = e.CreateAdd(item[1], found);
    }
    return steps.size();
  }

  void inThread(const ReductionStep &step, Combine two) {
    forEachLine(step, [&](ArrayRef<Values> line) { return combineAll(line, two); });
  }

  /// Replaces each set of items that differ only in the step's digit with what `reduce` makes of
  /// it.
  void forEachLine(const ReductionStep &step, function_ref<Values(ArrayRef<Values>)> reduce) {
    int64_t size = step.size(), weight = step.digits[0].weight;
    SmallVector<Values> reduced;
    for (int64_t high = 0; high < int64_t(items.size()); high += weight * size) {
      for (int64_t low = 0; low < weight; ++low) {
        SmallVector<Values> list;
        for (int64_t i = 0; i < size; ++i)
          list.push_back(items[high + i * weight + low]);
        reduced.push_back(reduce(list));
      }
    }
    items = std::move(reduced);
  }

  /// A butterfly, after which each lane has the same bits.
  void acrossLanes(int64_t weight, int64_t size) {
    for (int64_t distance = weight; distance < weight * size; distance *= 2) {
      Value *isLater = e.CreateIsNotNull(e.CreateAnd(e.lane, distance));
      for (Values &own : items) {
        Values other = map_to_vector<8>(
            own, [&](Value *value) { return e.shuffle(Shuffle::Xor, value, e.i32(distance)); });
        if (op.getCommutative()) {
          own = combine(own, other);
        } else {
          Values earlier = choose(isLater, other, own);
          own = combine(earlier, choose(isLater, own, other));
        }
      }
    }
  }

  /// Each part of a tuple gets an array indexed by item, then warp, then position.
  void acrossWarps(const ReductionStep &step) {
    int64_t size = step.size(), positions = step.positions(), round = step.registersPerRound();
    Value *position = e.numberFrom(step.live), *writes = e.CreateIsNull(e.numberFrom(step.copies));
    Values arrays;
    for (Value *part : ValueList(items[0]).drop_back(flagged && !flagsDiffer)) {
      arrays.push_back(e.plus(e.sharedAddress(op), scratchUsed));
      scratchUsed += step.arrayBytes(byteWidthOf(part->getType()));
    }
    auto addressOf = [&](size_t part, int64_t item, Value *warp) {
      int64_t bytes = byteWidthOf(items[0][part]->getType());
      Value *own = e.plus(arrays[part], e.times(e.plus(position, e.times(warp, positions)), bytes));
      return e.plus(own, item % round * size * positions * bytes);
    };
    auto read = [&](int64_t item, Value *warp) {
      Values parts = items[item];
      for (size_t part = 0; part < arrays.size(); ++part)
        parts[part] = e.load(addressOf(part, item, warp), parts[part]->getType(), 1).front();
      return parts;
    };

    Value *ownWarp = e.numberFrom(step.digits);
    auto writeRound = [&](size_t first) {
      if (first)
        e.barrier();
      for (size_t number = first; number < std::min<size_t>(first + round, items.size()); ++number)
        for (size_t part = 0; part < arrays.size(); ++part)
          e.store(addressOf(part, number, ownWarp), items[number][part], writes);
      e.barrier();
    };

    // With many warps and nothing else for the lanes to do, each reads one and they shuffle.
    bool byLanes = size > 8 && isPowerOf2_64(size) &&
                   none_of(step.live, [](const PlacedDigit &d) { return d.level == Level::Lane; });
    for (auto [number, item] : enumerate(items)) {
      if (number % round == 0)
        writeRound(number);
      SmallVector<Values> list;
      for (int64_t warp = 0; warp < (byLanes ? 1 : size); ++warp)
        list.push_back(read(number, byLanes ? e.CreateAnd(e.lane, size - 1) : e.i32(warp)));
      item = combineAll(list, byCombiner);
    }
    if (byLanes)
      acrossLanes(1, size);
  }

  const std::function<Values(ValueList, ValueList)> byCombiner =
      std::bind_front(&Reducer::combine, this);
  Emitter &e;
  tile::ReduceOp op;
  Layout layout;
  /// For each register that is left, one element of each source.
  SmallVector<Values> items;
  bool guarded, flagged = false;
  /// Whether items that are combined may have different flags. If not, the flags get no scratch.
  bool flagsDiffer = false;
  int64_t scratchUsed = 0;
};

} // namespace

bool lowerReduction(Emitter &e, mlir::Operation *op) {
  auto reduce = dyn_cast<tile::ReduceOp>(op);
  if (reduce)
    Reducer(e, reduce).run();
  return bool(reduce);
}

} // namespace tric::lowering
