#include "Lifetimes.h"
#include "TensorMaps.h"
#include "tric/Analysis/Roots.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_USETMASTORES
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

constexpr int64_t fragmentRows = 16;

/// Nothing orders a TMA store with the threads' own accesses, so it must have its tensor to itself,
/// and no other program may be told that it is done.
bool isUndisturbed(tile::KernelOp kernel, tile::StoreOp store) {
  return !kernel
              .walk([&](Operation *op) {
                auto atomic = dyn_cast<tile::AtomicOp>(op);
                bool disturbs =
                    (atomic && atomic.releases()) ||
                    (op != store && memoryOf(op) && mayAlias(memoryOf(op), store.getTensor()));
                return disturbs ? WalkResult::interrupt() : WalkResult::advance();
              })
              .wasInterrupted();
}

bool rewrite(tile::KernelOp kernel, tile::StoreOp store) {
  auto conversion = store.getValue().getDefiningOp<ConvertOp>();
  Value value = conversion ? conversion.getSource() : store.getValue();
  Layout layout = layoutOf(value);
  // The hardware refuses a store that starts before its tensor.
  if (!holdsFragments(layout) || !accessOf(store).getNonnegative() ||
      !SliceAccess(store).suitsTma(1) || !isUndisturbed(kernel, store))
    return false;
  Shape shape = tile::shapeOf(value);
  int64_t bytes = tile::byteWidthOf(value.getType());
  int64_t columns = std::gcd(std::gcd(fragmentColumns(layout), shape[1]), 128 / bytes);
  if (shape[0] % fragmentRows || columns * bytes < 32 || columns < 8)
    return false;

  auto [map, offsets] = SliceAccess(store).makeMap({fragmentRows, columns}, 1);
  OpBuilder builder(store);
  TmaStoreOp::create(builder, store.getLoc(), map, offsets, value, isInLoop(store));
  store.erase();
  if (conversion && conversion.use_empty())
    conversion.erase();
  return true;
}

struct UseTmaStores : impl::UseTmaStoresBase<UseTmaStores> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (!mayUseTma(kernel))
      return;
    SmallVector<tile::StoreOp> stores;
    kernel.walk([&](tile::StoreOp store) { stores.push_back(store); });
    if (llvm::count_if(stores, [&](tile::StoreOp store) { return rewrite(kernel, store); }) == 0)
      return;
    auto roles = dyn_cast<RolesOp>(kernel.getBlock().back());
    OpBuilder builder =
        OpBuilder::atBlockEnd(roles ? &roles.getConsumer().front() : &kernel.getBlock());
    TmaDrainOp::create(builder, kernel.getLoc());
  }
};

} // namespace
} // namespace tric::gpu
