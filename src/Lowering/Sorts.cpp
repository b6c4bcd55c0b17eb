// Sorts. Each element becomes a key, a signed integer that rises in the order that was asked for.
//
// Where the index is wanted, it fills the key's low bits, which also makes the sort stable. Where
// it is not, an integer is its own key. A wide float is too, except that the zeros and the NaNs,
// whose order shows in their bits, are coded by index, in room that the NaNs' many codes leave:
//
//     [NaNs, if descending]   negative numbers   [zeros]   positive numbers   [NaNs, if ascending]

#include "Bitonic.h"
#include "Families.h"

#include "tric/Analysis/SortPlan.h"

using namespace llvm;

namespace tric::lowering {
namespace {

class Sorter {
public:
  Sorter(Emitter &e, tile::SortOp op)
      : e(e), op(op), plan(gpu::planSort(op)), scratch(e, op), axis(op.getAxis()),
        shape(tile::shapeOf(op.getSource())), type(e.typeOf(op.getSource().getType())),
        bits(8 * byteWidthOf(type)), word(e.getIntNTy(std::max<int64_t>(bits, 32))),
        real(dyn_cast<mlir::FloatType>(mlir::getElementTypeOrSelf(op.getSource()))),
        descending(op.getDescending()), room(shape[axis]) {}

  void run() {
    Layout layout = gpu::layoutOf(op.getSource());
    Values sorted = map_to_vector<8>(runNetwork(e, scratch, plan.network, makeKeys()),
                                     [&](const Key &key) { return exitOf(key); });
    Values placed(layout.registers(), Constant::getNullValue(sorted[0]->getType()));
    applyMove(e, scratch, plan.exit, sorted, placed);

    Values values, indices, fetched = e.insideMask(layout, plan.wanted);
    for (auto [exit, wanted] : zip(placed, fetched)) {
      Decoded decoded =
          plan.indexBits ? Decoded{Constant::getNullValue(type), exit, e.getTrue()} : decode(exit);
      values.push_back(decoded.value);
      indices.push_back(decoded.index);
      wanted = e.both(wanted, decoded.hasIndex);
    }
    if (plan.fetchesValues)
      fetchElements(e, scratch, op.getSource(), positionsOf(layout, indices), fetched, values);
    e.set(op.getValues(), values);
    e.set(op.getIndices(), map_to_vector(indices, [&](Value *index) {
            return e.CreateZExt(index, e.getInt64Ty());
          }));
  }

private:
  Value *constant(int64_t number) { return ConstantInt::getSigned(word, number); }

  /// The greatest magnitude that is not a NaN.
  int64_t greatestNumber() {
    const fltSemantics &semantics = real.getFloatSemantics();
    APFloat greatest = !isa<mlir::Float8E4M3FNType>(real) ? APFloat::getInf(semantics)
                                                          : APFloat::getLargest(semantics);
    return int64_t(greatest.bitcastToAPInt().getZExtValue());
  }

  /// The code of the first NaN, where they are coded by index.
  int64_t firstNan() { return descending ? -greatestNumber() - room : greatestNumber() + room + 1; }

  /// Turns an integer into its rank, and back.
  Value *flipInteger(Value *value) {
    if (op.getIsUnsigned() || type->isIntegerTy(1))
      value = e.CreateXor(value, APInt::getSignMask(bits));
    return descending ? e.CreateNot(value) : value;
  }

  /// A `word` whose value fits the element's own width, and rises in the order of the sort.
  Value *rankOf(Value *element, Value *index) {
    Value *code = e.pack(element).front();
    if (!real)
      return e.CreateSExt(flipInteger(code), word);
    code = e.CreateSExt(code, word);
    Value *magnitude = e.CreateAnd(code, maxIntN(bits));
    Value *isNan = e.CreateICmpSGT(magnitude, constant(greatestNumber()));
    Value *isLow = descending ? e.CreateIsNotNeg(code) : e.CreateIsNeg(code);
    if (plan.indexBits)
      return e.CreateSelect(isNan, constant(descending ? -maxIntN(bits) : maxIntN(bits)),
                            e.CreateSelect(isLow, e.CreateNeg(magnitude), magnitude));
    index = e.CreateZExt(index, word);
    Value *rank = e.CreateSelect(isLow, e.CreateNeg(magnitude), e.plus(magnitude, room));
    return e.CreateSelect(isNan, e.plus(index, firstNan()),
                          e.CreateSelect(e.CreateIsNull(magnitude), index, rank));
  }

  Key keyOf(Value *element, Value *index) {
    Value *rank = rankOf(element, index);
    if (!plan.indexBits)
      return {rank};
    if (plan.keyBytes > 8)
      return {rank, index};
    Type *whole = e.getIntNTy(8 * plan.keyBytes);
    return {e.CreateOr(e.CreateShl(e.CreateSExt(rank, whole), plan.indexBits),
                       e.CreateZExt(index, whole))};
  }

  /// In the order that `runNetwork` takes. Overhang and padding get the greatest key.
  Keys makeKeys() {
    const SortNetwork &network = plan.network;
    const Layout &layout = network.unsorted;
    Values elements(layout.registers(), Constant::getNullValue(type));
    applyMove(e, scratch, plan.entry, e.get(op.getSource()), elements);

    Layout lines = layout.collapsed(axis);
    Coordinates padded = lines.ofRegister(0), taken(lines.registers(), 0);
    for (auto [other, size] : enumerate(padded))
      size = other == axis ? shape[axis] : layout.extent(other);
    Key last = keyOf(Constant::getNullValue(type), e.i32(0));
    for (Value *&part : last)
      part = e.getInt(APInt::getSignedMaxValue(part->getType()->getIntegerBitWidth()));

    Keys keys(network.runs * lines.registers() * network.width, last);
    Value *own = e.threadCoordinates(layout)[axis];
    Values inside = e.insideMask(layout, padded);
    for (auto [number, element] : enumerate(elements)) {
      Coordinates at = layout.ofRegister(number);
      Key key = keyOf(element, e.plus(own, std::exchange(at[axis], 0)));
      int64_t line = *lines.registerAt(at), turn = taken[line]++;
      Key &slot = keys[(turn / network.width * lines.registers() + line) * network.width +
                       turn % network.width];
      for (auto [part, value] : zip(slot, key))
        part = e.CreateSelect(inside[number], value, part);
    }
    return keys;
  }

  /// The key's index, if it has one, and else the key.
  Value *exitOf(const Key &key) {
    if (!plan.indexBits)
      return key[0];
    return e.CreateAnd(e.CreateTrunc(key.back(), e.getInt32Ty()), maxUIntN(plan.indexBits));
  }

  /// The value is right unless the key `hasIndex`.
  struct Decoded {
    Value *value, *index, *hasIndex;
  };

  Decoded decode(Value *rank) {
    auto asElement = [&](Value *code) { return e.unpack(code, type).front(); };
    if (!real)
      return {asElement(flipInteger(e.CreateTrunc(rank, e.getIntNTy(bits)))), e.i32(0),
              e.getFalse()};
    Value *isLow = e.CreateIsNeg(rank);
    Value *magnitude = e.CreateSelect(isLow, e.CreateNeg(rank), e.plus(rank, -room));
    Value *sign = e.CreateAnd(descending ? e.CreateNot(rank) : rank, APInt::getSignMask(bits));
    Value *index = e.CreateBinaryIntrinsic(Intrinsic::umin, rank, e.plus(rank, -firstNan()));
    return {asElement(e.CreateOr(magnitude, sign)), e.CreateTrunc(index, e.getInt32Ty()),
            e.CreateICmpULT(index, constant(room))};
  }

  /// The row-major position in the source of each register's index.
  Values positionsOf(const Layout &layout, ValueList indices) {
    Coordinates strides = rowMajorStrides(shape);
    int64_t step = std::exchange(strides[axis], 0);
    Value *own = e.offsetOf(e.threadCoordinates(layout), strides);
    Values positions;
    for (auto [number, index] : enumerate(indices))
      positions.push_back(e.plus(e.plus(own, e.times(index, step)),
                                 innerProduct(layout.ofRegister(number), strides)));
    return positions;
  }

  Emitter &e;
  tile::SortOp op;
  gpu::SortPlan plan;
  Scratch scratch;
  int64_t axis;
  Shape shape;
  Type *type;
  int64_t bits;
  IntegerType *word;
  /// Null for integers.
  mlir::FloatType real;
  bool descending;
  /// The codes that the zeros get, and the NaNs: one for each index.
  int64_t room;
};

} // namespace

bool lowerSort(Emitter &e, mlir::Operation *op) {
  auto sort = dyn_cast<tile::SortOp>(op);
  if (sort)
    Sorter(e, sort).run();
  return bool(sort);
}

} // namespace tric::lowering
