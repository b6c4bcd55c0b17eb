// Making tiles, and moving their elements: within a thread where the layouts allow, and through
// shared memory otherwise.

#include "Moves.h"
#include "Families.h"

#include "tric/Analysis/Scratch.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// An index that differs between threads, and how far it may range.
struct ThreadIndex {
  Value *value;
  int64_t least, most;

  /// Whether `value + offset` lies in `[begin, end)`; a constant if the range decides it.
  Value *within(Emitter &e, int64_t offset, int64_t begin, int64_t end) const {
    if (most + offset < begin || least + offset >= end)
      return e.getFalse();
    if (least + offset >= begin && most + offset < end)
      return e.getTrue();
    return e.CreateICmpULT(e.plus(value, offset - begin), e.i32(end - begin));
  }
};

ThreadIndex indexOf(Emitter &e, const Layout &layout, Shape strides) {
  int64_t reach = innerProduct(layout.ofThread(layout.threads() - 1), strides);
  return {e.offsetOf(e.threadCoordinates(layout), strides), std::min<int64_t>(reach, 0),
          std::max<int64_t>(reach, 0)};
}

ThreadIndex coordinateOf(Emitter &e, const Layout &layout, int64_t axis, int64_t step = 1) {
  Coordinates strides(layout.rank(), 0);
  if (axis != Digit::noAxis)
    strides[axis] = step;
  return indexOf(e, layout, strides);
}

/// The addresses in an exchange's array around a position that differs between threads.
class Cursor {
public:
  Cursor(Emitter &e, const Exchange &plan, Value *array, const Layout &layout, Shape strides,
         int64_t bytes)
      : e(e), plan(plan), array(array), own(e.times(indexOf(e, layout, strides).value, bytes)),
        bytes(bytes) {
    for (int64_t thread = 0; thread < layout.threads() && !plan.swizzles.empty(); ++thread)
      ownBits |= innerProduct(layout.ofThread(thread), strides) * bytes;
    for (Exchange::Swizzle swizzle : plan.swizzles)
      period = std::max<int64_t>(period, NextPowerOf2(swizzle.mask << swizzle.shift));
  }

  /// The address `offset` elements on.
  Value *addressOf(int64_t offset) {
    // Multiples of the period do not change the swizzle. Nor does it mix bits that only one of two
    // terms has, so the thread's own is then swizzled only once.
    int64_t near = offset * bytes & (period - 1), far = offset * bytes - near;
    if (near & ownBits)
      return e.plus(e.plus(array, swizzled(near)), far);
    int64_t flips = plan.swizzled(near) % bankRowBytes;
    return e.plus(e.plus(array, flips ? e.CreateXor(swizzled(0), flips) : swizzled(0)),
                  far + near - near % bankRowBytes);
  }

private:
  Value *swizzled(int64_t offset) {
    Value *&result = known[offset];
    if (!result) {
      Value *plain = result = e.plus(own, offset);
      for (Exchange::Swizzle swizzle : plan.swizzles)
        result = e.CreateXor(result, e.CreateAnd(e.CreateLShr(plain, swizzle.shift), swizzle.mask));
    }
    return result;
  }

  Emitter &e;
  const Exchange &plan;
  Value *array, *own;
  int64_t bytes, period = 1;
  /// The bits that `own` has in any thread.
  int64_t ownBits = 0;
  DenseMap<int64_t, Value *> known;
};

/// One round of an exchange, which covers `[begin, end)` of the chunk axis.
struct Round {
  Emitter &e;
  const Move &move;
  const Exchange &plan;
  Value *array;
  int64_t begin, end;

  Value *addressOf(Cursor &cursor, int64_t offset) const {
    return cursor.addressOf(offset - begin * plan.strides[plan.chunkAxis]);
  }

  /// Whether the result may take any of `width` registers from `at` on, in any thread.
  bool isWanted(Shape at, int64_t width) const {
    for (auto [axis, along] : enumerate(move.axes)) {
      int64_t steps = along.from == Digit::noAxis ? 0 : move.resultShape[along.from] - 1;
      auto [least, most] = std::minmax({along.offset, along.offset + along.step * steps});
      if (at[axis] > most || at[axis] + move.source.threadReach(axis) + width <= least)
        return false;
    }
    return true;
  }

  void write(ValueList source) const {
    const Layout &layout = move.source;
    Cursor cursor(e, plan, array, layout, plan.strides, byteWidthOf(source[0]->getType()));
    Value *owner = e.isOwner(layout);
    ThreadIndex along = plan.crossesRows ? indexOf(e, layout, plan.strides)
                                         : coordinateOf(e, layout, plan.chunkAxis);
    Values inside = e.insideMask(layout, move.sourceShape);
    for (const Coordinates &group : layout.vectors(plan.writeAxis, plan.writeWidth)) {
      Coordinates at = layout.ofRegister(group[0]);
      if (!isWanted(at, plan.writeWidth))
        continue;
      int64_t offset = innerProduct(at, plan.strides);
      Value *active =
          e.both(e.both(owner, inside[group[0]]),
                 along.within(e, plan.crossesRows ? offset : at[plan.chunkAxis], begin, end));
      e.store(addressOf(cursor, offset), pick(source, group), active);
    }
  }

  void read(Values &result) const {
    const Layout &layout = move.result;
    Type *type = result[0]->getType();
    int64_t chunkStride = plan.strides[plan.chunkAxis];
    Coordinates strides = plan.resultStrides(move);
    ThreadIndex position = indexOf(e, layout, strides);
    Cursor cursor(e, plan, array, layout, strides, byteWidthOf(type));
    auto origins = map_to_vector(
        move.axes, [&](Move::Axis axis) { return coordinateOf(e, layout, axis.from, axis.step); });
    for (const Coordinates &group : layout.vectors(plan.readAxis, plan.readWidth)) {
      Coordinates at = layout.ofRegister(group[0]), origin = move.sourceOf(at);
      int64_t offset = innerProduct(origin, plan.strides);
      Value *active = move.isFlat()
                          ? position.within(e, offset, begin * chunkStride, end * chunkStride)
                          : e.getTrue();
      for (auto [axis, index] : enumerate(origins)) {
        bool chunked = axis == plan.chunkAxis;
        active = e.both(active, index.within(e, origin[axis], chunked ? begin : 0,
                                             chunked ? end : move.sourceShape[axis]));
      }
      Values loaded =
          e.load(addressOf(cursor, offset), type, group.size(), active, pick(result, group));
      for (auto [number, value] : zip(group, loaded))
        result[number] = value;
    }
  }
};

void lowerMoves(Emitter &e, mlir::Operation *op) {
  mlir::Value tile = op->getResult(0);
  Type *type = e.typeOf(tile.getType());
  Values result(gpu::layoutOf(tile).registers(), Constant::getNullValue(type));
  Scratch scratch(e, op);
  for (auto [operand, move] : zip(op->getOperands(), gpu::movesOf(op)))
    applyMove(e, scratch, move, e.get(operand), result);
  e.set(tile, result);
}

void lower(Emitter &e, tile::IotaOp iota) {
  Layout layout = gpu::layoutOf(iota);
  Value *own = e.CreateZExt(e.threadCoordinates(layout)[0], e.typeOf(iota.getType()));
  Values elements;
  for (int64_t number = 0; number < layout.registers(); ++number)
    elements.push_back(e.plus(own, layout.ofRegister(number)[0]));
  e.set(iota, elements);
}

void lower(Emitter &e, tile::SplatOp splat) {
  e.set(splat, Values(gpu::layoutOf(splat).registers(), e.scalar(splat.getSource())));
}

} // namespace

void applyMove(Emitter &e, Scratch &scratch, const Move &move, ValueList source, Values &result) {
  if (auto sources = planInRegisters(move)) {
    for (auto [value, number] : zip(result, *sources))
      if (number != noRegister)
        value = source[number];
    return;
  }
  Exchange plan = gpu::exchangeFor(move, byteWidthOf(source[0]->getType()));
  int64_t length =
      plan.crossesRows ? numElements(move.sourceShape) : move.sourceShape[plan.chunkAxis];
  for (int64_t begin = 0; begin < length; begin += plan.chunkLength) {
    Round round{e, move, plan, scratch.claim(), begin, std::min(length, begin + plan.chunkLength)};
    round.write(source);
    e.barrier();
    round.read(result);
  }
}

bool lowerMove(Emitter &e, mlir::Operation *op) {
  if (gpu::isMove(op))
    return lowerMoves(e, op), true;
  return TypeSwitch<mlir::Operation *, bool>(op)
      .Case<tile::IotaOp, tile::SplatOp>([&](auto typed) { return lower(e, typed), true; })
      .Default(false);
}

} // namespace tric::lowering
