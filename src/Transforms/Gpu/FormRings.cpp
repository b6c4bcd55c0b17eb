#include "Computations.h"
#include "Lifetimes.h"
#include "RingPlan.h"
#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Vectors.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_FORMRINGS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// Whether the layouts have left each thread whole words of the access to copy.
bool canCopy(AsyncLoadOp load) {
  Operation *access = load.getSource().getDefiningOp();
  return isa<tile::LoadOp, tile::GatherOp>(access) &&
         provenWidth(access) * load.getType().getPanels().elementBytes >= leastCopyBytes;
}

bool mayRunEarly(Operation *op) {
  if (isa<tile::LoadOp, tile::GatherOp>(op))
    return isReadOnly(memoryOf(op));
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return llvm::all_of(branch->getRegions(), [](Region &region) {
      return llvm::all_of(llvm::make_pointer_range(region.getOps()), mayRunEarly);
    });
  return isMemoryEffectFree(op);
}

class Pipeliner {
public:
  Pipeliner(scf::ForOp loop, RingPlan plan, ArrayRef<Computation> computations)
      : loop(loop), plan(std::move(plan)), computations(computations), b(loop.getLoc(), loop) {
    for (RingPlan::Load load : this->plan.loads) {
      rings.push_back(RingOp::create(b, load.op.getLoc(), load.op.getType(), load.slots));
      slots = std::max(slots, load.slots);
      farthest = std::max(farthest, load.ahead);
    }
  }

  void run() {
    start();
    Value current = carryPosition();
    b.setInsertionPointToStart(loop.getBody());
    Value previous = arith::SelectOp::create(b, equals(current, 0), position(slots - 1),
                                             arith::SubIOp::create(b, current, position(1)));
    for (auto [site, place] : llvm::enumerate(plan.sites)) {
      b.setInsertionPoint(place);
      AwaitCopiesOp::create(b, plan.pendingAt(int64_t(site)));
      for (auto [index, load] : llvm::enumerate(plan.loads))
        if (load.issuedAt == int64_t(site))
          issue(index, loop.getInductionVar(), Value(), load.ahead, previous);
      CommitCopiesOp::create(b);
    }
    for (auto [index, load] : llvm::enumerate(plan.loads)) {
      b.setInsertionPoint(load.op);
      load.op.replaceAllUsesWith(slotOf(index, current));
      load.op.erase();
    }
    DenseSet<Operation *> replaced;
    for (const Computation &computation : computations)
      replaced.insert_range(computation);
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
      if (replaced.contains(&op) && op.use_empty())
        op.erase();
  }

private:
  Value position(int64_t slot) { return arith::ConstantIntOp::create(b, slot, 32); }
  Value equals(Value value, int64_t slot) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value, position(slot));
  }
  Value slotOf(size_t index, Value slot) {
    return plan.loads[index].slots == 1 ? rings[index] : RingSlotOp::create(b, rings[index], slot);
  }

  /// Does what the sites of the iterations before the first would have done.
  void start() {
    Value first = loop.getLowerBound();
    Value runs = makeEntryTest(b, b.getLoc(), loop);
    for (int64_t trip = -farthest; trip < 0; ++trip) {
      for (int64_t site = 0; site < int64_t(plan.sites.size()); ++site) {
        for (auto [index, load] : llvm::enumerate(plan.loads))
          if (int64_t served = trip + load.ahead; load.issuedAt == site && served >= 0)
            issue(index, first, runs, served, position(served));
        CommitCopiesOp::create(b);
      }
    }
  }

  /// Gives the loop a variable for the slot that an iteration reads.
  Value carryPosition() {
    IRRewriter rewriter(loop);
    loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
        rewriter, position(0), /*replaceInitOperandUsesInLoop=*/false,
        [&](OpBuilder &end, Location, ArrayRef<BlockArgument> current) {
          b.restoreInsertionPoint(end.saveInsertionPoint());
          return SmallVector<Value>{
              arith::SelectOp::create(b, equals(current[0], slots - 1), position(0),
                                      arith::AddIOp::create(b, current[0], position(1)))};
        }));
    return loop.getRegionIterArgs().back();
  }

  /// Copies a load of the iteration that comes `ahead` after that of `counter`, if there is one.
  /// `exists` says whether the counter's own does, and is null where that is certain.
  void issue(size_t index, Value counter, Value exists, int64_t ahead, Value slot) {
    if (ahead > 0) {
      auto number = [&](int64_t value) -> Value {
        return arith::ConstantIntOp::create(b, counter.getType(), value);
      };
      // The later counter may overflow, so the test uses the distance that is left.
      Value left = arith::SubIOp::create(b, loop.getUpperBound(), counter);
      Value longestStep =
          arith::DivUIOp::create(b, arith::SubIOp::create(b, left, number(1)), number(ahead));
      Value more = arith::CmpIOp::create(b, arith::CmpIPredicate::uge, longestStep, loop.getStep());
      exists = exists ? arith::AndIOp::create(b, exists, more) : more;
      counter = arith::AddIOp::create(b, counter,
                                      arith::MulIOp::create(b, loop.getStep(), number(ahead)));
    }

    // Without a branch the copies can mingle with the dots, but then the computation runs for
    // iterations that do not exist. It must not read indices for those.
    OpBuilder::InsertionGuard guard(b);
    ArrayRef<Operation *> computation = computations[index];
    if (exists && !llvm::all_of(computation.drop_back(), isArithmetic))
      b.setInsertionPointToStart(scf::IfOp::create(b, std::exchange(exists, {})).thenBlock());
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), counter);
    for (Operation *op : computation)
      b.clone(*op, mapping);
    AsyncLoadOp load = plan.loads[index].op;
    CopyOp::create(b, load.getLoc(), slotOf(index, slot), mapping.lookup(load.getSource()), exists);
  }

  scf::ForOp loop;
  RingPlan plan;
  ArrayRef<Computation> computations;
  ImplicitLocOpBuilder b;
  SmallVector<Value> rings;
  int64_t slots = 1, farthest = 0;
};

void pipeline(scf::ForOp loop) {
  SmallVector<AsyncLoadOp> loads;
  SmallVector<Computation> computations;
  for (AsyncLoadOp load : loop.getOps<AsyncLoadOp>()) {
    if (std::optional<Computation> computation = computationFromCounter(loop, load, mayRunEarly)) {
      loads.push_back(load);
      // What is left is the access and what leads to it.
      computation->pop_back();
      computations.push_back(*computation);
    }
  }
  if (loads.empty())
    return;
  if (std::optional<RingPlan> plan = planRings(loop, loads))
    Pipeliner(loop, *plan, computations).run();
}

/// Copies a load where it stands, and waits for it as late as it can.
void copyInPlace(AsyncLoadOp load) {
  Operation *deadline = deadlineOf(load);
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Value ring = RingOp::create(b, load.getType(), 1);
  CopyOp::create(b, ring, load.getSource());
  CommitCopiesOp::create(b);
  int64_t pending = std::count_if(load->getIterator(), deadline->getIterator(),
                                  [](Operation &op) { return isa<CommitCopiesOp>(op); });
  b.setInsertionPoint(deadline);
  if (auto wait = dyn_cast<AwaitCopiesOp>(deadline->getPrevNode()))
    wait.setPending(std::min<int64_t>(pending, wait.getPending()));
  else
    AwaitCopiesOp::create(b, pending);
  load.replaceAllUsesWith(ring);
  load.erase();
}

struct FormRings : impl::FormRingsBase<FormRings> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    kernel.walk([](AsyncLoadOp load) {
      if (canCopy(load))
        return;
      OpBuilder builder(load);
      load->replaceAllUsesWith(
          ToSharedOp::create(builder, load.getLoc(), load.getType(), load.getSource(), false));
      load.erase();
    });
    // Inner loops choose first.
    kernel.walk([](scf::ForOp loop) {
      if (!loop->hasAttr(programsAttrName))
        pipeline(loop);
    });
    // From the last up, so that each load knows the groups that follow its own.
    SmallVector<Operation *> loads = pipelinedLoadsOf(kernel);
    for (Operation *load : llvm::reverse(loads))
      copyInPlace(cast<AsyncLoadOp>(load));
  }
};

} // namespace
} // namespace tric::gpu
