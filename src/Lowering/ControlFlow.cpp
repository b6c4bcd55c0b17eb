// Loops and branches. Every computing thread takes the same path.

#include "Families.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;
namespace scf = mlir::scf;

namespace tric::lowering {
namespace {

/// Where paths meet, narrow elements travel packed, or each would take a whole register.
bool travelsPacked(Emitter &e, mlir::Value value) {
  Type *type = e.typeOf(value.getType());
  int64_t bytes = byteWidthOf(type);
  return tile::isTile(value) && bytes < 4 && !type->isIntegerTy(1) &&
         gpu::layoutOf(value).registers() * bytes % 4 == 0;
}

/// A block with a phi for each register of some values.
class Join {
public:
  Join(Emitter &e, const char *name, mlir::ValueRange values)
      : e(e), block(BasicBlock::Create(e.getContext(), name, e.function)), values(values) {}

  /// Records that the current block goes here, with `incoming`. The caller adds the branch.
  BasicBlock *from(mlir::ValueRange incoming) {
    size_t next = 0;
    for (mlir::Value value : incoming) {
      for (Value *word : travelsPacked(e, value) ? e.pack(e.get(value)) : e.get(value)) {
        if (next == phis.size())
          phis.push_back(PHINode::Create(word->getType(), 2, "", block));
        phis[next++]->addIncoming(word, e.GetInsertBlock());
      }
    }
    return block;
  }

  /// Continues in this block, and defines the values.
  void enter() {
    if (block != &e.function->back())
      block->moveAfter(&e.function->back());
    e.SetInsertPoint(block);
    ArrayRef<PHINode *> rest = phis;
    for (mlir::Value value : values) {
      Type *type = e.typeOf(value.getType());
      bool packed = travelsPacked(e, value);
      int64_t count = gpu::layoutOf(value).registers();
      Values words(rest.take_front(packed ? count * byteWidthOf(type) / 4 : count));
      rest = rest.drop_front(words.size());
      e.set(value, packed ? e.unpack(words, type) : words);
    }
  }

private:
  Emitter &e;
  BasicBlock *block;
  mlir::ValueRange values;
  SmallVector<PHINode *> phis;
};

/// Unrolling a loop that waits on a pipeline only makes it longer.
void keepRolled(Instruction *backEdge) {
  LLVMContext &context = backEdge->getContext();
  MDNode *loop = MDNode::getDistinct(
      context, {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
  loop->replaceOperandWith(0, loop);
  backEdge->setMetadata(LLVMContext::MD_loop, loop);
}

void lower(Emitter &e, scf::ForOp loop) {
  Value *limit = e.scalar(loop.getUpperBound()), *step = e.scalar(loop.getStep());
  auto below = [&](Value *counter) { return e.CreateICmpSLT(counter, limit); };
  mlir::Value counter = loop.getInductionVar();
  Join body(e, "for", loop.getBody()->getArguments()), after(e, "for.end", loop.getResults());

  SmallVector<mlir::Value> carried{loop.getLowerBound()};
  append_range(carried, loop.getInitArgs());
  BasicBlock *first = body.from(carried), *skip = after.from(loop.getInitArgs());
  e.CreateCondBr(below(e.scalar(loop.getLowerBound())), first, skip);

  body.enter();
  e.emitBlock(*loop.getBody());
  // The counter's last step may overflow, so the test uses the distance that is left.
  Value *current = e.scalar(counter), *next = e.CreateAdd(current, step);
  Value *again = mlir::isConstantIntValue(loop.getStep(), 1)
                     ? below(next)
                     : e.CreateICmpUGT(e.CreateSub(limit, current), step);
  BasicBlock *done = after.from(loop.getYieldedValues());
  carried = {counter};
  append_range(carried, loop.getYieldedValues());
  BasicBlock *back = body.from(carried);
  cast<PHINode>(current)->setIncomingValue(1, next);
  Instruction *branch = e.CreateCondBr(again, back, done);
  if (loop.walk([](mlir::Operation *op) {
            return isa<gpu::WgmmaOp, gpu::TakeOp, gpu::AcquireOp, gpu::AwaitCopiesOp>(op)
                       ? mlir::WalkResult::interrupt()
                       : mlir::WalkResult::advance();
          })
          .wasInterrupted())
    keepRolled(branch);
  after.enter();
}

void lower(Emitter &e, scf::WhileOp loop) {
  Join test(e, "while", loop.getBeforeArguments()), body(e, "while.body", loop.getAfterArguments());
  Join after(e, "while.end", loop.getResults());
  e.CreateBr(test.from(loop.getInits()));
  test.enter();
  e.emitBlock(*loop.getBeforeBody());
  scf::ConditionOp condition = loop.getConditionOp();
  BasicBlock *again = body.from(condition.getArgs()), *done = after.from(condition.getArgs());
  e.CreateCondBr(e.scalar(condition.getCondition()), again, done);
  body.enter();
  e.emitBlock(*loop.getAfterBody());
  e.CreateBr(test.from(loop.getYieldOp().getOperands()));
  after.enter();
}

void lower(Emitter &e, scf::IfOp branch) {
  Join arms[] = {{e, "then", {}}, {e, "else", {}}}, after(e, "if.end", branch.getResults());
  e.CreateCondBr(e.scalar(branch.getCondition()), arms[0].from({}), arms[1].from({}));
  for (auto [arm, region] : zip(arms, branch->getRegions())) {
    arm.enter();
    if (!region.empty())
      e.emitBlock(region.front());
    e.CreateBr(after.from(region.empty() ? mlir::ValueRange()
                                         : region.front().getTerminator()->getOperands()));
  }
  after.enter();
}

} // namespace

bool lowerControlFlow(Emitter &e, mlir::Operation *op) {
  return TypeSwitch<mlir::Operation *, bool>(op)
      .Case<scf::ForOp, scf::WhileOp, scf::IfOp>([&](auto typed) { return lower(e, typed), true; })
      .Default(false);
}

} // namespace tric::lowering
