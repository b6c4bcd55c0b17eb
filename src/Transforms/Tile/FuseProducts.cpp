#include "Rewriting.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_FUSEPRODUCTS
#include "tric/Transforms/Tile/Passes.h.inc"

static void fuseInto(Operation *sum) {
  for (int side : {0, 1}) {
    // A product from outside a loop is better left there.
    auto product = sum->getOperand(side).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse() || product->getBlock() != sum->getBlock())
      continue;
    OpBuilder builder(sum);
    Value factor = product.getLhs(), addend = sum->getOperand(1 - side);
    if (isa<arith::SubFOp>(sum)) {
      Value &negated = side == 0 ? addend : factor;
      negated = builder.createOrFold<arith::NegFOp>(sum->getLoc(), negated);
    }
    sum->replaceAllUsesWith(
        math::FmaOp::create(builder, sum->getLoc(), factor, product.getRhs(), addend));
    sum->erase();
    return product.erase();
  }
}

namespace {

struct FuseProductsPass : impl::FuseProductsBase<FuseProductsPass> {
  void runOnOperation() override {
    bool keepsScalars = launchMultiplies(getOperation());
    getOperation().walk([&](Operation *op) {
      if (isa<arith::AddFOp, arith::SubFOp>(op) && (!keepsScalars || isTile(op->getResult(0))))
        fuseInto(op);
    });
  }
};

} // namespace

} // namespace tric::tile
