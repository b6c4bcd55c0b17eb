#include "tric/Analysis/Ranges.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace tric {

namespace {

struct Interval {
  int64_t least, most;

  Interval join(Interval other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
};

/// `scale * x` is at most `form`, or at least it, for some scalar `x`.
struct Bound {
  LinearForm form;
  int64_t scale = 1;
};

/// What is known of a scalar on one side. Either every bound holds, or just one of them.
struct Bounds {
  SmallVector<Bound, 2> list;
  bool onlyOneHolds = false;
};

} // namespace

/// The most substitutions that one proof may try.
static constexpr int proofSteps = 32;

static unsigned widthOf(Value value) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(value));
  return integer ? integer.getWidth() : 0;
}

static Interval wholeRange(Value value) {
  unsigned bits = widthOf(value) ? widthOf(value) : 64;
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

static scf::ForOp loopCountedBy(Value value) {
  // Despite its name, this also gives the loop of a carried value.
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && value == loop.getInductionVar() ? loop : scf::ForOp();
}

class Ranges::Solver {
public:
  explicit Solver(tile::KernelOp kernel);

  Interval rangeOf(Value value) const {
    auto found = known.find(value);
    return found == known.end() ? wholeRange(value) : found->second.range;
  }
  LinearForm formOf(Value value) const;
  /// Whether `lhs + gap <= rhs`.
  bool isAtMost(const LinearForm &lhs, const LinearForm &rhs, WideInt gap) const;

private:
  struct Knowledge {
    Interval range;
    LinearForm form;
    /// A scalar's bounds name only scalars of a lower rank.
    unsigned rank;
    /// A number that divides the value.
    int64_t divisor;
  };

  void visit(Operation *op);
  void record(Value value, Interval range, std::optional<LinearForm> form = std::nullopt,
              int64_t divisor = 1);
  Interval inferRange(OpResult result) const;
  Interval askOperation(InferIntRangeInterface op, OpResult result) const;
  std::optional<LinearForm> inferForm(Operation *op) const;
  void tightenTo(Value value, int64_t least);

  std::optional<int64_t> numberOf(Value value) const;
  int64_t divisorOf(const LinearForm &form, bool withNumber) const;
  Bounds boundsOf(Value scalar, bool above) const;
  std::optional<Bound> boundOfQuotient(Value dividend, Value divisor) const;
  bool isNeverPositive(LinearForm form, int &steps) const;

  tile::GridOp grid;
  DenseMap<Value, Knowledge> known;
};

Ranges::Solver::Solver(tile::KernelOp kernel) {
  for (Value argument : kernel.getBlock().getArguments())
    record(argument, wholeRange(argument));

  // Program ids are bounded by the grid, wherever that stands, so its computation goes first.
  grid = *kernel.getBlock().getOps<tile::GridOp>().begin();
  DenseSet<Operation *> early{grid};
  for (Operation &op : llvm::reverse(kernel.getBlock()))
    if (early.contains(&op))
      for (Value operand : op.getOperands())
        early.insert(operand.getDefiningOp());
  for (bool wanted : {true, false})
    for (Operation &op : kernel.getBlock())
      if (early.contains(&op) == wanted)
        visit(&op);
}

void Ranges::Solver::record(Value value, Interval range, std::optional<LinearForm> form,
                            int64_t divisor) {
  if (!widthOf(value))
    return;
  if (range.least == range.most || (!form && tile::isTile(value)))
    form = LinearForm{{}, range.least, range.most};
  unsigned rank = known.size();
  known.try_emplace(value,
                    Knowledge{range, form ? *form : LinearForm::scalar(value), rank, divisor});
}

LinearForm Ranges::Solver::formOf(Value value) const {
  auto found = known.find(value);
  if (found != known.end())
    return found->second.form;
  Interval range = wholeRange(value);
  return {{}, range.least, range.most};
}

std::optional<int64_t> Ranges::Solver::numberOf(Value value) const {
  Interval range = rangeOf(value);
  return range.least == range.most ? std::optional(range.least) : std::nullopt;
}

// Ranges and forms, in one walk. What a loop carries may be anything.

void Ranges::Solver::visit(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && loopCountedBy(loop.getInductionVar())) {
    Interval first = rangeOf(loop.getLowerBound()), limit = rangeOf(loop.getUpperBound());
    int64_t last = limit.most > first.least ? limit.most - 1 : first.least;
    if (auto step = numberOf(loop.getStep()); step && *step > 0 && first.least == first.most)
      last -= int64_t((WideInt(last) - first.least) % *step);
    int64_t divisor = std::gcd(divisorOf(formOf(loop.getLowerBound()), true),
                               divisorOf(formOf(loop.getStep()), true));
    record(loop.getInductionVar(), {first.least, last}, std::nullopt,
           std::max<int64_t>(divisor, 1));
  }
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (Value argument : block.getArguments())
        record(argument, wholeRange(argument));
      for (Operation &inner : block)
        visit(&inner);
    }
  }
  if (isa<tile::FloorDivOp, tile::FloorModOp>(op)) {
    tightenTo(op->getOperand(0), 0);
    tightenTo(op->getOperand(1), 1);
  }

  int64_t divisor = 1;
  if (isa<tile::MultipleOfOp, tile::BoundedOp>(op) && widthOf(op->getResult(0)))
    divisor = std::max<int64_t>(divisorOf(formOf(op->getOperand(0)), true), 1);
  if (auto hint = dyn_cast<tile::MultipleOfOp>(op); hint && hint.getDivisor() <= INT32_MAX) {
    // The hint may read its operand as unsigned, which only powers of two do not mind.
    int64_t stated = hint.getDivisor();
    divisor = std::lcm(divisor <= INT32_MAX ? divisor : 1,
                       rangeOf(hint.getSource()).least < 0 ? stated & -stated : stated);
  }
  for (OpResult result : op->getResults())
    if (widthOf(result))
      record(result, inferRange(result), inferForm(op), divisor);
}

/// Signs decide how a division is done, so they are worth a proof.
void Ranges::Solver::tightenTo(Value value, int64_t least) {
  auto found = known.find(value);
  if (found != known.end() && found->second.range.least < 0 && found->second.range.most > 0 &&
      isAtMost(LinearForm::number(least), found->second.form, 0))
    found->second.range.least = least;
}

Interval Ranges::Solver::askOperation(InferIntRangeInterface op, OpResult result) const {
  SmallVector<ConstantIntRanges, 3> operands;
  for (Value operand : op->getOperands()) {
    unsigned bits = widthOf(operand);
    if (!bits)
      return wholeRange(result);
    Interval range = rangeOf(operand);
    operands.push_back(ConstantIntRanges::fromSigned(APInt(bits, range.least, true),
                                                     APInt(bits, range.most, true)));
  }
  Interval answer = wholeRange(result);
  op.inferResultRanges(operands, [&](Value value, const ConstantIntRanges &range) {
    if (value == result && range.smin().sle(range.smax()))
      answer = {range.smin().getSExtValue(), range.smax().getSExtValue()};
  });
  return answer;
}

Interval Ranges::Solver::inferRange(OpResult result) const {
  APInt number;
  if (matchPattern(result, m_ConstantInt(&number)))
    return {number.getSExtValue(), number.getSExtValue()};
  auto gridSize = [&](unsigned axis) {
    Interval size = rangeOf(grid->getOperand(axis));
    return Interval{std::clamp<int64_t>(size.least, 1, INT32_MAX),
                    std::clamp<int64_t>(size.most, 1, INT32_MAX)};
  };
  unsigned index = result.getResultNumber(), bits = widthOf(result);
  return TypeSwitch<Operation *, Interval>(result.getOwner())
      .Case([&](tile::ProgramIdOp op) { return Interval{0, gridSize(op.getAxis()).most - 1}; })
      .Case([&](tile::NumProgramsOp op) { return gridSize(op.getAxis()); })
      .Case([&](tile::FloorModOp op) {
        int64_t divisor = numberOf(op.getRhs()).value_or(0);
        bool divides = divisor > 0 && divisorOf(formOf(op.getLhs()), true) % divisor == 0;
        return divides ? Interval{0, 0} : askOperation(op, result);
      })
      .Case([&](arith::SelectOp op) {
        return rangeOf(op.getTrueValue()).join(rangeOf(op.getFalseValue()));
      })
      .Case([&](scf::IfOp op) {
        return rangeOf(op.thenYield().getOperand(index))
            .join(rangeOf(op.elseYield().getOperand(index)));
      })
      .Case([&](tile::ConcatOp op) {
        Interval range = rangeOf(op.getSources()[0]);
        for (Value source : op.getSources())
          range = range.join(rangeOf(source));
        return range;
      })
      .Case([&](tile::TakeOp op) { return rangeOf(op.getSource()).join({0, 0}); })
      .Case([&](tile::SortOp op) {
        return index == 0 ? rangeOf(op.getSource())
                          : Interval{0, tile::shapeOf(result)[op.getAxis()] - 1};
      })
      .Case<math::CtPopOp, math::CountLeadingZerosOp>(
          [&](auto) { return bits >= 8 ? Interval{0, bits} : wholeRange(result); })
      .Case([&](InferIntRangeInterface op) { return askOperation(op, result); })
      .Default([&](Operation *) { return wholeRange(result); });
}

std::optional<LinearForm> Ranges::Solver::inferForm(Operation *op) const {
  if (isa<tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp, tile::SliceOp,
          arith::ExtSIOp>(op))
    return formOf(op->getOperand(0));
  if (auto size = dyn_cast<tile::NumProgramsOp>(op))
    if (Value operand = grid->getOperand(size.getAxis()); known.contains(operand))
      return formOf(operand);
  if (!isa<arith::ExtUIOp, arith::TruncIOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
           arith::ShLIOp>(op))
    return std::nullopt;

  Value lhs = op->getOperands().front(), rhs = op->getOperands().back();
  Interval left = rangeOf(lhs), right = rangeOf(rhs), whole = wholeRange(op->getResult(0));
  auto isExact = [&](WideInt first, WideInt second) {
    return std::min(first, second) >= whole.least && std::max(first, second) <= whole.most;
  };
  auto multiply = [&](Value value, WideInt factor) {
    Interval range = rangeOf(value);
    return isExact(range.least * factor, range.most * factor) ? formOf(value).times(factor)
                                                              : std::nullopt;
  };
  if (isa<arith::ExtUIOp>(op) ? left.least >= 0
                              : isa<arith::TruncIOp>(op) && isExact(left.least, left.most))
    return formOf(lhs);
  if (isa<arith::AddIOp>(op) &&
      isExact(WideInt(left.least) + right.least, WideInt(left.most) + right.most))
    return formOf(lhs).plus(formOf(rhs), 1);
  if (isa<arith::SubIOp>(op) &&
      isExact(WideInt(left.least) - right.most, WideInt(left.most) - right.least))
    return formOf(lhs).plus(formOf(rhs), -1);
  if (isa<arith::MulIOp>(op) && (numberOf(lhs) || numberOf(rhs)))
    return numberOf(rhs) ? multiply(lhs, right.least) : multiply(rhs, left.least);
  if (isa<arith::ShLIOp>(op) && numberOf(rhs) && right.least >= 0 && right.least < 40)
    return multiply(lhs, WideInt(1) << right.least);
  return std::nullopt;
}

// Proofs.

/// A number that divides the sum of the terms, or the whole form; 0 if that is always zero.
int64_t Ranges::Solver::divisorOf(const LinearForm &form, bool withNumber) const {
  auto magnitude = [](WideInt value) -> int64_t {
    return value > INT64_MAX || value < -INT64_MAX ? 1 : std::abs(int64_t(value));
  };
  int64_t divisor = !withNumber ? 0 : form.least == form.most ? magnitude(form.least) : 1;
  for (auto [scalar, factor] : form.terms)
    divisor = std::gcd(divisor, magnitude(WideInt(factor) * known.at(scalar).divisor));
  return divisor;
}

/// Under `grid(a * b)`, `c * (program_id // (c * b))` is below `a`.
std::optional<Bound> Ranges::Solver::boundOfQuotient(Value dividend, Value divisor) const {
  auto id = dividend.getDefiningOp<tile::ProgramIdOp>();
  Operation *length = id ? grid->getOperand(id.getAxis()).getDefiningOp() : nullptr;
  while (isa_and_nonnull<tile::BoundedOp>(length))
    length = length->getOperand(0).getDefiningOp();
  auto product = dyn_cast_or_null<arith::MulIOp>(length);
  if (!product || llvm::any_of(product->getOperands(), [&](Value side) {
        return rangeOf(side).least < 0 || rangeOf(side).most > INT32_MAX;
      }))
    return std::nullopt;
  LinearForm whole = formOf(divisor);
  for (int side : {0, 1}) {
    LinearForm part = formOf(product->getOperand(side));
    if (part.terms.empty())
      continue;
    int64_t scale = whole.factorOf(part.terms[0].scalar) / part.terms[0].factor;
    std::optional<LinearForm> rest = whole.plus(part, -scale);
    if (scale > 0 && rest && rest->isNumber() && rest->least == 0)
      return Bound{formOf(product->getOperand(1 - side)).plus(-1), scale};
  }
  return std::nullopt;
}

Bounds Ranges::Solver::boundsOf(Value scalar, bool above) const {
  if (scf::ForOp loop = loopCountedBy(scalar))
    return {{{above ? formOf(loop.getUpperBound()).plus(-1) : formOf(loop.getLowerBound())}}};
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return {};
  if (auto id = dyn_cast<tile::ProgramIdOp>(op); id && above)
    return {{{formOf(grid->getOperand(id.getAxis())).plus(-1)}}};
  if (isa<tile::MultipleOfOp, tile::BoundedOp>(op))
    return {{{formOf(op->getOperand(0))}}};
  if (op->getNumOperands() < 2)
    return {};

  Value lhs = op->getOperands().drop_back().back(), rhs = op->getOperands().back();
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(op)) {
    bool bothHold = above ? isa<arith::MinSIOp>(op) : isa<arith::MaxSIOp>(op);
    return {{{formOf(lhs)}, {formOf(rhs)}}, !bothHold};
  }
  bool isNatural = rangeOf(lhs).least >= 0 && rangeOf(rhs).least >= 0;
  if (isa<tile::FloorModOp>(op) || (isa<arith::RemUIOp>(op) && isNatural)) {
    Bounds bounds;
    if (above && rangeOf(rhs).least > 0)
      bounds.list.push_back({formOf(rhs).plus(-1)});
    if (above && isNatural)
      bounds.list.push_back({formOf(lhs)});
    return bounds;
  }
  bool shifts = isa<arith::ShRSIOp>(op) || (isa<arith::ShRUIOp>(op) && isNatural);
  bool divides = isa<tile::FloorDivOp>(op) || (isa<arith::DivUIOp>(op) && isNatural);
  int64_t scale = numberOf(rhs).value_or(-1);
  if (shifts)
    scale = scale >= 0 && scale < 40 ? int64_t(1) << scale : -1;
  if ((shifts || divides) && scale > 0)
    return {{{formOf(lhs).plus(above ? 0 : 1 - scale), scale}}};
  if (divides && above && isNatural)
    return {{boundOfQuotient(lhs, rhs).value_or(Bound{formOf(lhs)})}};
  return {};
}

bool Ranges::Solver::isNeverPositive(LinearForm form, int &steps) const {
  // The terms add up to a multiple of their divisor, so they may as well stay below the next one.
  if (int64_t divisor = divisorOf(form, false); divisor > 1)
    form.most += (-form.most % divisor + divisor) % divisor - (divisor - 1);
  form.least = form.most;

  auto greatest = [&](LinearForm::Term term) {
    Interval range = rangeOf(term.scalar);
    return WideInt(term.factor) * (term.factor > 0 ? range.most : range.least);
  };
  WideInt most = form.most;
  for (LinearForm::Term term : form.terms)
    most += greatest(term);
  if (most <= 0)
    return true;
  if (form.terms.empty() || --steps < 0)
    return false;

  LinearForm::Term last = *llvm::max_element(form.terms, [&](auto first, auto second) {
    return known.at(first.scalar).rank < known.at(second.scalar).rank;
  });
  LinearForm rest = form.without(last.scalar);
  auto holdsAt = [&](const Bound &bound) {
    std::optional<LinearForm> next = rest.times(bound.scale);
    next = next ? next->plus(bound.form, last.factor) : std::nullopt;
    return next && isNeverPositive(next->plus(1 - bound.scale), steps);
  };
  Bounds bounds = boundsOf(last.scalar, last.factor > 0);
  if (bounds.onlyOneHolds ? llvm::all_of(bounds.list, holdsAt) : llvm::any_of(bounds.list, holdsAt))
    return true;
  Interval range = rangeOf(last.scalar);
  return holdsAt({LinearForm::number(last.factor > 0 ? range.most : range.least)});
}

bool Ranges::Solver::isAtMost(const LinearForm &lhs, const LinearForm &rhs, WideInt gap) const {
  std::optional<LinearForm> excess = lhs.plus(gap).plus(rhs, -1);
  int steps = proofSteps;
  return excess && isNeverPositive(*excess, steps);
}

// The interface.

Ranges::Ranges(tile::KernelOp kernel) : solver(std::make_unique<Solver>(kernel)) {}

Ranges::~Ranges() = default;

std::pair<int64_t, int64_t> Ranges::of(Value value) {
  Interval range = solver->rangeOf(value);
  return {range.least, range.most};
}

bool Ranges::fits(Value value, unsigned bits) {
  auto [least, most] = of(value);
  int64_t lowest = llvm::minIntN(bits), highest = llvm::maxIntN(bits);
  return (least >= lowest || solver->isAtMost(LinearForm::number(lowest), formOf(value), 0)) &&
         (most <= highest || solver->isAtMost(formOf(value), LinearForm::number(highest), 0));
}

LinearForm Ranges::formOf(Value value) { return solver->formOf(value); }

bool Ranges::isNeverNegative(const LinearForm &form) {
  return solver->isAtMost(LinearForm::number(0), form, 0);
}

bool Ranges::isAtMost(Value lhs, Value rhs, int64_t gap) {
  return WideInt(of(lhs).second) + gap <= of(rhs).first ||
         solver->isAtMost(formOf(lhs), formOf(rhs), gap);
}

template <typename Op>
static bool staysInside(Ranges &ranges, Op op, Value tile, int tensorAxis) {
  WideInt span = 1;
  for (auto [axis, step, side] : llvm::zip(op.getAxes(), op.getSteps(), tile::shapeOf(tile)))
    if (axis == tensorAxis)
      span += WideInt(side - 1) * step;
  return span <= INT64_MAX && ranges.isAtMost(op.getOffsets()[tensorAxis],
                                              op.getTensorOp().getSizes()[tensorAxis], span);
}

bool Ranges::isInside(Operation *loadOrStore, int tensorAxis) {
  auto load = dyn_cast<tile::LoadOp>(loadOrStore);
  auto store = dyn_cast<tile::StoreOp>(loadOrStore);
  Value offset = (load ? load.getOffsets() : store.getOffsets())[tensorAxis];
  if (of(offset).first < 0 && !isNeverNegative(formOf(offset)))
    return false;
  return load ? staysInside(*this, load, load, tensorAxis)
              : staysInside(*this, store, store.getValue(), tensorAxis);
}

} // namespace tric
