// While an epilogue waits for its bias or its residual, the tensor cores are idle. The producer can
// load those too, but shared memory has no room for another ring. So they are *guests* in the ring
// of the loop before them, cut into pieces that fit its slots. A column that TMA cannot load takes
// so few registers that it is simply read before the loop.

#include "Computations.h"
#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "TensorMaps.h"
#include "tric/Analysis/Roots.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_PIPELINEEPILOGUES
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// About what a thread holds of a tile that meets an accumulator. It has a quarter of the columns.
int64_t registersOf(tile::LoadOp load) {
  Shape shape = tile::shapeOf(load);
  int64_t bytes = numElements(shape) * tile::byteWidthOf(load.getType());
  if (shape.back() == 1)
    return 4;
  return bytes / 4 / (shape.back() == numElements(shape) ? 4 : warpsOf(load) * warpSize);
}

bool mayGoAhead(tile::LoadOp load) {
  ProducerSlice slice;
  for (Value operand : load->getOperands())
    slice.add(operand);
  return tile::isTile(load) && !load.getOther() && isReadOnly(load.getTensor()) &&
         slice.isIndependent() && slice.reads().empty() &&
         SliceAccess(load).suitsTma(accessOf(load).getAxis(), /*leastRank=*/1);
}

bool pipeline(tile::LoadOp load, int64_t slotBytes) {
  int64_t inner = accessOf(load).getAxis(), bytes = tile::byteWidthOf(load.getType());
  Coordinates shape(tile::shapeOf(load));
  int64_t whole = shape[inner];
  while (shape[inner] * bytes % 64 == 0 && Panels::fit(shape, bytes, inner).bytes() > slotBytes)
    shape[inner] /= 2;
  if (shape[inner] * bytes % 32)
    return false;
  Panels panels = Panels::fit(shape, bytes, inner);
  std::optional<Coordinates> box = boxFor(panels, shape, load.getSteps());
  if (!box || panels.bytes() > slotBytes)
    return false;

  auto [map, offsets] = SliceAccess(load).makeMap(*box, inner);
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Type element = getElementTypeOrSelf(load);
  Value first = offsets.front();
  SmallVector<Value> pieces;
  for (int64_t start = 0; start < whole; start += shape[inner]) {
    offsets.front() =
        b.createOrFold<arith::AddIOp>(first, arith::ConstantIntOp::create(b, start, 64));
    auto piece = TmaLoadOp::create(b, SharedType::get(panels, element), map, offsets, Value());
    piece->setAttr(guestAttrName, b.getUnitAttr());
    pieces.push_back(FromSharedOp::create(b, tile::tileOrScalar(shape, element), piece));
  }
  load.replaceAllUsesWith(b.createOrFold<tile::ConcatOp>(load.getType(), pieces, inner));
  return true;
}

/// Narrower elements would be unpacked at once, and so waited for.
bool isColumnOfWords(tile::LoadOp load) {
  return tile::isTile(load) && tile::shapeOf(load).back() == 1 && !load.getMask() &&
         !load.getOther() && tile::byteWidthOf(load.getType()) == 4 && isReadOnly(load.getTensor());
}

/// Moves `load` before the loop, if the scalars that place it can go along.
void hoist(tile::LoadOp load, Operation *loop) {
  auto mayMove = [](Operation *op) { return !op->getNumRegions() && isPure(op); };
  for (Operation *op : computationSince(loop, load, mayMove).value_or(Computation()))
    op->moveBefore(loop);
}

struct PipelineEpilogues : impl::PipelineEpiloguesBase<PipelineEpilogues> {
  void runOnOperation() override {
    int64_t slotBytes = 0, room = 0;
    Operation *host = nullptr;
    // The producer cannot read a slot, so what places a later load must stay an ordinary one.
    ProducerSlice addressing;
    for (Operation *load : pipelinedLoadsOf(getOperation()))
      addressing.add(load);
    SmallVector<Operation *> producers = addressing.reads();
    for (Operation &op : llvm::make_early_inc_range(getOperation().getBlock())) {
      auto atomic = dyn_cast<tile::AtomicOp>(op);
      if (op.getNumRegions() || (atomic && atomic.acquires()))
        slotBytes = room = 0;
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        SmallVector<Operation *> loads = pipelinedLoadsOf(loop);
        bool acquires =
            loop.walk([](tile::AtomicOp) { return WalkResult::interrupt(); }).wasInterrupted();
        if (acquires || !llvm::all_of(loads, llvm::IsaPred<TmaLoadOp>))
          continue;
        host = loop;
        for (Operation *load : loads)
          slotBytes = std::max(slotBytes, cast<TmaLoadOp>(load).getType().getPanels().bytes());
        // All of a guest is read before its slot is released, and must fit beside the accumulator.
        loop.walk([&](WgmmaOp dot) {
          room =
              std::max(room, std::min<int64_t>(dot.getSplit().getSplit().registers(), 128) / 2 + 8);
        });
      }
      auto load = dyn_cast<tile::LoadOp>(op);
      if (load && slotBytes && !llvm::is_contained(producers, load) && mayGoAhead(load) &&
          registersOf(load) <= room && pipeline(load, slotBytes)) {
        room -= registersOf(load);
        load.erase();
      } else if (load && slotBytes && isColumnOfWords(load) && host->getNumResults() == 1) {
        hoist(load, host);
      }
    }
  }
};

} // namespace
} // namespace tric::gpu
