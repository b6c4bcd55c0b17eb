#include "Computations.h"
#include "tric/Analysis/Vectors.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_BATCHLOADS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// A dot's block has the SM to itself, and both operands of a large one fit. Other kernels gain
/// more from room for another block.
constexpr int64_t mostRegistersForDots = 72, mostRegisters = 24;

bool isLoad(Operation *op) { return isa<tile::LoadOp, tile::GatherOp>(op); }

/// Until it is shifted, each vector takes half as many registers again.
int64_t registersInFlight(Operation *load) {
  Value tile = load->getResult(0);
  return layoutOf(tile).registers() * tile::byteWidthOf(tile.getType()) * 3 / 8;
}

void batchLoads(Block *block) {
  Operation *first = nullptr, *last = nullptr;
  int64_t room = 0;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    if (!isLoad(&op) && !isArithmetic(&op))
      first = nullptr;
    if (!isLoad(&op) || !isRealigned(&op) || llvm::any_of(op.getUsers(), llvm::IsaPred<CopyOp>))
      continue;
    std::optional<Computation> computation;
    if (first && registersInFlight(&op) <= room)
      computation = computationSince(first, &op, isArithmetic);
    if (computation) {
      for (Operation *operand : llvm::drop_end(*computation))
        operand->moveBefore(first);
      op.moveAfter(last);
      op.setAttr(batchedAttrName, UnitAttr::get(op.getContext()));
    } else {
      first = &op;
      room = std::min(llvm::any_of(op.getUsers(), llvm::IsaPred<ToSharedOp>) ? mostRegistersForDots
                                                                             : mostRegisters,
                      registersPerThread(warpsOf(&op) * warpSize) / 2);
    }
    last = &op;
    room -= registersInFlight(&op);
  }
}

struct BatchLoads : impl::BatchLoadsBase<BatchLoads> {
  void runOnOperation() override { getOperation().walk(batchLoads); }
};

} // namespace
} // namespace tric::gpu
