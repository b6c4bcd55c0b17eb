// A kernel for rows of any length makes several passes over each:
//
//   for c in range(0, C, BLOCK): squares += sum(X[row, c:c + BLOCK] ** 2)
//   for c in range(0, C, BLOCK): Y[row, c:c + BLOCK] = X[row, c:c + BLOCK] * rsqrt(squares)
//
// Most rows fit in one tile. A copy of the kernel for `0 < C <= BLOCK` has no loops, so the second
// read becomes the first one's registers.

#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/Brevity.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_VERSIONLOOPS
#include "tric/Transforms/Tile/Passes.h.inc"

namespace {

/// A longer kernel would take too long to compile twice.
constexpr int mostOperations = 1000;
/// A general variant takes hundreds of instructions for each access, so it keeps only a short copy.
constexpr int mostGeneralAccesses = 4;

bool haveSameRange(scf::ForOp a, scf::ForOp b) {
  return a.getLowerBound() == b.getLowerBound() && a.getUpperBound() == b.getUpperBound() &&
         a.getStep() == b.getStep();
}

/// Whether the range is the same in every program, and steps through a size by whole tiles.
bool walksTiles(scf::ForOp loop) {
  Block *top = &loop->getParentOfType<KernelOp>().getBlock();
  return integerOf(loop.getLowerBound()) == 0 && integerOf(loop.getStep()).value_or(0) > 1 &&
         !integerOf(loop.getUpperBound()) && loop.getUpperBound().getParentBlock() == top &&
         isLaunchInvariant(loop.getUpperBound());
}

/// Whether two loads read the same tile in the same iteration of their loops.
bool readAlike(LoadOp first, LoadOp second) {
  auto counterOf = [](LoadOp load) {
    return cast<scf::ForOp>(load->getParentOp()).getInductionVar();
  };
  return first.getType() == second.getType() && first.getTensor() == second.getTensor() &&
         llvm::is_contained(first.getOffsets(), counterOf(first)) &&
         llvm::equal(first.getOffsets(), second.getOffsets(), [&](Value a, Value b) {
           return a == counterOf(first) ? b == counterOf(second) : a == b;
         });
}

/// A loop whose tile a later loop over the same range reads again.
scf::ForOp findFirstPass(KernelOp kernel) {
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](scf::ForOp loop) {
    if (walksTiles(loop))
      loops.push_back(loop);
  });
  for (auto [i, first] : llvm::enumerate(loops))
    for (scf::ForOp later : llvm::drop_begin(loops, i + 1))
      if (first->getBlock() == later->getBlock() && haveSameRange(first, later))
        for (LoadOp load : first.getOps<LoadOp>())
          if (llvm::any_of(later.getOps<LoadOp>(),
                           [&](LoadOp other) { return readAlike(load, other); }))
            return first;
  return {};
}

void replaceByFirstIteration(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  Operation *yield = loop.getBody()->getTerminator();
  SmallVector<Value> arguments{loop.getLowerBound()};
  llvm::append_range(arguments, loop.getInitArgs());
  rewriter.inlineBlockBefore(loop.getBody(), loop, arguments);
  rewriter.replaceOp(loop, yield->getOperands());
  yield->erase();
}

/// Puts `tail`, the last operations of the kernel, in both sides of a branch.
void version(ArrayRef<Operation *> tail, scf::ForOp pass) {
  OpBuilder builder(tail.front());
  Location loc = pass.getLoc();
  Value size = pass.getUpperBound();
  auto compare = [&](arith::CmpIPredicate predicate, Value constant) {
    return arith::CmpIOp::create(builder, loc, predicate, size,
                                 makeInteger(builder, loc, size.getType(), *integerOf(constant)));
  };
  Value some = compare(arith::CmpIPredicate::sgt, pass.getLowerBound());
  Value fits = compare(arith::CmpIPredicate::sle, pass.getStep());
  auto isShort = arith::AndIOp::create(builder, loc, some, fits);
  auto branch = scf::IfOp::create(builder, loc, isShort, /*withElseRegion=*/true);

  IRMapping copies;
  SmallVector<scf::ForOp> once;
  builder.setInsertionPointToStart(branch.thenBlock());
  for (Operation *op : tail) {
    builder.clone(*op, copies);
    op->moveBefore(branch.elseYield());
    op->walk([&](scf::ForOp loop) {
      if (haveSameRange(loop, pass))
        once.push_back(cast<scf::ForOp>(copies.lookup(loop.getOperation())));
    });
  }
  llvm::for_each(once, replaceByFirstIteration);

  int accesses = 0;
  branch.elseBlock()->walk([&](Operation *op) {
    accesses += memoryOf(op) &&
                (llvm::any_of(op->getResults(), isTile) || llvm::any_of(op->getOperands(), isTile));
  });
  if (accesses <= mostGeneralAccesses)
    return;
  branch->setAttr(fastOnlyAttrName, builder.getUnitAttr());
  // The second side must stay right for short rows too. Were the condition merged with an equal one
  // of the kernel's own, that one would fold to false there.
  isShort->setAttr(fastOnlyAttrName, builder.getUnitAttr());
}

struct VersionLoopsPass : impl::VersionLoopsBase<VersionLoopsPass> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    int operations = 0;
    kernel.walk([&](Operation *) { ++operations; });
    if (operations > mostOperations || containsDot(kernel) || isBrief(kernel))
      return;
    scf::ForOp pass = findFirstPass(kernel);
    if (!pass)
      return;
    SmallVector<Operation *> tail;
    for (Operation *op = kernel.getBlock().findAncestorOpInBlock(*pass); op; op = op->getNextNode())
      tail.push_back(op);
    // What the stub evaluates must stay outside all branches.
    if (llvm::any_of(tail, llvm::IsaPred<GridOp, RequireOp, ExtentOp, GuardOp>))
      return;
    version(tail, pass);
    simplify(kernel);
  }
};

} // namespace

} // namespace tric::tile
