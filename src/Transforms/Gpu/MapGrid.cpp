#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "TensorMaps.h"
#include "tric/Analysis/Invariance.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"
#include "tric/Transforms/Tile/Variants.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_MAPGRID
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// The programs along x that run side by side, so that both operands of a product stay in L2.
constexpr int64_t bandHeight = 16;
/// About what a thread needs beside the accumulator of a dot that is no wgmma.
constexpr int64_t registersBesideMma = 64;

struct Schedule {
  bool persistent = false, banded = false;
  /// Later programs along x have longer loops, so they start first.
  bool reversed = false;
  /// The blocks that share an SM, if the kernel has channels.
  int64_t resident = 0;
  /// Loads that neighbours along x may share.
  SmallVector<TmaLoadOp> multicast;
};

/// Small blocks on one SM hide each other's epilogue, and whatever else is not a dot.
int64_t chooseResident(tile::KernelOp kernel, ArrayRef<Operation *> loads) {
  // Different loops reuse the same registers, and loads of one type the same slots.
  DenseMap<Block *, int64_t> inBlock;
  DenseMap<std::pair<Block *, Type>, int64_t> copies;
  DenseMap<Type, int64_t> slots;
  int64_t accumulators = 0, bytes = 0;
  kernel.walk([&](WgmmaOp dot) {
    accumulators =
        std::max(accumulators, inBlock[dot->getBlock()] += dot.getSplit().getSplit().registers());
  });
  // The other dots hold their operands in registers too.
  int64_t needed = 0;
  kernel.walk([&](MmaOp dot) {
    int64_t words = numElements(tile::shapeOf(dot)) * tile::byteWidthOf(dot.getType()) / 4;
    needed = std::max(needed, words / (warpsOf(kernel) * warpSize) + registersBesideMma);
  });
  for (Operation *load : loads) {
    Type type = load->getResult(0).getType();
    slots[type] = std::max(slots.lookup(type), copies[{load->getBlock(), type}] +=
                                               isInLoop(load) ? kernel.getStages().value_or(2) : 1);
  }
  for (auto [type, count] : slots)
    bytes += count * cast<SharedType>(type).getPanels().bytes();
  auto fit = [&](int64_t blocks, int64_t registers) {
    return accumulators <= registers &&
           bytes * blocks <= tile::targetOf(kernel).sharedBytesPerSm * 4 / 5;
  };
  if (warpsOf(kernel) > warpsPerGroup || hasCopies(kernel))
    return 1;
  int64_t resident = fit(8, 8) ? 4 : fit(6, 16) ? 3 : fit(2, 128) ? 2 : 1;
  while (resident > 1 && registersPerThread((warpsOf(kernel) + 1) * warpSize * resident) < needed)
    --resident;
  return resident;
}

/// Each block of a pair must have as many copies to make as the other.
bool splitCopiesEvenly(TmaLoadOp load) {
  auto map = load.getMap().getDefiningOp<TensorMapOp>();
  Coordinates box(map.getBox());
  if (numElements(load.getType().getShape()) / numElements(box) % 2 == 0)
    return true;
  if (box.back() % 2 || numElements(Shape(box).drop_front()) % 16)
    return false;
  box.back() /= 2;
  map.setBox(box);
  return true;
}

/// 1 if `value` grows with the program's place along x, -1 if it shrinks, and 0 if that is unknown.
int trendOf(Value value, int depth = 0) {
  Operation *op = value.getDefiningOp();
  if (auto id = dyn_cast_or_null<tile::ProgramIdOp>(op))
    return id.getAxis() == 0;
  if (depth > 12 ||
      !isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp, arith::MaxSIOp,
                       arith::ShRSIOp, arith::ShRUIOp, arith::AndIOp, tile::FloorDivOp>(op))
    return 0;
  int left = trendOf(op->getOperand(0), depth + 1), right = trendOf(op->getOperand(1), depth + 1);
  return std::clamp(isa<arith::SubIOp>(op) ? left - right : left + right, -1, 1);
}

/// Whether a program may wait for another. It could then not keep in step with a partner.
bool mayWait(tile::KernelOp kernel) {
  return kernel
      .walk([](tile::AtomicOp atomic) {
        return !atomic.use_empty() && atomic->getParentOfType<scf::WhileOp>()
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Whether the loops around the loads slide along with the program, as a window does. Consecutive
/// loops count as one.
bool loopsSlide(ArrayRef<Operation *> loads) {
  SmallVector<scf::ForOp> loops;
  for (Operation *load : llvm::make_filter_range(loads, isInLoop))
    loops.push_back(load->getParentOfType<scf::ForOp>());
  return !loops.empty() && loops.front() && loops.back() &&
         trendOf(loops.front().getLowerBound()) > 0 && trendOf(loops.back().getUpperBound()) > 0;
}

Schedule chooseSchedule(tile::KernelOp kernel) {
  Schedule schedule;
  SmallVector<Operation *> loads = pipelinedLoadsOf(kernel);
  llvm::erase_if(loads, [](Operation *load) { return load->hasAttr(guestAttrName); });
  ProducerSlice control;
  for (Operation *load : loads)
    control.addControl(load);
  // Persistent blocks take programs in turn, which is only fair if all are equally long.
  bool equalWork =
      llvm::none_of(llvm::seq(3), [&](int axis) { return control.usesProgramId(axis); });
  // Only a producer loads ahead from one program into the next.
  bool hasProducer = !loads.empty() && tile::targetOf(kernel).hasProducerRole();
  schedule.persistent =
      kernel.getPersistent().value_or(hasProducer && (equalWork || loopsSlide(loads)));
  if (hasProducer)
    schedule.resident = chooseResident(kernel, loads);

  bool mayPair = kernel.getCluster().value_or(2) == 2 && tile::targetOf(kernel).hasClusters() &&
                 !control.usesProgramId(0) && !mayWait(kernel);
  bool alongXOnly = false, alongY = false;
  for (Operation *load : llvm::make_filter_range(loads, isInLoop)) {
    ProducerSlice place;
    place.add(load);
    alongXOnly |= place.usesProgramId(0) && !place.usesProgramId(1);
    alongY |= place.usesProgramId(1);
    if (auto loop = load->getParentOfType<scf::ForOp>())
      schedule.reversed |= trendOf(loop.getUpperBound()) > 0 && trendOf(loop.getLowerBound()) == 0;
    auto tma = dyn_cast<TmaLoadOp>(load);
    if (tma && mayPair && !place.usesProgramId(0) && splitCopiesEvenly(tma))
      schedule.multicast.push_back(tma);
  }
  schedule.banded = alongXOnly && alongY;
  if (kernel.getCluster().value_or(1) > 1 && schedule.multicast.empty() &&
      kernel.getVariant() != tile::generalVariant)
    mlir::emitRemark(kernel.getLoc(), "'cluster' is ignored: only pairs of programs along axis 0 "
                                      "that load the same tiles for a dot can share them");
  return schedule;
}

/// Scalar index arithmetic that folds as it goes.
struct Arithmetic : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value number(int64_t value, unsigned bits) {
    return arith::ConstantIntOp::create(*this, value, bits);
  }
  template <typename Op>
  Value apply(Value left, Value right) {
    return createOrFold<Op>(left, right);
  }
  template <typename Op>
  Value apply(Value left, int64_t right) {
    return apply<Op>(left, number(right, left.getType().getIntOrFloatBitWidth()));
  }
  Value compare(arith::CmpIPredicate predicate, Value left, Value right) {
    return createOrFold<arith::CmpIOp>(predicate, left, right);
  }
  Value bounded(Value value, int64_t least) {
    return getConstantIntValue(value) ? value
                                      : tile::BoundedOp::create(*this, value, least, INT32_MAX);
  }
  /// A positive count that the stub computes, as an `i32`.
  Value count(Value value) {
    Value narrow = createOrFold<arith::TruncIOp>(getI32Type(), value);
    return getConstantIntValue(narrow) ? narrow : bounded(HostOp::create(*this, narrow), 1);
  }
  Value widen(Value value) { return createOrFold<arith::ExtUIOp>(getI64Type(), value); }
  /// For positive numbers.
  Value divideUp(Value value, Value divisor) {
    return apply<arith::AddIOp>(apply<arith::DivUIOp>(apply<arith::SubIOp>(value, 1), divisor), 1);
  }
  std::pair<Value, Value> divide(Value value, Value divisor) {
    Value quotient = apply<arith::DivUIOp>(bounded(value, 0), divisor);
    return {quotient, apply<arith::SubIOp>(value, apply<arith::MulIOp>(quotient, divisor))};
  }
};

/// Moves the launch's operations, and all else that is the same for every program, before `launch`.
void hoistInvariants(LaunchOp launch) {
  DenseSet<Operation *> below;
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(std::next(launch->getIterator()), launch->getBlock()->end()))) {
    bool varies = op.walk([&](Operation *inner) {
                      bool usesBelow = llvm::any_of(inner->getOperands(), [&](Value value) {
                        return below.contains(value.getDefiningOp());
                      });
                      return usesBelow || isa<tile::ProgramIdOp>(inner) ||
                                     llvm::any_of(inner->getResults(), tile::isTile)
                                 ? WalkResult::interrupt()
                                 : WalkResult::advance();
                    }).wasInterrupted();
    if (isa<tile::GridOp, tile::ExtentOp, tile::RequireOp, tile::GuardOp>(op) ||
        (!varies && isMemoryEffectFree(&op)))
      op.moveBefore(launch);
    else
      below.insert(&op);
  }
}

class Mapper {
public:
  explicit Mapper(tile::KernelOp kernel)
      : kernel(kernel), schedule(chooseSchedule(kernel)), b(kernel.getLoc(), kernel.getContext()) {}

  void run() {
    b.setInsertionPointToStart(&kernel.getBlock());
    tile::GridOp grid = *kernel.getBlock().getOps<tile::GridOp>().begin();
    for (Value size : grid.getOperands()) {
      wideSizes.push_back(materializeInvariant(b, size));
      sizes.push_back(b.count(wideSizes.back()));
    }
    Value plane = b.apply<arith::MulIOp>(wideSizes[0], wideSizes[1]),
          programs = b.apply<arith::MulIOp>(plane, wideSizes[2]);
    planeSize = b.count(plane);
    if (schedule.banded)
      bandSize = b.count(
          b.apply<arith::MulIOp>(b.apply<arith::MinSIOp>(wideSizes[0], bandHeight), wideSizes[1]));
    Value cluster = chooseCluster(programs),
          blocks = schedule.persistent ? countBlocks(programs, cluster) : programs;
    Value end = schedule.persistent ? b.count(programs) : Value(),
          step = schedule.persistent ? b.count(blocks) : Value();
    kernel.walk([&, counts = llvm::map_to_vector(sizes, [&](Value size) { return b.widen(size); })](
                    tile::NumProgramsOp op) { op.replaceAllUsesWith(counts[op.getAxis()]); });
    auto launch =
        LaunchOp::create(b, blocks, cluster, warpsOf(kernel) * warpSize, 0, schedule.resident);
    hoistInvariants(launch);

    b.setInsertionPointAfter(launch);
    Value number = BlockIdOp::create(b);
    if (schedule.persistent) {
      auto loop = scf::ForOp::create(b, number, end, step);
      loop->setAttr(programsAttrName, b.getUnitAttr());
      loop.getBody()->getOperations().splice(
          loop.getBody()->begin(), kernel.getBlock().getOperations(),
          std::next(loop->getIterator()), kernel.getBlock().end());
      b.setInsertionPointToStart(loop.getBody());
      number = loop.getInductionVar();
    }
    SmallVector<Value> ids = placeOf(number);
    kernel.walk([&](Operation *op) {
      if (auto id = dyn_cast<tile::ProgramIdOp>(op))
        id.replaceAllUsesWith(ids[id.getAxis()]);
      if (isa<tile::ProgramIdOp, tile::NumProgramsOp>(op))
        op->erase();
    });
  }

private:
  /// Sharing loads costs a little on a small problem. It pays on a large one, with large tiles,
  /// and wherever rows straddle cache lines.
  Value chooseCluster(Value programs) {
    Value one = b.number(1, 64), zero = b.number(0, 64);
    if (schedule.multicast.empty())
      return one;
    using Is = arith::CmpIPredicate;
    Value pairs = b.compare(Is::eq, b.apply<arith::AndIOp>(wideSizes[0], 1), zero);
    if (!kernel.getCluster()) {
      Value strayBytes = zero;
      kernel.walk([&](TmaLoadOp load) {
        if (load->hasAttr(guestAttrName))
          return;
        auto map = load.getMap().getDefiningOp<TensorMapOp>();
        Value stride = materializeInvariant(
            b, map.getTensor().getDefiningOp<tile::TensorOp>().getStrides()[map.getAxes()[1]]);
        strayBytes = b.apply<arith::OrIOp>(
            strayBytes,
            b.apply<arith::MulIOp>(stride, tile::byteWidthOf(load.getType().getElementType())));
      });
      Value aligned = b.compare(Is::eq, b.apply<arith::AndIOp>(strayBytes, 127), zero);
      bool isLarge = false;
      kernel.walk([&](WgmmaOp dot) { isLarge |= dot.getType().getNumElements() >= 128 * 256; });
      Value quarterWaves =
          b.createOrFold<arith::SelectOp>(aligned, b.number(isLarge ? 3 : 24, 64), b.number(3, 64));
      pairs = b.apply<arith::AndIOp>(
          pairs, b.compare(Is::sge, b.apply<arith::MulIOp>(programs, 4),
                           b.apply<arith::MulIOp>(quarterWaves, tile::NumSmsOp::create(b))));
    }
    Value cluster = b.createOrFold<arith::SelectOp>(pairs, b.number(2, 64), one);
    if (!isConstantIntValue(cluster, 1)) {
      Value size = b.count(cluster);
      for (TmaLoadOp load : schedule.multicast)
        load.getClusterMutable().assign(size);
    }
    return cluster;
  }

  /// As many whole clusters as the device holds at once. Where a block has an SM to itself, fewer
  /// that take no more rounds leave the others more of the cache and the power.
  Value countBlocks(Value programs, Value cluster) {
    int64_t perSm =
        schedule.resident ? schedule.resident : std::clamp<int64_t>(32 / warpsOf(kernel), 1, 16);
    Value room =
        b.apply<arith::MaxSIOp>(b.apply<arith::MulIOp>(tile::NumSmsOp::create(b), perSm), cluster);
    Value clusters = b.apply<arith::DivUIOp>(room, cluster);
    if (perSm == 1) {
      Value jobs = b.apply<arith::MaxSIOp>(b.apply<arith::DivUIOp>(programs, cluster), 1);
      clusters = b.divideUp(jobs, b.divideUp(jobs, clusters));
    }
    return b.apply<arith::MinSIOp>(programs, b.apply<arith::MulIOp>(clusters, cluster));
  }

  /// The ids of the program that comes `number`th. Programs 2i and 2i + 1 are neighbours along x if
  /// that size is even.
  SmallVector<Value> placeOf(Value number) {
    Value x = number, y = b.number(0, 32), z = y;
    if (!isConstantIntValue(sizes[2], 1))
      std::tie(z, x) = b.divide(x, planeSize);
    if (schedule.banded) {
      auto [band, within] = b.divide(x, bandSize);
      Value top = b.apply<arith::MulIOp>(band, bandHeight);
      std::tie(y, x) = b.divide(
          within, b.apply<arith::MinUIOp>(b.apply<arith::SubIOp>(sizes[0], top), bandHeight));
      x = b.apply<arith::AddIOp>(x, top);
    } else if (!isConstantIntValue(sizes[1], 1)) {
      std::tie(y, x) = b.divide(x, sizes[0]);
    }
    if (schedule.reversed)
      x = b.apply<arith::SubIOp>(b.apply<arith::SubIOp>(sizes[0], 1), x);
    return llvm::map_to_vector(ValueRange{x, y, z},
                               [&](Value id) { return b.widen(b.bounded(id, 0)); });
  }

  tile::KernelOp kernel;
  Schedule schedule;
  Arithmetic b;
  SmallVector<Value> wideSizes, sizes;
  Value planeSize, bandSize;
};

struct MapGrid : impl::MapGridBase<MapGrid> {
  void runOnOperation() override { Mapper(getOperation()).run(); }
};

} // namespace
} // namespace tric::gpu
