// Making tiles, and moving their elements about.

#include "../Arguments.h"
#include "../Evaluator.h"
#include "../Tensors.h"
#include "../Types.h"

namespace tric::frontend {
namespace {

using enum ElementType;

Value arange(Call &call) {
  Emitter &e = call.e;
  mlir::Value lo = toIndex(e, call["lo"], "a bound of 'arange'"), hi;
  if (call.has("hi"))
    hi = toIndex(e, call["hi"], "a bound of 'arange'");
  else
    hi = std::exchange(lo, e.index(0));
  std::optional<int64_t> length = e.polynomials.difference(hi, lo);
  if (!length)
    throw Failure(e.error(Diag::ArangeLength)
                  << "the length of 'arange' must be known at compile time" << hint
                  << "take a fixed length, and mask the rest: arange(BLOCK) < n");
  toPositiveConstant(e, Value::integer(*length), "the length of 'arange'");
  e.checkShape(*length);
  return Array{e.add(e.iota(*length), lo), I64};
}

Value zeros(Call &call) {
  Shape shape = toShape(call.e, call["shape"]);
  ElementType type = call.has("T") ? toElementType(call.e, call["T"]) : F32;
  return Array{call.e.zero(call.e.typeOf(type, shape)), type};
}

Value full(Call &call) {
  Emitter &e = call.e;
  Shape shape = toShape(e, call["shape"]);
  const Value &given = call["value"];
  Array value = call.has("T") ? convert(e, given, toDtype(e, call["T"])) : toArray(e, given);
  return value.with(broadcastInto(e, value.ir, shape, given.range, "the value"));
}

Value zerosLike(Call &call) {
  Array x = toNumbers(call.e, call["x"]);
  return x.with(call.e.zero(x.ir.getType()));
}

/// The list that is given as `name`, or written out as in `x.reshape(4, 8)`.
Value listArgument(Call &call, StringRef name) {
  std::vector<Value> items = itemsOrSelf(call["more"]);
  if (items.empty())
    return call[name];
  items.insert(items.begin(), call[name]);
  return {Tuple(std::move(items)), call.e.range};
}

Value permute(Call &call) {
  Emitter &e = call.e;
  Array x = toTile(e, call["x"]);
  Value axes = listArgument(call, "axes");
  Shape order, shape;
  for (const Value &axis : toItems(e, axes)) {
    order.push_back(toAxis(e, axis, x.rank()));
    shape.push_back(x.shape()[order.back()]);
  }
  if (order.size() != x.rank() || std::set(order.begin(), order.end()).size() != x.rank())
    throw Failure(e.error(axes.range, Diag::PermuteAxes)
                  << "the axes " << toString(order) << " must name each of the tile's " << x.rank()
                  << " axes once");
  return x.with(e.make<tile::PermuteOp>(e.typeOf(x.type, shape), x.ir, order));
}

Value reshape(Call &call) {
  Emitter &e = call.e;
  Value wanted = listArgument(call, "shape");
  if (call["x"].is<Tensor>())
    return reshapeTensor(e, call["x"], wanted, call.evaluator.options.checked);
  Array x = toArray(e, call["x"]);
  std::vector<Value> sides = itemsOrSelf(wanted);
  auto open = llvm::find_if(sides, [](const Value &side) {
    std::optional<APInt> size = knownInteger(side);
    return size && size->isAllOnes();
  });
  size_t openAxis = open - sides.begin();
  if (open != sides.end())
    *open = Value::integer(1);
  Shape shape = toShape(e, Value(Tuple(std::move(sides)), wanted.range));
  int64_t total = llvm::product_of(x.shape()), given = llvm::product_of(shape);
  bool isOpen = openAxis < shape.size(), fits = isOpen ? total % given == 0 : total == given;
  if (isOpen)
    shape[openAxis] = fits ? total / given : -1;
  if (!fits)
    throw Failure(e.error(wanted.range, Diag::ReshapeTotal)
                  << "cannot reshape the " << total << " elements of " << toString(x.shape())
                  << " to " << toString(shape));
  return x.with(e.reshape(x.ir, shape));
}

Value broadcastTo(Call &call) {
  Array x = toArray(call.e, call["x"]);
  Shape shape = toShape(call.e, call["shape"]);
  return x.with(broadcastInto(call.e, x.ir, shape, call["x"].range, "the value"));
}

/// `concat`, or with `addsAxis`, `stack`.
template <bool addsAxis>
Value join(Call &call) {
  Emitter &e = call.e;
  std::vector<Value> items = toItems(e, call["tiles"]);
  if (items.empty())
    failExpected(e, call["tiles"], "at least one tile");
  if (!addsAxis)
    toTile(e, items.front());
  SmallVector<Array> parts = toCommonType(e, items);
  bool flattens = !addsAxis && !call.has("axis");
  if (flattens)
    for (Array &part : parts)
      part.ir = e.reshape(part.ir, llvm::product_of(part.shape()));
  ArrayRef<int64_t> first = parts.front().shape();
  int64_t axis = flattens ? 0 : toAxis(e, call["axis"], first.size() + addsAxis);
  SmallVector<mlir::Value> tiles;
  for (const Array &part : parts) {
    Shape shape(part.shape()), expected(first);
    if (!addsAxis && shape.size() == first.size())
      expected[axis] = shape[axis];
    if (shape != expected)
      throw Failure(e.error(call["tiles"].range, Diag::JoinShapes)
                    << "'" << call.name << "' cannot join the shapes " << toString(first) << " and "
                    << toString(shape) << " along axis " << axis);
    if (addsAxis)
      shape.insert(shape.begin() + axis, 1);
    tiles.push_back(e.reshape(part.ir, shape));
  }
  return parts.front().with(concatenate(e, tiles, axis));
}

Value flip(Call &call) {
  Array x = toTile(call.e, call["x"]);
  for (auto [axis, size] : llvm::enumerate(x.shape()))
    if (!call.has("axis") || axis == toAxis(call.e, call["axis"], x.rank()))
      x.ir = call.e.sliceAxis(x.ir, axis, size - 1, -1, size);
  return x;
}

Value takeAlongAxis(Call &call) {
  Emitter &e = call.e;
  Array x = toTile(e, call["x"]);
  mlir::Value chosen = toIndices(e, call["indices"], "an index");
  int64_t axis = toAxis(e, call["axis"], x.rank());
  ArrayRef<int64_t> given = tile::shapeOf(chosen);
  if (given.size() != x.rank())
    throw Failure(e.error(call["indices"].range, Diag::TakeRank)
                  << "the indices must have the rank of the tile " << toString(x.shape())
                  << ", but have shape " << toString(given));
  Shape shape(x.shape());
  shape[axis] = given[axis];
  shape = e.commonShape(shape, given);
  SmallVector<mlir::Value> indices;
  for (auto [i, size] : llvm::enumerate(x.shape()))
    indices.push_back(i == axis ? chosen : e.iota(size, i, x.rank()));
  return x.with(takeElements(e, x.ir, indices, shape));
}

constexpr Builtin builtins[] = {
    {"arange", "lo, hi=None", arange},
    {"zeros", "shape, T=f32", zeros},
    {"full", "shape, value, T=None", full},
    {"zeros_like", "x", zerosLike},
    {"permute", "x, axes, *more", permute},
    {"reshape", "x, shape, *more", reshape},
    {"broadcast_to", "x, shape", broadcastTo},
    {"concat", "tiles, axis=0", join<false>},
    {"stack", "tiles, axis=0", join<true>},
    {"flip", "x, axis=-1", flip},
    {"take_along_axis", "x, indices, axis", takeAlongAxis},
};

} // namespace

ArrayRef<Builtin> shapeBuiltins() { return builtins; }

} // namespace tric::frontend
