// A product with few tiles and a long K leaves most of the GPU idle. In the split variant, each
// program of the source becomes `parts` programs:
//
//     Parts[tile, part] = the sum over this part's iterations
//     if atomic_add(Arrivals[tile], 1) == parts - 1:
//         acc = first + Parts[tile, 0] + Parts[tile, 1] + ...
//         the rest of the kernel

#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/Steps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_SPLITSUMS
#include "tric/Transforms/Tile/Passes.h.inc"

namespace {

// Rough figures for one SM, in cycles.
constexpr int64_t productsPerCycle = 2048, bytesPerCycle = 32, latency = 800;
/// What scratch memory costs a call.
constexpr int64_t setupCycles = 8000;
constexpr int64_t mostTrips = 1 << 30, mostParts = 256;

bool describesLaunch(Operation *op) { return isa<GridOp, ExtentOp, RequireOp, GuardOp>(op); }

bool onlyReads(Operation *op) {
  return !op->walk([](Operation *inner) {
              bool harmless = isa<LoadOp, GatherOp>(inner) || describesLaunch(inner) ||
                              inner->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                              isMemoryEffectFree(inner);
              return harmless ? WalkResult::advance() : WalkResult::interrupt();
            }).wasInterrupted();
}

/// Whether the loop only adds to a variable, so that any run of its iterations may start from zero.
bool isOnlyAddedTo(BlockArgument variable, scf::ForOp loop) {
  for (Value sum = variable; isTile(sum) && sum.hasOneUse();) {
    OpOperand &use = *sum.use_begin();
    Operation *user = use.getOwner();
    if (&use == loop.getTiedLoopYieldedValue(variable))
      return true;
    if (auto inner = dyn_cast<scf::ForOp>(user)) {
      if (!isOnlyAddedTo(inner.getTiedLoopRegionIterArg(&use), inner))
        return false;
      sum = inner.getTiedLoopResult(&use);
    } else if (auto dot = dyn_cast<DotOp>(user);
               dot ? &use == &dot.getAccMutable() : isa<arith::AddFOp, arith::AddIOp>(user)) {
      sum = user->getResult(0);
    } else {
      return false;
    }
  }
  return false;
}

std::optional<ElementType> sumTypeOf(Value sum) {
  Type element = getElementTypeOrSelf(sum);
  if (element.isF32() || element.isF64())
    return element.isF32() ? ElementType::F32 : ElementType::F64;
  return element.isInteger(32) ? std::optional(ElementType::I32) : std::nullopt;
}

/// Whether the stub can work out how often a loop runs.
bool isCounted(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  return loop && isa<KernelOp>(loop->getParentOp()) &&
         loop.getInductionVar().getType().isInteger(64) && integerOf(loop.getStep()) &&
         isSameOnHost(loop.getLowerBound()) && isSameOnHost(loop.getUpperBound());
}

/// The loops of dots after `loop`. They will follow an acquire, so they will not be pipelined.
SmallVector<Operation *> dotLoopsAfter(scf::ForOp loop) {
  SmallVector<Operation *> later;
  for (Operation *op = loop->getNextNode(); op; op = op->getNextNode())
    op->walk([&](LoopLikeOpInterface inner) {
      if (containsDot(inner))
        later.push_back(inner);
    });
  return later;
}

/// The kernel's first loop of dots, if all before its end may be done by several programs.
scf::ForOp findSplittable(KernelOp kernel) {
  auto loops = kernel.getBlock().getOps<scf::ForOp>();
  auto first = llvm::find_if(loops, containsDot);
  bool hasAtomics = kernel.walk([](AtomicOp) { return WalkResult::interrupt(); }).wasInterrupted();
  if (first == loops.end() || hasAtomics || kernel.getPersistent().value_or(false))
    return {};
  scf::ForOp loop = *first;
  bool splits =
      loop.getNumResults() > 0 && isCounted(loop) && llvm::all_of(dotLoopsAfter(loop), isCounted) &&
      llvm::all_of(loop.getRegionIterArgs(),
                   [&](BlockArgument sum) { return sumTypeOf(sum) && isOnlyAddedTo(sum, loop); }) &&
      llvm::all_of(llvm::make_pointer_range(
                       llvm::make_range(kernel.getBlock().begin(), std::next(loop->getIterator()))),
                   onlyReads);
  return splits ? loop : scf::ForOp();
}

int64_t bytesOf(Type type) { return ShapedType::getNumElements(shapeOf(type)) * byteWidthOf(type); }

int64_t cyclesPerTrip(scf::ForOp loop) {
  int64_t products = 0, bytes = 0;
  loop.walk([&](Operation *op) {
    if (auto dot = dyn_cast<DotOp>(op))
      products += dot.getType().getNumElements() * shapeOf(dot.getLhs()).back();
    else if (memoryOf(op))
      bytes += bytesOf(accessedType(op));
  });
  return std::max({products / productsPerCycle, bytes / bytesPerCycle, latency / 8});
}

int64_t cyclesPerPart(scf::ForOp loop) {
  return latency + llvm::sum_of(llvm::map_range(loop.getResultTypes(), bytesOf)) / bytesPerCycle;
}

/// A loop whose length is known may be too short ever to be worth it.
bool mayPay(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  return !trips || trips->ugt(2 * (setupCycles + 2 * cyclesPerPart(loop)) / cyclesPerTrip(loop));
}

class Splitter {
public:
  Splitter(KernelOp kernel, scf::ForOp loop)
      : kernel(kernel), loop(loop), b(loop.getLoc(), kernel.getContext()) {}

  void run() {
    // What follows the loop goes into a branch, but the launch is described at the top level.
    for (Operation &op : llvm::make_early_inc_range(kernel.getBlock()))
      if (describesLaunch(&op) && loop->isBeforeInBlock(&op)) {
        op.moveBefore(loop);
        forgetFacts(&op);
      }
    b.setInsertionPointToStart(&kernel.getBlock());
    GridOp grid = *kernel.getBlock().getOps<GridOp>().begin();
    for (Value size : grid.getOperands())
      sizes.push_back(materializeInvariant(b, size));
    tiles = apply<arith::MulIOp>(apply<arith::MulIOp>(sizes[0], sizes[1]), sizes[2]);
    chooseParts();
    makeScratch();
    grid->setOperand(2, apply<arith::MulIOp>(sizes[2], parts));
    renumberPrograms();
    SmallVector<Value> firsts(loop.getInitArgs());
    shortenLoop();
    joinParts(firsts);
    isolateLaunchChecks(kernel);
    simplify(kernel);
  }

private:
  Value number(int64_t value) { return makeInteger(b, b.getLoc(), b.getI64Type(), value); }
  template <typename Op>
  Value apply(Value left, Value right) {
    return b.createOrFold<Op>(left, right);
  }
  template <typename Op>
  Value apply(Value left, int64_t right) {
    return apply<Op>(left, number(right));
  }
  Value divideUp(Value value, Value divisor) {
    return apply<FloorDivOp>(apply<arith::AddIOp>(value, apply<arith::SubIOp>(divisor, 1)),
                             divisor);
  }
  Value isAtLeast(Value value, Value least) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::sge, value, least);
  }

  Value lengthOf(scf::ForOp counted) {
    Value first = materializeInvariant(b, counted.getLowerBound()),
          end = materializeInvariant(b, counted.getUpperBound());
    return apply<arith::SubIOp>(apply<arith::MaxSIOp>(end, first), first);
  }
  Value tripsOf(scf::ForOp counted, Value length) {
    return divideUp(apply<arith::MinUIOp>(length, mostTrips),
                    number(*integerOf(counted.getStep())));
  }

  /// The last program adds the parts one by one, so the best number is near a square root.
  void chooseParts() {
    int64_t perTrip = cyclesPerTrip(loop), perPart = cyclesPerPart(loop);
    Value length = lengthOf(loop);
    trips = tripsOf(loop, length);
    Value worth = apply<FloorDivOp>(apply<arith::MulIOp>(trips, perTrip), perPart);
    Value bits = apply<arith::SubIOp>(number(64), math::CountLeadingZerosOp::create(b, worth));
    Value best = apply<arith::ShLIOp>(number(1), apply<arith::ShRUIOp>(bits, 1));
    Value room = apply<FloorDivOp>(NumSmsOp::create(b), tiles);
    Value most = apply<arith::MinSIOp>(apply<arith::MinSIOp>(best, room), mostParts);
    tripsPerPart = divideUp(trips, apply<arith::MaxSIOp>(most, 1));
    parts = divideUp(trips, tripsPerPart);

    Value gain = apply<arith::SubIOp>(
        apply<arith::MulIOp>(apply<arith::SubIOp>(trips, tripsPerPart), perTrip),
        apply<arith::MulIOp>(parts, perPart));
    for (Operation *op : dotLoopsAfter(loop)) {
      auto later = cast<scf::ForOp>(op);
      gain = apply<arith::SubIOp>(gain,
                                  apply<arith::MulIOp>(tripsOf(later, lengthOf(later)), latency));
    }
    Value isShort = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, length, number(mostTrips));
    GuardOp::create(b, apply<arith::AndIOp>(isAtLeast(gain, number(setupCycles)), isShort),
                    "the programs are few and their loops long");
    trips = BoundedOp::create(b, trips, 2, mostTrips);
    tripsPerPart = BoundedOp::create(b, tripsPerPart, 1, mostTrips);
    parts = BoundedOp::create(b, parts, 2, mostParts);
  }

  void makeScratch() {
    // Scratch of one name is one buffer throughout a call, and each step's count starts from zero.
    StringRef step = *kernel.getEntry();
    arrivals = addScratch(b, kernel, ("arrivals of " + step).str(), ElementType::I32,
                          Access::Zeroed, tiles);
    for (OpResult sum : loop.getResults()) {
      SmallVector<Value> sides{apply<arith::MulIOp>(tiles, parts)}, strides;
      int64_t stride = ShapedType::getNumElements(shapeOf(sum));
      strides.push_back(number(stride));
      for (int64_t side : shapeOf(sum)) {
        sides.push_back(number(side));
        strides.push_back(number(stride /= side));
      }
      Value base = addScratch(b, kernel, "parts of sum " + std::to_string(sum.getResultNumber()),
                              *sumTypeOf(sum), Access::InOut, sides);
      auto type = MemoryType::get(b.getContext(), sides.size(), getElementTypeOrSelf(sum));
      tensors.push_back(TensorOp::create(b, type, base, sides, strides));
    }
  }

  /// The parts go along the third axis.
  void renumberPrograms() {
    // The number of parts is in the grid now, so it must not ask for the grid's size.
    for (Operation &op : llvm::make_range(kernel.getBlock().begin(), b.getInsertionPoint()))
      op.walk([&](NumProgramsOp size) { size.replaceAllUsesWith(sizes[size.getAxis()]); });
    SmallVector<Operation *> old;
    kernel.walk([&](Operation *op) {
      if (isa<ProgramIdOp, NumProgramsOp>(op) && op->getAttr("axis") == b.getI32IntegerAttr(2))
        old.push_back(op);
    });
    Value z = ProgramIdOp::create(b, 2);
    bool isFlat = isConstantIntValue(sizes[2], 1);
    part = isFlat ? z : apply<FloorModOp>(z, parts);
    z = isFlat ? number(0) : apply<FloorDivOp>(z, parts);
    for (Operation *op : old)
      op->getResult(0).replaceAllUsesWith(isa<ProgramIdOp>(op) ? z : sizes[2]);
    tile = z;
    for (int axis : {1, 0})
      tile = apply<arith::AddIOp>(apply<arith::MulIOp>(tile, sizes[axis]),
                                  ProgramIdOp::create(b, axis));
    tile = BoundedOp::create(b, tile, 0, INT32_MAX);
  }

  void shortenLoop() {
    b.setInsertionPointToStart(loop.getBody());
    Value trip = loop.getInductionVar();
    auto offset = arith::MulIOp::create(b, trip, loop.getStep());
    trip.replaceAllUsesExcept(arith::AddIOp::create(b, loop.getLowerBound(), offset), offset);

    b.setInsertionPoint(loop);
    Value first = apply<arith::MulIOp>(part, tripsPerPart);
    loop.setLowerBound(first);
    loop.setUpperBound(apply<arith::MinSIOp>(apply<arith::AddIOp>(first, tripsPerPart), trips));
    loop.setStep(number(1));
    for (OpOperand &start : loop.getInitArgsMutable())
      start.set(arith::ConstantOp::create(b, b.getZeroAttr(start.get().getType())));
  }

  /// How a sum's `part`th part is named in its tensor.
  std::tuple<SmallVector<Value>, SmallVector<int64_t>, SmallVector<int64_t>> sliceOf(Value sum,
                                                                                     Value which) {
    int64_t rank = shapeOf(sum).size();
    SmallVector<Value> offsets(rank + 1, number(0));
    offsets[0] = apply<arith::AddIOp>(apply<arith::MulIOp>(tile, parts), which);
    return {offsets, llvm::to_vector(llvm::seq<int64_t>(1, rank + 1)),
            SmallVector<int64_t>(rank, 1)};
  }

  void joinParts(ValueRange firsts) {
    SmallVector<Operation *> rest = llvm::to_vector(llvm::make_pointer_range(
        llvm::make_range(std::next(loop->getIterator()), kernel.getBlock().end())));
    b.setInsertionPointToEnd(&kernel.getBlock());
    for (auto [sum, tensor] : llvm::zip(loop.getResults(), tensors)) {
      auto [offsets, axes, steps] = sliceOf(sum, part);
      StoreOp::create(b, tensor, offsets, sum, Value(), axes, steps);
    }
    Value counter = AddPtrOp::create(b, arrivals, tile),
          one = makeInteger(b, b.getLoc(), b.getI32Type(), 1);
    Value before = AtomicOp::create(b, b.getI32Type(), AtomicKind::Add, Ordering::AcquireRelease,
                                    counter, one, Value(), Value(), false);
    Value isLast =
        isAtLeast(resizeInteger(b, b.getLoc(), before, 64), apply<arith::SubIOp>(parts, 1));
    auto branch = scf::IfOp::create(b, isLast, /*withElseRegion=*/false);

    b.setInsertionPoint(branch.thenYield());
    auto whole = scf::ForOp::create(b, number(0), parts, number(1), firsts);
    b.setInsertionPointToStart(whole.getBody());
    SmallVector<Value> sums;
    for (auto [sum, tensor] : llvm::zip(whole.getRegionIterArgs(), tensors)) {
      auto [offsets, axes, steps] = sliceOf(sum, whole.getInductionVar());
      Value more = LoadOp::create(b, sum.getType(), tensor, offsets, Value(), Value(), axes, steps);
      sums.push_back(getElementTypeOrSelf(sum).isInteger() ? apply<arith::AddIOp>(sum, more)
                                                           : apply<arith::AddFOp>(sum, more));
    }
    scf::YieldOp::create(b, sums);

    for (Operation *op : rest)
      op->moveBefore(branch.thenYield());
    loop->replaceUsesWithIf(whole.getResults(),
                            [&](OpOperand &use) { return branch->isAncestor(use.getOwner()); });
  }

  KernelOp kernel;
  scf::ForOp loop;
  ImplicitLocOpBuilder b;
  SmallVector<Value> sizes, tensors;
  Value tiles, trips, tripsPerPart, parts, arrivals, tile, part;
};

struct SplitSumsPass : impl::SplitSumsBase<SplitSumsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (KernelOp kernel : llvm::to_vector(getOperation().getOps<KernelOp>())) {
      scf::ForOp loop = kernel.getVariant() == fastVariant ? findSplittable(kernel) : nullptr;
      if (!loop || !mayPay(loop))
        continue;
      IRMapping mapping;
      auto copy = cast<KernelOp>(kernel->clone(mapping));
      copy.setVariant(splitVariant);
      copy.setSymName((*kernel.getEntry() + "_" + splitVariant).str());
      symbols.insert(copy, kernel->getIterator());
      Splitter(copy, cast<scf::ForOp>(mapping.lookup(loop.getOperation()))).run();
    }
  }
};

} // namespace
} // namespace tric::tile
