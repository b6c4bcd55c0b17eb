#include "tric/Analysis/Scratch.h"

#include "tric/Layout/Reduction.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tric::gpu {

bool isMove(Operation *op) {
  return isa<ConvertOp, tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp, tile::SliceOp,
             tile::ConcatOp>(op);
}

SmallVector<Move, 1> movesOf(Operation *op) {
  Value result = op->getResult(0);
  SmallVector<Move, 1> moves;
  int64_t joined = 0;
  for (Value source : op->getOperands()) {
    Move &move = moves.emplace_back(Move{Coordinates(tile::shapeOf(source)),
                                         Coordinates(tile::shapeOf(result)), layoutOf(source),
                                         layoutOf(result)});
    if (isa<tile::ReshapeOp>(op))
      continue;
    for (auto [axis, size] : llvm::enumerate(move.sourceShape))
      move.axes.push_back(
          {isa<tile::BroadcastOp>(op) && size == 1 ? Digit::noAxis : int64_t(axis)});

    if (auto permute = dyn_cast<tile::PermuteOp>(op)) {
      for (auto [axis, from] : llvm::enumerate(permute.getOrder()))
        move.axes[from].from = axis;
    } else if (auto slice = dyn_cast<tile::SliceOp>(op)) {
      for (auto [axis, offset, step] : llvm::zip(move.axes, slice.getOffsets(), slice.getSteps()))
        axis.offset = offset, axis.step = move.resultShape[axis.from] == 1 ? 1 : step;
    } else if (auto concat = dyn_cast<tile::ConcatOp>(op)) {
      move.axes[concat.getAxis()].offset = -joined;
      joined += move.sourceShape[concat.getAxis()];
    }
  }
  return moves;
}

Exchange exchangeFor(Operation *op, const Move &move) {
  // Small enough to leave a pipelined kernel its stages, and any other several blocks on each SM.
  constexpr int64_t budgetBytes = 32 * 1024;
  return planExchange(move, tile::byteWidthOf(op->getResult(0).getType()), budgetBytes);
}

static int64_t scratchForMoves(Operation *op) {
  int64_t bytes = 0;
  for (const Move &move : movesOf(op))
    if (!planInRegisters(move))
      bytes = std::max(bytes, exchangeFor(op, move).bytes);
  return bytes;
}

static int64_t scratchFor(tile::ReduceOp op) {
  Layout layout = layoutOf(op.getSources()[0]);
  bool overhangs = llvm::any_of(op.getAxes(), [&](int64_t axis) {
    return layout.extent(axis) != tile::shapeOf(op.getSources()[0])[axis];
  });
  int64_t bytes = 0;
  for (const ReductionStep &step : planReduction(layout, op.getAxes(), op.getCommutative())) {
    if (step.level != Level::Warp)
      continue;
    for (Type type : op.getOperandTypes())
      bytes += step.arrayBytes(tile::byteWidthOf(type));
    // A partial result may carry a flag that says whether it is all overhang.
    bytes += overhangs ? step.arrayBytes(1) : 0;
  }
  return bytes;
}

int64_t scratchBytes(Operation *op) {
  if (isMove(op))
    return scratchForMoves(op);
  return llvm::TypeSwitch<Operation *, int64_t>(op)
      .Case<tile::ReduceOp>([](auto typed) { return scratchFor(typed); })
      .Default([](Operation *) { return int64_t{0}; });
}

} // namespace tric::gpu
