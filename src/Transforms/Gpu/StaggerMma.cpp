// After a ring's barrier every warp must read fragments before it can multiply, and the tensor
// cores would idle. So the loop's last dot is cut into steps of one instruction's depth, each read
// while the one before it is multiplied, and the last step is multiplied after the next barrier:
//
//     wait;  read 0;  mma 3 of the iteration before;  copy A
//            read 1;  mma 0;  copy B
//            read 2;  ...

#include "Computations.h"
#include "LayoutRules.h"
#include "tric/Layout/WarpMma.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_STAGGERMMA
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// For the accumulators and two steps' fragments. The rest is for addresses.
constexpr int64_t mostRegisters = 200;
constexpr int64_t mostSteps = 16;

using Operands = std::array<Value, 2>;

int64_t stepOf(MmaOp dot) {
  return mmaDepth(cast<SharedType>(dot.getLhs().getType()).getPanels().elementBytes);
}

int64_t stepsOf(MmaOp dot) {
  return cast<SharedType>(dot.getLhs().getType()).getShape().back() / stepOf(dot);
}

/// The loop's last dot, if its result is needed only by a dot after the next iteration's barrier.
MmaOp findDot(scf::ForOp loop) {
  SmallVector<MmaOp> dots(loop.getOps<MmaOp>());
  auto waits = loop.getOps<AwaitCopiesOp>();
  if (dots.empty() || waits.empty())
    return {};
  MmaOp dot = dots.back();
  if (!dot.getTensorCores() || dot.getType().getRank() != 2 || tile::isTile(dot.getLhs()) ||
      tile::isTile(dot.getRhs()) || !dot->hasOneUse() ||
      *dot->user_begin() != loop.getBody()->getTerminator())
    return {};
  Value sum = loop.getRegionIterArg(dot->use_begin()->getOperandNumber());
  auto next = sum.hasOneUse() ? dyn_cast<MmaOp>(*sum.user_begin()) : MmaOp();
  if (!next || next->getBlock() != loop.getBody() || next->isBeforeInBlock(*waits.begin()))
    return {};
  int64_t steps = stepsOf(dot);
  int64_t fragments = (operandRegisters(dot, true) + operandRegisters(dot, false)) / steps;
  int64_t sums = accumulatorRegisters(*loop.getBody());
  return steps > 1 && steps <= mostSteps && sums + 2 * fragments <= mostRegisters ? dot : MmaOp();
}

Operands readStep(OpBuilder &builder, MmaOp dot, int64_t step) {
  Operands operands{dot.getLhs(), dot.getRhs()};
  for (auto [side, operand] : llvm::enumerate(operands)) {
    auto type = cast<SharedType>(operand.getType());
    Panels panels = type.getPanels();
    Coordinates at{0, 0};
    at[1 - side] = step * stepOf(dot);
    int64_t offset = panels.offsetOf(at);
    panels.shape[1 - side] = stepOf(dot);
    Value view = ViewOp::create(builder, dot.getLoc(),
                                SharedType::get(panels, type.getElementType()), operand, offset);
    operand = readOperand(builder, dot, view, /*left=*/side == 0);
  }
  return operands;
}

Operation *multiply(OpBuilder &builder, MmaOp dot, ValueRange operands, Value sum) {
  Operation *copy = builder.clone(*dot);
  copy->setOperands({operands[0], operands[1], sum});
  return copy;
}

/// The copies and the commit that stand just before `dot`, in order.
SmallVector<Operation *> copiesBefore(MmaOp dot) {
  SmallVector<Operation *> copies;
  for (Operation *op = dot->getPrevNode(); op; op = op->getPrevNode()) {
    if (isa<CopyOp, CommitCopiesOp>(op))
      copies.insert(copies.begin(), op);
    else if (!isMemoryEffectFree(op) && !isa<tile::LoadOp, tile::GatherOp>(op))
      break;
  }
  return copies;
}

void stagger(scf::ForOp loop, MmaOp dot) {
  unsigned number = dot->use_begin()->getOperandNumber();
  Location loc = dot.getLoc();
  SmallVector<Operation *> copies = copiesBefore(dot);
  IRRewriter b(dot);
  SmallVector<Operands> steps;
  SmallVector<Operation *> products;
  Value sum = dot.getAcc();
  for (int64_t step = 0; step < stepsOf(dot); ++step) {
    steps.push_back(readStep(b, dot, step));
    if (step == 0)
      continue;
    products.push_back(multiply(b, dot, steps[step - 1], sum));
    sum = products.back()->getResult(0);
  }
  dot.replaceAllUsesWith(sum);

  // The first iteration multiplies zeros.
  b.setInsertionPoint(loop);
  SmallVector<Value> zeros;
  for (Value operand : steps.back())
    zeros.push_back(arith::ConstantOp::create(b, loc, b.getZeroAttr(operand.getType())));
  loop = cast<scf::ForOp>(
      *loop.replaceWithAdditionalYields(b, zeros, /*replaceInitOperandUsesInLoop=*/false,
                                        [&](OpBuilder &, Location, ArrayRef<BlockArgument>) {
                                          return llvm::to_vector(steps.back());
                                        }));
  Value carried = loop.getRegionIterArg(number);
  bool isAlone = llvm::range_size(loop.getOps<MmaOp>()) == products.size() + 1;
  b.setInsertionPointAfter(isAlone ? steps[0][1].getDefiningOp()
                                   : *loop.getOps<AwaitCopiesOp>().begin());
  Operation *delayed = multiply(b, dot, ValueRange(loop.getRegionIterArgs().take_back(2)), carried);
  carried.replaceAllUsesExcept(delayed->getResult(0), delayed);

  // The copies are spread over the first half, which leaves them time to arrive.
  if (isAlone) {
    products.insert(products.begin(), delayed);
    size_t count = llvm::count_if(copies, llvm::IsaPred<CopyOp>), half = products.size() / 2;
    for (size_t index = copies.size(); index-- > 0;)
      copies[index]->moveAfter(products[count ? std::min(index, count - 1) * half / count : 0]);
  }

  b.setInsertionPointAfter(loop);
  Value result = loop.getResult(number);
  Value ran = makeEntryTest(b, loc, loop);
  auto last = scf::IfOp::create(b, loc, result.getType(), ran, /*withElseRegion=*/true);
  result.replaceAllUsesWith(last.getResult(0));
  b.setInsertionPointToStart(last.thenBlock());
  scf::YieldOp::create(b, loc,
                       multiply(b, dot, loop.getResults().take_back(2), result)->getResults());
  b.setInsertionPointToStart(last.elseBlock());
  scf::YieldOp::create(b, loc, result);
  dot.erase();
}

struct StaggerMma : impl::StaggerMmaBase<StaggerMma> {
  void runOnOperation() override {
    getOperation().walk([](scf::ForOp loop) {
      if (MmaOp dot = findDot(loop))
        stagger(loop, dot);
    });
  }
};

} // namespace
} // namespace tric::gpu
