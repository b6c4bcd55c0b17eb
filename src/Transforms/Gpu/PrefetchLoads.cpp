#include "Computations.h"
#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Vectors.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_PREFETCHLOADS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// Each prefetched element takes a register for a whole iteration.
constexpr int64_t mostElementsPerThread = 4;

/// With larger accumulators, holding more would only spill.
bool hasRegistersToSpare(Block &body) {
  int64_t accumulators = 0;
  for (WgmmaOp dot : body.getOps<WgmmaOp>())
    accumulators += dot.getSplit().getSplit().registers();
  return accumulators <= 128;
}

Value loadAt(OpBuilder &builder, ArrayRef<Operation *> computation, scf::ForOp loop,
             Value counter) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  for (Operation *op : computation)
    builder.clone(*op, mapping);
  return mapping.lookup(computation.back()->getResult(0));
}

scf::ForOp prefetch(scf::ForOp loop, ArrayRef<Operation *> computation) {
  Value tile = computation.back()->getResult(0);
  IRRewriter b(loop);
  Location loc = tile.getLoc();
  Value runs = makeEntryTest(b, loc, loop);
  auto first = scf::IfOp::create(b, loc, tile.getType(), runs, /*withElseRegion=*/true);
  b.setInsertionPointToStart(first.thenBlock());
  scf::YieldOp::create(b, loc, loadAt(b, computation, loop, loop.getLowerBound()));
  b.setInsertionPointToStart(first.elseBlock());
  scf::YieldOp::create(
      b, loc, arith::ConstantOp::create(b, loc, b.getZeroAttr(tile.getType())).getResult());

  // The last iteration loads its own tile again, so that nothing is read that the source would not
  // read.
  b.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar(),
        left = arith::SubIOp::create(b, loc, loop.getUpperBound(), counter);
  Value more = arith::CmpIOp::create(b, loc, arith::CmpIPredicate::ugt, left, loop.getStep());
  Value following = arith::AddIOp::create(b, loc, counter, loop.getStep());
  Value next =
      loadAt(b, computation, loop, arith::SelectOp::create(b, loc, more, following, counter));

  auto longer = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      b, first.getResults(), /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return SmallVector<Value>{next}; }));
  b.replaceOp(computation.back(), longer.getRegionIterArgs().back());
  return longer;
}

bool hasNoDot(scf::ForOp loop) {
  return loop.getOps<WgmmaOp>().empty() && loop.getOps<MmaOp>().empty();
}

int64_t largestCarriedBy(scf::ForOp loop) {
  int64_t elements = 0;
  for (Value value : loop.getResults())
    elements = std::max(elements, numElements(tile::shapeOf(value)));
  return elements;
}

/// Whether a loop spreads a few loaded vectors over large tiles, as one over all pairs does. Those
/// leave room for few warps, which would all wait for the same loads.
bool isAllArithmetic(scf::ForOp loop) {
  constexpr int64_t leastReuse = 16;
  auto loads = loop.getOps<tile::LoadOp>();
  return hasNoDot(loop) && !loads.empty() &&
         llvm::all_of(loads,
                      [&](tile::LoadOp load) {
                        return tile::isTile(load) &&
                               numElements(tile::shapeOf(load)) * leastReuse <=
                                   largestCarriedBy(loop);
                      }) &&
         llvm::all_of(loop.getOps(),
                      [](Operation &op) { return isa<tile::LoadOp>(op) || isArithmetic(&op); });
}

/// A loop that reduces each tile cannot load the next one meanwhile, and one that carries tiles too
/// leaves few other blocks on its SM to keep the memory busy.
void lookAheadIn(scf::ForOp loop) {
  if (loop.getOps<tile::ReduceOp>().empty() || !hasNoDot(loop))
    return;
  int64_t carried = largestCarriedBy(loop);
  for (tile::LoadOp load : loop.getOps<tile::LoadOp>())
    if (int64_t elements = numElements(tile::shapeOf(load));
        elements <= carried && elements > mostElementsPerThread * warpsOf(load) * warpSize)
      load->setAttr(lookingAheadAttrName, UnitAttr::get(load.getContext()));
}

struct PrefetchLoads : impl::PrefetchLoadsBase<PrefetchLoads> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    kernel.walk(lookAheadIn);
    // Neither kind of loop has an acquire in it, so any read of an input may move up.
    ProducerSlice addressing;
    llvm::SetVector<Operation *> loops;
    for (Operation *load : pipelinedLoadsOf(kernel)) {
      addressing.add(load);
      if (isa<scf::ForOp>(load->getParentOp()) && isInLoop(load) &&
          hasRegistersToSpare(*load->getBlock()))
        loops.insert(load->getParentOp());
    }
    kernel.walk([&](scf::ForOp loop) {
      if (isAllArithmetic(loop))
        loops.insert(loop);
    });
    SmallVector<Operation *> producers = addressing.reads();
    for (Operation *op : loops) {
      auto loop = cast<scf::ForOp>(op);
      for (Operation *load : llvm::to_vector(llvm::make_pointer_range(*loop.getBody()))) {
        if (!isa<tile::LoadOp, tile::GatherOp>(load) || !isReadOnly(memoryOf(load)) ||
            llvm::is_contained(producers, load) ||
            numElements(tile::shapeOf(load->getResult(0))) >
                mostElementsPerThread * warpsOf(kernel) * warpSize)
          continue;
        if (auto computation = computationFromCounter(loop, load, isArithmetic))
          loop = prefetch(loop, *computation);
      }
    }
  }
};

} // namespace
} // namespace tric::gpu
