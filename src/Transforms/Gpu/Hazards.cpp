#include "Hazards.h"

#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Dialect/Tile/Raised.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace tric::gpu {

static SharedAccess sharedAccess(Operation *owner, int64_t bytes, bool writes) {
  int64_t offset = owner->getAttrOfType<IntegerAttr>(offsetAttrName).getInt();
  return {offset, offset + bytes, writes};
}

static GlobalAccess globalAccess(Operation *op, Value memory) {
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  bool reads = isa<tile::LoadOp, tile::GatherOp>(op);
  bool commutes = atomic && atomic.use_empty() && atomic.getKind() != tile::AtomicKind::Exchange &&
                  atomic.getKind() != tile::AtomicKind::CompareExchange;
  bool writes = !reads && !(atomic && atomic.getKind() == tile::AtomicKind::Load);
  return {rootsOf(memory),
          isReadOnly(memory),
          writes,
          !reads && !tile::isTile(dataOf(op)),
          commutes ? int(atomic.getKind()) : -1,
          op};
}

/// A channel's own barriers guard its slots, so those are left out.
static void addBufferReads(Effects &effects, Operation *op) {
  for (Value operand : op->getOperands()) {
    if (!isa<SharedType>(operand.getType()) || isa<ViewOp, RingSlotOp, CopyOp>(op))
      continue;
    if (auto staged = bufferOf(operand).getDefiningOp<ToSharedOp>())
      effects.shared.push_back(sharedAccess(staged, staged.getType().getPanels().bytes(), false));
    else if (auto ring = bufferOf(operand).getDefiningOp<RingOp>())
      effects.shared.push_back(sharedAccess(ring, ring.bytes(), false));
  }
}

/// The reads of the wgmma that `loop`, if it is one, leaves in flight.
static void addCarriedReads(Effects &effects, Operation *loop) {
  if (isa_and_nonnull<scf::ForOp>(loop))
    loop->walk([&](WgmmaOp dot) {
      if (llvm::any_of(dot->getUsers(), llvm::IsaPred<scf::YieldOp>))
        addBufferReads(effects, dot);
    });
}

OpEffects effectsOf(Operation *op) {
  OpEffects effects;
  // A combiner may read memory too.
  op->walk([&](Operation *inner) {
    if (Value memory = memoryOf(inner))
      effects.entry.global.push_back(globalAccess(inner, memory));
  });
  addBufferReads(effects.entry, op);
  if (auto staged = dyn_cast<ToSharedOp>(op))
    effects.entry.shared.push_back(sharedAccess(op, staged.getType().getPanels().bytes(), true));
  effects.exit = effects.entry;
  // A ring's waits order its copies with its own readers, but not with its memory's earlier users.
  if (auto ring = dyn_cast<RingOp>(op))
    effects.entry.shared.push_back(sharedAccess(op, ring.bytes(), true));
  if (auto wait = dyn_cast<WgmmaWaitOp>(op)) {
    // A wait starts no access, so it needs no barrier. But the reads that it ends have gone on past
    // any barrier since their start, those of a dot from an earlier iteration too.
    effects.entry = {};
    addCarriedReads(effects.exit, op->getParentOp());
    for (Value value : wait.getValues())
      addCarriedReads(effects.exit, value.getDefiningOp());
  }

  if (auto store = dyn_cast<TmaStoreOp>(op)) {
    // It has its tensor and its staging to itself, so only working in place can disturb it.
    Value tensor = store.getMap().getDefiningOp<TensorMapOp>().getTensor();
    effects.entry.global.push_back({rootsOf(tensor), false, true, false,
                                    store.getAdds() ? int(tile::AtomicKind::Add) : -1, nullptr});
    effects.synchronizes = store.getOrdered();
    if (store.getOrdered())
      effects.entry.global.clear();
  } else if (op->hasAttr(offsetAttrName) && !isa<ToSharedOp, ChannelOp, RingOp>(op)) {
    int64_t bytes = scratchBytes(op);
    effects.entry.shared.push_back(sharedAccess(op, bytes, true));
    effects.exit.shared.push_back(sharedAccess(op, bytes, false));
    effects.synchronizes = true;
  }
  effects.synchronizes |= isa<BarrierOp, AwaitCopiesOp>(op);
  return effects;
}

bool mayWriteGlobal(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<tile::StoreOp, tile::ScatterOp, tile::AtomicOp, TmaStoreOp>(inner)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static Value withoutHints(Value value) {
  while (isa_and_nonnull<tile::MultipleOfOp, tile::BoundedOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// Whether two pointers lie equally far into their parameters.
static bool haveSameOffset(Value first, Value second) {
  first = withoutHints(first), second = withoutHints(second);
  Operation *a = first.getDefiningOp(), *b = second.getDefiningOp();
  auto isParameter = [](Value value) {
    return isa<BlockArgument>(value) && isa<tile::KernelOp>(value.getParentBlock()->getParentOp());
  };
  if (first == second || (isParameter(first) && isParameter(second)))
    return true;
  return a && b && a->getName() == b->getName() && isa<tile::AddPtrOp, tile::SplatOp>(a) &&
         llvm::equal(a->getOperands().drop_front(), b->getOperands().drop_front()) &&
         haveSameOffset(a->getOperand(0), b->getOperand(0));
}

/// Whether no two elements of a slice are the same memory, as a stride of zero would make them.
static bool hasDistinctElements(Operation *access, tile::TensorOp tensor) {
  // A raised tensor has the strides of a gather's indices, and not those of its parameter.
  auto roots = tensor->hasAttr(tile::raisedAttrName) ? std::nullopt : rootsOf(tensor);
  if (roots && llvm::all_of(*roots, [](BlockArgument root) {
        auto kernel = cast<tile::KernelOp>(root.getOwner()->getParentOp());
        return kernel.getParam(root.getArgNumber()).getKind() == tile::ParamKind::Tensor;
      }))
    return true;
  if (!llvm::all_of(Shape(access->getAttrOfType<DenseI64ArrayAttr>("steps")),
                    [](int64_t step) { return step == 1; }))
    return false;
  // From the last side on, each stride must pass all that the later sides reach.
  int64_t reach = 0;
  Shape axes = access->getAttrOfType<DenseI64ArrayAttr>("axes");
  for (auto [side, axis] : llvm::reverse(llvm::zip(tile::shapeOf(dataOf(access)), axes))) {
    if (side == 1)
      continue;
    int64_t stride = getConstantIntValue(withoutHints(tensor.getStrides()[axis])).value_or(0);
    if (stride <= reach || stride > INT32_MAX)
      return false;
    reach += stride * (side - 1);
  }
  return true;
}

/// Whether each element that both touch is touched by one thread, were their parameters the same
/// memory.
static bool haveSamePattern(Operation *first, Operation *second) {
  if (!first || !second)
    return false;
  Value a = dataOf(first), b = dataOf(second);
  if (tile::shapeOf(a) != tile::shapeOf(b) ||
      tile::byteWidthOf(a.getType()) != tile::byteWidthOf(b.getType()) ||
      layoutOf(a) != layoutOf(b) || layoutOf(a).hasReplicas())
    return false;
  auto left = memoryOf(first).getDefiningOp<tile::TensorOp>(),
       right = memoryOf(second).getDefiningOp<tile::TensorOp>();
  if (!left || !right) {
    // Pointers are known to be distinct only where they are all contiguous.
    return !left && !right && accessOf(first).getRun() >= numElements(tile::shapeOf(a)) &&
           haveSameOffset(memoryOf(first), memoryOf(second));
  }
  auto offsetsOf = [](Operation *op, tile::TensorOp tensor) {
    return op->getOperands().slice(1, tensor.getType().getRank());
  };
  return haveSameOffset(left.getBase(), right.getBase()) &&
         llvm::equal(left.getStrides(), right.getStrides()) &&
         llvm::equal(offsetsOf(first, left), offsetsOf(second, right)) &&
         first->getAttr("axes") == second->getAttr("axes") &&
         first->getAttr("steps") == second->getAttr("steps") && hasDistinctElements(first, left);
}

static bool conflict(const GlobalAccess &earlier, const GlobalAccess &later) {
  bool shareRoot =
      !earlier.roots || !later.roots || llvm::any_of(*earlier.roots, [&](BlockArgument root) {
        return llvm::is_contained(*later.roots, root);
      });
  // Working in place, any output may be the memory of an input that was read earlier.
  bool ordered = earlier.readOnlyMemory
                     ? later.writes
                     : shareRoot && (earlier.writes || later.writes) && !later.readOnlyMemory;
  return ordered && !(earlier.byFirstThread && later.byFirstThread) &&
         (earlier.commutes < 0 || earlier.commutes != later.commutes) &&
         !haveSamePattern(earlier.pattern, later.pattern);
}

bool conflict(const Effects &earlier, const Effects &later,
              function_ref<bool(BlockArgument, BlockArgument)> areDistinct) {
  auto isSingle = [](const GlobalAccess &access) {
    return access.roots && access.roots->size() == 1;
  };
  for (const SharedAccess &second : later.shared)
    for (const SharedAccess &first : earlier.shared)
      if ((first.writes || second.writes) && first.begin < second.end && second.begin < first.end)
        return true;
  for (const GlobalAccess &second : later.global)
    for (const GlobalAccess &first : earlier.global)
      if (conflict(first, second) &&
          !(first.readOnlyMemory && isSingle(first) && isSingle(second) &&
            areDistinct(first.roots->front(), second.roots->front())))
        return true;
  return false;
}

void merge(Effects &into, const Effects &more) {
  for (const SharedAccess &access : more.shared)
    if (!llvm::is_contained(into.shared, access))
      into.shared.push_back(access);
  // Accesses of one kind become one entry, which keeps a long kernel's list short.
  for (const GlobalAccess &access : more.global) {
    auto *known = llvm::find_if(into.global, [&](const GlobalAccess &other) {
      return other.roots == access.roots && other.writes == access.writes &&
             other.byFirstThread == access.byFirstThread && other.commutes == access.commutes;
    });
    if (known == into.global.end())
      into.global.push_back(access);
    else if (known->pattern != access.pattern && !haveSamePattern(known->pattern, access.pattern))
      known->pattern = nullptr;
  }
}

} // namespace tric::gpu
