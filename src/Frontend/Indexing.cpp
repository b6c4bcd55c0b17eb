#include "Indexing.h"

#include "Arguments.h"
#include "Tensors.h"
#include "Types.h"

namespace tric::frontend {
namespace {

using Axis = Selection::Axis;

//===--- Tuples ---===//

size_t positionIn(Emitter &e, const Value &tuple, ArrayRef<Subscript> subscripts) {
  if (subscripts.size() != 1 || subscripts[0].kind != Subscript::Index)
    throw Failure(e.error(Diag::TupleIndex)
                  << "an item of a tuple or list has one index, as in t[0]");
  int64_t size = tuple.sequence()->items().size();
  int64_t index = toConstantInteger(e, subscripts[0].value, "the index of a tuple or list");
  if (index < -size || index >= size)
    throw Failure(e.error(subscripts[0].range, Diag::OutsideTuple)
                  << "the index " << index << " is outside " << describe(tuple));
  return index < 0 ? index + size : index;
}

Value sliceTuple(Emitter &e, const Tuple &tuple, const Subscript &slice) {
  int64_t size = tuple.items().size(), step = 1;
  if (!slice.step.is<None>())
    step = toConstantInteger(e, slice.step, "a slice's step");
  step = step < 0 ? std::max(step, -size - 1) : std::min(stepOf(e, slice), size + 1);
  int64_t least = step < 0 ? -1 : 0, most = least + size;
  auto bound = [&](const Value &value, int64_t standard) {
    if (value.is<None>())
      return standard;
    int64_t index = toConstantInteger(e, value, "the bound of a tuple's slice");
    return std::clamp(index < 0 ? index + size : index, least, most);
  };
  int64_t start = bound(slice.value, step < 0 ? most : least);
  int64_t end = bound(slice.end, step < 0 ? least : most);
  std::vector<Value> items;
  for (int64_t i = start; step < 0 ? i > end : i < end; i += step)
    items.push_back(tuple.items()[i]);
  return e.tuple(std::move(items), tuple.kind());
}

//===--- Tiles ---===//

Selection selectInTile(Emitter &e, const Array &tile, ArrayRef<Subscript> subscripts) {
  SmallVector<mlir::Value> sizes;
  for (int64_t side : tile.shape())
    sizes.push_back(e.index(side));
  return selectElements(e, subscripts, sizes, /*inTile=*/true);
}

mlir::Value readTile(Emitter &e, mlir::Value source, Selection selection) {
  if (!tile::isTile(source))
    return e.reshape(source, selection.shape);

  // What is constant becomes a slice, so that only the rest needs run-time indices.
  Shape shape(tile::shapeOf(source)), offsets(shape.size(), 0), steps(shape.size(), 1);
  bool isConstant = true;
  for (auto [i, axis] : llvm::enumerate(selection.axes)) {
    std::optional<int64_t> start = constantOf(axis.start);
    isConstant &= start.has_value();
    if (start && !selection.shape.empty()) {
      offsets[i] = *start;
      steps[i] = std::exchange(axis.step, 1);
      shape[i] = axis.length;
      axis.start = e.index(0);
    }
  }
  source = e.slice(source, offsets, steps, shape);
  if (isConstant && !selection.shape.empty())
    return e.reshape(source, selection.shape);
  SmallVector<mlir::Value> indices;
  for (const Axis &axis : selection.axes)
    indices.push_back(selection.indices(e, axis));
  return takeElements(e, source, indices, selection.shape);
}

/// `part` with zeros around it, so that it starts at `start` of an axis of `size`.
mlir::Value pad(Emitter &e, mlir::Value part, int64_t axis, int64_t start, int64_t size) {
  Shape shape(tile::shapeOf(part));
  int64_t after = size - start - shape[axis];
  auto zeros = [&](int64_t length) {
    shape[axis] = length;
    return e.zero(tile::tileOrScalar(shape, mlir::getElementTypeOrSelf(part)));
  };
  SmallVector<mlir::Value> pieces = {part};
  if (start)
    pieces.insert(pieces.begin(), zeros(start));
  if (after)
    pieces.push_back(zeros(after));
  return concatenate(e, pieces, axis);
}

/// Spreads `part` to where it goes in `whole`, and chooses between the two by a mask.
mlir::Value replaceInTile(Emitter &e, mlir::Value whole, const Selection &selection,
                          mlir::Value part) {
  ArrayRef<int64_t> shape = tile::shapeOf(whole), given = tile::shapeOf(part);
  int64_t rank = shape.size();
  Shape sides;
  for (const Axis &axis : selection.axes) {
    int64_t fromEnd = selection.shape.size() - axis.resultAxis;
    sides.push_back(axis.kind == Axis::Slice && fromEnd <= given.size() ? given.end()[-fromEnd]
                                                                        : 1);
  }
  if (tile::isTile(part))
    part = e.reshape(part, sides);

  mlir::Value mask;
  SmallVector<mlir::Value> sources(rank);
  for (auto [i, axis] : llvm::enumerate(selection.axes)) {
    std::optional<int64_t> start = constantOf(axis.start);
    if (start && axis.length == shape[i])
      continue;
    mlir::Value position = e.iota(shape[i], i, rank);
    if (axis.length == 1) {
      mask = e.both(mask, e.compare(Predicate::eq, position, axis.start));
      continue;
    }
    mlir::Value distance = e.subtract(position, axis.start), step = e.index(axis.step);
    mlir::Value source = e.map<tile::FloorDivOp>(distance, step);
    mask = e.both(mask, e.within(source, e.index(0), e.index(axis.length)));
    if (axis.step > 1)
      mask = e.both(mask, e.compare(Predicate::eq, e.multiply(source, step), distance));
    if (sides[i] > 1 && start && axis.step == 1)
      part = pad(e, part, i, *start, shape[i]);
    else if (sides[i] > 1)
      sources[i] = source;
  }

  if (llvm::any_of(sources, [](mlir::Value source) { return bool(source); })) {
    Shape spread(tile::shapeOf(part));
    for (int64_t i = 0; i < rank; ++i) {
      spread[i] = sources[i] ? shape[i] : spread[i];
      sources[i] = sources[i] ? sources[i] : e.iota(spread[i], i, rank);
    }
    part = takeElements(e, part, sources, spread);
  }
  return mask ? e.select(mask, part, whole) : e.broadcast(part, shape);
}

[[noreturn]] void failNotIndexable(Emitter &e, const Value &container) {
  if (container.hasPoison())
    throw Failure();
  Diagnostic error = e.error(container.range, Diag::NotIndexable);
  error << "cannot index " << describe(container);
  if (container.isPointer())
    error << hint
          << "write load(p + i) and store(p + i, value), or make a tensor with view(p, shape)";
  throw Failure();
}

} // namespace

mlir::Value takeElements(Emitter &e, mlir::Value source, SmallVector<mlir::Value> indices,
                         ArrayRef<int64_t> shape) {
  for (mlir::Value &index : indices)
    index = e.broadcast(index, shape);
  mlir::Type type = tile::tileOrScalar(shape, mlir::getElementTypeOrSelf(source));
  return e.make<tile::TakeOp>(type, source, indices);
}

mlir::Value concatenate(Emitter &e, ArrayRef<mlir::Value> tiles, int64_t axis) {
  Shape shape(tile::shapeOf(tiles.front()));
  for (mlir::Value next : tiles.drop_front())
    shape[axis] += tile::shapeOf(next)[axis];
  e.checkShape(shape);
  mlir::Type type = tile::tileOrScalar(shape, mlir::getElementTypeOrSelf(tiles.front()));
  return tiles.size() == 1 ? tiles.front() : e.make<tile::ConcatOp>(type, tiles, uint64_t(axis));
}

Value readPart(Emitter &e, const Value &container, ArrayRef<Subscript> subscripts) {
  if (const Tensor *tensor = container.get<Tensor>())
    return load(e, placeIn(e, *tensor, subscripts), None(), None());
  if (const Tuple *tuple = container.sequence()) {
    if (subscripts.size() == 1 && subscripts[0].kind == Subscript::Slice)
      return sliceTuple(e, *tuple, subscripts[0]);
    return tuple->items()[positionIn(e, container, subscripts)];
  }
  auto isNewAxis = [](const Subscript &subscript) { return subscript.isNewAxis(); };
  if (!container.isTile() && !(container.isNumeric() && llvm::all_of(subscripts, isNewAxis)))
    failNotIndexable(e, container);
  Array tile = toArray(e, container);
  return tile.with(readTile(e, tile.ir, selectInTile(e, tile, subscripts)));
}

Value replacePart(Emitter &e, const Value &container, ArrayRef<Subscript> subscripts,
                  const Value &value) {
  if (const Tuple *tuple = container.sequence()) {
    if (tuple->kind() != Tuple::List)
      throw Failure(e.error(Diag::AssignToTuple)
                    << "an item of a tuple cannot be assigned" << hint << "use a list: [a, b]");
    std::vector<Value> items = tuple->items();
    items[positionIn(e, container, subscripts)] = value;
    return e.tuple(std::move(items), Tuple::List);
  }
  if (!container.isTile())
    failNotIndexable(e, container);
  Array tile = *container.get<Array>();
  Selection selection = selectInTile(e, tile, subscripts);
  if (selection.gathers())
    throw Failure(e.error(Diag::ScatterIntoTile)
                  << "only the parts of a tile that scalars and slices name can be assigned" << hint
                  << "build the new tile with 'where', or by indexing the value");
  Array part = convert(e, value, tile.type);
  broadcastInto(e, part.ir, selection.shape, value.range, "the value");
  if (!part.permission.writable)
    tile.permission = part.permission;
  return tile.with(replaceInTile(e, tile.ir, selection, part.ir));
}

} // namespace tric::frontend
