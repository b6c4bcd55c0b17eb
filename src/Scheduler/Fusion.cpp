// Forms the groups, from the last statement back. A statement is substituted into those that read
// it, or else is stored by the first of them or by a group before that.

#include "Group.h"
#include "Polyhedra.h"

namespace tric::scheduler {
namespace {

/// In instructions for each element: about what a store and a load cost, and the most that a value
/// may cost that many elements share.
constexpr double roundTrip = 48, mostSharedWork = 64;
/// Past this, registers run out and compiling is slow.
constexpr double mostWork = 2000;

class Fuser {
public:
  explicit Fuser(Program &program) : program(program), terms(program.terms) {}

  void add(const Statement &statement);

  std::deque<Group> groups;

private:
  Ref valueAt(const Statement &producer, ArrayRef<Ref> subscripts);
  std::optional<Group> substituted(const Group &alone, const Group &consumer, bool isStored);
  std::optional<Group> beside(const Group &alone, const Group &other);

  Program &program;
  Terms &terms;
};

} // namespace

static bool reads(const Group &group, Ref buffer) {
  return llvm::any_of(group.writes, [&](auto &write) { return write.value->reads(buffer); });
}

static Refs readsOf(const Group &group, Ref tensor) {
  return llvm::filter_to_vector<4>(termsIn(valuesOf(group.writes), Term::Read),
                                   [&](Ref read) { return read->tensor() == tensor; });
}

/// Whether `value` multiplies `index`, and `subscript` may be so far outside that the multiple
/// wraps around into a tensor, as `4 * i` does for the least `i64`.
static bool mayWrap(Ref value, Ref index, Ref subscript) {
  auto isWithin = [](int64_t number, int64_t most) { return number >= -most && number <= most; };
  constexpr int64_t small = 1 << 20;
  LinearParts linear(subscript);
  if (isWithin(linear.constant, small) && llvm::all_of(linear.parts, [&](auto part) {
        return part.first->kind == Term::Index && isWithin(part.second, small);
      }))
    return false;
  return llvm::any_of(termsIn(value, Term::Linear), [&](Ref sum) {
    return llvm::any_of(LinearParts(sum).parts, [&](auto part) {
      return part.first->uses(index) && !isWithin(part.second, 1);
    });
  });
}

Ref Fuser::valueAt(const Statement &producer, ArrayRef<Ref> subscripts) {
  Ref inside = terms.flag(true);
  for (auto [index, subscript] : llvm::zip(producer.indices, subscripts))
    if (subscript != index &&
        (!isZeroOutside(terms, producer.value, index) || mayWrap(producer.value, index, subscript)))
      inside = terms.both(inside, isInside(terms, subscript, index->extent()));
  Ref value = terms.substitute(producer.value, producer.indices, subscripts);
  return terms.select(inside, value, terms.zero(value->type));
}

/// Whether `read` is under a range that differs from element to element, such as `range(i)`, and
/// meets the same element for many of them. A reduction there could not be split off again.
static bool isRevisited(const Group &consumer, Ref read) {
  return llvm::any_of(termsIn(valuesOf(consumer.writes), Term::Reduce), [&](Ref outer) {
    bool isRagged = llvm::any_of(outer->bound(), [&](Ref index) {
      return read->uses(index) && !index->extent()->isInvariant();
    });
    return isRagged && !isSubset(unionOf(outer->free, outer->bound()), read->subscripts());
  });
}

/// Whether computing `producer` for this read would be done over and over.
static bool isWasteful(const Group &producer, const Group &consumer, Ref read) {
  bool isWindow = llvm::any_of(termsIn(valuesOf(consumer.writes), Term::Reduce), [&](Ref outer) {
    return llvm::any_of(outer->bound(), [&](Ref index) { return slides(index, read); });
  });
  if (isWindow)
    return producer.writes[0].value->kind != Term::Read;
  if ((!producer.reductions.empty() || producer.work > mostSharedWork) &&
      isRevisited(consumer, read))
    return true;
  // A reduction is worth its own launch unless each of its elements is needed once.
  Refs seen;
  for (Ref subscript : read->subscripts()) {
    if (!producer.reductions.empty() &&
        (subscript->kind != Term::Index || llvm::is_contained(seen, subscript)))
      return true;
    seen.push_back(subscript);
  }
  bool isShared = !isSubset(consumer.domain, read->free) && !areSameSet(read->free, consumer.rows);
  return isShared && producer.reductions.empty() && producer.work > mostSharedWork &&
         !(consumer.contractions.empty() && read->free.size() > consumer.rows.size());
}

/// The statement under the indices with which `consumer` reads it, if those walk all of it.
static Statement alignedWith(Terms &terms, Statement statement, const Group &consumer) {
  for (Ref read : readsOf(consumer, statement.tensor)) {
    ArrayRef<Ref> subscripts = read->subscripts();
    auto walksAxis = [](Ref subscript, Ref index) {
      return subscript->kind == Term::Index && subscript->extent() == index->extent();
    };
    if (llvm::equal(subscripts, statement.indices, walksAxis) &&
        unionOf({}, subscripts).size() == subscripts.size()) {
      statement.value = terms.substitute(statement.value, statement.indices, subscripts);
      statement.indices = Refs(subscripts);
      break;
    }
  }
  return statement;
}

std::optional<Group> Fuser::substituted(const Group &alone, const Group &consumer, bool isStored) {
  const Statement &producer = alone.writes[0];
  Refs uses = readsOf(consumer, producer.tensor);
  if (llvm::any_of(uses, [&](Ref read) { return isWasteful(alone, consumer, read); }))
    return std::nullopt;
  std::vector<Statement> writes = consumer.writes;
  for (Statement &write : writes)
    write.value = terms.rewrite(write.value, [&](Ref term) {
      bool isUse = term->kind == Term::Read && term->tensor() == producer.tensor;
      return isUse ? valueAt(producer, term->subscripts()) : term;
    });
  if (isStored)
    writes.insert(writes.begin(), alignedWith(terms, producer, consumer));
  Group fused(terms, std::move(writes));
  fused.fused = consumer.fused;
  fused.fused.insert(fused.fused.begin(), program.nameOf(producer));
  if (!fused.fits || (!isStored && reads(fused, producer.buffer())) ||
      fused.contractions.size() <
          std::max(consumer.contractions.size(), alone.contractions.size()) ||
      fused.work > std::min(consumer.work + alone.work + roundTrip, mostWork))
    return std::nullopt;
  return fused;
}

/// Independent statements share a nest if that saves reads, or merely a launch of elementwise work.
std::optional<Group> Fuser::beside(const Group &alone, const Group &other) {
  if (!areSameSet(alone.rows, other.rows))
    return std::nullopt;
  std::vector<Statement> writes = other.writes;
  writes.insert(writes.begin(), alone.writes[0]);
  Group both(terms, std::move(writes));
  both.fused = other.fused;
  bool sharesRead = llvm::any_of(termsIn(alone.writes[0].value, Term::Read), [&](Ref read) {
    return isSubset(both.rows, read->free) &&
           llvm::is_contained(readsOf(other, read->tensor()), read);
  });
  bool isAlike = both.reductions.empty() && alone.writes[0].indices == other.writes[0].indices;
  if (!both.fits || both.work > mostWork || !both.contractions.empty() || !(sharesRead || isAlike))
    return std::nullopt;
  return both;
}

void Fuser::add(const Statement &statement) {
  Group alone(terms, {statement});
  // It must run before its statement, which may overwrite what it reads.
  if (statement.isCheck())
    return groups.push_front(std::move(alone));
  auto isConsumer = [&](const Group &group) { return reads(group, statement.buffer()); };
  auto consumers =
      llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(groups, isConsumer)));

  // An outer product may be far larger than all the caller's tensors.
  bool expands = llvm::none_of(termsIn(statement.value, Term::Read),
                               [&](Ref read) { return isSubset(statement.indices, read->free); });
  bool mayRepeat =
      consumers.size() <= 1 || (alone.reductions.empty() &&
                                (expands || alone.work * (consumers.size() - 1) <= roundTrip / 2));
  if (program.argumentOf(statement.buffer()).isTemporary && mayRepeat) {
    std::vector<Group> changed;
    for (Group *consumer : consumers)
      if (std::optional<Group> fused = substituted(alone, *consumer, /*isStored=*/false))
        changed.push_back(std::move(*fused));
    if (changed.size() == consumers.size()) {
      for (auto [consumer, fused] : llvm::zip(consumers, changed))
        *consumer = std::move(fused);
      return;
    }
  }

  for (Group &group : groups) {
    bool isLastChance = isConsumer(group);
    if (auto joined =
            isLastChance ? substituted(alone, group, /*isStored=*/true) : beside(alone, group)) {
      group = std::move(*joined);
      return;
    }
    if (isLastChance)
      break;
  }
  groups.push_front(std::move(alone));
}

std::vector<Group> fuse(Program &program) {
  Fuser fuser(program);
  for (const Statement &statement : llvm::reverse(program.statements))
    fuser.add(statement);
  return {fuser.groups.begin(), fuser.groups.end()};
}

} // namespace tric::scheduler
