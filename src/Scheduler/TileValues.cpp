// Elementwise terms as tiles.

#include "Tiler.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tric::scheduler {

Tiler::Tiler(Program &program, const Nest *nest, tile::KernelOp kernel)
    : terms(program.terms), nest(nest), top(OpBuilder::atBlockEnd(&kernel.getBlock())),
      root{nullptr, &top}, location(kernel.getLoc()) {}

Tiler::Tile Tiler::evaluate(Ref term) {
  Scope *home = scope;
  while (home->outer &&
         llvm::none_of(term->free, [&](Ref index) { return home->bindings.contains(index); }))
    home = home->outer;
  if (auto found = home->tiles.find(term); found != home->tiles.end())
    return found->second;
  llvm::SaveAndRestore there(scope, home);
  llvm::SaveAndRestore source(location, Location(term->location));
  Tile tile = compute(term);
  return home->tiles[term] = tile;
}

Tiler::Tile Tiler::compute(Ref term) {
  switch (term->kind) {
  case Term::Constant:
    return {create<arith::ConstantOp>(cast<TypedAttr>(term->attribute))};
  case Term::Index:
    return computeIndex(term);
  case Term::Linear:
    return computeSum(term);
  case Term::Operation:
    return computeOperation(term);
  case Term::Tensor: {
    Values parts = llvm::map_to_vector(term->operands, [&](Ref part) { return emitScalar(part); });
    size_t rank = term->sizes().size();
    return {create<tile::TensorOp>(term->type, parts[0], ArrayRef(parts).slice(1, rank),
                                   ArrayRef(parts).take_back(rank))};
  }
  case Term::Read:
    return computeRead(term);
  case Term::Gather:
    return computeGather(term);
  case Term::Reduce:
    return computeReduce(term);
  case Term::Result:
    return computeResult(term);
  case Term::Carried: {
    ArrayRef<Tile> state = bindingOf(term->operands[0]).carried;
    if (term->numbers[0] >= 0)
      return state[term->numbers[0]];
    return term->type.isInteger(64) ? state.back()
                                    : Tile{create<arith::TruncIOp>(term->type, state.back().value)};
  }
  case Term::Argument:
    // One of the caller's, since a temporary's is set beforehand.
    return {top.getBlock()->getArgument(term->numbers[0])};
  case Term::Loop:
    break;
  }
  llvm_unreachable("a loop has only its results");
}

const Tiler::Binding &Tiler::bindingOf(Ref index) const {
  const Scope *home = scope;
  while (!home->bindings.contains(index))
    home = home->outer;
  return home->bindings.at(index);
}

Refs Tiler::axesOf(ArrayRef<Ref> indices) const {
  if (indices.empty())
    return {};
  return llvm::filter_to_vector<4>(nest->order, [&](Ref index) {
    return nest->tileOf(index) > 1 && llvm::is_contained(indices, index);
  });
}

SmallVector<int64_t> Tiler::shapeOf(ArrayRef<Ref> axes) const {
  return llvm::map_to_vector(axes, [&](Ref axis) {
    for (const Scope *home = scope; home; home = home->outer)
      if (home->bindings.contains(axis))
        return home->bindings.at(axis).length;
    return nest->tileOf(axis);
  });
}

Type Tiler::typeOf(ArrayRef<Ref> axes, Type element) const {
  return tile::tileOrScalar(shapeOf(axes), element);
}

Value Tiler::reshape(Value value, ArrayRef<int64_t> shape) {
  if (tile::shapeOf(value) == shape)
    return value;
  Type type = tile::tileOrScalar(shape, getElementTypeOrSelf(value));
  if (!tile::isTile(value))
    return create<tile::SplatOp>(type, value);
  if (!shape.empty())
    return create<tile::ReshapeOp>(type, value);
  return create<tile::TakeOp>(type, value, Values(tile::shapeOf(value).size(), number(0)));
}

Value Tiler::broadcast(const Tile &tile, ArrayRef<Ref> axes) {
  SmallVector<int64_t> shape = shapeOf(axes);
  if (tile.axes.empty() || tile.axes.size() == axes.size())
    return reshape(tile.value, shape);
  for (auto [axis, side] : llvm::zip(axes, shape))
    side = llvm::is_contained(tile.axes, axis) ? side : 1;
  return create<tile::BroadcastOp>(typeOf(axes, getElementTypeOrSelf(tile.value)),
                                   reshape(tile.value, shape));
}

Tiler::Tile Tiler::computeIndex(Ref index) {
  Value start = bindingOf(index).start;
  if (nest->tileOf(index) == 1)
    return {start};
  Value steps = create<tile::IotaOp>(typeOf(index, index->type));
  return {create<arith::AddIOp>(broadcast({start}, index), steps), {index}};
}

Tiler::Tile Tiler::computeSum(Ref sum) {
  LinearParts linear(sum);
  auto parts = llvm::map_to_vector(linear.parts, [&](auto part) {
    Tile tile = evaluate(part.first);
    if (part.second != 1)
      tile.value = create<arith::MulIOp>(tile.value, broadcast({number(part.second)}, tile.axes));
    return tile;
  });
  if (linear.constant)
    parts.push_back({number(linear.constant)});
  llvm::stable_sort(parts,
                    [](const Tile &a, const Tile &b) { return a.axes.size() < b.axes.size(); });
  Tile total = parts[0];
  for (const Tile &part : llvm::drop_begin(parts)) {
    Refs axes = axesOf(unionOf(total.axes, part.axes));
    Value sofar = broadcast(total, axes);
    total = {create<arith::AddIOp>(sofar, broadcast(part, axes)), axes};
  }
  return total;
}

Tiler::Tile Tiler::computeOperation(Ref term) {
  auto operands =
      llvm::map_to_vector(term->operands, [&](Ref operand) { return evaluate(operand); });
  Refs axes;
  for (const Tile &operand : operands)
    axes = axesOf(unionOf(axes, operand.axes));
  OperationState state(location, *term->name);
  for (const Tile &operand : operands)
    state.addOperands(broadcast(operand, axes));
  state.addAttributes(cast<DictionaryAttr>(term->attribute).getValue());
  if (term->is<tile::AssertOp>())
    return scope->builder->create(state), operands[0];
  state.types.assign(term->numbers[1], typeOf(axes, term->type));
  return {scope->builder->create(state)->getResult(term->numbers[0]), axes};
}

} // namespace tric::scheduler
