#include "Assumptions.h"
#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Dialect/Tile/Brevity.h"
#include "tric/Dialect/Tile/Steps.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_MAKEVARIANTS
#include "tric/Transforms/Tile/Passes.h.inc"

static std::string spell(int64_t number) {
  uint64_t magnitude = std::abs(number);
  if (magnitude <= 1024 || !llvm::isPowerOf2_64(magnitude))
    return std::to_string(number);
  return (number < 0 ? "-2^" : "2^") + std::to_string(llvm::Log2_64(magnitude));
}

static void addGuards(OpBuilder &builder, const Assumption &assumption,
                      const DenseSet<Value> &sizes) {
  using Predicate = arith::CmpIPredicate;
  Location loc = assumption.fact->getLoc();
  Value value = materializeInvariant(builder, assumption.fact->getOperand(0));
  auto guard = [&](Predicate predicate, int64_t number, const std::string &claim) {
    Value limit = makeInteger(builder, loc, value.getType(), number);
    GuardOp::create(builder, loc, arith::CmpIOp::create(builder, loc, predicate, value, limit),
                    assumption.subject + " is " + claim);
  };

  if (auto multiple = dyn_cast<MultipleOfOp>(assumption.fact)) {
    int64_t divisor = multiple.getDivisor();
    bool isPointer = isa<PointerType>(value.getType());
    if (isPointer)
      value = PtrCastOp::create(builder, loc, builder.getI64Type(), value);
    value = arith::AndIOp::create(builder, loc, value,
                                  makeInteger(builder, loc, value.getType(), divisor - 1));
    return guard(Predicate::eq, 0,
                 isPointer ? "aligned to " + spell(divisor) + " bytes"
                           : "a multiple of " + spell(divisor));
  }
  auto bounded = cast<BoundedOp>(assumption.fact);
  int64_t least = bounded.getLeast(), most = bounded.getMost();
  if (least == most)
    return guard(Predicate::eq, least, spell(least));
  // The stub has checked already that no size is negative.
  int64_t highest = llvm::maxIntN(value.getType().getIntOrFloatBitWidth());
  int64_t lowest = sizes.contains(value) ? 0 : -highest - 1;
  if (least > lowest)
    guard(Predicate::sge, least, "at least " + spell(least));
  if (most < highest)
    guard(Predicate::sle, most, "at most " + spell(most));
}

static void specialize(KernelOp kernel) {
  DenseSet<Value> sizes;
  for (ExtentOp extent : kernel.getBlock().getOps<ExtentOp>())
    sizes.insert_range(extent.getSizes());
  SmallVector<Assumption> assumptions = stateAssumptions(kernel);
  auto builder = OpBuilder::atBlockBegin(&kernel.getBlock());
  for (const Assumption &assumption : assumptions)
    addGuards(builder, assumption, sizes);
  isolateLaunchChecks(kernel);
  simplify(kernel);
}

static void dropFastCopies(KernelOp general) {
  general.walk([](scf::IfOp branch) {
    if (!branch->hasAttr(fastOnlyAttrName))
      return;
    IRRewriter rewriter(branch);
    if (Block *whole = branch.elseBlock()) {
      rewriter.eraseOp(whole->getTerminator());
      rewriter.inlineBlockBefore(whole, branch);
    }
    rewriter.eraseOp(branch);
  });
}

namespace {

struct MakeVariantsPass : impl::MakeVariantsBase<MakeVariantsPass> {
  using MakeVariantsBase::MakeVariantsBase;

  void runOnOperation() override {
    // Each step, with its retilings.
    SmallVector<std::pair<KernelOp, SmallVector<KernelOp>>> steps;
    llvm::StringSet<> symbols;
    for (KernelOp kernel : getOperation().getOps<KernelOp>()) {
      if (kernel.getVariant())
        symbols.insert(kernel.getSymName());
      else if (kernel->removeAttr(retilingAttrName) && isLaterStep(kernel) && !steps.empty())
        steps.back().second.push_back(kernel);
      else
        steps.push_back({kernel, {}});
    }
    auto name = [&](KernelOp kernel, KernelOp step, StringRef variant) {
      std::string symbol = (kernel.getSymName() + "_" + variant).str();
      while (!symbols.insert(symbol).second)
        symbol += "_";
      kernel.setEntry(step.getSymName());
      kernel.setVariant(variant);
      kernel.setSymName(symbol);
    };
    for (auto [step, copies] : steps) {
      if (copies.empty() && fast)
        copies.push_back(cast<KernelOp>(OpBuilder(step).clone(*step)));
      for (KernelOp copy : copies) {
        if (!fast) {
          copy.erase();
          continue;
        }
        copy->moveBefore(step);
        name(copy, step, fastVariant);
        copy->removeAttr(briefAttrName);
        specialize(copy);
      }
      name(step, step, generalVariant);
      dropFastCopies(step);
    }
  }
};

} // namespace

} // namespace tric::tile
