#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_CHOOSEWARPS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// One warpgroup for each 64 rows, as long as each has enough to do and its registers suffice.
int64_t warpsForDot(tile::DotOp dot) {
  Shape shape = dot.getType().getShape();
  int64_t rows = shape[shape.size() - 2], elements = numElements(shape);
  if (rows % 192 == 0 && rows % 128 != 0 && elements >= 192 * 64)
    return 12;
  return (rows > 64 && elements >= 128 * 64) || elements > 128 * 128 ? 8 : 4;
}

/// With `mma.sync` each warp reads its own operands, so four shares of 64 x 64 beat eight smaller
/// ones, as long as the operands leave room for a second block on the SM.
int64_t warpsForMma(tile::DotOp dot) {
  constexpr int64_t stages = 3;
  Type element = getElementTypeOrSelf(dot.getLhs());
  int64_t bytes = tile::byteWidthOf(element) * (numElements(tile::shapeOf(dot.getLhs())) +
                                                numElements(tile::shapeOf(dot.getRhs())));
  bool fewSuffice = (element.isFloat(16) || element.isInteger()) &&
                    llvm::hasSingleElement(dot->getBlock()->getOps<tile::DotOp>()) &&
                    dot.getType().getNumElements() <= 4 * 64 * 64 &&
                    2 * stages * bytes < tile::targetOf(dot).sharedBytesPerSm;
  return fewSuffice ? 4 : warpsForDot(dot);
}

/// An SM that is full of threads with one vector each has too few bytes in flight for an H200.
int64_t mostWarpsToStream(tile::KernelOp kernel, int64_t elements) {
  constexpr int64_t leastBytesPerThread = 32;
  int64_t bytes = 0;
  kernel.walk([&](Operation *op) {
    if (isa<tile::LoadOp, tile::GatherOp>(op) &&
        numElements(tile::shapeOf(op->getResult(0))) == elements)
      bytes += elements * tile::byteWidthOf(op->getResult(0).getType());
  });
  return bytes && bytes < 8 * warpSize * leastBytesPerThread ? 4 : 8;
}

/// Threads that must meet along an axis are best kept few, with many elements each. Elementwise
/// work only needs enough loads in flight.
int64_t warpsForTiles(tile::KernelOp kernel, int64_t elements, bool combines) {
  int64_t warps = llvm::divideCeil(elements, 32 * warpSize);
  if (!combines)
    warps = std::max(warps, std::min<int64_t>(mostWarpsToStream(kernel, elements),
                                              llvm::divideCeil(elements, 8 * warpSize)));
  return std::min<int64_t>(llvm::bit_floor(uint64_t(warps)), 32);
}

struct ChooseWarps : impl::ChooseWarpsBase<ChooseWarps> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (kernel.getWarps())
      return;
    int64_t forDots = 0, largest = 1;
    bool combines = false;
    kernel.walk([&](Operation *op) {
      if (auto dot = dyn_cast<tile::DotOp>(op))
        forDots = std::max(forDots,
                           tile::targetOf(kernel).hasWgmma() ? warpsForDot(dot) : warpsForMma(dot));
      combines |= isa<tile::ReduceOp, tile::ScanOp, tile::SortOp>(op);
      for (Type type : op->getResultTypes())
        largest = std::max(largest, numElements(tile::shapeOf(type)));
    });
    kernel.setWarps(forDots ? forDots : warpsForTiles(kernel, largest, combines));
  }
};

} // namespace
} // namespace tric::gpu
