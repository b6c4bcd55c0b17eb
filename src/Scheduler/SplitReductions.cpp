// Where there are few rows, several programs take turns at each row's tiles, and store what they
// have. The next launch combines those parts in a fixed order, so the bits are the same on each
// run.

#include "Nest.h"

namespace tric::scheduler {
namespace {

class Splitter {
public:
  Splitter(Program &program, const Nest &whole, const Machine &machine)
      : program(program), terms(program.terms), whole(whole), machine(machine), rest(whole.group) {}

  std::vector<Nest> split();

private:
  Ref newPart(ArrayRef<Ref> loops);
  Nest tiledAlike(Group group, Ref part);
  Nest storeParts(ArrayRef<Ref> reductions);
  Nest finish();

  Program &program;
  Terms &terms;
  const Nest &whole;
  const Machine &machine;
  /// What is left to do, and the temporaries that hold parts.
  Group rest;
  Refs tensors;
};

} // namespace

/// An index over as many parts as fill the device once, if each has a few tiles of `loops`.
Ref Splitter::newPart(ArrayRef<Ref> loops) {
  constexpr int64_t leastSteps = 2;
  int64_t programsPerSm = whole.columns.empty() ? 8 : 1;
  Ref one = terms.number(1);
  mlir::Type type = one->type;
  Ref programs = terms.linear({{terms.make<tile::NumSmsOp>(type, {}), programsPerSm}});
  Ref parts = terms.make<arith::MinSIOp>(
      type,
      {terms.make<tile::FloorDivOp>(type, {programs, whole.countTiles(terms, whole.group.rows)}),
       terms.make<tile::FloorDivOp>(type,
                                    {whole.countTiles(terms, loops), terms.number(leastSteps)})});
  return terms.freshIndex(terms.make<arith::MaxSIOp>(type, {parts, one}));
}

/// The indices that `whole` has keep their tiles, and those over parts take what room is left.
Nest Splitter::tiledAlike(Group group, Ref part) {
  Nest nest(std::move(group));
  Refs added = without(nest.order, unionOf(whole.order, Refs{part}));
  nest.order = whole.walksRows() ? unionOf(added, whole.order) : unionOf(whole.order, added);
  nest.tiles = whole.tiles;
  nest.part = part;
  fillTiles(nest, machine, 2048, 2048);
  nest.grid = whole.grid;
  if (part)
    nest.grid[2].push_back(part);
  return nest;
}

Nest Splitter::storeParts(ArrayRef<Ref> reductions) {
  Ref part = newPart(reductions[0]->bound());
  // The parts lie as the rows' elements do. Padding keeps their rows aligned, whatever their
  // number.
  Refs axes = whole.walksRows() ? unionOf(part, rest.rows) : unionOf(rest.rows, part);
  Refs sizes = llvm::map_to_vector<4>(axes, std::mem_fn(&Term::extent));
  if (!whole.walksRows())
    sizes.back() = terms.linear({{terms.ceilDivide(part->extent(), 16), 16}});
  auto names = llvm::map_to_vector(axes, [&](Ref index) { return nameOf(index, rest.writes); });
  std::vector<Statement> writes;
  llvm::DenseMap<Ref, Ref> totals;
  for (Ref reduction : reductions) {
    terms.location = reduction->location;
    writes.push_back(program.addTemporary(program.nameOf(rest.writes.back()) + "_parts", axes,
                                          names, reduction, sizes));
    tensors.push_back(writes.back().tensor);
    totals[reduction] = terms.reduce(reduction->combiner(), part, terms.read(tensors.back(), axes),
                                     StringRef("parts"));
  }
  rest = rewritten(terms, rest, [&](Ref term) { return totals.lookup_or(term, term); });

  Nest nest = tiledAlike(Group(terms, std::move(writes)), part);
  if (!whole.columns.empty()) {
    nest.group.contractions =
        without(whole.group.contractions, without(whole.group.contractions, termsIn(reductions)));
    nest.columns = whole.columns;
    nest.window = whole.window;
    nest.slid = whole.slid;
    nest.warps = 0;
  }
  return nest;
}

Nest Splitter::finish() {
  Refs inner = whole.innerIndices();
  if (whole.columns.empty())
    return tiledAlike(rest, inner.empty() ? nullptr : newPart(inner));
  // A dot's tiles are too few and too large for this.
  Nest nest(rest);
  for (Ref index : without(nest.order, rest.domain))
    nest.tiles[index] = rest.rows.empty() ? 128 : 4;
  fillTiles(nest, machine, 4096, 128);
  return nest;
}

/// Whether an element that `group` overwrites is also read for another, as `Y[r, 0]` is for all of
/// its row.
static bool sharesOverwritten(const Group &group) {
  return llvm::any_of(termsIn(valuesOf(group.writes), Term::Read), [&](Ref read) {
    return llvm::any_of(group.writes, [&](const Statement &write) {
      return read->tensor()->base() == write.buffer() &&
             (read->tensor() != write.tensor || !llvm::equal(read->subscripts(), write.indices));
    });
  });
}

std::vector<Nest> Splitter::split() {
  constexpr size_t mostLaunches = 3;
  std::vector<Nest> nests;
  auto isDone = [&](Ref reduction) {
    return reduction->body()->kind == Term::Read &&
           llvm::is_contained(tensors, reduction->body()->tensor());
  };
  while (true) {
    Refs left = llvm::filter_to_vector<4>(rest.reductions, std::not_fn(isDone));
    if (left.empty())
      break;
    if (nests.size() == mostLaunches - 1)
      return {};
    nests.push_back(storeParts(
        llvm::filter_to_vector(left, [&](Ref other) { return shareLoops(left[0], other); })));
  }
  // The last launch shares each row among programs too, and those run in any order.
  if (sharesOverwritten(rest))
    return {};
  nests.push_back(finish());
  return llvm::all_of(nests, hasSoundTiles) ? nests : std::vector<Nest>();
}

std::vector<Nest> splitReductions(Program &program, const Nest &nest, const Machine &machine) {
  const Group &group = nest.group;
  auto isLong = [&](Ref reduction) {
    return areSameSet(reduction->free, group.rows) &&
           llvm::all_of(reduction->bound(),
                        [](Ref index) { return index->extent()->isInvariant(); }) &&
           llvm::any_of(reduction->bound(), [&](Ref index) { return !nest.isWhole(index); });
  };
  // Of the programs that share a row, one would overwrite what the others read.
  auto updatesRows = [&](const Statement &write) {
    return write.isUpdate() && write.indices.size() < group.domain.size();
  };
  // The tile passes split a dot's own loop.
  bool isDot = !nest.columns.empty() && intersect(group.reductions, group.contractions);
  // Rows that are worth splitting are long enough to fill a tile alone.
  bool mixesRows = nest.columns.empty() && !nest.walksRows() && nest.elementsOf(group.rows) > 1 &&
                   !nest.isWhole(nest.order.back()) && nest.tileOf(nest.order.back()) < 1024;
  if (isDot || mixesRows || nest.resident || group.reductions.empty() || group.rows.size() > 5 ||
      !llvm::all_of(group.reductions, isLong) || llvm::any_of(group.writes, updatesRows))
    return {};
  return Splitter(program, nest, machine).split();
}

} // namespace tric::scheduler
