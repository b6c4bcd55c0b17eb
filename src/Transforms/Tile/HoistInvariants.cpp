#include "Rewriting.h"

#include "tric/Analysis/Ranges.h"
#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Writes.h"

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_HOISTINVARIANTS
#include "tric/Transforms/Tile/Passes.h.inc"

/// Whether a read is safe wherever it stands: only a tensor parameter's bounds are known to be
/// true.
static bool cannotFault(Operation *read) {
  auto roots = isa<LoadOp>(read) ? rootsOf(memoryOf(read)) : std::nullopt;
  return roots && llvm::all_of(*roots, [](BlockArgument root) {
           auto kernel = cast<KernelOp>(root.getOwner()->getParentOp());
           return kernel.getParam(root.getArgNumber()).getKind() != ParamKind::Pointer;
         });
}

static bool hoistFrom(LoopLikeOpInterface loop, Ranges &ranges) {
  WriteLog writes;
  writes.recordAll(loop);
  auto counted = dyn_cast<scf::ForOp>(*loop);
  bool runs = counted && ranges.isAtMost(counted.getLowerBound(), counted.getUpperBound(), 1);
  auto mayMove = [&](Operation *op, Region *) {
    if (isa<LoadOp, GatherOp>(op))
      return writes.lastChangeTo(op) == 0 && (runs || cannotFault(op));
    if (runs)
      return isMemoryEffectFree(op);
    // A loop that the program skips may be far too long to run.
    return (isa<ReduceOp, ScanOp>(op) ? isMemoryEffectFree(op) : isPure(op)) && !containsLoop(op);
  };
  return moveLoopInvariantCode(
             loop.getLoopRegions(),
             [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); }, mayMove,
             [&](Operation *op, Region *) { loop.moveOutOfLoop(op); }) > 0;
}

namespace {

struct HoistInvariantsPass : impl::HoistInvariantsBase<HoistInvariantsPass> {
  void runOnOperation() override {
    Ranges ranges(getOperation());
    bool changed = false;
    getOperation().walk([&](LoopLikeOpInterface loop) { changed |= hoistFrom(loop, ranges); });
    if (changed)
      simplify(getOperation());
  }
};

} // namespace

} // namespace tric::tile
