// Each kind of assumption starts at its strongest. One after another is then weakened for as long
// as the analyses find the kernel no worse. A call that breaks any of them loses them all, so a
// small gain is not worth one.

#include "Assumptions.h"
#include "Rewriting.h"

#include "tric/Analysis/Contiguity.h"
#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Ranges.h"
#include "tric/Analysis/Roots.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tric::tile {

static constexpr int64_t vectorBytes = 16;
/// An access is minor if another that runs as often moves so many times its bytes.
static constexpr int64_t minorRatio = 16;
/// How many operations the analyses may visit in all. Past that, nothing more is weakened.
static constexpr int64_t visitBudget = 400'000;

/// The ranges that an integer may be held to, weakest first.
static constexpr int64_t roomy = int64_t(1) << 48, narrow = int64_t(1) << 30;
static constexpr std::pair<int64_t, int64_t> rangeLadder[] = {
    {INT64_MIN, INT64_MAX}, {-roomy, roomy}, {-narrow, narrow}, {0, narrow}, {1, narrow}};

/// One number for each thing that matters; more is better.
using Score = SmallVector<int64_t>;

/// `values` and all that they are computed from, up to memory accesses.
static DenseSet<Value> sourcesOf(SmallVector<Value> values) {
  DenseSet<Value> found;
  while (!values.empty()) {
    Value value = values.pop_back_val();
    if (!value || !found.insert(value).second)
      continue;
    if (scf::ForOp loop = scf::getForInductionVarOwner(value)) {
      values.append({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (!op)
      op = value.getParentBlock()->getParentOp();
    // What flows into control flow counts for all that comes out of it.
    if (isa<KernelOp>(op) || memoryOf(op))
      continue;
    auto addIndices = [&](Operation *user) {
      for (Value operand : user->getOperands())
        if (!isa<FloatType>(getElementTypeOrSelf(operand)))
          values.push_back(operand);
    };
    addIndices(op);
    for (Region &region : op->getRegions())
      addIndices(region.empty() ? op : region.front().getTerminator());
  }
  return found;
}

static std::string describe(KernelOp kernel, BlockArgument argument) {
  unsigned index = argument.getArgNumber(), owner = index;
  while (owner > 0 && kernel.getParam(owner).getKind() == ParamKind::Stride)
    --owner;
  StringRef name = kernel.getParam(owner).getName();
  return owner == index ? name.str() : llvm::formatv("stride {0} of {1}", index - owner - 1, name);
}

namespace {

class Chooser {
public:
  explicit Chooser(KernelOp kernel);

  void assumeUnitStrides();
  void assumeRanges();
  void assumeMultiples();

  SmallVector<Assumption> assumptions;

private:
  template <typename Fact, typename... Numbers>
  Fact assume(Value value, std::string subject, Numbers... numbers) {
    OpBuilder builder(kernel.getContext());
    builder.setInsertionPointAfterValue(value);
    Fact fact = stateFact<Fact>(builder, value, numbers...);
    assumptions.push_back({fact, std::move(subject)});
    return fact;
  }
  void retract(Operation *fact);
  void assumeShortGrid();
  bool isStrideLike(BlockArgument argument);
  bool isInnermost(BlockArgument stride, const Score &before, const Score &after);
  void assumeMultiplesOfParts(TensorOp tensor, SmallVector<MultipleOfOp> &facts);
  void weakenMultiples(ArrayRef<MultipleOfOp> facts, ArrayRef<Operation *> judged);

  Score contiguousAxes();
  Score widths(ArrayRef<Operation *> judged);
  Score narrowness();
  bool keeps(const Score &best, function_ref<Score()> measure);

  KernelOp kernel;
  int64_t size = 0, budget = visitBudget;
  SmallVector<Operation *> accesses, majorAccesses;
  /// What addresses are computed from, and what bounds and masks are.
  DenseSet<Value> addressing, bounding;
  /// The integer arguments that are still open to assumptions.
  SmallVector<BlockArgument> integers;
};

} // namespace

Chooser::Chooser(KernelOp kernel) : kernel(kernel) {
  SmallVector<Value> addresses, bounds;
  kernel.walk([&](Operation *op) {
    ++size;
    if (auto tensor = dyn_cast<TensorOp>(op))
      llvm::append_range(bounds, tensor.getSizes());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      bounds.append({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
    if (isa<GridOp>(op) || (isa<arith::CmpIOp>(op) && isTile(op->getResult(0))))
      llvm::append_range(bounds, op->getOperands());
    if (!memoryOf(op))
      return;
    addresses.push_back(memoryOf(op));
    if (auto load = dyn_cast<LoadOp>(op))
      llvm::append_range(addresses, load.getOffsets());
    if (auto store = dyn_cast<StoreOp>(op))
      llvm::append_range(addresses, store.getOffsets());
    if (!shapeOf(accessedType(op)).empty())
      accesses.push_back(op);
  });
  addressing = sourcesOf(addresses);
  bounding = sourcesOf(bounds);
  for (BlockArgument argument : kernel.getBlock().getArguments())
    if ((argument.getType().isInteger(32) || argument.getType().isInteger(64)) &&
        (addressing.contains(argument) || bounding.contains(argument)))
      integers.push_back(argument);

  auto bytesOf = [](Operation *access) {
    Type type = accessedType(access);
    return ShapedType::getNumElements(shapeOf(type)) * byteWidthOf(type);
  };
  auto depthOf = [](Operation *op) {
    size_t depth = 0;
    while ((op = op->getParentOfType<LoopLikeOpInterface>()))
      ++depth;
    return depth;
  };
  // The most bytes that an access moves at each depth of loops, or deeper.
  SmallVector<int64_t> largest;
  for (Operation *access : accesses) {
    size_t depth = depthOf(access);
    largest.resize(std::max(largest.size(), depth + 1));
    for (int64_t &bytes : MutableArrayRef(largest).take_front(depth + 1))
      bytes = std::max(bytes, bytesOf(access));
  }
  for (Operation *access : accesses)
    if (bytesOf(access) * minorRatio > largest[depthOf(access)])
      majorAccesses.push_back(access);
}

void Chooser::retract(Operation *fact) {
  llvm::erase_if(assumptions, [&](const Assumption &own) { return own.fact == fact; });
  fact->replaceAllUsesWith(fact->getOperands());
  fact->erase();
}

bool Chooser::keeps(const Score &best, function_ref<Score()> measure) {
  budget -= size;
  return budget >= 0 && llvm::equal(measure(), best, std::greater_equal());
}

// Unit strides.

/// Whether an argument may be the stride of an innermost axis, and is not a size.
bool Chooser::isStrideLike(BlockArgument argument) {
  unsigned index = argument.getArgNumber();
  auto isStride = [&](unsigned at) {
    return at < kernel.getNumArguments() && kernel.getParam(at).getKind() == ParamKind::Stride;
  };
  if (isStride(index))
    return !isStride(index + 1);
  return kernel.getParam(index).getKind() == ParamKind::Scalar && !bounding.contains(argument);
}

Score Chooser::contiguousAxes() {
  Contiguity contiguity(kernel);
  Score score;
  for (Operation *access : majorAccesses)
    score.push_back(
        llvm::count_if(llvm::seq<int>(shapeOf(accessedType(access)).size()),
                       [&](int axis) { return contiguity.contiguousRun(access, axis) > 1; }));
  return score;
}

/// Strides are listed from the outermost in. One is taken for 1 if that gives an access its first
/// contiguous axis, and the next argument is not another stride of that access.
bool Chooser::isInnermost(BlockArgument stride, const Score &before, const Score &after) {
  unsigned next = stride.getArgNumber() + 1;
  bool hasNext = next < kernel.getNumArguments() &&
                 llvm::is_contained(integers, kernel.getArgument(next)) &&
                 isStrideLike(kernel.getArgument(next));
  for (auto [access, then, now] : llvm::zip(majorAccesses, before, after))
    if (now != then &&
        (now > 1 || (hasNext && sourcesOf({memoryOf(access)}).contains(kernel.getArgument(next)))))
      return false;
  return after != before;
}

void Chooser::assumeUnitStrides() {
  // An index such as `i % n` is contiguous only if `n` is a positive multiple.
  SmallVector<Operation *> hopes;
  for (BlockArgument argument : integers)
    if (!isStrideLike(argument))
      hopes.append({assume<BoundedOp>(argument, "", 1, narrow),
                    assume<MultipleOfOp>(argument, "", vectorBytes)});

  Score before = contiguousAxes();
  for (BlockArgument argument : llvm::to_vector(llvm::reverse(integers))) {
    if (!isStrideLike(argument) || !llvm::is_contained(before, 0) || (budget -= size) < 0)
      continue;
    auto fact = assume<BoundedOp>(argument, describe(kernel, argument), 1, 1);
    if (Score after = contiguousAxes(); isInnermost(argument, before, after)) {
      before = after;
      llvm::erase(integers, argument);
    } else {
      retract(fact);
    }
  }
  for (Operation *hope : hopes)
    retract(hope);
}

// Ranges.

/// What later passes ask of ranges: that indices do not wrap, that divisions are narrow and
/// unsigned, that bounds hold, and beside a dot, that a slice's offsets fit a tensor map and a loop
/// can be split at its masks.
Score Chooser::narrowness() {
  Ranges ranges(kernel);
  Score score;
  bool hasDot = containsDot(kernel);
  kernel.walk([&](Operation *op) {
    if (isa<arith::CmpIOp>(op) && isTile(op->getResult(0))) {
      for (Value operand : op->getOperands())
        score.push_back((isUniform(operand) && !hasDot) || ranges.fits(operand, 60));
    } else if (isa<FloorDivOp, FloorModOp>(op) && addressing.contains(op->getResult(0))) {
      Value lhs = op->getOperand(0), rhs = op->getOperand(1);
      std::optional<int64_t> constant = integerOf(rhs);
      if (!constant || (isTile(lhs) && !llvm::isPowerOf2_64(*constant)))
        score.append({ranges.fits(lhs, 32) && ranges.fits(rhs, 32), ranges.of(lhs).first >= 0,
                      ranges.of(rhs).first >= 0, isTile(lhs) && ranges.of(rhs).first > 0});
    } else if (isa<LoadOp, StoreOp>(op)) {
      for (int axis : llvm::seq<int>(cast<MemoryType>(memoryOf(op).getType()).getRank()))
        score.push_back(ranges.isInside(op, axis));
    } else if (auto loop = dyn_cast<scf::ForOp>(op); loop && hasDot) {
      score.append(
          {ranges.fits(loop.getInductionVar(), 32), ranges.fits(loop.getUpperBound(), 60)});
    } else if (isa<ProgramIdOp>(op) && hasDot) {
      score.push_back(ranges.of(op->getResult(0)).second < narrow);
    }
  });
  return score;
}

/// Beside a dot, pointers become slices, and a program id that no mask bounds becomes an axis of a
/// tensor map. A product such as `batch * heads` may be too long for one, though its factors are
/// not.
void Chooser::assumeShortGrid() {
  if (!targetOf(kernel).hasTma() || !containsDot(kernel) ||
      llvm::none_of(accesses, llvm::IsaPred<GatherOp, ScatterOp>))
    return;
  GridOp grid = *kernel.getBlock().getOps<GridOp>().begin();
  for (int axis : llvm::seq<int>(grid->getNumOperands()))
    if (Value length = grid->getOperand(axis); Ranges(kernel).of(length).second > narrow)
      assume<BoundedOp>(length, llvm::formatv("axis {0} of the grid", axis), INT64_MIN, narrow);
}

void Chooser::assumeRanges() {
  auto hold = [](BoundedOp fact, std::pair<int64_t, int64_t> range) {
    unsigned bits = fact.getType().getIntOrFloatBitWidth();
    fact.setLeast(std::max(range.first, llvm::minIntN(bits)));
    fact.setMost(std::min(range.second, llvm::maxIntN(bits)));
  };
  ArrayRef<std::pair<int64_t, int64_t>> ladder(rangeLadder);
  SmallVector<BoundedOp> facts;
  for (BlockArgument argument : integers)
    if (kernel.getParam(argument.getArgNumber()).getType().starts_with("i"))
      facts.push_back(assume<BoundedOp>(argument, describe(kernel, argument), ladder.back().first,
                                        ladder.back().second));
  assumeShortGrid();
  Score best = narrowness();
  for (BoundedOp fact : facts) {
    const auto *rung = llvm::find_if(ladder.drop_back(), [&](auto range) {
      hold(fact, range);
      return budget < 0 || keeps(best, [&] { return narrowness(); });
    });
    hold(fact, *rung);
    if (rung == ladder.begin())
      retract(fact);
  }
}

// Multiples and alignment.

Score Chooser::widths(ArrayRef<Operation *> judged) {
  Contiguity contiguity(kernel);
  Score score;
  for (Operation *access : judged) {
    int64_t widest = 1;
    for (int axis : llvm::seq<int>(shapeOf(accessedType(access)).size()))
      widest = std::max(widest, contiguity.accessWidth(access, axis));
    score.push_back(widest);
  }
  return score;
}

void Chooser::weakenMultiples(ArrayRef<MultipleOfOp> facts, ArrayRef<Operation *> judged) {
  Score best = widths(judged);
  for (MultipleOfOp fact : facts) {
    auto suffices = [&](int64_t divisor) {
      fact.setDivisor(divisor);
      return keeps(best, [&] { return widths(judged); });
    };
    if (suffices(1)) {
      retract(fact);
      continue;
    }
    int64_t divisor = vectorBytes;
    while (divisor > 2 && suffices(divisor / 2))
      divisor /= 2;
    fact.setDivisor(divisor);
  }
}

/// A size such as `N + 1` can be a multiple only as a whole.
void Chooser::assumeMultiplesOfParts(TensorOp tensor, SmallVector<MultipleOfOp> &facts) {
  auto roots = rootsOf(tensor);
  if (!roots || roots->size() != 1 || tensor.getSizes().empty())
    return;
  Value last = tensor.getSizes().back();
  while (isa_and_nonnull<BoundedOp, MultipleOfOp>(last.getDefiningOp())) {
    if (llvm::is_contained(facts, last.getDefiningOp()))
      return;
    last = last.getDefiningOp()->getOperand(0);
  }
  if (last.getDefiningOp() && !integerOf(last) && isSameOnHost(last))
    facts.push_back(assume<MultipleOfOp>(
        last, "the length of a row of " + describe(kernel, roots->front()), vectorBytes));
}

/// Whether `fact` is of `x + c`, and cannot hold together with what is assumed of `x`.
static bool contradictsPart(MultipleOfOp fact) {
  Operation *sum = fact->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(sum))
    return false;
  std::optional<int64_t> constant = integerOf(sum->getOperand(1));
  for (Operation *op = sum->getOperand(0).getDefiningOp();
       constant && isa_and_nonnull<BoundedOp, MultipleOfOp>(op);
       op = op->getOperand(0).getDefiningOp())
    if (auto part = dyn_cast<MultipleOfOp>(op);
        part && *constant % int64_t(std::gcd(part.getDivisor(), fact.getDivisor())))
      return true;
  return false;
}

void Chooser::assumeMultiples() {
  SmallVector<MultipleOfOp> numbers, pointers;
  for (BlockArgument argument : kernel.getBlock().getArguments()) {
    bool isPointer = isa<PointerType>(argument.getType()) && addressing.contains(argument);
    if (isPointer || llvm::is_contained(integers, argument))
      (isPointer ? pointers : numbers)
          .push_back(assume<MultipleOfOp>(argument, describe(kernel, argument), vectorBytes));
  }
  for (Operation *access : majorAccesses)
    if (auto tensor = memoryOf(access).getDefiningOp<TensorOp>())
      assumeMultiplesOfParts(tensor, numbers);
  // Allocators align nearly every pointer, so even a minor access is reason enough to ask for that.
  weakenMultiples(numbers, majorAccesses);
  for (const Assumption &assumption : llvm::to_vector(assumptions))
    if (auto fact = dyn_cast<MultipleOfOp>(assumption.fact); fact && contradictsPart(fact))
      retract(fact);
  weakenMultiples(pointers, accesses);
}

SmallVector<Assumption> stateAssumptions(KernelOp kernel) {
  Chooser chooser(kernel);
  chooser.assumeUnitStrides();
  chooser.assumeRanges();
  chooser.assumeMultiples();
  return std::move(chooser.assumptions);
}

} // namespace tric::tile
