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
    Values sorted = map_to_vector<8>(runNetwork(e, scratch, plan.network, makeRuns()),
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
    if (plan.indexBits % 32)
      return {e.CreateOr(e.CreateShl(rank, plan.indexBits), index)};
    Key key{e.CreateTrunc(rank, e.getInt32Ty())};
    if (bits == 64)
      key.insert(key.begin(), e.CreateTrunc(e.CreateLShr(rank, 32), e.getInt32Ty()));
    if (plan.indexBits)
      key.push_back(index);
    return key;
  }

  /// This thread's keys on each line, by rising index. Overhang gets the greatest key.
  SmallVector<Keys, 1> makeLines() {
    const Layout &layout = plan.network.unsorted;
    Values elements(layout.registers(), Constant::getNullValue(type));
    applyMove(e, scratch, plan.entry, e.get(op.getSource()), elements);

    Coordinates padded;
    for (auto [other, size] : enumerate(shape))
      padded.push_back(other == axis ? size : layout.extent(other));
    Values inside = e.insideMask(layout, padded);
    Value *own = e.threadCoordinates(layout)[axis];
    auto numbers = to_vector(seq(layout.registers()));
    stable_sort(numbers, [&](int64_t a, int64_t b) {
      return layout.ofRegister(a)[axis] < layout.ofRegister(b)[axis];
    });

    Layout across = layout.collapsed(axis);
    SmallVector<Keys, 1> lines(across.registers());
    for (int64_t number : numbers) {
      Coordinates at = layout.ofRegister(number);
      Key key = keyOf(elements[number], e.plus(own, std::exchange(at[axis], 0)));
      if (inside[number] != e.getTrue())
        key = chooseKey(e, inside[number], key, greatestKey());
      lines[*across.registerAt(at)].push_back(key);
    }
    return lines;
  }

  Key greatestKey() {
    Key key(plan.keyBytes / 4, e.i32(-1));
    key[0] = e.i32(INT32_MAX);
    return key;
  }

  /// In the order that `runNetwork` takes.
  Keys makeRuns() {
    const SortNetwork &network = plan.network;
    SmallVector<Keys, 1> lines = makeLines();
    for (Keys &line : lines) {
      if (network.selects)
        line = selectLeast(e, scratch, network, axis,
                           map_to_vector(line, [](const Key &key) { return key[0]; }),
                           plan.wanted[axis]);
      line.resize(network.runs * network.width, greatestKey());
    }
    Keys keys;
    for (int64_t run = 0; run < network.runs; ++run)
      for (const Keys &line : lines)
        append_range(keys, ArrayRef(line).slice(run * network.width, network.width));
    return keys;
  }

  /// The key's index, if it has one, and else the rank.
  Value *exitOf(const Key &key) {
    if (plan.indexBits)
      return e.CreateAnd(key.back(), maxUIntN(plan.indexBits));
    if (bits < 64)
      return key[0];
    return e.CreateOr(e.CreateShl(e.CreateZExt(key[0], word), 32), e.CreateZExt(key[1], word));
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
