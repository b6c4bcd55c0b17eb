// Operations along an axis: reductions, scans, sorts and histograms.

#include "../Arguments.h"
#include "../Evaluator.h"
#include "../Operators.h"

#include "tric/Dialect/Tile/Searches.h"

namespace tric::frontend {
namespace {

using enum ElementType;
using Arrays = SmallVector<Array>;
/// Combines an earlier element with a later one. Each has a scalar for each source.
using Combine = llvm::function_ref<Arrays(ArrayRef<Array>, ArrayRef<Array>)>;

//===--- The two operations ---===//

mlir::Block *combinerFor(Emitter &e, ArrayRef<Array> sources, Combine combine) {
  mlir::Block *block = e.newBlock();
  Arrays earlier, later;
  for (Arrays *side : {&earlier, &later})
    for (const Array &source : sources)
      side->push_back(source.with(block->addArgument(e.typeOf(source.type), e.location())));
  Emitter::InBlock inside(e, block);
  e.create<tile::YieldOp>(llvm::map_to_vector(combine(earlier, later), std::mem_fn(&Array::ir)));
  return block;
}

Arrays reduceAxes(Emitter &e, Arrays sources, ArrayRef<int64_t> axes, bool commutative,
                  Combine combine) {
  if (axes.empty())
    return sources;
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(sources[0].shape()))
    if (!llvm::is_contained(axes, axis))
      shape.push_back(size);
  mlir::Block *combiner = combinerFor(e, sources, combine);
  auto types = llvm::map_to_vector(sources, [&](Array &x) { return e.typeOf(x.type, shape); });
  auto op = e.create<tile::ReduceOp>(types, llvm::map_to_vector(sources, std::mem_fn(&Array::ir)),
                                     axes, commutative);
  e.attach(combiner, op.getCombiner());
  for (auto [source, result] : llvm::zip(sources, op.getResults()))
    source.ir = result;
  return sources;
}

/// For what depends on the order, which has one axis: the call's, or the only one left
/// after flattening the sources.
int64_t orderedAxis(Call &call, llvm::MutableArrayRef<Array> sources) {
  if (call.has("axis"))
    return toAxis(call.e, call["axis"], sources[0].rank());
  for (Array &source : sources)
    source.ir = call.e.reshape(source.ir, llvm::product_of(source.shape()));
  return 0;
}

Arrays scanAxis(Call &call, Arrays sources, Combine combine) {
  Emitter &e = call.e;
  uint64_t axis = orderedAxis(call, sources);
  bool reverse = call.flag("reverse");
  mlir::Block *combiner = combinerFor(e, sources, combine);
  auto operands = llvm::map_to_vector(sources, std::mem_fn(&Array::ir));
  auto op = e.create<tile::ScanOp>(mlir::ValueRange(operands).getTypes(), operands, axis, reverse);
  e.attach(combiner, op.getCombiner());
  for (auto [source, result] : llvm::zip(sources, op.getResults()))
    source.ir = result;
  return sources;
}

/// The ascending axes that `axis` names: one, a tuple of them, or all for `None`.
Shape toAxes(Emitter &e, const Value &axis, int64_t rank) {
  if (axis.is<None>())
    return llvm::to_vector<6>(llvm::seq<int64_t>(0, rank));
  std::set<int64_t> axes;
  for (const Value &item : itemsOrSelf(axis))
    if (!axes.insert(toAxis(e, item, rank)).second)
      throw Failure(e.error(axis.range, Diag::RepeatedAxis) << "an axis is named twice");
  return {axes.begin(), axes.end()};
}

Array keepDims(Call &call, Array result, ArrayRef<int64_t> original, ArrayRef<int64_t> axes) {
  Shape shape(original);
  for (int64_t axis : axes)
    shape[axis] = 1;
  return call.flag("keepdims") ? result.with(call.e.reshape(result.ir, shape)) : result;
}

//===--- The built-in combiners ---===//

enum class Reducer : uint8_t { Sum, Product, Max, Min, Any, All };

Value prepare(Emitter &e, Reducer reducer, const Value &value) {
  if (reducer == Reducer::Any || reducer == Reducer::All)
    return Array{toTruth(e, value), Bool};
  if (value.isConstant())
    return value;
  Array x = toNumbers(e, value);
  if (reducer == Reducer::Max || reducer == Reducer::Min || byteWidth(x.type.element) >= 4)
    return x;
  return convert(e, x, isFloat(x.type.element) ? F32 : I32);
}

Value combineTwo(Emitter &e, Reducer reducer, const Value &a, const Value &b) {
  if (reducer == Reducer::Sum || reducer == Reducer::Product)
    return applyBinary(e, reducer == Reducer::Sum ? Operator::Add : Operator::Multiply, a, b);
  bool wantsLarger = reducer == Reducer::Max || reducer == Reducer::Any;
  // As in Python, `min(64, inf)` is the integer.
  if (a.isConstant() && b.isConstant() && !a.isSameKindAs(b)) {
    const Value &integer = a.is<APInt>() ? a : b, &number = a.is<APInt>() ? b : a;
    Operator wins = wantsLarger ? Operator::GreaterEqual : Operator::LessEqual;
    return *knownTruth(applyBinary(e, wins, integer, number)) ? integer : number;
  }
  return extremum(e, a, b, wantsLarger);
}

auto combinerOf(Emitter &e, Reducer reducer) {
  return [&e, reducer](ArrayRef<Array> a, ArrayRef<Array> b) {
    return Arrays{*combineTwo(e, reducer, a[0], b[0]).get<Array>()};
  };
}

/// Python's `sum(items)` and its like.
Value reduceItems(Emitter &e, Reducer reducer, ArrayRef<Value> items) {
  if (items.empty() && (reducer == Reducer::Max || reducer == Reducer::Min))
    failExpected(e, Tuple({}), "at least one item");
  if (items.empty())
    return prepare(e, reducer,
                   Value::integer(reducer == Reducer::Product || reducer == Reducer::All));
  e.spendSteps(items.size() - 1);
  Value result = prepare(e, reducer, items.front());
  for (const Value &item : items.drop_front())
    result = combineTwo(e, reducer, result, prepare(e, reducer, item));
  return result;
}

Value reduceWith(Call &call, Reducer reducer, const Value &axis) {
  Emitter &e = call.e;
  if (!call["x"].isTile() && axis.is<None>())
    return reduceItems(e, reducer, itemsOrSelf(call["x"]));
  toTileOfNumbers(e, call["x"]);
  Array x = *prepare(e, reducer, call["x"]).get<Array>();
  Shape axes = toAxes(e, axis, x.rank());
  Arrays results = reduceAxes(e, {x}, axes, /*commutative=*/true, combinerOf(e, reducer));
  return keepDims(call, results[0], x.shape(), axes);
}

template <Reducer reducer>
Value reduction(Call &call) {
  return reduceWith(call, reducer, call["axis"]);
}

/// `max` and `min` are Python's on several scalars, and reductions on one tile.
template <Reducer reducer>
Value extreme(Call &call) {
  ArrayRef<Value> others = itemsOrSelf(call["others"]);
  if (others.empty())
    return reduceWith(call, reducer, call["axis"]);
  if (call.isMethod && call["x"].isTile() && isCompileTime(call["others"]) && !call.has("axis") &&
      others.size() <= 2) {
    // `x.max(1, True)`
    if (others.size() == 2)
      call.arguments.back().second = others[1];
    return reduceWith(call, reducer, others[0]);
  }
  std::vector<Value> items = others;
  items.insert(items.begin(), call["x"]);
  if (llvm::any_of(items, std::mem_fn(&Value::isTile)) || call.has("axis"))
    throw Failure(
        call.e.error(Diag::AmbiguousExtreme)
        << "'" << call.name << "' of a tile and another value is ambiguous" << hint << "write "
        << call.name << "(x, axis=" << (knownInteger(items[1]) ? toText(items[1]) : "0")
        << ") to reduce along an axis, or " << call.name << "imum(x, y) to compare each element");
  return reduceItems(call.e, reducer, items);
}

template <Reducer reducer>
Value cumulative(Call &call) {
  toTileOfNumbers(call.e, call["x"]);
  Array x = *prepare(call.e, reducer, call["x"]).get<Array>();
  return scanAxis(call, {x}, combinerOf(call.e, reducer))[0];
}

/// The first NaN wins, then the best value, then the lowest index, whatever the order.
Arrays pickBetter(Emitter &e, Operator better, ArrayRef<Array> a, ArrayRef<Array> b) {
  auto test = [&](Operator op, const Array &x, const Array &y) {
    return applyBinary(e, op, x, y).get<Array>()->ir;
  };
  mlir::Value isEarlier = test(Operator::Less, a[1], b[1]);
  mlir::Value wins =
      e.either(test(better, a[0], b[0]), e.both(test(Operator::Equal, a[0], b[0]), isEarlier));
  if (isFloat(a[0].type.element)) {
    mlir::Value isNaN = test(Operator::NotEqual, a[0], a[0]);
    wins = e.either(wins, e.both(isNaN, e.either(test(Operator::Equal, b[0], b[0]), isEarlier)));
  }
  return {a[0].with(e.select(wins, a[0].ir, b[0].ir)), a[1].with(e.select(wins, a[1].ir, b[1].ir))};
}

template <Operator better>
Value argExtreme(Call &call) {
  Emitter &e = call.e;
  Array given = toTileOfNumbers(e, call["x"]);
  Array x = convert(e, given, commonType(e, call["x"], Promotion::Arithmetic));
  int64_t axis = orderedAxis(call, x);
  Array index{e.broadcast(e.iota(x.shape()[axis], axis, x.rank(), I32), x.shape()), I32};
  Arrays best = reduceAxes(e, {x, index}, axis, /*commutative=*/true,
                           [&](auto a, auto b) { return pickBetter(e, better, a, b); });
  if (auto search = best[1].ir.getDefiningOp<tile::ReduceOp>())
    search->setAttr(tile::findsGreatestAttrName,
                    mlir::BoolAttr::get(search.getContext(), better == Operator::Greater));
  return keepDims(call, convert(e, best[1], I64), given.shape(),
                  toAxes(e, call["axis"], given.rank()));
}

//===--- The user's combiners ---===//

Arrays sourcesOf(Call &call) {
  Arrays sources;
  for (const Value &item : itemsOrSelf(call["x"])) {
    sources.push_back(toTileOfNumbers(call.e, item));
    if (sources.back().shape() != sources.front().shape())
      throw Failure(call.e.error(item.range, Diag::CombineShapes)
                    << "the tiles of '" << call.name << "' must have one shape, but have "
                    << toString(sources.front().shape()) << " and "
                    << toString(sources.back().shape()));
  }
  if (sources.empty())
    failExpected(call.e, call["x"], "at least one tile");
  return sources;
}

/// A tuple if the call's `x` is one.
Value packLikeSources(Call &call, ArrayRef<Array> arrays) {
  return call["x"].sequence() ? Value(Tuple({arrays.begin(), arrays.end()})) : Value(arrays[0]);
}

void checkCombiner(Call &call, mlir::Block &body) {
  mlir::WalkResult walk = body.walk([](mlir::Operation *op) {
    bool touchesMemory = llvm::isa<tile::StoreOp, tile::ScatterOp, tile::AtomicOp, tile::LoadOp,
                                   tile::GatherOp, tile::PrintOp>(op);
    bool hasTiles = llvm::any_of(op->getOperands(), tile::isTile);
    return touchesMemory || hasTiles ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  });
  if (walk.wasInterrupted())
    throw Failure(call.e.error(call["combine"].range, Diag::CombinerEffects)
                  << "a combiner computes on scalars only: it cannot use tiles, memory or 'print'");
}

Arrays callCombiner(Call &call, ArrayRef<Array> a, ArrayRef<Array> b) {
  Emitter &e = call.e;
  Value earlier = packLikeSources(call, a);
  Value result = call.evaluator.invoke(call["combine"], {earlier, packLikeSources(call, b)});
  if (result.hasPoison())
    throw Failure();
  checkCombiner(call, *e.builder.getInsertionBlock());
  ArrayRef<Value> items = itemsOrSelf(result);
  Arrays combined;
  for (auto [item, source] : llvm::zip(items, a)) {
    if (!item.isNumeric() || item.isTile() || item.isPointer())
      break;
    // Arithmetic has widened a narrow float, so it is rounded back.
    ElementType type = source.type.element;
    ElementType given = item.isConstant() ? commonType(e, {item, source}, Promotion::Keep)
                                          : item.get<Array>()->type.element;
    if (given == type || given == widened(type))
      combined.push_back(source.with(toOperand(e, item, type)));
  }
  if (items.size() != a.size() || combined.size() != a.size())
    throw Failure(e.error(call["combine"].range, Diag::CombinerResult)
                  << "the combiner takes " << toText(earlier) << " and must return the same, but "
                  << "returns " << toText(result));
  return combined;
}

Value reduce(Call &call) {
  Arrays sources = sourcesOf(call);
  Shape shape(sources[0].shape());
  int64_t axis = orderedAxis(call, sources);
  Arrays results = reduceAxes(call.e, sources, axis, /*commutative=*/false,
                              [&](auto a, auto b) { return callCombiner(call, a, b); });
  for (Array &result : results)
    result = keepDims(call, result, shape, toAxes(call.e, call["axis"], shape.size()));
  return packLikeSources(call, results);
}

Value scan(Call &call) {
  auto combine = [&](auto a, auto b) { return callCombiner(call, a, b); };
  return packLikeSources(call, scanAxis(call, sourcesOf(call), combine));
}

//===--- Order ---===//

/// The values and their indices.
Arrays sortAxis(Call &call, bool descending) {
  Array x = toTileOfNumbers(call.e, call["x"]);
  uint64_t axis = orderedAxis(call, x);
  auto op = call.e.create<tile::SortOp>(x.ir.getType(), call.e.typeOf(I64, x.shape()), x.ir, axis,
                                        descending, isUnsigned(x.type.element));
  return {x.with(op.getValues()), {op.getIndices(), I64}};
}

template <int result>
Value sort(Call &call) {
  return sortAxis(call, call.flag("descending"))[result];
}

Value topk(Call &call) {
  Arrays sorted = sortAxis(call, /*descending=*/true);
  int64_t axis = orderedAxis(call, sorted), size = sorted[0].shape()[axis];
  int64_t k = toPositiveConstant(call.e, call["k"], "'k'");
  if (k > size)
    throw Failure(call.e.error(call["k"].range, Diag::TopkCount)
                  << "cannot take the top " << k << " along an axis of size " << size);
  for (Array &part : sorted)
    part.ir = call.e.sliceAxis(part.ir, axis, 0, 1, k);
  return Tuple({sorted[0], sorted[1]});
}

Value histogram(Call &call) {
  Emitter &e = call.e;
  Array x = toTileOfNumbers(e, call["x"]);
  if (isFloat(x.type.element))
    toIndices(e, call["x"], "what 'histogram' counts");
  int64_t bins = toPositiveConstant(e, call["bins"], "the number of bins");
  e.checkShape(bins);
  mlir::Value values = byteWidth(x.type.element) < 4 ? convert(e, x, I32).ir : x.ir;
  return Array{e.make<tile::HistogramOp>(e.typeOf(I32, bins), values), I32};
}

constexpr StringRef reducing = "x, axis=None, keepdims=False";

constexpr Builtin builtins[] = {
    {"sum", reducing, reduction<Reducer::Sum>},
    {"prod", reducing, reduction<Reducer::Product>},
    {"any", reducing, reduction<Reducer::Any>},
    {"all", reducing, reduction<Reducer::All>},
    {"max", "x, *others, axis=None, keepdims=False", extreme<Reducer::Max>},
    {"min", "x, *others, axis=None, keepdims=False", extreme<Reducer::Min>},
    {"argmax", reducing, argExtreme<Operator::Greater>},
    {"argmin", reducing, argExtreme<Operator::Less>},
    {"reduce", "x, axis, combine, keepdims=False", reduce},
    {"cumsum", "x, axis=-1, reverse=False", cumulative<Reducer::Sum>},
    {"cumprod", "x, axis=-1, reverse=False", cumulative<Reducer::Product>},
    {"scan", "x, axis, combine, reverse=False", scan},
    {"sort", "x, axis=-1, descending=False", sort<0>},
    {"argsort", "x, axis=-1, descending=False", sort<1>},
    {"topk", "x, k, axis=-1", topk},
    {"histogram", "x, bins", histogram},
};

} // namespace

ArrayRef<Builtin> reductionBuiltins() { return builtins; }

} // namespace tric::frontend
