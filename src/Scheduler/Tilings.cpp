// The tiles that are worth trying where there is no `dot`.

#include "Nest.h"

namespace tric::scheduler {

static constexpr int64_t warpSize = 32, mostElements = 1 << 15;
static constexpr size_t mostTiledAxes = 4, manyReads = 4;
/// With more instructions for each element than this, a thread has registers for fewer elements.
static constexpr double heavyWork = 64;

/// Whether a tile along `index` would overlap itself in memory, as along `r` in `X[y + r]`.
static bool isWindow(const Group &group, Ref index) {
  constexpr int64_t mostStride = 4;
  auto overlaps = [&](Ref subscript) {
    LinearParts linear(subscript);
    return linear.factorOf(index) && llvm::any_of(group.domain, [&](Ref other) {
             int64_t stride = linear.factorOf(other);
             return stride && stride >= -mostStride && stride <= mostStride;
           });
  };
  return !llvm::is_contained(group.domain, index) && index->extent()->isInvariant() &&
         llvm::any_of(termsIn(valuesOf(group.writes), Term::Read),
                      [&](Ref read) { return llvm::any_of(read->subscripts(), overlaps); });
}

static Refs indicesOf(const Nest &nest, const Pass &pass) {
  return unionOf(nest.group.rows, pass.loops);
}

static size_t countTiled(const Nest &nest, ArrayRef<Ref> indices) {
  return llvm::count_if(indices, [&](Ref index) { return nest.tileOf(index) > 1; });
}

bool hasSoundTiles(const Nest &nest) {
  return llvm::all_of(nest.passes, [&](const Pass &pass) {
    Refs indices = indicesOf(nest, pass);
    bool isDot = !nest.columns.empty() && !pass.reductions.empty() &&
                 isSubset(pass.reductions, nest.group.contractions);
    return countTiled(nest, indices) <= 6 && (isDot || nest.elementsOf(indices) <= mostElements);
  });
}

/// The reads that differ at each point of the domain.
static Refs fullReads(const Group &group) {
  return llvm::filter_to_vector<4>(termsIn(valuesOf(group.writes), Term::Read),
                                   [&](Ref read) { return isSubset(group.domain, read->free); });
}

/// The bytes of the widest element that is read or written at each point of the domain.
static int64_t widestElement(const Group &group) {
  int64_t bytes = 1;
  for (Ref read : fullReads(group))
    bytes = std::max(bytes, tile::byteWidthOf(read->type));
  for (const Statement &write : group.writes)
    if (write.indices.size() == group.domain.size())
      bytes = std::max(bytes, tile::byteWidthOf(write.value->type));
  return bytes;
}

/// The elements for each thread where nothing is reduced. With as many reads as a stencil has, it
/// takes one vector: for more, `ptxas` would save registers by making loads wait for one another.
static int64_t elementsEach(const Group &group) {
  return widestElement(group) >= 4 && fullReads(group).size() >= manyReads ? 4 : 8;
}

/// Whether a thread would have just one vector in flight, which is too little for an H200.
static bool readsLittle(const Group &group) {
  Refs reads = fullReads(group);
  return reads.size() == 1 && tile::byteWidthOf(reads[0]->type) <= 2;
}

/// Threads that must meet along an axis are best kept few, with many elements each.
static int64_t warpsFor(const Nest &nest) {
  bool reduces = nest.passes.size() > 2;
  int64_t elements = nest.largestTile();
  int64_t each = !reduces ? elementsEach(nest.group) : elements <= 2048 ? 16 : 32;
  return std::clamp<int64_t>(llvm::bit_floor(uint64_t(elements / (each * warpSize))), 1,
                             reduces                                       ? 16
                             : elements <= 2048 && readsLittle(nest.group) ? 4
                                                                           : 8);
}

void fillTiles(Nest &nest, const Machine &machine, int64_t elements, int64_t run, bool isBalanced) {
  auto spaces = llvm::map_to_vector(nest.passes, [&](auto &pass) { return indicesOf(nest, pass); });
  llvm::stable_sort(spaces, [](const Refs &a, const Refs &b) { return a.size() > b.size(); });
  for (const Refs &space : spaces) {
    for (Ref index : llvm::reverse(nest.order)) {
      if (!llvm::is_contained(space, index) || nest.tiles.contains(index))
        continue;
      int64_t room = llvm::bit_floor(uint64_t(elements / nest.elementsOf(space)));
      if (index == nest.order.back() || isBalanced)
        room = std::min(room, run);
      if (countTiled(nest, space) >= mostTiledAxes || isWindow(nest.group, index))
        room = 1;
      nest.tiles[index] =
          std::max<int64_t>(std::min(room, index->extent()->integer().value_or(room)), 1);
    }
  }
  nest.warps = machine.warps.value_or(warpsFor(nest));

  nest.grid = {};
  for (Ref index : llvm::reverse(nest.order))
    if (llvm::is_contained(nest.group.rows, index) && !nest.isWhole(index))
      nest.grid[!nest.grid[0].empty()].push_back(index);
}

/// The most elements of a row that stay in registers from one pass to the next.
static int64_t mostResident(const Nest &nest, const Machine &machine) {
  llvm::DenseSet<Ref> kept;
  int64_t words = 0;
  for (const Pass &pass : nest.passes)
    for (Ref term : pass.terms)
      if (!pass.reductions.empty() && term->kind == Term::Read &&
          isSubset(nest.group.rows, term->free) && kept.insert(term).second)
        words += llvm::divideCeil(tile::byteWidthOf(term->type), 4);
  int64_t most = std::min(mostElements, machine.warps.value_or(16) * warpSize * 64);
  return most / std::max<int64_t>(words, 1 + (nest.group.work > heavyWork));
}

/// Tilings in which every pass has all of its rows at once, so that they are read just once.
static void addResident(const Nest &blank, const Machine &machine, std::vector<Nest> &nests) {
  Nest fixed = blank;
  for (Ref index : without(blank.order, blank.group.rows)) {
    std::optional<int64_t> extent = index->extent()->integer();
    if (extent ? *extent < 1 || *extent > mostElements
               : fixed.resident || !index->extent()->isInvariant())
      return;
    fixed.tiles[index] = extent.value_or(1);
    fixed.resident = extent ? fixed.resident : index;
  }
  if (fixed.tiles.size() > mostTiledAxes)
    return;
  int64_t most = mostResident(blank, machine);
  for (int64_t length = 32; length <= (fixed.resident ? most : 32); length *= 2)
    for (int64_t elements : {1024, 2048, 16384}) {
      Nest nest = fixed;
      if (nest.resident)
        nest.tiles[nest.resident] = length;
      if ((elements > 2048 && !blank.walksRows()) ||
          llvm::any_of(nest.passes,
                       [&](const Pass &pass) { return nest.elementsOf(pass.loops) > most; }))
        continue;
      fillTiles(nest, machine, std::min(elements, most), 128);
      nests.push_back(std::move(nest));
    }
}

/// Whether the accesses that move the most disagree on which index is contiguous.
static bool transposes(const Nest &nest) {
  Refs lasts;
  for (const Statement &write : nest.group.writes)
    lasts = unionOf(lasts, ArrayRef(write.indices).take_back(1));
  for (Ref read : fullReads(nest.group))
    lasts = unionOf(lasts, read->operands.back()->free);
  return lasts.size() > 1;
}

static constexpr int64_t cubeSides[] = {16, 32, 64};

static bool reusesReads(const Nest &nest) {
  return llvm::any_of(nest.passes, [&](const Pass &pass) {
    return !pass.reductions.empty() && llvm::none_of(pass.terms, [&](Ref term) {
      return term->kind == Term::Read && isSubset(indicesOf(nest, pass), term->free);
    });
  });
}

std::vector<Nest> plainTilings(const Group &group, const Machine &machine) {
  Nest blank(group);
  int64_t bytes = widestElement(group);
  size_t together = 1;
  for (const Pass &pass : blank.passes)
    together = std::max(together, pass.reductions.size());

  SmallVector<int64_t> sizes = {(bytes <= 2 ? 8 : 4) * warpSize * elementsEach(group)};
  if (blank.passes.size() > 2)
    sizes = {together == 1 && bytes <= 4 && group.work <= heavyWork ? 4096 : 2048, 1024, 256};
  else if (transposes(blank))
    sizes = {std::min<int64_t>(16384 / bytes, 8192)};
  std::vector<Nest> nests;
  for (int64_t elements : sizes)
    for (int64_t run : {4096, 1024, 256, 128, 64, 32, 16, 4}) {
      Nest nest = blank;
      fillTiles(nest, machine, std::min(elements, machine.warps.value_or(16) * warpSize * 64), run);
      if (nests.empty() || nests.back().tiles != nest.tiles)
        nests.push_back(std::move(nest));
    }
  // Where no read has all of a reduction's indices, each is reused along those that it lacks.
  for (int64_t side : reusesReads(blank) ? ArrayRef<int64_t>(cubeSides) : ArrayRef<int64_t>())
    fillTiles(nests.emplace_back(blank), machine, sizes[0], side, /*isBalanced=*/true);
  if (blank.passes.size() > 2 + blank.innerIndices().empty())
    addResident(blank, machine, nests);
  std::erase_if(nests, std::not_fn(hasSoundTiles));
  if (llvm::all_of(nests, std::mem_fn(&Nest::resident)))
    fillTiles(nests.emplace_back(blank), machine, 1, 1);
  return nests;
}

} // namespace tric::scheduler
