#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "TensorMaps.h"
#include "tric/Analysis/Roots.h"
#include "tric/Transforms/Gpu/Passes.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_USETMALOADS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

constexpr int64_t mostBoxSide = 256;

/// The sides of one copy, if the buffer can be cut into equal ones.
std::optional<Coordinates> boxFor(const Panels &panels, Shape tile) {
  Coordinates box = panels.shape;
  box[panels.inner] = panels.columnsPerPanel();
  std::optional<int64_t> stepped = steppedAxisOf(tile, panels.inner);
  if (stepped && box[*stepped] > mostBoxSide) {
    int64_t side = mostBoxSide;
    while (side > 0 && box[*stepped] % side)
      side -= 8;
    box[*stepped] = side;
  }
  for (auto [axis, side] : llvm::enumerate(box))
    if (side < 1 || side > mostBoxSide || (tile[axis] == 1 && side > 1))
      return std::nullopt;
  return box;
}

ProducerSlice sliceFor(tile::LoadOp load) {
  ProducerSlice slice;
  slice.addControl(load);
  for (Value offset : load.getOffsets())
    slice.add(offset);
  return slice;
}

bool suitsChannel(ToSharedOp staged, tile::LoadOp load) {
  Panels panels = staged.getType().getPanels();
  bool fillsWithZero = !load.getOther() || matchPattern(load.getOther(), m_PosZeroFloat()) ||
                       matchPattern(load.getOther(), m_Zero());
  return fillsWithZero && !staged.getZeroFill() && isReadOnly(load.getTensor()) &&
         SliceAccess(load).suitsTma(panels.inner) && boxFor(panels, tile::shapeOf(load)) &&
         sliceFor(load).isIndependent();
}

/// The producer reads its scalars at a time of its own, which working in place would make matter.
void guardAgainstWorkingInPlace(tile::KernelOp kernel,
                                const llvm::SetVector<BlockArgument> &inputs) {
  OpBuilder builder = OpBuilder::atBlockBegin(&kernel.getBlock());
  Location loc = kernel.getLoc();
  auto address = [&](Value pointer) {
    return tile::PtrCastOp::create(builder, loc, builder.getI64Type(), pointer);
  };
  for (BlockArgument input : inputs) {
    for (BlockArgument output : kernel.getArguments()) {
      if (kernel.getParam(output.getArgNumber()).getAccess() == tile::Access::In)
        continue;
      Value first = address(input), second = address(output);
      Value differ = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, first, second);
      tile::GuardOp::create(
          builder, loc, differ,
          builder.getStringAttr(parameterNameOf(input) + " is not " + parameterNameOf(output)));
    }
  }
}

void rewrite(ToSharedOp staged, tile::LoadOp load) {
  Panels panels = staged.getType().getPanels();
  auto [map, offsets] =
      SliceAccess(load).makeMap(*boxFor(panels, tile::shapeOf(load)), panels.inner);
  OpBuilder builder(load);
  Value buffer = TmaLoadOp::create(builder, load.getLoc(), staged.getType(), map, offsets, Value());
  staged.replaceAllUsesWith(buffer);
  staged.erase();
  // The tile's other readers get it as late as they can, which keeps it out of the registers.
  Operation *first = nullptr;
  for (Operation *user : load->getUsers())
    if (Operation *beside = load->getBlock()->findAncestorOpInBlock(*user);
        !first || beside->isBeforeInBlock(first))
      first = beside;
  builder.setInsertionPoint(first ? first : load);
  if (first)
    load.replaceAllUsesWith(
        FromSharedOp::create(builder, load.getLoc(), load.getType(), buffer).getResult());
  load.erase();
}

/// The other loads of a loop with a dot, such as quantized weights or a bias, would stall it too.
/// Each is offered a buffer, which it keeps only if it is chosen.
SmallVector<ToSharedOp> offerBuffers(tile::KernelOp kernel) {
  SmallVector<ToSharedOp> offered;
  kernel.walk([&](tile::LoadOp load) {
    Shape shape = tile::shapeOf(load);
    int64_t inner = accessOf(load).getAxis(), bytes = tile::byteWidthOf(load.getType());
    if (shape.empty() || shape[inner] * bytes % 32 || !isInLoop(load) ||
        load->getBlock()->getOps<WgmmaOp>().empty() ||
        llvm::any_of(load->getUsers(), llvm::IsaPred<ToSharedOp>))
      return;
    OpBuilder builder(load->getNextNode());
    auto type =
        SharedType::get(Panels::fit(shape, bytes, inner), getElementTypeOrSelf(load.getType()));
    offered.push_back(ToSharedOp::create(builder, load.getLoc(), type, load, false));
  });
  return offered;
}

struct UseTmaLoads : impl::UseTmaLoadsBase<UseTmaLoads> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    auto acquires = [](tile::AtomicOp atomic) {
      return atomic.acquires() ? WalkResult::interrupt() : WalkResult::advance();
    };
    // A block has at most 32 warps, and the producer needs some of its own.
    if (!mayUseTma(kernel) || warpsOf(kernel) > 16 || kernel.walk(acquires).wasInterrupted())
      return;

    // A channel keeps its memory for the whole kernel, so loads in loops choose first. Loads of one
    // type take turns in a channel.
    SmallVector<ToSharedOp> candidates;
    kernel.walk([&](ToSharedOp staged) { candidates.push_back(staged); });
    std::stable_partition(candidates.begin(), candidates.end(), isInLoop);
    SmallVector<ToSharedOp> offered = offerBuffers(kernel);
    llvm::append_range(candidates, offered);
    int64_t room = tile::targetOf(kernel).sharedBytesPerBlock * 2 / 3;
    DenseMap<Type, Lifetime> latest;
    Timeline timeline(kernel);
    llvm::MapVector<tile::LoadOp, ToSharedOp> chosen;
    for (ToSharedOp staged : candidates) {
      auto load = staged.getSource().getDefiningOp<tile::LoadOp>();
      if (!load || chosen.contains(load) || !suitsChannel(staged, load))
        continue;
      Lifetime life{timeline.spanOf(load).first, timeline.lifetimeOf(staged).last};
      auto previous = latest.find(staged.getType());
      int64_t bytes = previous == latest.end() || previous->second.overlaps(life)
                          ? staged.getType().getPanels().bytes()
                          : 0;
      if (bytes > room)
        continue;
      room -= bytes;
      latest[staged.getType()] = life;
      chosen[load] = staged;
    }

    for (ToSharedOp staged : offered)
      if (!chosen.contains(staged.getSource().getDefiningOp<tile::LoadOp>()))
        staged.erase();

    llvm::SetVector<BlockArgument> scalarInputs;
    for (auto [load, staged] : chosen) {
      for (Operation *read : sliceFor(load).reads())
        scalarInputs.insert_range(*rootsOf(memoryOf(read)));
      rewrite(staged, load);
    }
    guardAgainstWorkingInPlace(kernel, scalarInputs);
  }
};

} // namespace
} // namespace tric::gpu
