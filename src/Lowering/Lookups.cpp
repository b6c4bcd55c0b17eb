// Run-time indices into tiles: `take` reads at them, and `histogram` counts them.

#include "Families.h"
#include "Moves.h"

#include "tric/Analysis/Scratch.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;

namespace tric::lowering {

void fetchElements(Emitter &e, Scratch &scratch, mlir::Value tile, ValueList positions,
                   ValueList active, Values &result) {
  Layout layout = gpu::layoutOf(tile);
  Shape shape = tile::shapeOf(tile);
  Coordinates strides = rowMajorStrides(shape);
  Values source = e.get(tile), inside = e.insideMask(layout, shape);
  Value *own = e.offsetOf(e.threadCoordinates(layout), strides), *owner = e.isOwner(layout);
  int64_t bytes = tile::byteWidthOf(tile.getType()), last = layout.rank() - 1;
  int64_t width = std::gcd(std::gcd(layout.run(last), shape[last]), 16 / bytes);
  int64_t total = numElements(shape), length = gpu::lookupBytes(tile) / bytes;
  int64_t reach = innerProduct(layout.ofThread(layout.threads() - 1), strides);

  for (int64_t begin = 0; begin < total; begin += length) {
    Value *array = scratch.claim();
    auto inRound = [&](Value *position) {
      return length == total ? e.getTrue()
                             : e.CreateICmpULT(e.plus(position, -begin), e.i32(length));
    };
    for (const Coordinates &group : layout.vectors(last, width)) {
      int64_t offset = innerProduct(layout.ofRegister(group[0]), strides);
      if (offset + reach >= begin && offset < begin + length)
        e.store(e.plus(e.plus(array, e.times(own, bytes)), (offset - begin) * bytes),
                pick(source, group),
                e.both(e.both(owner, inside[group[0]]), inRound(e.plus(own, offset))));
    }
    e.barrier();
    for (auto [value, position, wanted] : zip_equal(result, positions, active))
      value = e.load(e.plus(array, e.times(e.plus(position, -begin), bytes)), value->getType(), 1,
                     e.both(wanted, inRound(position)), value)
                  .front();
  }
}

namespace {

/// The register, lane or warp that owns the element `at`.
Value *holderOf(Emitter &e, const Layout &layout, Level level, ValueList at) {
  Value *number = e.i32(0);
  for (const PlacedDigit &digit : layout.placedDigits()) {
    if (digit.level != level || digit.isReplica())
      continue;
    Value *value =
        e.CreateURem(e.CreateUDiv(at[digit.axis], e.i32(digit.stride)), e.i32(digit.size));
    number = e.plus(number, e.times(value, digit.weight));
  }
  return number;
}

Value *choose(Emitter &e, ValueList elements, Value *number) {
  Value *chosen = elements[0];
  for (size_t i = 1; i < elements.size(); ++i)
    chosen = e.CreateSelect(e.CreateICmpEQ(number, e.i32(i)), elements[i], chosen);
  return chosen;
}

/// Every thread wants the same element, so its owner can pick it out first.
Value *takeScalar(Emitter &e, tile::TakeOp op, ValueList at) {
  Layout layout = gpu::layoutOf(op.getSource());
  Value *element = choose(e, e.get(op.getSource()), holderOf(e, layout, Level::Register, at));
  Value *lane = holderOf(e, layout, Level::Lane, at);
  if (!gpu::scratchBytes(op))
    return e.shuffle(Shuffle::Index, element, lane);
  Value *owner = e.offsetOf({lane, holderOf(e, layout, Level::Warp, at)}, {1, warpSize});
  e.store(e.sharedAddress(op), element, e.CreateICmpEQ(e.thread, owner));
  e.barrier();
  return e.load(e.sharedAddress(op), element->getType(), 1).front();
}

/// Each warp holds the whole source, in a few registers.
Value *takeWithinWarp(Emitter &e, mlir::Value source, ValueList at) {
  Layout layout = gpu::layoutOf(source);
  Values elements = e.get(source);
  if (!all_of(layout.digits(Level::Lane), [](Digit digit) { return digit.isReplica(); }))
    for (Value *&element : elements)
      element = e.shuffle(Shuffle::Index, element, holderOf(e, layout, Level::Lane, at));
  return choose(e, elements, holderOf(e, layout, Level::Register, at));
}

void lower(Emitter &e, tile::TakeOp op) {
  Shape shape = tile::shapeOf(op.getSource());
  int64_t count = gpu::layoutOf(op).registers();
  SmallVector<Values> places(count);
  Values inside(count, e.getTrue());
  for (auto [indices, size] : zip(op.getIndices(), shape)) {
    for (auto [at, valid, index] : zip(places, inside, e.get(indices))) {
      valid = e.both(valid, e.CreateICmpULT(index, ConstantInt::get(index->getType(), size)));
      at.push_back(e.CreateTrunc(index, e.getInt32Ty()));
    }
  }

  Values result(count, Constant::getNullValue(e.typeOf(op.getType())));
  if (tile::isTile(op) && gpu::scratchBytes(op)) {
    Values positions = map_to_vector<8>(
        places, [&](const Values &at) { return e.offsetOf(at, rowMajorStrides(shape)); });
    Scratch scratch(e, op);
    fetchElements(e, scratch, op.getSource(), positions, inside, result);
  } else {
    for (auto [value, at, valid] : zip(result, places, inside))
      value = e.CreateSelect(
          valid, tile::isTile(op) ? takeWithinWarp(e, op.getSource(), at) : takeScalar(e, op, at),
          value);
  }
  e.set(op, result);
}

/// Adds the elements of `source` from `begin` up to `begin + length` to those bins. The others go
/// to one more, because `ptxas` turns a predicate on this instruction into a branch.
void countInto(Emitter &e, Value *bins, mlir::Value source, int64_t begin, int64_t length) {
  Layout layout = gpu::layoutOf(source);
  Value *owner = e.isOwner(layout), *spare = ConstantInt::get(e.typeOf(source.getType()), length);
  for (auto [element, inside] : zip(e.get(source), e.insideMask(layout, tile::shapeOf(source)))) {
    Value *bin = e.CreateBinaryIntrinsic(Intrinsic::umin, e.plus(element, -begin), spare);
    bin = e.CreateTrunc(e.CreateSelect(e.both(owner, inside), bin, spare), e.getInt32Ty());
    e.ptx("red.relaxed.cta.shared.add.u32 [$0], 1;", e.plus(bins, e.times(bin, 4)));
  }
}

void lower(Emitter &e, tile::HistogramOp op) {
  Layout layout = gpu::layoutOf(op);
  int64_t total = tile::shapeOf(op)[0], length = gpu::lookupBytes(op) / 4;
  int64_t width = std::gcd(std::gcd(layout.run(0), total), 4), threads = layout.threads();
  Value *own = e.threadCoordinates(layout)[0];
  Values result(layout.registers(), e.i32(0));
  Scratch scratch(e, op);
  for (int64_t begin = 0; begin < total; begin += length) {
    int64_t size = std::min(length, total - begin);
    Value *bins = scratch.claim();
    auto isBin = [&](Value *bin) { return e.CreateICmpULT(bin, e.i32(size)); };
    e.repeat(divideCeil(size + 1, threads), {}, [&](Value *trip, ValueList) {
      Value *bin = e.plus(e.thread, e.times(trip, threads));
      e.store(e.plus(bins, e.times(bin, 4)), e.i32(0), e.CreateICmpULE(bin, e.i32(size)));
      return Values();
    });
    e.barrier();
    countInto(e, bins, op.getSource(), begin, size);
    e.barrier();
    for (const Coordinates &group : layout.vectors(0, width)) {
      int64_t first = layout.ofRegister(group[0])[0] - begin, last = first + layout.threadReach(0);
      if (last < 0 || first >= size)
        continue;
      Value *bin = e.plus(own, first);
      Values loaded = e.load(e.plus(bins, e.times(bin, 4)), e.getInt32Ty(), width,
                             first >= 0 && last < size ? nullptr : isBin(bin), pick(result, group));
      for (auto [number, value] : zip(group, loaded))
        result[number] = value;
    }
  }
  e.set(op, result);
}

} // namespace

bool lowerLookup(Emitter &e, mlir::Operation *op) {
  return TypeSwitch<mlir::Operation *, bool>(op)
      .Case<tile::TakeOp, tile::HistogramOp>([&](auto typed) { return lower(e, typed), true; })
      .Default(false);
}

} // namespace tric::lowering
