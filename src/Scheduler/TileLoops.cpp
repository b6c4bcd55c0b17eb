// The grid, the loops over tiles, and the loops of helpers.

#include "Tiler.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tric::scheduler {

void Tiler::bindTiles(ArrayRef<Ref> indices, Value tile) {
  for (Ref index : indices) {
    Value own = tile;
    if (index != indices.back()) {
      Value count = emitScalar(nest->countTiles(terms, index));
      own = create<tile::FloorModOp>(tile, count);
      tile = create<tile::FloorDivOp>(tile, count);
    }
    int64_t length = nest->tileOf(index);
    scope->bindings[index] = {
        scope->builder->createOrFold<arith::MulIOp>(location, own, number(length)), length};
  }
}

Tiler::Values Tiler::emitFor(Value first, Value end, Value step, ValueRange carried,
                             function_ref<Values(Value, ValueRange)> body) {
  auto loop = create<scf::ForOp>(first, end, step, carried);
  OpBuilder::InsertionGuard after(*scope->builder);
  scope->builder->setInsertionPoint(loop);
  OpBuilder builder = OpBuilder::atBlockBegin(loop.getBody());
  Scope inner{scope, &builder};
  llvm::SaveAndRestore inside(scope, &inner);
  Values next = body(loop.getInductionVar(), loop.getRegionIterArgs());
  if (!next.empty())
    create<scf::YieldOp>(next);
  return loop.getResults();
}

Tiler::Values Tiler::iterate(ArrayRef<Ref> indices, bool dealt, ValueRange carried, Body body) {
  Refs loops = llvm::filter_to_vector<4>(nest->order, [&](Ref index) {
    return llvm::is_contained(indices, index) && !nest->isWhole(index);
  });
  if (loops.empty())
    return body(carried);
  if (dealt) {
    std::ranges::reverse(loops);
    Value end = emitScalar(nest->countTiles(terms, loops)), step = emitScalar(nest->part->extent());
    return emitFor(bindingOf(nest->part).start, end, step, carried,
                   [&](Value tile, ValueRange own) {
                     bindTiles(loops, tile);
                     return body(own);
                   });
  }
  Ref index = loops.front();
  // A range may differ from row to row.
  Tile ends = evaluate(index->extent());
  Value end = reduceAxes(ends, ends.axes, Combiner::maxs).value, first = number(0);
  return emitFor(first, end, number(nest->tileOf(index)), carried,
                 [&](Value start, ValueRange own) {
                   scope->bindings[index] = {start, nest->tileOf(index)};
                   return iterate(ArrayRef(loops).drop_front(), false, own, body);
                 });
}

/// The loop runs until all of a tile's elements have ended. Those that have keep their values.
Tiler::Tile Tiler::computeResult(Ref result) {
  Ref loop = result->operands[0], state = loop->operands[0], condition = loop->operands.back();
  size_t count = loop->operands.size() / 2 - 1;
  Refs axes = axesOf(loop->free);
  Values first;
  for (Ref value : ArrayRef(loop->operands).slice(1, count))
    first.push_back(broadcast(evaluate(value), axes));
  first.push_back(number(0));
  auto op = create<scf::WhileOp>(ValueRange(first).getTypes(), first, nullptr, nullptr);

  OpBuilder::InsertionGuard after(*scope->builder);
  scope->builder->setInsertionPoint(op);
  for (Block *block : {op.getBeforeBody(), op.getAfterBody()}) {
    OpBuilder builder = OpBuilder::atBlockBegin(block);
    Scope inner{scope, &builder};
    inner.bindings[state].loop = loop;
    for (BlockArgument argument : block->getArguments())
      inner.bindings[state].carried.push_back(
          {argument, argument.getArgNumber() < count ? axes : Refs()});
    llvm::SaveAndRestore inside(scope, &inner);
    Tile goesOn = evaluate(condition);
    if (block == op.getBeforeBody()) {
      create<scf::ConditionOp>(reduceAxes(goesOn, goesOn.axes, Combiner::ori).value,
                               block->getArguments());
      continue;
    }
    Values next;
    for (auto [value, old] :
         llvm::zip(ArrayRef(loop->operands).slice(1 + count, count), block->getArguments())) {
      next.push_back(broadcast(evaluate(value), axes));
      if (!goesOn.axes.empty())
        next.back() = create<arith::SelectOp>(broadcast(goesOn, axes), next.back(), old);
    }
    next.push_back(create<arith::AddIOp>(block->getArguments().back(), number(1)));
    create<scf::YieldOp>(next);
  }
  for (size_t number = 0; number < count; ++number)
    scope->tiles[terms.result(loop, number)] = {op.getResult(number), axes};
  return scope->tiles.at(result);
}

/// Nothing is stored until all that is stored with it has been computed, since an `inout` is read
/// too.
void Tiler::emitNest(Ref isChosen) {
  Values sizes = llvm::map_to_vector(
      nest->grid, [&](const Refs &axis) { return emitScalar(nest->countTiles(terms, axis)); });
  if (!isChosen->integer()) {
    Value condition = emitScalar(isChosen);
    sizes[0] = create<arith::SelectOp>(condition, sizes[0], number(0));
    sizes[0].getDefiningOp()->setAttr(choiceAttrName, top.getUnitAttr());
  }
  create<tile::GridOp>(sizes[0], sizes[1], sizes[2]);
  for (Ref index : nest->order)
    if (nest->isWhole(index))
      root.bindings[index] = {number(0), nest->tileOf(index)};
  for (auto [axis, indices] : llvm::enumerate(nest->grid))
    if (!indices.empty())
      bindTiles(indices, create<tile::ProgramIdOp>(uint32_t(axis)));

  ArrayRef<Statement> writes = nest->group.writes;
  if (llvm::is_contained(nest->group.domain, nest->part)) {
    for (auto [write, part] : llvm::zip(writes, emitReductions(valuesOf(writes), /*dealt=*/true)))
      store(write, part, nullptr);
    return;
  }
  // What only the work after a dot reads would otherwise hold registers all through its loop.
  for (Ref reduction : nest->columns.empty() ? Refs() : nest->group.reductions)
    evaluate(reduction);
  Refs inner = nest->innerIndices();
  auto evaluateWrites = [&](bool isInner) {
    SmallVector<std::pair<const Statement *, Tile>> values;
    for (const Statement &write : writes)
      if (intersect(write.indices, inner) == isInner)
        values.emplace_back(&write, evaluate(write.value));
    return values;
  };
  auto ofRows = evaluateWrites(false);
  iterate(inner, nest->part, {}, [&](ValueRange) {
    for (const auto &[write, value] : evaluateWrites(true))
      store(*write, value, nullptr);
    return Values();
  });
  for (const auto &[write, value] : ofRows)
    store(*write, value,
          nest->part ? terms.compare(Predicate::eq, nest->part, terms.number(0)) : nullptr);
}

} // namespace tric::scheduler
