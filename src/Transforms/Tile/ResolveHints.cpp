#include "Rewriting.h"
#include "tric/Analysis/Invariance.h"
#include "tric/Dialect/Formula/Formula.h"

#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_RESOLVEHINTS
#include "tric/Transforms/Tile/Passes.h.inc"

// Checked builds.

static Value allOf(OpBuilder &builder, Location loc, Value mask) {
  if (!isTile(mask))
    return mask;
  Type flag = builder.getI1Type();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shapeOf(mask).size()));
  auto reduce = ReduceOp::create(builder, loc, flag, mask, axes, /*commutative=*/true);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&reduce.getCombiner(), {}, {flag, flag}, {loc, loc});
  YieldOp::create(
      builder, loc,
      Value(arith::AndIOp::create(builder, loc, body->getArgument(0), body->getArgument(1))));
  return reduce.getResult(0);
}

static void assertMultiple(MultipleOfOp hint) {
  OpBuilder builder(hint);
  Location loc = hint.getLoc();
  Type wide = withElement(hint.getType(), builder.getI64Type());
  Value value = hint.getSource();
  if (isa<PointerType>(getElementTypeOrSelf(value)))
    value = PtrCastOp::create(builder, loc, wide, value);
  Value divisor = makeInteger(builder, loc, wide, hint.getDivisor());
  // Integers are signless, so either reading will do.
  Value asUnsigned =
      value.getType() == wide ? value : arith::ExtUIOp::create(builder, loc, wide, value);
  Value signedRest =
      FloorModOp::create(builder, loc, resizeInteger(builder, loc, value, 64), divisor);
  Value rest = arith::MinUIOp::create(builder, loc, signedRest,
                                      arith::RemUIOp::create(builder, loc, asUnsigned, divisor));
  Value divides = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, rest,
                                        makeInteger(builder, loc, wide, 0));
  AssertOp::create(builder, loc, allOf(builder, loc, divides),
                   llvm::formatv("the value is not a multiple of {0}", hint.getDivisor()).str());
}

// Facts.

namespace {

/// That `subject` lies in a range, or is a multiple of `divisor`.
struct Fact {
  Value subject;
  int64_t least = INT64_MIN, most = INT64_MAX, divisor = 1;
};

} // namespace

/// What `value % divisor == 0` says.
static Fact multipleFact(Value value, int64_t divisor) {
  if (!llvm::isPowerOf2_64(divisor))
    return {.subject = value, .divisor = divisor};
  auto product = value.getDefiningOp<arith::MulIOp>();
  if (auto factor = product ? integerOf(product.getRhs()) : std::nullopt)
    return multipleFact(product.getLhs(), divisor / std::gcd<uint64_t>(divisor, *factor));
  if (auto address = value.getDefiningOp<PtrCastOp>())
    value = address.getSource();
  return {.subject = value, .divisor = divisor};
}

static std::optional<Fact> factOf(arith::CmpIOp compare) {
  using Predicate = arith::CmpIPredicate;
  Value subject = compare.getLhs();
  std::optional<int64_t> number = integerOf(compare.getRhs());
  if (!number || *number == INT64_MIN || *number == INT64_MAX)
    return std::nullopt;
  if (auto order = inequalityOf(compare, true))
    return order->lesser == subject ? Fact{.subject = subject, .most = *number - order->gap}
                                    : Fact{.subject = subject, .least = *number + order->gap};
  Predicate predicate = compare.getPredicate();
  if ((predicate == Predicate::ult || predicate == Predicate::ule) && *number > 0)
    return Fact{subject, 0, *number - (predicate == Predicate::ult)};
  if (predicate != Predicate::eq)
    return std::nullopt;

  Operation *rest = subject.getDefiningOp();
  if (*number == 0 && isa_and_nonnull<FloorModOp, arith::RemUIOp, arith::AndIOp>(rest)) {
    uint64_t divisor =
        integerOf(rest->getOperand(1)).value_or(0) + uint64_t(isa<arith::AndIOp>(rest));
    if (divisor > 1 && divisor <= INT32_MAX &&
        (isa<FloorModOp>(rest) || llvm::isPowerOf2_64(divisor)))
      return multipleFact(rest->getOperand(0), divisor);
  }
  return Fact{subject, *number, *number};
}

/// The facts that hold if `condition` does.
static SmallVector<Fact> factsOf(Value condition) {
  SmallVector<Fact> facts;
  llvm::SmallSetVector<Value, 8> truths;
  truths.insert(condition);
  for (size_t next = 0; next < truths.size(); ++next) {
    Value truth = truths[next];
    if (auto both = truth.getDefiningOp<arith::AndIOp>())
      truths.insert_range(both->getOperands());
    if (auto compare = truth.getDefiningOp<arith::CmpIOp>())
      if (std::optional<Fact> fact = factOf(compare))
        facts.push_back(*fact);
    // A short-circuit `and`.
    if (auto branch = truth.getDefiningOp<scf::IfOp>()) {
      unsigned index = cast<OpResult>(truth).getResultNumber();
      if (matchPattern(branch.elseYield().getOperand(index), m_Zero())) {
        truths.insert(branch.getCondition());
        truths.insert(branch.thenYield().getOperand(index));
      }
    }
  }
  return facts;
}

/// States a fact that `witness` establishes. A program that computes the subject in the witness's
/// own block will reach the witness, so there the fact holds from the start.
static void state(const Fact &fact, Operation *witness) {
  Block *home = Value(fact.subject).getParentBlock();
  if (integerOf(fact.subject) || !home->findAncestorOpInBlock(*witness))
    return;
  OpBuilder builder(witness);
  if (home == witness->getBlock())
    builder.setInsertionPointAfterValue(fact.subject);
  if (fact.divisor > 1) {
    stateFact<MultipleOfOp>(builder, fact.subject, fact.divisor);
  } else if (auto type = dyn_cast<IntegerType>(fact.subject.getType())) {
    int64_t lowest = llvm::minIntN(type.getWidth()), highest = llvm::maxIntN(type.getWidth());
    int64_t least = std::max(fact.least, lowest), most = std::min(fact.most, highest);
    if (least <= most && (least > lowest || most < highest))
      stateFact<BoundedOp>(builder, fact.subject, least, most);
  }
}

static void stateAllFacts(KernelOp kernel) {
  SmallVector<std::pair<Fact, Operation *>> assumed, required;
  llvm::SmallSetVector<Value, 8> sizes;
  SmallVector<AssumeOp> assumptions;
  GridOp grid = *kernel.getBlock().getOps<GridOp>().begin();
  kernel.walk([&](Operation *op) {
    if (isa<AssumeOp, RequireOp>(op))
      for (const Fact &fact : factsOf(op->getOperand(0)))
        (isa<AssumeOp>(op) ? assumed : required).emplace_back(fact, op);
    if (auto assume = dyn_cast<AssumeOp>(op))
      assumptions.push_back(assume);
    if (auto extent = dyn_cast<ExtentOp>(op))
      sizes.insert_range(extent.getSizes());
  });
  for (Value size : sizes)
    required.emplace_back(Fact{.subject = size, .least = 0}, grid);

  for (auto &[fact, witness] : assumed)
    state(fact, witness);
  // An assumption binds only the programs that run, so it cannot decide whether any do.
  if (!assumed.empty())
    forgetFacts(grid);
  for (auto &[fact, witness] : required)
    state(fact, witness);
  isolateLaunchChecks(kernel);
  for (AssumeOp assume : assumptions)
    assume.erase();
}

/// The stub cannot run a loop that has a check in it, so it gets a copy without. The programs use
/// that copy too, so that their sizes are the stub's, and run the original only for its checks.
static void separateChecks(KernelOp kernel) {
  for (Operation *op : launchComputation(kernel)) {
    if (isMemoryEffectFree(op) || !isInvariantButForChecks(op->getResult(0)))
      continue;
    OpBuilder builder(op->getNextNode());
    Operation *copy = builder.clone(*op);
    copy->walk([](AssertOp check) { check.erase(); });
    op->replaceAllUsesWith(copy);
  }
}

namespace {

struct ResolveHintsPass : impl::ResolveHintsBase<ResolveHintsPass> {
  using ResolveHintsBase::ResolveHintsBase;

  void runOnOperation() override {
    KernelOp kernel = getOperation();
    bool checked = isChecked(kernel), keepsHints = stateFacts && !checked;
    kernel.walk([&](Operation *op) {
      OpBuilder builder(op);
      if (auto hint = dyn_cast<MultipleOfOp>(op); hint && !keepsHints) {
        if (checked)
          assertMultiple(hint);
        hint.replaceAllUsesWith(hint.getSource());
        hint.erase();
      } else if (auto assume = dyn_cast<AssumeOp>(op); assume && !keepsHints) {
        if (checked)
          AssertOp::create(builder, op->getLoc(), assume.getCondition(),
                           "the assumption does not hold");
        assume.erase();
      } else if (isa<AssertOp>(op) && !checked) {
        op->erase();
      }
    });
    // The steps of a comprehension come here again.
    if (checked && !formula::isComprehension(kernel))
      separateChecks(kernel);
    if (!stateFacts)
      return;
    // A condition and the code that it speaks of must share their values.
    simplify(kernel);
    stateAllFacts(kernel);
    simplify(kernel);
  }
};

} // namespace

} // namespace tric::tile
