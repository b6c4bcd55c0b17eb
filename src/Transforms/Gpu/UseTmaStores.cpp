#include "Lifetimes.h"
#include "TensorMaps.h"
#include "tric/Analysis/Roots.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_USETMASTORES
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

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

/// The matrix of fragments that `tile` is a conversion of, or a reshape that keeps its rows.
Value fragmentsOf(Value tile) {
  Value found;
  for (Value value = tile; tile::shapeOf(value).back() == tile::shapeOf(tile).back();) {
    if (holdsFragments(layoutOf(value)))
      found = value;
    Operation *op = value.getDefiningOp();
    if (!isa_and_nonnull<ConvertOp, tile::ReshapeOp>(op))
      break;
    value = op->getOperand(0);
  }
  return found;
}

/// The box that one warp's rows fill, if they do.
std::optional<Coordinates> boxOfFragment(Shape shape, int64_t columns) {
  Coordinates box(shape);
  box.back() = columns;
  int64_t rows = fragmentRows;
  for (int64_t &side : llvm::drop_begin(llvm::reverse(box))) {
    if (side % rows && rows % side)
      return std::nullopt;
    side = std::min(side, rows);
    rows /= side;
  }
  return rows == 1 ? std::optional(box) : std::nullopt;
}

bool rewrite(tile::KernelOp kernel, tile::StoreOp store) {
  Shape shape = tile::shapeOf(store.getValue());
  Value value = shape.empty() ? Value() : fragmentsOf(store.getValue());
  int64_t inner = int64_t(shape.size()) - 1;
  // The hardware refuses a store that starts before its tensor.
  if (!value || !accessOf(store).getNonnegative() || !SliceAccess(store).suitsTma(inner) ||
      !isUndisturbed(kernel, store))
    return false;
  int64_t bytes = tile::byteWidthOf(value.getType());
  int64_t columns = std::gcd(std::gcd(fragmentColumns(layoutOf(value)), shape.back()), 128 / bytes);
  std::optional<Coordinates> box = boxOfFragment(shape, columns);
  if (!box || columns * bytes < 32 || columns < 8)
    return false;

  auto [map, offsets] = SliceAccess(store).makeMap(*box, inner);
  auto sides = llvm::map_to_vector(map.getDefiningOp<TensorMapOp>().getAxes(), [&](int64_t axis) {
    size_t side = llvm::find(store.getAxes(), axis) - store.getAxes().begin();
    return side < shape.size() ? shape[side] : 1;
  });
  OpBuilder builder(store);
  TmaStoreOp::create(builder, store.getLoc(), map, offsets, value, sides, isInLoop(store));
  for (Operation *op = store; op->use_empty();) {
    Operation *source = (op == store ? store.getValue() : op->getOperand(0)).getDefiningOp();
    op->erase();
    if (!isa_and_nonnull<ConvertOp, tile::ReshapeOp>(source))
      break;
    op = source;
  }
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
