#include "tric/Analysis/Roots.h"

#include "tric/Dialect/Tile/Tile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tric {

static bool holdsPointers(Value value) {
  return isa<tile::PointerType, tile::MemoryType>(getElementTypeOrSelf(value));
}

/// The values whose pointers may end up in `value`. Empty if there is no telling.
static SmallVector<Value> sourcesOf(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *parent = argument.getOwner()->getParentOp();
    unsigned index = argument.getArgNumber();
    if (auto loop = dyn_cast<scf::ForOp>(parent))
      return {loop.getInitArgs()[index - 1], loop.getYieldedValues()[index - 1]};
    if (auto loop = dyn_cast<scf::WhileOp>(parent)) {
      if (argument.getOwner() == loop.getAfterBody())
        return {loop.getConditionOp().getArgs()[index]};
      return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
    }
    return {};
  }
  Operation *op = value.getDefiningOp();
  unsigned index = cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getRegionIterArg(index)};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getArgs()[index]};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.thenYield().getOperand(index), branch.elseYield().getOperand(index)};
  if (op->getNumRegions() || !isMemoryEffectFree(op))
    return {};
  return llvm::filter_to_vector(op->getOperands(), holdsPointers);
}

std::optional<SmallVector<BlockArgument>> rootsOf(Value pointerOrTensor) {
  SmallVector<BlockArgument> roots;
  llvm::SmallSetVector<Value, 16> found;
  found.insert(pointerOrTensor);
  for (size_t next = 0; next < found.size(); ++next) {
    auto argument = dyn_cast<BlockArgument>(found[next]);
    if (argument && isa<tile::KernelOp>(argument.getOwner()->getParentOp())) {
      roots.push_back(argument);
      continue;
    }
    SmallVector<Value> sources = sourcesOf(found[next]);
    if (sources.empty())
      return std::nullopt;
    found.insert_range(sources);
  }
  return roots;
}

bool isReadOnly(Value pointerOrTensor) {
  auto roots = rootsOf(pointerOrTensor);
  return roots && llvm::all_of(*roots, [](BlockArgument root) {
           auto kernel = cast<tile::KernelOp>(root.getOwner()->getParentOp());
           return kernel.getParam(root.getArgNumber()).getAccess() == tile::Access::In;
         });
}

bool mayAlias(Value first, Value second) {
  auto left = rootsOf(first), right = rootsOf(second);
  return !left || !right ||
         llvm::any_of(*left, [&](BlockArgument root) { return llvm::is_contained(*right, root); });
}

Value memoryOf(Operation *access) {
  return TypeSwitch<Operation *, Value>(access)
      .Case<tile::LoadOp, tile::StoreOp>([](auto op) { return op.getTensor(); })
      .Case<tile::GatherOp, tile::ScatterOp, tile::AtomicOp>(
          [](auto op) { return op.getPointer(); })
      .Default(Value());
}

Type accessedType(Operation *access) {
  if (auto store = dyn_cast<tile::StoreOp>(access))
    return store.getValue().getType();
  if (auto scatter = dyn_cast<tile::ScatterOp>(access))
    return scatter.getValue().getType();
  return access->getResult(0).getType();
}

Value maskOf(Operation *access) {
  return TypeSwitch<Operation *, Value>(access)
      .Case<tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp, tile::AtomicOp>(
          [](auto op) { return op.getMask(); });
}

} // namespace tric
