// In causal attention, `where(n + columns <= m + rows, scores, -inf)` keeps every score while
// `n + BN - 1 <= m`. Those iterations get a copy of the loop in which the comparison is constant.

#include "Rewriting.h"

#include "tric/Analysis/Ranges.h"
#include "tric/Dialect/Tile/Edges.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_SPLITLOOPS
#include "tric/Transforms/Tile/Passes.h.inc"

/// A few numbers of so many bits can be added without wrapping.
static constexpr unsigned safeBits = 60;

namespace {

/// A comparison that gives `outcome` throughout its tile whenever `factor * counter + rest <= 0`.
struct Mask {
  arith::CmpIOp compare;
  bool outcome;
  int64_t factor;
  LinearForm rest;
};

} // namespace

/// The condition under which `select` leaves its data alone: it takes the operand that is not a
/// filler, or else the filler that is zero.
static std::optional<bool> harmlessOutcome(arith::SelectOp select) {
  Value yes = select.getTrueValue(), no = select.getFalseValue();
  if (isUniform(yes) != isUniform(no))
    return isUniform(no);
  bool yesIsZero = matchPattern(yes, m_AnyZeroFloat()),
       noIsZero = matchPattern(no, m_AnyZeroFloat());
  return yesIsZero != noIsZero ? std::optional(yesIsZero) : std::nullopt;
}

static std::optional<Mask> matchMask(scf::ForOp loop, arith::CmpIOp compare, bool outcome,
                                     Ranges &ranges) {
  std::optional<Inequality> order = inequalityOf(compare, outcome);
  std::optional<LinearForm> excess =
      order ? ranges.formOf(order->lesser).plus(order->gap).plus(ranges.formOf(order->greater), -1)
            : std::nullopt;
  if (!excess)
    return std::nullopt;

  Mask mask{compare, outcome, 0, LinearForm::number(excess->most)};
  WideInt magnitude = std::max(excess->most, -excess->most);
  for (auto [scalar, factor] : excess->terms) {
    Value source = scalar;
    while (isa_and_nonnull<MultipleOfOp, BoundedOp>(source.getDefiningOp()))
      source = source.getDefiningOp()->getOperand(0);
    if (source == loop.getInductionVar()) {
      mask.factor += factor;
      continue;
    }
    // The form of `num_programs` names what the grid is computed from, which may come later.
    if (!loop.isDefinedOutsideOfLoop(scalar) || !DominanceInfo().properlyDominates(scalar, loop))
      return std::nullopt;
    auto [least, most] = ranges.of(scalar);
    magnitude += std::abs(factor) * std::max<WideInt>(-WideInt(least), most);
    mask.rest.terms.push_back({scalar, factor});
  }
  return mask.factor && magnitude < WideInt(1) << safeBits ? std::optional(mask) : std::nullopt;
}

static SmallVector<Mask> masksOf(scf::ForOp loop, Ranges &ranges) {
  SmallVector<std::pair<Value, bool>> wanted;
  for (auto select : loop.getBody()->getOps<arith::SelectOp>())
    if (std::optional<bool> outcome = harmlessOutcome(select);
        outcome && shapeOf(select).size() > 1)
      wanted.emplace_back(select.getCondition(), *outcome);

  SmallVector<Mask> masks;
  DenseSet<Operation *> seen;
  while (!wanted.empty()) {
    auto [condition, outcome] = wanted.pop_back_val();
    Operation *op = condition.getDefiningOp();
    if (!op || op->getBlock() != loop.getBody() || !seen.insert(op).second)
      continue;
    if (isa<BroadcastOp, ReshapeOp, PermuteOp, SplatOp, arith::AndIOp, arith::OrIOp>(op)) {
      for (Value operand : op->getOperands())
        wanted.emplace_back(operand, outcome);
    } else if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One())) {
      wanted.emplace_back(op->getOperand(0), !outcome);
    } else if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
      if (std::optional<Mask> mask = matchMask(loop, compare, outcome, ranges))
        masks.push_back(*mask);
    }
  }
  return masks;
}

namespace {

/// Cuts a loop's iterations into up to three consecutive loops, of which the middle one has no
/// masks.
class LoopCutter {
public:
  explicit LoopCutter(scf::ForOp loop) : builder(loop), loc(loop.getLoc()), loop(loop) {}

  void cut(ArrayRef<Mask> masks) {
    Value from, until;
    for (const Mask &mask : masks) {
      // With q = floor(-rest / |factor|), the mask is trivial up to q, or from -q on.
      Value quotient = make<FloorDivOp>(make<arith::SubIOp>(number(0), evaluate(mask.rest)),
                                        number(std::abs(mask.factor)));
      if (mask.factor > 0)
        until = tighten<arith::MinSIOp>(until, make<arith::AddIOp>(quotient, number(1)));
      else
        from = tighten<arith::MaxSIOp>(from, make<arith::SubIOp>(number(0), quotient));
    }
    if (from)
      peelBelow(from, {})->setAttr(edgeAttrName, builder.getUnitAttr());
    if (!until)
      return dropMasks(masks, IRMapping());
    peelBelow(until, masks);
    loop->setAttr(edgeAttrName, builder.getUnitAttr());
  }

private:
  template <typename Op>
  Value make(Value lhs, Value rhs) {
    return Op::create(builder, loc, lhs, rhs);
  }
  template <typename Op>
  Value tighten(Value old, Value limit) {
    return old ? make<Op>(old, limit) : limit;
  }
  Value number(int64_t value) { return makeInteger(builder, loc, builder.getI64Type(), value); }

  Value evaluate(const LinearForm &form) {
    Value sum = number(int64_t(form.most));
    for (auto [scalar, factor] : form.terms)
      sum = make<arith::AddIOp>(
          make<arith::MulIOp>(resizeInteger(builder, loc, scalar, 64), number(factor)), sum);
    return sum;
  }

  void dropMasks(ArrayRef<Mask> masks, const IRMapping &copies) {
    for (Mask mask : masks) {
      Value result = copies.lookupOrDefault(mask.compare.getResult());
      result.replaceAllUsesWith(makeInteger(builder, loc, result.getType(), mask.outcome));
    }
  }

  /// Moves the iterations below `limit` into a new loop, without `masks`.
  scf::ForOp peelBelow(Value limit, ArrayRef<Mask> masks) {
    Value first = loop.getLowerBound(), step = loop.getStep();
    Value end = make<arith::MinSIOp>(limit, loop.getUpperBound());
    IRMapping copies;
    auto copy = cast<scf::ForOp>(builder.clone(*loop, copies));
    copy.setUpperBound(end);
    builder.setInsertionPoint(copy);
    dropMasks(masks, copies);

    builder.setInsertionPoint(loop);
    Value length = make<arith::MaxSIOp>(make<arith::SubIOp>(end, first), number(0));
    Value count = make<FloorDivOp>(make<arith::AddIOp>(length, number(*integerOf(step) - 1)), step);
    loop.setLowerBound(make<arith::AddIOp>(first, make<arith::MulIOp>(count, step)));
    loop.getInitArgsMutable().assign(copy.getResults());
    return copy;
  }

  OpBuilder builder;
  Location loc;
  scf::ForOp loop;
};

struct SplitLoopsPass : impl::SplitLoopsBase<SplitLoopsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (kernel.getVariant() == generalVariant || !containsDot(kernel))
      return;
    Ranges ranges(kernel);
    SmallVector<std::pair<scf::ForOp, SmallVector<Mask>>> chosen;
    kernel.walk([&](scf::ForOp loop) {
      Block &body = *loop.getBody();
      auto isSafe = [&](Value bound) { return ranges.fits(bound, safeBits); };
      // Copies of a nest would multiply.
      bool holdsChosen = !chosen.empty() && loop->isAncestor(chosen.back().first);
      if (holdsChosen || body.getOps<DotOp>().empty() || !loop.getStep().getType().isInteger(64) ||
          !integerOf(loop.getStep()) ||
          !llvm::all_of(loop->getOperands().take_front(loop.getNumControlOperands()), isSafe))
        return;
      if (SmallVector<Mask> masks = masksOf(loop, ranges); !masks.empty())
        chosen.emplace_back(loop, masks);
    });
    // A later loop's masks may name an earlier one's results, which keep their meaning.
    for (auto &[loop, masks] : chosen)
      LoopCutter(loop).cut(masks);
    if (chosen.empty())
      return;
    foldRanges(kernel);
    simplify(kernel);
  }
};

} // namespace

} // namespace tric::tile
