// Reductions. A loop combines whole tiles element by element, and only after it do threads meet.

#include "Polyhedra.h"
#include "Tiler.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tric::scheduler {

/// `value`, with the reduction's identity where a tile overhangs its indices' ranges.
Ref Tiler::masked(Ref value, Ref reduction) {
  terms.location = location;
  Ref identity = terms.constant(formula::identityOf(reduction->combiner(), value->type));
  Ref inside = terms.flag(true);
  for (Ref index : reduction->bound()) {
    bool overhangs = index == nest->resident || !index->extent()->free.empty() ||
                     hasPartialTile(terms, index, nest->tileOf(index));
    if (overhangs && !(identity->isZero() && isZeroOutside(terms, value, index)))
      inside = terms.both(inside, terms.compare(Predicate::slt, index, index->extent()));
  }
  return terms.select(inside, value, identity);
}

Tiler::Tile Tiler::reduceAxes(const Tile &tile, ArrayRef<Ref> indices, Combiner combiner) {
  SmallVector<int64_t> dropped;
  for (auto [position, axis] : llvm::enumerate(tile.axes))
    if (llvm::is_contained(indices, axis))
      dropped.push_back(position);
  if (dropped.empty())
    return tile;
  Refs kept = without(tile.axes, indices);
  Type element = getElementTypeOrSelf(tile.value);
  auto op =
      create<tile::ReduceOp>(typeOf(kept, element), tile.value, dropped, /*commutative=*/true);
  OpBuilder builder(op);
  Block *block =
      builder.createBlock(&op.getCombiner(), {}, {element, element}, {location, location});
  tile::YieldOp::create(builder, location,
                        arith::getReductionOp(combiner, builder, location, block->getArgument(0),
                                              block->getArgument(1)));
  return {op.getResult(0), kept};
}

/// They share their loops.
SmallVector<Tiler::Tile> Tiler::emitReductions(ArrayRef<Ref> reductions, bool dealt) {
  if (!nest->columns.empty() && isSubset(reductions, nest->group.contractions))
    return emitDots(reductions, dealt);
  ArrayRef<Ref> bound = reductions[0]->bound();
  Refs axes = axesOf(unionOf(reductions[0]->free, bound));
  bool loops = !llvm::all_of(bound, [&](Ref index) { return nest->isWhole(index); });
  Values first;
  for (Ref reduction : loops ? reductions : ArrayRef<Ref>())
    first.push_back(broadcast(
        evaluate(terms.constant(formula::identityOf(reduction->combiner(), reduction->type))),
        axes));
  Values totals = iterate(bound, dealt, first, [&](ValueRange sofar) {
    Values next;
    for (auto [number, reduction] : llvm::enumerate(reductions)) {
      next.push_back(broadcast(evaluate(masked(reduction->body(), reduction)), axes));
      if (loops)
        next.back() = arith::getReductionOp(reduction->combiner(), *scope->builder,
                                            reduction->location, sofar[number], next.back());
    }
    return next;
  });
  SmallVector<Tile> results;
  for (auto [reduction, total] : llvm::zip(reductions, totals)) {
    llvm::SaveAndRestore source(location, Location(reduction->location));
    results.push_back(reduceAxes({total, axes}, bound, reduction->combiner()));
  }
  return results;
}

Value Tiler::emitDotStep(Ref sum, Value accumulator) {
  llvm::SaveAndRestore source(location, Location(sum->location));
  Contraction contraction = *contractionOf(terms, sum);
  auto &[left, right] = contraction.sides;
  if (intersect(left.own, nest->columns))
    std::swap(left, right);
  Refs leftAxes = axesOf(unionOf(left.own, sum->bound())),
       rightAxes = axesOf(unionOf(right.own, sum->bound()));
  int64_t rows = nest->elementsOf(left.own), columns = nest->elementsOf(right.own),
          depth = nest->elementsOf(sum->bound());
  int64_t taps = nest->window ? *nest->window->extent()->integer() : 1;

  // With a window, the left side is computed for tap 0 of more rows, which are the other taps' too.
  Value patch;
  {
    Scope taller{scope, scope->builder};
    if (nest->window) {
      taller.bindings[nest->window] = {number(0)};
      taller.bindings[nest->slid] = {bindingOf(nest->slid).start,
                                     nest->tileOf(nest->slid) + taps - 1};
    }
    llvm::SaveAndRestore inside(scope, &taller);
    patch = broadcast(evaluate(masked(left.value, sum)), leftAxes);
  }
  for (int64_t tap = 0; tap < taps; ++tap) {
    Scope single{scope, scope->builder};
    Value lhs = patch;
    if (nest->window) {
      single.bindings[nest->window] = {number(tap)};
      SmallVector<int64_t> offsets(leftAxes.size(), 0), steps(leftAxes.size(), 1);
      offsets[0] = tap;
      lhs = create<tile::SliceOp>(typeOf(leftAxes, left.value->type), patch, offsets, steps);
    }
    llvm::SaveAndRestore inside(scope, &single);
    lhs = reshape(lhs, {rows, depth});
    Value rhs = reshape(broadcast(evaluate(masked(right.value, sum)), rightAxes), {columns, depth});
    rhs = create<tile::PermuteOp>(tile::tileOrScalar({depth, columns}, right.value->type), rhs,
                                  ArrayRef<int64_t>{1, 0});
    accumulator = create<tile::DotOp>(accumulator.getType(), lhs, rhs, accumulator,
                                      tile::Precision::Standard, left.isUnsigned, right.isUnsigned);
  }
  return accumulator;
}

SmallVector<Tiler::Tile> Tiler::emitDots(ArrayRef<Ref> sums, bool dealt) {
  Refs axes = axesOf(sums[0]->free);
  int64_t columns = nest->elementsOf(nest->columns);
  Values first = llvm::map_to_vector(sums, [&](Ref sum) {
    return reshape(emitScalar(terms.zero(sum->type)), {nest->elementsOf(axes) / columns, columns});
  });
  Values totals =
      iterate(without(sums[0]->bound(), Refs{nest->window}), dealt, first, [&](ValueRange sofar) {
        Values next;
        for (auto [sum, accumulator] : llvm::zip(sums, sofar))
          next.push_back(emitDotStep(sum, accumulator));
        return next;
      });
  return llvm::map_to_vector(
      totals, [&](Value total) { return Tile{reshape(total, shapeOf(axes)), axes}; });
}

/// Whether `term` depends on the state of this very `loop`. Other loops give theirs the same name.
static bool belongsTo(Ref term, Ref loop) {
  SetVector<Ref> reached;
  reached.insert(loop);
  for (size_t next = 0; next < reached.size(); ++next)
    for (Ref operand : reached[next]->operands)
      if (operand->uses(loop->operands[0]))
        reached.insert(operand);
  return reached.contains(term);
}

Tiler::Tile Tiler::computeReduce(Ref reduction) {
  const Group &group = nest->group;
  Refs together = {reduction};
  for (const Pass &pass : nest->passes)
    if (llvm::is_contained(pass.reductions, reduction))
      together = llvm::filter_to_vector<4>(pass.reductions, [&](Ref other) {
        return llvm::is_contained(group.contractions, other) ==
               llvm::is_contained(group.contractions, reduction);
      });
  for (Ref index : reduction->free)
    if (index->isLoopState())
      llvm::erase_if(together, [&](Ref other) {
        return other != reduction && !belongsTo(other, bindingOf(index).loop);
      });
  for (auto [term, tile] : llvm::zip(together, emitReductions(together, /*dealt=*/false)))
    scope->tiles[term] = tile;
  return scope->tiles.at(reduction);
}

} // namespace tric::scheduler
