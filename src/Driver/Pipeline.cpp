#include "Pipeline.h"

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Transforms/Gpu/Passes.h"
#include "tric/Transforms/Tile/Passes.h"

#include "mlir/Transforms/Passes.h"

namespace tric {

void addTilePasses(mlir::PassManager &pm, bool optimize) {
  using namespace tile;
  pm.addNestedPass<KernelOp>(createResolveHints({.stateFacts = optimize}));
  if (!optimize)
    return pm.addPass(createMakeVariants({.fast = false}));
  pm.addNestedPass<KernelOp>(createHoistInvariants());
  pm.addNestedPass<KernelOp>(createReuseReads());
  pm.addNestedPass<KernelOp>(createRewriteInductions());
  // All that follows gains from what the fast variant assumes.
  pm.addPass(createMakeVariants());
  pm.addNestedPass<KernelOp>(createFoldRanges());
  pm.addNestedPass<KernelOp>(createRaiseAccesses());
  pm.addNestedPass<KernelOp>(createSplitLoops());
  // The two passes above read comparisons as they were written, so only now may those be clamped.
  pm.addNestedPass<KernelOp>(createSplitIndices());
  pm.addNestedPass<KernelOp>(createNarrowIntegers());
  pm.addNestedPass<KernelOp>(createFuseProducts());
}

void addGpuPasses(mlir::PassManager &pm, bool optimize) {}

} // namespace tric
