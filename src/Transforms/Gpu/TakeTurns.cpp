#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_TAKETURNS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// The block's wgmmas, if they are issued in one burst that ends with a delayed dot. Within the
/// burst nothing may wait for another warpgroup, which is itself waiting for its turn.
SmallVector<WgmmaOp> findBurst(Block &body) {
  SmallVector<WgmmaOp> dots(body.getOps<WgmmaOp>());
  if (dots.size() < 2 || !tile::isTile(dots.back().getLhs()))
    return {};
  for (Operation *op = dots.front(); op != dots.back(); op = op->getNextNode())
    if (isa<BarrierOp, WgmmaWaitOp, ReleaseOp>(op) || op->hasAttr(offsetAttrName) ||
        op->getNumRegions())
      return {};
  return dots;
}

struct TakeTurns : impl::TakeTurnsBase<TakeTurns> {
  void runOnOperation() override {
    auto roles = dyn_cast<RolesOp>(getOperation().getBlock().back());
    if (!roles || warpsOf(roles) < 2 * warpsPerGroup)
      return;
    OpBuilder builder(&getContext());
    bool anyTurns = false;
    roles.getConsumer().walk([&](scf::ForOp loop) {
      SmallVector<WgmmaOp> burst = findBurst(*loop.getBody());
      if (burst.empty())
        return;
      builder.setInsertionPoint(burst.front());
      AwaitTurnOp::create(builder, burst.front().getLoc());
      builder.setInsertionPointAfter(burst.back());
      PassTurnOp::create(builder, burst.back().getLoc());
      anyTurns = true;
    });
    builder.setInsertionPointToStart(&roles.getConsumer().front());
    if (anyTurns)
      PassTurnOp::create(builder, roles.getLoc(), /*opening=*/true);
  }
};

} // namespace
} // namespace tric::gpu
