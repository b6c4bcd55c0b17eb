// A narrowed operation is a 32-bit copy with a sign extension after it. Extensions that only feed
// other narrowed operations fold away.

#include "Rewriting.h"

#include "tric/Analysis/Ranges.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_NARROWINTEGERS
#include "tric/Transforms/Tile/Passes.h.inc"

static bool isWide(Value value) { return getElementTypeOrSelf(value).isInteger(64); }

static bool isDivision(Operation *op) {
  return isa<FloorDivOp, FloorModOp, arith::DivUIOp, arith::RemUIOp>(op);
}

/// A floor division or modulo as a shift, a mask or an unsigned operation, or null.
static Value cheapenDivision(Operation *op, Ranges &ranges) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  auto number = [&](int64_t value) { return makeInteger(builder, loc, lhs.getType(), value); };
  bool isRemainder = isa<FloorModOp>(op);
  if (int64_t divisor = integerOf(rhs).value_or(0); divisor > 0 && llvm::isPowerOf2_64(divisor)) {
    if (isRemainder)
      return arith::AndIOp::create(builder, loc, lhs, number(divisor - 1));
    return arith::ShRSIOp::create(builder, loc, lhs, number(llvm::Log2_64(divisor)));
  }
  if (ranges.of(lhs).first < 0 || ranges.of(rhs).first < 0)
    return {};
  bool mayBeZero = ranges.of(rhs).first == 0;
  // The proofs of these signs do not survive the rewrite, so it narrows at once.
  bool narrows = isWide(lhs) && ranges.fits(lhs, 32) && ranges.fits(rhs, 32);
  if (narrows) {
    lhs = resizeInteger(builder, loc, lhs, 32);
    rhs = resizeInteger(builder, loc, rhs, 32);
  }
  if (mayBeZero)
    rhs = arith::MaxSIOp::create(builder, loc, rhs, number(1));
  Value result = isRemainder ? Value(arith::RemUIOp::create(builder, loc, lhs, rhs))
                             : arith::DivUIOp::create(builder, loc, lhs, rhs);
  return narrows ? arith::ExtUIOp::create(builder, loc, op->getResult(0).getType(), result)
                 : result;
}

/// Whether `op` means the same on 32 bits, given that its operands and result fit.
static bool keepsMeaning(Operation *op, Ranges &ranges) {
  auto isNatural = [&](Value value) { return ranges.of(value).first >= 0; };
  auto convert = dyn_cast<ConvertOp>(op);
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
      (!isNatural(op->getOperand(1)) || ranges.of(op->getOperand(1)).second > 31))
    return false;
  if (isa<arith::DivUIOp, arith::RemUIOp, arith::ShRUIOp>(op) ||
      (convert && convert.getIsUnsigned()))
    return llvm::all_of(op->getOperands(), isNatural);
  return isa<IotaOp, BroadcastOp, ReshapeOp, PermuteOp, SliceOp, ConcatOp, FloorDivOp, FloorModOp,
             MultipleOfOp, AddPtrOp, ConvertOp, HistogramOp, arith::AddIOp, arith::SubIOp,
             arith::MulIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp, arith::ShLIOp,
             arith::ShRSIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp,
             arith::SelectOp, arith::CmpIOp>(op);
}

/// Scalars other than quotients are left to LLVM.
static bool mayNarrow(Operation *op, Ranges &ranges) {
  if (op->getNumResults() != 1 || !(isTile(op->getResult(0)) || isDivision(op)))
    return false;
  auto wide = llvm::filter_to_vector(op->getOperands(), isWide);
  if (isWide(op->getResult(0)))
    wide.push_back(op->getResult(0));
  return !wide.empty() && llvm::all_of(wide, [&](Value value) { return ranges.fits(value, 32); }) &&
         keepsMeaning(op, ranges);
}

static void narrow(Operation *op) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Value result = op->getResult(0);
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(isWide(operand) ? resizeInteger(builder, loc, operand, 32) : operand);
  Type type =
      isWide(result) ? withElement(result.getType(), builder.getI32Type()) : result.getType();
  Value copy = rebuild(builder, op, operands, type)->getResult(0);
  result.replaceAllUsesWith(isWide(result) ? resizeInteger(builder, loc, copy, 64) : copy);
  op->erase();
}

static bool narrowAll(KernelOp kernel) {
  Ranges ranges(kernel);
  SmallVector<Operation *> chosen;
  kernel.walk([&](Operation *op) {
    if (mayNarrow(op, ranges))
      chosen.push_back(op);
  });
  llvm::for_each(chosen, narrow);
  return !chosen.empty();
}

static bool cheapenDivisions(KernelOp kernel) {
  Ranges ranges(kernel);
  SmallVector<std::pair<Operation *, Value>> changes;
  kernel.walk([&](Operation *op) {
    if (Value cheaper = isa<FloorDivOp, FloorModOp>(op) ? cheapenDivision(op, ranges) : Value())
      changes.emplace_back(op, cheaper);
  });
  for (auto [op, cheaper] : changes) {
    op->getResult(0).replaceAllUsesWith(cheaper);
    op->erase();
  }
  return !changes.empty();
}

namespace {

struct NarrowIntegersPass : impl::NarrowIntegersBase<NarrowIntegersPass> {
  void runOnOperation() override {
    bool cheapened = cheapenDivisions(getOperation());
    if (narrowAll(getOperation()) || cheapened)
      simplify(getOperation());
  }
};

} // namespace

} // namespace tric::tile
