#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "TensorMaps.h"
#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Vectors.h"
#include "tric/Dialect/Tile/Raised.h"
#include "tric/Transforms/Gpu/Passes.h"
#include "tric/Transforms/Tile/Variants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_PIPELINELOADS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

Value otherOf(Operation *load) {
  auto gather = dyn_cast<tile::GatherOp>(load);
  return gather ? gather.getOther() : cast<tile::LoadOp>(load).getOther();
}

/// What a producer needs in order to make `load`.
ProducerSlice sliceFor(Operation *load) {
  ProducerSlice slice;
  slice.addControl(load);
  for (Value operand : load->getOperands())
    if (operand != otherOf(load))
      slice.add(operand);
  return slice;
}

/// TMA fills a buffer's padding too, from whatever lies beside the tile.
bool mayFillByTma(const Panels &panels, tile::LoadOp load) {
  return Shape(panels.shape) == tile::shapeOf(load) ||
         !load.getTensorOp()->hasAttr(tile::raisedAttrName);
}

/// Whether a producer can pass `load` through its registers. The consumers leave it enough only if
/// they do nothing but accumulate, and smaller blocks do better by sharing an SM.
bool hasRegistersToRealign(tile::KernelOp kernel, Operation *load) {
  DenseMap<Block *, int64_t> accumulators;
  bool fits = warpsOf(kernel) == 2 * warpsPerGroup;
  kernel.walk([&](WgmmaOp dot) {
    fits &= (accumulators[dot->getBlock()] += dot.getSplit().getSplit().registers()) <= 128;
  });
  return fits && llvm::all_of(*load->getBlock(), [](Operation &op) {
           return isa<tile::LoadOp, WgmmaOp>(op) || llvm::none_of(op.getResults(), tile::isTile);
         });
}

enum class Path { None, Tma, Copy };

Path choosePath(ToSharedOp staged, Operation *load) {
  Panels panels = staged.getType().getPanels();
  Value other = otherOf(load);
  ProducerSlice slice = sliceFor(load);
  if ((other && !matchPattern(other, m_PosZeroFloat()) && !matchPattern(other, m_Zero())) ||
      staged.getZeroFill() || !isReadOnly(memoryOf(load)) || !slice.isIndependent())
    return Path::None;
  // Reading indices ahead takes a guard, and a tile of unknown addresses takes many registers.
  auto kernel = load->getParentOfType<tile::KernelOp>();
  bool byProducer = tile::targetOf(load).hasProducerRole();
  bool mayRealign = byProducer && !slice.hasTiles() && hasRegistersToRealign(kernel, load);
  if (byProducer && !tile::mayHaveGuards(kernel) && !(mayRealign && slice.reads().empty()))
    return Path::None;

  Shape shape = tile::shapeOf(staged.getSource());
  if (auto whole = dyn_cast<tile::LoadOp>(load); whole && mayUseTma(kernel) && !slice.hasTiles() &&
                                                 SliceAccess(whole).suitsTma(panels.inner) &&
                                                 boxFor(panels, shape, whole.getSteps()) &&
                                                 mayFillByTma(panels, whole))
    return Path::Tma;

  // Each thread that copies must have a whole word. Without a producer, those are the computing
  // ones.
  AccessAttr access = accessOf(load);
  int64_t threads = (byProducer ? warpsPerGroup : warpsOf(load)) * warpSize;
  int64_t width = access.getWidth();
  if (mayRealign)
    width = std::max(width, vectorWidth(load, int64_t(llvm::PowerOf2Ceil(
                                                  llvm::divideCeil(numElements(shape), threads)))));
  bool copies = (byProducer ? isInLoop(load) && warpsOf(load) % warpsPerGroup == 0
                            : load->hasAttr(accessAttrName)) &&
                access.getAxis() == panels.inner &&
                !getElementTypeOrSelf(staged.getSource()).isInteger(1) &&
                width * panels.elementBytes >= leastCopyBytes &&
                numElements(shape) * panels.elementBytes >= leastCopyBytes * threads;
  return copies ? Path::Copy : Path::None;
}

/// The producer reads its indices at a time of its own, which working in place would make matter.
void guardAgainstWorkingInPlace(tile::KernelOp kernel,
                                const llvm::SetVector<BlockArgument> &inputs) {
  for (BlockArgument input : inputs)
    for (BlockArgument output : kernel.getArguments())
      if (kernel.getParam(output.getArgNumber()).getAccess() != tile::Access::In)
        guardDistinct(input, output);
}

void rewrite(ToSharedOp staged, Operation *load, Path path) {
  Value tile = load->getResult(0);
  OpBuilder builder(load->getNextNode());
  Operation *pipelined = nullptr;
  if (path == Path::Tma) {
    Panels panels = staged.getType().getPanels();
    SliceAccess access(cast<tile::LoadOp>(load));
    auto [map, offsets] =
        access.makeMap(*boxFor(panels, tile::shapeOf(tile), access.steps), panels.inner);
    pipelined = TmaLoadOp::create(builder, load->getLoc(), staged.getType(), map, offsets, Value());
  } else {
    pipelined = AsyncLoadOp::create(builder, load->getLoc(), staged.getType(), tile);
  }
  staged->replaceAllUsesWith(pipelined);
  staged.erase();

  // The tile's other readers get it as late as they can, which keeps it out of the registers.
  if (Operation *first = firstUserOf(tile, pipelined)) {
    builder.setInsertionPoint(first);
    tile.replaceAllUsesExcept(
        FromSharedOp::create(builder, load->getLoc(), tile.getType(), pipelined->getResult(0)),
        pipelined);
  }
  if (load->use_empty())
    load->erase();
}

/// The other loads of a loop with a dot, such as quantized weights or a bias, would stall it too.
/// Each is offered a buffer, which it keeps only if it is chosen.
SmallVector<ToSharedOp> offerBuffers(tile::KernelOp kernel,
                                     const DenseSet<Operation *> &addressing) {
  SmallVector<ToSharedOp> offered;
  auto hasDot = [&](Block &block) {
    return tile::targetOf(kernel).hasWgmma() ? !block.getOps<WgmmaOp>().empty()
                                             : !block.getOps<MmaOp>().empty();
  };
  kernel.walk([&](Operation *load) {
    if (!isa<tile::LoadOp, tile::GatherOp>(load) || !isInLoop(load) || !hasDot(*load->getBlock()) ||
        llvm::any_of(load->getUsers(), llvm::IsaPred<ToSharedOp>))
      return;
    Value tile = load->getResult(0);
    Shape shape = tile::shapeOf(tile);
    int64_t inner = accessOf(load).getAxis(), bytes = tile::byteWidthOf(tile.getType());
    if (shape.empty() || shape[inner] * bytes % 32 || addressing.contains(load))
      return;
    OpBuilder builder(load->getNextNode());
    auto type = SharedType::get(Panels::fit(shape, bytes, inner), getElementTypeOrSelf(tile));
    offered.push_back(ToSharedOp::create(builder, load->getLoc(), type, tile, false));
  });
  return offered;
}

/// The first of the kernel's own statements that is or contains an acquire.
Operation *firstAcquire(tile::KernelOp kernel) {
  auto acquires = [](tile::AtomicOp atomic) {
    return atomic.acquires() ? WalkResult::interrupt() : WalkResult::advance();
  };
  for (Operation &statement : kernel.getBlock())
    if (statement.walk(acquires).wasInterrupted())
      return &statement;
  return nullptr;
}

struct PipelineLoads : impl::PipelineLoadsBase<PipelineLoads> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    // A block has at most 32 warps, and the producer needs some of its own.
    const Target &target = tile::targetOf(kernel);
    if (target.hasProducerRole() && warpsOf(kernel) > 16)
      return;

    // A channel keeps its memory for the whole kernel, so loads in loops choose first. Loads of one
    // type take turns in a channel.
    SmallVector<ToSharedOp> candidates;
    kernel.walk([&](ToSharedOp staged) { candidates.push_back(staged); });
    if (candidates.empty())
      return;
    std::stable_partition(candidates.begin(), candidates.end(), isInLoop);
    // A tile that says where another is read stays in the registers of whoever needs it.
    DenseSet<Operation *> addressing;
    kernel.walk([&](Operation *op) {
      if (!isa<tile::LoadOp, tile::GatherOp>(op) || !tile::isTile(op->getResult(0)))
        return;
      if (ProducerSlice slice = sliceFor(op); slice.isIndependent())
        addressing.insert_range(slice.reads());
    });
    SmallVector<ToSharedOp> offered = offerBuffers(kernel, addressing);
    llvm::append_range(candidates, offered);

    int64_t room = target.sharedBytesPerBlock * (target.hasProducerRole() ? 2 : 3) / 3;
    DenseMap<Type, Lifetime> latest;
    Timeline timeline(kernel);
    llvm::MapVector<Operation *, std::pair<ToSharedOp, Path>> chosen;
    Operation *acquire = firstAcquire(kernel);
    for (ToSharedOp staged : candidates) {
      // No read may move above an acquire.
      if (acquire && !kernel.getBlock().findAncestorOpInBlock(*staged)->isBeforeInBlock(acquire))
        continue;
      Operation *load = staged.getSource().getDefiningOp();
      if (!isa_and_nonnull<tile::LoadOp, tile::GatherOp>(load) || chosen.contains(load) ||
          addressing.contains(load))
        continue;
      Path path = choosePath(staged, load);
      Lifetime life{timeline.spanOf(load).first, timeline.lifetimeOf(staged).last};
      auto previous = latest.find(staged.getType());
      int64_t bytes = previous == latest.end() || previous->second.overlaps(life)
                          ? staged.getType().getPanels().bytes()
                          : 0;
      if (path == Path::None || bytes > room)
        continue;
      room -= bytes;
      latest[staged.getType()] = life;
      chosen[load] = {staged, path};
    }
    for (ToSharedOp staged : offered)
      if (!chosen.contains(staged.getSource().getDefiningOp()))
        staged.erase();

    llvm::SetVector<BlockArgument> indexInputs;
    for (auto [load, choice] : chosen) {
      for (Operation *read : sliceFor(load).reads())
        indexInputs.insert_range(*rootsOf(memoryOf(read)));
      rewrite(choice.first, load, choice.second);
    }
    if (target.hasProducerRole())
      guardAgainstWorkingInPlace(kernel, indexInputs);
  }
};

} // namespace
} // namespace tric::gpu
