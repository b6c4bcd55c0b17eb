// Reads off the final GPU IR which path an operation got, and what stood in the way of a faster
// one.

#include "Report.h"
#include "tric/Analysis/Roots.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Analysis/Vectors.h"
#include "tric/Dialect/TileGpu/MapSteps.h"
#include "tric/Support/Array.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::formatv;

namespace tric {
namespace {

constexpr int64_t fullVectorBytes = 16;

tile::KernelOp kernelOf(Operation *op) { return op->getParentOfType<tile::KernelOp>(); }
bool isFast(Operation *op) { return kernelOf(op).getVariant() == "fast"; }
std::string shapeText(ArrayRef<int64_t> shape) { return formatShape(shape.vec()); }

/// Such as "load A [128, 64]".
std::string subject(StringRef verb, Value memory, ArrayRef<int64_t> shape) {
  SmallVector<StringRef> names;
  for (BlockArgument root : rootsOf(memory).value_or(SmallVector<BlockArgument>()))
    names.push_back(cast<tile::KernelOp>(root.getOwner()->getParentOp())
                        .getParam(root.getArgNumber())
                        .getName());
  return formatv("{0} {1}{2}", verb, names.empty() ? "memory" : llvm::join(names, " or "),
                 shape.empty() ? "" : " " + shapeText(shape));
}

Value tensorOf(Value map) { return map.getDefiningOp<gpu::TensorMapOp>().getTensor(); }

/// Whether `buffer` is a ring that is filled only where its load stood.
bool isFilledInPlace(Value buffer) {
  return buffer.getDefiningOp<gpu::RingOp>() &&
         llvm::none_of(buffer.getUsers(), [&](Operation *user) {
           return isa<gpu::CopyOp>(user) && user->getBlock() != buffer.getParentBlock();
         });
}

/// The depth of the ring or channel that a buffer belongs to.
std::string stagesOf(Value buffer) {
  if (isFilledInPlace(buffer))
    return "where it stands";
  if (auto ring = gpu::bufferOf(buffer).getDefiningOp<gpu::RingOp>())
    return ring.getSlots() == 1 ? "1 stage, in turns with the loop's other loads"
                                : std::to_string(ring.getSlots()) + " stages";
  Value channel = gpu::bufferOf(buffer).getDefiningOp<gpu::AcquireOp>().getChannel();
  int64_t slots = channel.getDefiningOp<gpu::ChannelOp>().getSlots();
  return formatv("{0} stage{1}", slots, slots == 1 ? "" : "s");
}

template <typename Op>
Op userOf(Operation *op) {
  auto found = llvm::find_if(op->getUsers(), llvm::IsaPred<Op>);
  return found == op->getUsers().end() ? Op() : cast<Op>(*found);
}

//===--- Loads and stores ---===//

/// The bytes that one thread moves at once.
int64_t vectorBytes(Operation *op) {
  return gpu::vectorWidth(op) * tile::byteWidthOf(gpu::dataOf(op).getType());
}

/// Why the addresses themselves allow no full vector, if they do not.
std::optional<std::string> whyUnaligned(Operation *op) {
  Value data = gpu::dataOf(op);
  gpu::AccessAttr access = gpu::accessOf(op);
  int64_t wanted = fullVectorBytes / tile::byteWidthOf(data.getType());
  int64_t side = tile::shapeOf(data)[access.getAxis()];
  if (access.getWidth() >= wanted)
    return std::nullopt;
  if (access.getRun() == 1 && side > 1)
    return "neighbouring elements are not known to be neighbours in memory; slice the tensor's "
           "last axis, with no step";
  if (side % wanted)
    return formatv("the tile's side along memory is {0}; make it a multiple of {1}", side, wanted);
  return formatv("a row's start{0} is not known to be a multiple of {1} elements; if it is, say so "
                 "with 'multiple_of' or 'require'",
                 maskOf(op) ? ", its end or the mask's edge" : " or end", wanted);
}

std::string whyNarrow(Operation *op) {
  Value data = gpu::dataOf(op);
  int64_t bytes = numElements(tile::shapeOf(data)) * tile::byteWidthOf(data.getType());
  if (bytes <= gpu::layoutOf(data).threads() * vectorBytes(op))
    return "the tile is too small to give each thread more; use a larger one, or fewer warps";
  return whyUnaligned(op).value_or(
      "the tile keeps the layout that a dot or another access chose, which saves a conversion");
}

template <typename Op>
std::optional<std::string> whyNoTmaForSlice(Op slice) {
  // The bounds of a part have become a mask by now.
  if (slice.getMask())
    return "it has a mask, or lies in an '.at' that may start below zero or cuts the last axis; "
           "slice the whole tensor, which is bounds-checked, or '.at[max(first, 0):end]'";
  if (int64_t rank = slice.getTensor().getType().getRank(); rank < 2 || rank > 5)
    return "the tensor needs a rank from 2 to 5";
  for (Value size : slice.getTensorOp().getSizes())
    if (getConstantIntValue(size) > gpu::mostTmaSize)
      return "an index is not known to be below 2^30; mask it, or slice a tensor that is no longer";
  for (Value stride : slice.getTensorOp().getStrides())
    if (getConstantIntValue(stride).value_or(1) < 1)
      return "a stride is not positive";
  int64_t mostStep = isa<tile::LoadOp>(*slice) ? gpu::mostMapStep : 1;
  if (llvm::any_of(slice.getSteps(), [&](int64_t step) { return step > mostStep; }))
    return "a slice has a step; only a load's may, of up to 8";
  return whyUnaligned(slice);
}

/// What TMA cannot do for this access, if anything.
std::optional<std::string> whyNoTma(Operation *op) {
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return whyNoTmaForSlice(load);
  if (auto store = dyn_cast<tile::StoreOp>(op))
    return whyNoTmaForSlice(store);
  return "it goes through index tiles or pointers; use slices where you can";
}

/// Whether a tile is what tensor cores left, but for elementwise and shape operations.
bool comesFromFragments(Value tile) {
  while (!holdsFragments(gpu::layoutOf(tile))) {
    Operation *op = tile.getDefiningOp();
    if (!op || !(gpu::isMove(op) || op->hasTrait<OpTrait::Elementwise>()) || !op->getNumOperands())
      return false;
    tile = op->getOperand(0);
  }
  return true;
}

std::string whyNoTmaStore(Operation *store) {
  auto disturbs = [&](Operation *op) {
    auto atomic = dyn_cast<tile::AtomicOp>(op);
    return (atomic && atomic.releases()) ||
                   (op != store && memoryOf(op) && mayAlias(memoryOf(op), memoryOf(store)))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (std::optional<std::string> reason = whyNoTma(store))
    return *reason;
  if (kernelOf(store).walk(disturbs).wasInterrupted())
    return "the kernel has another access to this tensor, or an atomic that releases";
  if (!gpu::accessOf(store).getNonnegative())
    return "an offset may be negative; if it is not, say so with 'assume'";
  return "the dot's rows must stay in their order, in groups of 16, and each must lie along at "
         "least 32 bytes of a tensor that is known at the launch";
}

std::string whyNoTmaAddition(tile::AtomicOp atomic) {
  if (atomic.getKind() != tile::AtomicKind::Add || !getElementTypeOrSelf(atomic).isF32())
    return "it can only add, and only f32";
  if (!atomic.use_empty())
    return "the old values are used";
  if (atomic.getOrdering() != tile::Ordering::Relaxed || atomic.getSystem())
    return "it needs sem=\"relaxed\" and the default scope";
  if (!atomic.getTensor())
    return "its place is not a whole slice; use one with no mask or step, which cannot start below "
           "zero";
  return "the slice must be aligned, with the dot's rows in their order, and the kernel may have "
         "no other kind of access to this tensor, and no atomic that releases";
}

/// Whether `staged` may follow an atomic that acquires, in the same program.
bool followsAcquire(gpu::ToSharedOp staged) {
  bool acquired = false, found = false;
  kernelOf(staged).walk([&](Operation *op) {
    auto atomic = dyn_cast<tile::AtomicOp>(op);
    acquired |= atomic && atomic.acquires();
    // A loop is visited after its body, which it may run again.
    bool repeats = isa<LoopLikeOpInterface>(op) && !op->hasAttr(gpu::programsAttrName);
    found |= acquired && (op == staged || (repeats && op->isAncestor(staged)));
  });
  return found;
}

std::string whyNotPipelined(Operation *load, gpu::ToSharedOp staged) {
  auto gather = dyn_cast<tile::GatherOp>(load);
  Value other = gather ? gather.getOther() : cast<tile::LoadOp>(load).getOther();
  bool hasProducer = tile::targetOf(load).hasProducerRole();
  if (hasProducer && gpu::warpsOf(load) > 16)
    return "the loading warps need room in the block; use at most 16 warps";
  if (followsAcquire(staged))
    return "no read may move above an atomic that acquires; use sem=\"relaxed\" if that suffices";
  if (!isReadOnly(memoryOf(load)))
    return "the kernel may write this memory; read it from an input parameter";
  if (other && !matchPattern(other, m_PosZeroFloat()) && !matchPattern(other, m_Zero()))
    return "'other' is not zero; load zeros, and use 'where' on the dot's result";
  if (staged.getZeroFill())
    return "the dot's depth is padded; make it a multiple of 32 bytes";
  if (gpu::accessOf(load).getAxis() != staged.getType().getInner())
    return "the dot needs another axis to be contiguous; store the tensor transposed";
  if (!hasProducer && gpu::isRealigned(load))
    return *whyUnaligned(load);
  if (!hasProducer && vectorBytes(load) < gpu::leastCopyBytes)
    return whyNarrow(load);
  return (hasProducer ? whyNoTma(load) : std::nullopt)
      .value_or("its place depends on what the kernel computes, or shared memory "
                "has no room; index by scalars, or use smaller tiles");
}

/// Whether shape operations and run-time slices alone lead from a tile to a dot's buffer.
bool isCutForDot(Value tile) {
  return llvm::any_of(tile.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    bool cuts = gpu::isMove(user) || (isa<tile::TakeOp>(user) && use.getOperandNumber() == 0);
    return cuts && (userOf<gpu::ToSharedOp>(user) || isCutForDot(user->getResult(0)));
  });
}

Path atomicPath(tile::AtomicOp atomic) {
  Path path{subject("atomic on", memoryOf(atomic), tile::shapeOf(atomic)) + ": in global memory"};
  Value value = atomic.getValue();
  if (isFast(atomic) && tile::targetOf(atomic).hasTma() && value && tile::isTile(value) &&
      comesFromFragments(value))
    path.hints.push_back("no TMA: " + whyNoTmaAddition(atomic));
  return path;
}

Path accessPath(Operation *op) {
  ArrayRef<int64_t> shape = tile::shapeOf(gpu::dataOf(op));
  bool reads = isa<tile::LoadOp, tile::GatherOp>(op);
  Path path{subject(reads ? "load" : "store", memoryOf(op), shape) + ": "};
  if (numElements(shape) == 1)
    return {path.text + "one element"};

  int64_t bytes = vectorBytes(op);
  auto copy = userOf<gpu::CopyOp>(op);
  auto staged = userOf<gpu::ToSharedOp>(op);
  if (copy)
    path.text += formatv("cp.async of {0} bytes{1}, {2}", bytes,
                         gpu::isRealigned(op) ? " where rows are aligned, else realigned" : "",
                         stagesOf(copy.getBuffer()));
  else
    path.text += formatv("{0}-byte vectors{1}{2}", bytes, gpu::isRealigned(op) ? ", realigned" : "",
                         staged ? ", then to shared memory" : "");
  // What the general variant lacks, the fast one's conditions say.
  if (!isFast(op))
    return path;
  std::string reason;
  if (copy && !tile::targetOf(op).hasTma()) {
    auto loop = op->getParentOfType<LoopLikeOpInterface>();
    if (isFilledInPlace(copy.getBuffer()) && loop && !loop->hasAttr(gpu::programsAttrName))
      path.hints.emplace_back(isa<scf::ForOp>(op->getParentOp())
                                  ? "not pipelined: shared memory has no room for a second stage, "
                                    "the schedule asks for one, or its place depends on a variable "
                                    "of the loop; use smaller tiles, and index by the counter"
                                  : "not pipelined: it stands in a branch, or in a loop that may "
                                    "end early; load it in the body of a plain 'for'");
  } else if (copy) {
    reason = whyNoTma(op).value_or("its tensor or its place is not known at the launch, or a side "
                                   "of the tile cannot be cut into boxes of up to 256");
    path.hints.push_back("no TMA: " + reason);
  } else if (staged) {
    reason = whyNotPipelined(op, staged);
    path.hints.push_back("not pipelined: " + reason);
  } else if (reads && isCutForDot(op->getResult(0))) {
    path.hints.emplace_back(
        "not pipelined: a dot takes it only after its elements have moved, as in a slice at a "
        "run-time place; load just the dot's operand, by slicing the tensor");
  } else if (!reads && tile::targetOf(op).hasTma() && comesFromFragments(gpu::dataOf(op))) {
    reason = whyNoTmaStore(op);
    path.hints.push_back("no TMA: " + reason);
  }
  if (bytes < fullVectorBytes && whyNarrow(op) != reason)
    path.hints.push_back("no 16-byte vectors: " + whyNarrow(op));
  else if (gpu::isRealigned(op) && whyUnaligned(op) != reason)
    path.hints.push_back("realigned: " + *whyUnaligned(op));
  return path;
}

Path fillPath(gpu::FillOp fill) {
  return {subject("load", tensorOf(fill.getMap()), fill.getBuffer().getType().getShape()) +
          ": TMA, " + stagesOf(fill.getBuffer()) +
          (fill.getMulticast() ? ", multicast where the launch has clusters" : "")};
}

Path tmaStorePath(gpu::TmaStoreOp store) {
  return {subject(store.getAdds() ? "atomic on" : "store", tensorOf(store.getMap()),
                  tile::shapeOf(store.getValue())) +
          ": TMA"};
}

//===--- Dots ---===//

Path wgmmaPath(gpu::WgmmaOp dot) {
  constexpr int64_t mostColumns = 256;
  WgmmaSplit split = dot.getSplit().getSplit();
  ArrayRef<int64_t> shape = tile::shapeOf(dot.getResult());
  Path path{formatv("dot {0}: wgmma m64n{1}k{2}{3}{4}", shapeText(shape),
                    std::min(split.columns, mostColumns),
                    32 / tile::byteWidthOf(dot.getRhs().getType().getElementType()),
                    dot.getTransposed() ? ", transposed" : "",
                    tile::isTile(dot.getLhs()) ? ", left operand in registers" : "")};
  int64_t groups = gpu::warpsOf(dot) / warpsPerGroup;
  if (split.paddedRows() * split.paddedColumns() > numElements(shape))
    path.hints.push_back(formatv("padded to {0} by {1}: rows come in 64s, and columns in 8s",
                                 split.paddedRows(), split.paddedColumns()));
  if (split.down * split.across < groups)
    path.hints.push_back(formatv("only {0} of {1} warpgroups have work; use fewer warps",
                                 split.down * split.across, groups));
  return path;
}

Path mmaPath(gpu::MmaOp dot) {
  ArrayRef<int64_t> shape = tile::shapeOf(dot.getResult());
  std::string start = "dot " + shapeText(shape);
  if (!dot.getTensorCores())
    return {start + ": FMA",
            {"no tensor cores: f32 is multiplied in full; use precision=\"tf32\" or \"tf32x3\", "
             "or 16-bit operands"}};
  Path path{start + ": mma.sync"};
  auto rhs = dyn_cast<gpu::SharedType>(dot.getRhs().getType());
  Type element = rhs ? rhs.getElementType() : getElementTypeOrSelf(dot.getRhs());
  if (element.isFloat(8) && !tile::targetOf(dot).hasFloat8())
    path.text += ", on operands widened to f16";
  // The steps of a staggered dot have both in registers, but read both from shared memory.
  if (rhs && tile::isTile(dot.getLhs()))
    path.text += ", left operand in registers";
  if (!rhs && !tile::isTile(dot.getLhs()))
    path.text += ", right operand in registers";
  if (!tile::targetOf(dot).hasWgmma() || dot.getType().getElementType().isF64())
    return path;
  path.hints.emplace_back(shape.size() > 2 ? "no wgmma: it has a batch axis; put that in the grid"
                                           : "no wgmma: it needs a multiple of 4 warps");
  return path;
}

//===--- Shared memory ---===//

std::optional<Path> operandPath(gpu::ToSharedOp staged) {
  if (isa_and_nonnull<tile::LoadOp, tile::GatherOp>(staged.getSource().getDefiningOp()))
    return std::nullopt;
  return Path{formatv("operand {0}: from registers to {1} bytes of shared memory",
                      shapeText(tile::shapeOf(staged.getSource())),
                      staged.getType().getPanels().bytes())};
}

std::optional<Path> scratchPath(Operation *op) {
  int64_t bytes = op->hasAttr(gpu::offsetAttrName) ? gpu::scratchBytes(op) : 0;
  if (!bytes)
    return std::nullopt;
  bool converts = isa<gpu::ConvertOp>(op);
  Path path{formatv("{0} {1}: through {2} bytes of shared memory",
                    converts ? "layout conversion" : op->getName().stripDialect(),
                    shapeText(tile::shapeOf(op->getOperand(0))), bytes)};
  if (converts && isFast(op))
    path.hints.emplace_back("where this tile is made and where it is used, different threads hold "
                            "each element");
  return path;
}

} // namespace

std::optional<Path> pathOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<Path>>(op)
      .Case<tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp>(
          [](Operation *access) { return accessPath(access); })
      .Case<tile::AtomicOp>(atomicPath)
      .Case<gpu::FillOp>(fillPath)
      .Case<gpu::TmaStoreOp>(tmaStorePath)
      .Case<gpu::WgmmaOp>(wgmmaPath)
      .Case<gpu::MmaOp>(mmaPath)
      .Case<gpu::ToSharedOp>(operandPath)
      .Default([](Operation *other) { return scratchPath(other); });
}

} // namespace tric
