// From subscripts to the elements that they pick, for tensors and tiles alike.

#include "Arguments.h"
#include "Indexing.h"

namespace tric::frontend {
namespace {

/// A constant index or slice bound in a tile, counted from the start.
mlir::Value placeInTile(Emitter &e, mlir::Value index, int64_t size, bool isBound,
                        SourceRange range) {
  std::optional<int64_t> at = constantOf(index);
  if (!at)
    return index;
  if (*at < -size || *at >= size + isBound)
    throw Failure(e.error(range, Diag::OutsideTile)
                  << (isBound ? "the slice bound " : "the index ") << *at
                  << " is outside an axis of size " << size);
  return e.index(*at < 0 ? *at + size : *at);
}

Selection::Axis selectSlice(Emitter &e, const Subscript &slice, mlir::Value size, bool inTile) {
  int64_t step = stepOf(e, slice);
  auto bound = [&](const Value &value, mlir::Value standard) {
    if (value.is<None>())
      return standard;
    mlir::Value index = toIndex(e, value, "a slice's bound");
    return inTile ? placeInTile(e, index, *constantOf(size), true, value.range) : index;
  };
  mlir::Value lo = bound(slice.value, e.index(0)), hi = bound(slice.end, size);
  std::optional<int64_t> extent = e.polynomials.difference(hi, lo);
  if (!extent) {
    Diagnostic error = e.error(slice.range, Diag::SliceLength);
    error << "the length of a slice must be known at compile time";
    if (slice.end.is<None>() && !inTile)
      error << ", but this one runs to the end of an axis whose size is known only at run time";
    throw Failure(error << hint
                        << "take a fixed length, as in i:i + BLOCK; what lies outside reads "
                           "as zero and is not written");
  }
  if (*extent <= 0)
    throw Failure(e.error(slice.range, Diag::EmptySlice)
                  << "the length of a slice must be positive, but is " << *extent);
  // After a constant start the end is a constant too, even if only its polynomial shows that.
  if (std::optional<int64_t> start = constantOf(lo); start && inTile)
    placeInTile(e, e.index(uint64_t(*start) + *extent), *constantOf(size), true, slice.end.range);
  int64_t length = (*extent - 1) / step + 1;
  return {Selection::Axis::Slice, lo, length, length == 1 ? 1 : step};
}

} // namespace

int64_t stepOf(Emitter &e, const Subscript &slice) {
  if (slice.step.is<None>())
    return 1;
  if (toConstantInteger(e, slice.step, "a slice's step") < 0)
    throw Failure(e.error(slice.step.range, Diag::NegativeStep)
                  << "a slice's step must be positive" << hint << "flip(x, axis) reverses a tile");
  return toPositiveConstant(e, slice.step, "a slice's step");
}

std::vector<Subscript> completeSubscripts(Emitter &e, ArrayRef<Subscript> subscripts, size_t rank) {
  std::vector<Subscript> result = subscripts;
  const Tuple *tuple = subscripts.size() == 1 && subscripts[0].kind == Subscript::Index
                           ? subscripts[0].value.get<Tuple>()
                           : nullptr;
  if (tuple && tuple->kind() == Tuple::Plain) {
    result.clear();
    for (const Value &item : tuple->items())
      result.push_back({Subscript::Index, subscripts[0].range, item});
  }

  auto isEllipsis = [](const Subscript &s) { return s.kind == Subscript::Ellipsis; };
  size_t given = llvm::count_if(result, [&](auto &s) { return !isEllipsis(s) && !s.isNewAxis(); });
  if (given > rank && rank == 0)
    throw Failure(e.error(Diag::TooManyIndices)
                  << "a tensor of rank 0 takes no index" << hint << "its element is X[()]");
  if (given > rank)
    throw Failure(e.error(Diag::TooManyIndices) << "a value of rank " << rank << " cannot take "
                                                << given << (given == 1 ? " index" : " indices"));
  if (llvm::count_if(result, isEllipsis) > 1)
    throw Failure(e.error(Diag::MisplacedEllipsis)
                  << "'...' may stand only once among the indices");
  auto rest = llvm::find_if(result, isEllipsis);
  if (rest != result.end())
    rest = result.erase(rest);
  result.insert(rest, rank - given, Subscript{Subscript::Slice, e.range});
  return result;
}

bool Selection::gathers() const {
  return llvm::any_of(axes, [](const Axis &axis) { return axis.kind == Axis::Gather; });
}

mlir::Value Selection::indices(Emitter &e, const Axis &axis) const {
  if (axis.kind != Axis::Slice)
    return axis.start;
  mlir::Value line = e.add(e.multiply(e.iota(axis.length), e.index(axis.step)), axis.start);
  Shape placed(shape.size(), 1);
  placed[axis.resultAxis] = axis.length;
  return e.reshape(line, placed);
}

Selection selectElements(Emitter &e, ArrayRef<Subscript> subscripts, ArrayRef<mlir::Value> sizes,
                         bool inTile) {
  using Axis = Selection::Axis;
  Selection selection;
  Shape gathered;
  int64_t gatheredAt = -1;
  for (const Subscript &subscript : completeSubscripts(e, subscripts, sizes.size())) {
    if (subscript.isNewAxis()) {
      selection.shape.push_back(1);
      continue;
    }
    mlir::Value size = sizes[selection.axes.size()];
    Axis axis{Axis::Scalar, {}};
    if (subscript.kind == Subscript::Slice) {
      axis = selectSlice(e, subscript, size, inTile);
      axis.resultAxis = selection.shape.size();
      selection.shape.push_back(axis.length);
    } else {
      axis.start = toIndices(e, subscript.value, "an index");
    }
    if (tile::isTile(axis.start)) {
      axis.kind = Axis::Gather;
      gathered = e.commonShape(gathered, tile::shapeOf(axis.start));
      gatheredAt = gatheredAt < 0 ? selection.shape.size() : gatheredAt;
    } else if (inTile && axis.kind == Axis::Scalar) {
      axis.start = placeInTile(e, axis.start, *constantOf(size), false, subscript.range);
    }
    if (!inTile)
      e.warnOfNarrowProducts(axis.start);
    selection.axes.push_back(axis);
  }

  if (gatheredAt >= 0)
    selection.shape.insert(selection.shape.begin() + gatheredAt, gathered.begin(), gathered.end());
  e.checkShape(selection.shape);
  for (Axis &axis : selection.axes) {
    if (axis.kind == Axis::Slice && axis.resultAxis >= gatheredAt)
      axis.resultAxis += gathered.size();
    if (axis.kind == Axis::Gather) {
      ArrayRef<int64_t> own = tile::shapeOf(axis.start);
      Shape placed(selection.shape.size(), 1);
      llvm::copy(own, placed.begin() + gatheredAt + gathered.size() - own.size());
      axis.start = e.reshape(axis.start, placed);
    }
  }
  return selection;
}

} // namespace tric::frontend
