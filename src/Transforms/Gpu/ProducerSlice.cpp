#include "ProducerSlice.h"

#include "Carried.h"
#include "tric/Analysis/Roots.h"
#include "tric/Dialect/TileGpu/TileGpu.h"

using namespace mlir;

namespace tric::gpu {

static bool isControlFlow(Operation *op) { return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op); }

void ProducerSlice::add(Value value) {
  values.insert(value);
  close();
}

void ProducerSlice::add(Operation *op) {
  ops.insert(op);
  close();
}

void ProducerSlice::addControl(Operation *op) {
  if (isControlFlow(op->getParentOp()))
    add(op->getParentOp());
}

void ProducerSlice::follow(Value value) {
  Operation *owner =
      value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
  if (isa<tile::KernelOp>(owner))
    return;
  ops.insert(owner);
  for (const Carried &carried : carriedBy(owner)) {
    if (!llvm::is_contained(carried.values, value))
      continue;
    values.insert_range(carried.values);
    for (OpOperand *source : carried.sources)
      values.insert(source->get());
  }
}

void ProducerSlice::close() {
  while (valuesDone < values.size() || opsDone < ops.size()) {
    if (valuesDone < values.size()) {
      follow(values[valuesDone++]);
      continue;
    }
    Operation *op = ops[opsDone++];
    if (isControlFlow(op->getParentOp()))
      ops.insert(op->getParentOp());
    if (auto loop = dyn_cast<scf::ForOp>(op))
      values.insert_range(ValueRange{loop.getLowerBound(), loop.getUpperBound(), loop.getStep(),
                                     loop.getInductionVar()});
    else if (auto loop = dyn_cast<scf::WhileOp>(op))
      values.insert(loop.getConditionOp().getCondition());
    else if (!isa<HostOp, TensorMapOp>(op))
      values.insert_range(op->getOperands());
  }
}

SmallVector<Operation *> ProducerSlice::reads() const {
  return llvm::filter_to_vector(ops, llvm::IsaPred<tile::LoadOp, tile::GatherOp>);
}

bool ProducerSlice::isIndependent() const {
  return llvm::all_of(ops, [](Operation *op) {
    if (isa<tile::LoadOp, tile::GatherOp>(op))
      return isReadOnly(memoryOf(op));
    bool cheap = op->hasTrait<OpTrait::Elementwise>() ||
                 isa<arith::ConstantOp, tile::IotaOp, tile::SplatOp, tile::BroadcastOp,
                     tile::ReshapeOp, tile::PermuteOp>(op) ||
                 (llvm::none_of(op->getOperands(), tile::isTile) &&
                  llvm::none_of(op->getResults(), tile::isTile));
    return isControlFlow(op) || (cheap && isMemoryEffectFree(op));
  });
}

bool ProducerSlice::hasTiles() const { return llvm::any_of(values, tile::isTile); }

bool ProducerSlice::usesProgramId(int64_t axis) const {
  return llvm::any_of(ops, [&](Operation *op) {
    auto id = dyn_cast<tile::ProgramIdOp>(op);
    return id && id.getAxis() == axis;
  });
}

Operation *ProducerSlice::cloneControlFlow(Operation *op, OpBuilder &builder,
                                           IRMapping &mapping) const {
  DenseSet<OpOperand *> dropped;
  for (const Carried &carried : carriedBy(op))
    if (!values.contains(carried.values[0]))
      dropped.insert_range(carried.sources);
  auto describe = [&](Operation *original) {
    OperationState state(original->getLoc(), original->getName());
    for (OpOperand &operand : original->getOpOperands())
      if (!dropped.contains(&operand))
        state.addOperands(mapping.lookupOrDefault(operand.get()));
    state.addAttributes(original->getAttrs());
    return state;
  };

  OperationState state = describe(op);
  auto results = llvm::filter_to_vector(op->getResults(),
                                        [&](Value result) { return values.contains(result); });
  for (Value result : results)
    state.addTypes(result.getType());
  for (Region &region : op->getRegions()) {
    Region *copy = state.addRegion();
    if (region.empty())
      continue;
    Block &block = copy->emplaceBlock();
    for (BlockArgument argument : region.getArguments())
      if (values.contains(argument))
        mapping.map(argument, block.addArgument(argument.getType(), argument.getLoc()));
    OpBuilder inside(builder.getContext());
    inside.setInsertionPointToEnd(&block);
    clone(region.front(), inside, mapping);
    inside.create(describe(region.front().getTerminator()));
  }
  Operation *copy = builder.create(state);
  mapping.map(results, copy->getResults());
  return copy;
}

void ProducerSlice::clone(Block &block, OpBuilder &builder, IRMapping &mapping) const {
  for (Operation &op : block)
    if (ops.contains(&op))
      isControlFlow(&op) ? cloneControlFlow(&op, builder, mapping) : builder.clone(op, mapping);
}

} // namespace tric::gpu
