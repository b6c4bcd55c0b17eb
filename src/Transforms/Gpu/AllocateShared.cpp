#include "Lifetimes.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_ALLOCATESHARED
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// A kernel may take this much to save the barriers that reusing memory costs.
constexpr int64_t plentyBytes = 4096;
/// What the driver keeps of each block's shared memory.
constexpr int64_t reservedBytes = 1024;
constexpr int64_t barrierBytesPerSlot = 16;

struct Buffer {
  Operation *op;
  int64_t bytes, alignment;
  Lifetime life;
  int64_t offset = 0;
};

SmallVector<Buffer> findBuffers(tile::KernelOp kernel) {
  Timeline timeline(kernel);
  SmallVector<Buffer> buffers;
  bool hasStaging = false;
  kernel.walk([&](Operation *op) {
    if (auto staged = dyn_cast<ToSharedOp>(op))
      buffers.push_back(
          {op, staged.getType().getPanels().bytes(), panelAlignment, timeline.lifetimeOf(op)});
    else if (auto ring = dyn_cast<RingOp>(op))
      buffers.push_back({op, ring.bytes(), panelAlignment, timeline.lifetimeOf(op)});
    else if (isa<TmaStoreOp>(op) && !std::exchange(hasStaging, true))
      buffers.push_back(
          {op, warpsOf(op) * stagingBytesPerWarp, panelAlignment, timeline.spanOf(kernel)});
    else if (int64_t bytes = scratchBytes(op))
      buffers.push_back(
          {op, bytes, 16, timeline.spanOf(isInProducer(op->getParentRegion()) ? kernel : op)});
  });
  return buffers;
}

/// Puts each buffer at the lowest place that is free throughout its life, and that no other of the
/// last `apart` buffers ever has. Gives the total.
int64_t placeInOrder(MutableArrayRef<Buffer> buffers, size_t apart) {
  int64_t total = 0;
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (auto [earlier, other] : llvm::enumerate(buffers.take_front(index)))
      if (earlier >= buffers.size() - apart || other.life.overlaps(buffer.life))
        taken.emplace_back(other.offset, other.offset + other.bytes);
    llvm::sort(taken);
    buffer.offset = 0;
    for (auto [begin, end] : taken)
      if (begin < buffer.offset + buffer.bytes && buffer.offset < end)
        buffer.offset = llvm::alignTo(end, buffer.alignment);
    total = std::max(total, buffer.offset + buffer.bytes);
  }
  return llvm::alignTo(total, 16);
}

/// Largest first. The smallest keep apart from one another, if there is room anyway.
int64_t place(MutableArrayRef<Buffer> buffers) {
  llvm::stable_sort(buffers, [](const Buffer &a, const Buffer &b) { return a.bytes > b.bytes; });
  size_t small = 0;
  int64_t smallBytes = 0;
  for (const Buffer &buffer : llvm::reverse(buffers)) {
    smallBytes += buffer.bytes;
    small += smallBytes <= plentyBytes;
  }
  int64_t room = std::max(placeInOrder(buffers, 0), plentyBytes);
  int64_t total = placeInOrder(buffers, small);
  return total <= room || small == buffers.size() ? total : placeInOrder(buffers, 0);
}

int64_t bytesOf(ArrayRef<ChannelOp> channels) {
  int64_t bytes = 0;
  for (ChannelOp channel : channels)
    bytes += channel.getSlots() * (channel.slotBytes() + barrierBytesPerSlot);
  return bytes;
}

/// Takes slots from the longest ring until the channels fit in `room`, or none can spare one.
void shrink(ArrayRef<ChannelOp> channels, int64_t room) {
  while (bytesOf(channels) > room) {
    ChannelOp longest;
    for (ChannelOp channel : channels)
      if (channel.getSlots() > channel.getLeastSlots() &&
          (!longest || channel.getSlots() > longest.getSlots()))
        longest = channel;
    if (!longest)
      return;
    longest.setSlots(longest.getSlots() - 1);
  }
}

void reportOverflow(tile::KernelOp kernel, ArrayRef<Buffer> buffers, ArrayRef<ChannelOp> channels,
                    int64_t bytes) {
  InFlightDiagnostic error = mlir::emitError(kernel.getLoc())
                             << "this kernel needs " << bytes << " bytes of shared memory, but "
                             << StringRef(tile::targetOf(kernel).name) << " has "
                             << tile::targetOf(kernel).sharedBytesPerBlock << "; use smaller tiles";
  for (ChannelOp channel : channels)
    error.attachNote(channel.getLoc())
        << bytesOf(channel) << " bytes for the pipeline of this load";
  for (const Buffer &buffer : buffers)
    error.attachNote(buffer.op->getLoc())
        << buffer.bytes << " bytes for "
        << (isa<ToSharedOp, RingOp>(buffer.op) ? "this operand of a dot"
                                               : "exchanging this value between threads");
}

struct AllocateShared : impl::AllocateSharedBase<AllocateShared> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    const Target &target = tile::targetOf(kernel);
    LaunchOp launch = launchOf(kernel);
    SmallVector<Buffer> buffers = findBuffers(kernel);
    SmallVector<ChannelOp> channels(kernel.getBlock().getOps<ChannelOp>());
    int64_t bufferBytes = place(buffers);
    int64_t share =
        target.sharedBytesPerSm / std::max<int64_t>(launch.getResident(), 1) - reservedBytes;
    shrink(channels, std::min<int64_t>(share, target.sharedBytesPerBlock) - bufferBytes);
    if (int64_t bytes = bytesOf(channels) + bufferBytes; bytes > target.sharedBytesPerBlock) {
      launch.setSharedBytes(bytes);
      reportOverflow(kernel, buffers, channels, bytes);
      return signalPassFailure();
    }

    // Slots come first and barriers last, so that aligning them wastes nothing.
    Builder builder(&getContext());
    int64_t next = 0;
    auto reserve = [&](int64_t bytes) {
      return builder.getI64IntegerAttr(std::exchange(next, next + bytes));
    };
    for (ChannelOp channel : channels)
      channel->setAttr(offsetAttrName, reserve(channel.getSlots() * channel.slotBytes()));
    int64_t start = reserve(bufferBytes).getInt();
    for (const Buffer &buffer : buffers) {
      IntegerAttr offset = builder.getI64IntegerAttr(start + buffer.offset);
      buffer.op->setAttr(offsetAttrName, offset);
      if (isa<TmaStoreOp>(buffer.op))
        kernel.walk([&](TmaStoreOp store) { store->setAttr(offsetAttrName, offset); });
    }
    for (ChannelOp channel : channels)
      channel->setAttr(barriersAttrName, reserve(channel.getSlots() * barrierBytesPerSlot));
    launch.setSharedBytes(next);
  }
};

} // namespace
} // namespace tric::gpu
