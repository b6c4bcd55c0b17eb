#include "Nest.h"

namespace tric::scheduler {

bool shareLoops(Ref a, Ref b) {
  return a->depth == b->depth && areSameSet(a->bound(), b->bound()) && areSameSet(a->free, b->free);
}

namespace {

class PassFinder {
public:
  explicit PassFinder(const Group &group) {
    Refs inner = without(group.domain, group.rows);
    levels.push_back({{}, {}, 0});
    levels.push_back({{inner}, inner, 0});
    for (const Statement &write : group.writes)
      visit(write.value, 1);
  }

  std::vector<Pass> passes() const {
    std::vector<Pass> all;
    for (const Level &level : levels)
      all.push_back(level.pass);
    std::rotate(all.begin() + 1, all.begin() + 2, all.end());
    return all;
  }

private:
  struct Level {
    Pass pass;
    Refs own;
    size_t outer;
  };

  size_t levelFor(Ref reduction, size_t outer) {
    for (auto [number, level] : llvm::enumerate(levels))
      if (level.outer == outer && !level.pass.reductions.empty() &&
          shareLoops(level.pass.reductions[0], reduction))
        return number;
    Refs own(reduction->bound());
    levels.push_back({{unionOf(levels[outer].pass.loops, own)}, own, outer});
    return levels.size() - 1;
  }

  void visit(Ref term, size_t level) {
    while (level && !intersect(term->free, levels[level].own))
      level = levels[level].outer;
    if (!seen.insert({term, level}).second)
      return;
    size_t inside = term->kind == Term::Reduce ? levelFor(term, level) : level;
    if (term->kind == Term::Reduce)
      levels[inside].pass.reductions.push_back(term);
    else
      levels[level].pass.terms.push_back(term);
    for (Ref operand : term->operands)
      visit(operand, inside);
  }

  std::vector<Level> levels;
  llvm::DenseSet<std::pair<Ref, size_t>> seen;
};

} // namespace

std::vector<Pass> passesOf(const Group &group) { return PassFinder(group).passes(); }

Refs byLocality(const Group &group) {
  Refs values = valuesOf(group.writes);
  std::vector<Ref> reads = termsIn(values, Term::Read);
  size_t widest = group.domain.size();
  for (Ref read : reads)
    widest = std::max(widest, read->free.size());

  // An access with fewer indices moves far less, and an outer axis matters far less.
  llvm::DenseMap<Ref, double> scores;
  auto count = [&](ArrayRef<Ref> subscripts, size_t indices, double weight) {
    weight *= std::pow(0.04, widest - indices);
    for (Ref subscript : llvm::reverse(subscripts)) {
      for (Ref index : subscript->free) {
        double factor = std::abs(double(LinearParts(subscript).factorOf(index)));
        scores[index] += weight / (factor ? factor : 32);
      }
      weight /= subscript->free.empty() ? 1 : 16;
    }
  };
  for (Ref read : reads)
    count(read->subscripts(), read->free.size(), tile::byteWidthOf(read->type));
  for (const Statement &write : group.writes)
    count(write.indices, write.indices.size(), 1.1 * tile::byteWidthOf(write.value->type));

  Refs indices = unionOf(group.domain, termsIn(values, Term::Index));
  llvm::erase_if(indices, std::mem_fn(&Term::isLoopState));
  std::ranges::reverse(indices);
  llvm::stable_sort(indices, [&](Ref a, Ref b) { return scores.lookup(a) > scores.lookup(b); });
  return indices;
}

Nest::Nest(Group given)
    : group(std::move(given)), passes(passesOf(group)), order(byLocality(group)) {
  std::ranges::reverse(order);
}

int64_t Nest::elementsOf(ArrayRef<Ref> indices) const {
  int64_t elements = 1;
  for (Ref index : indices)
    elements *= tileOf(index);
  return elements;
}

int64_t Nest::largestTile() const {
  int64_t largest = 1;
  for (const Pass &pass : passes)
    largest = std::max(largest, elementsOf(unionOf(group.rows, pass.loops)));
  return largest;
}

Ref Nest::countTiles(Terms &terms, ArrayRef<Ref> indices) const {
  Ref count = terms.number(1);
  for (Ref index : indices)
    count = terms.multiply(count, terms.ceilDivide(index->extent(), tileOf(index)));
  return count;
}

Ref Nest::canRun(Terms &terms) const {
  return resident
             ? terms.compare(Predicate::sle, resident->extent(), terms.number(tileOf(resident)))
             : terms.flag(true);
}

bool Nest::isWhole(Ref index) const {
  std::optional<int64_t> extent = index->extent()->integer();
  return index == resident || (extent > 0 && extent <= tileOf(index) && index != part);
}

Refs Nest::innerIndices() const { return without(without(group.domain, group.rows), Refs{part}); }

} // namespace tric::scheduler
