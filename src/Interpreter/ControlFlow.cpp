// Branches and loops, as jumps. A `while` loop is where a program can wait for another.

#include "Translator.h"

using namespace mlir;

namespace tric::interp {

/// A program that keeps making atomics may be waiting, even if it changes things as it does.
static constexpr uint64_t atomicsInOneTurn = 256;

static Step jump(size_t target) {
  return [=](Program &program) { program.next = target; };
}

static Step jumpUnless(Slot condition, size_t target) {
  return [=](Program &program) {
    if (!program.scalar(condition))
      program.next = target;
  };
}

/// Translates a block whose terminator gives the results of the operation around it.
static void translateYielding(Block &block, Translator &translator) {
  translator.translate(block, [&] {
    translator.emitCopies(block.getTerminator()->getOperands(), block.getParentOp()->getResults());
  });
}

static void translateIf(scf::IfOp op, Translator &translator) {
  size_t branch = translator.emit({});
  translateYielding(*op.thenBlock(), translator);
  size_t leave = translator.emit({});
  translator.replace(branch, jumpUnless(translator.slot(op.getCondition()), translator.here()));
  if (op.elseBlock())
    translateYielding(*op.elseBlock(), translator);
  translator.replace(leave, jump(translator.here()));
}

static void translateFor(scf::ForOp op, Translator &translator) {
  translator.allocate(op.getBody()->getArguments());
  // Between iterations the carried values rest in the results, so a yield may permute them.
  translator.emitCopies(op.getInitArgs(), op.getResults());
  size_t enter = translator.emit({}), body = translator.here();
  translator.emitCopies(op.getResults(), op.getRegionIterArgs());
  translateYielding(*op.getBody(), translator);

  Slot counter = translator.slot(op.getInductionVar()), lower = translator.slot(op.getLowerBound()),
       upper = translator.slot(op.getUpperBound()), step = translator.slot(op.getStep());
  IntFormat format(op.getInductionVar().getType());
  translator.emit([=](Program &program) {
    Word &position = program.scalar(counter);
    if (format.wrap(program.scalar(upper) - position) <= program.scalar(step))
      return;
    position = format.wrap(position + program.scalar(step));
    program.next = body;
  });

  translator.replace(enter, [=, end = translator.here()](Program &program) {
    Word first = program.scalar(lower), limit = program.scalar(upper), by = program.scalar(step);
    program.scalar(counter) = first;
    if (format.toSigned(first) >= format.toSigned(limit))
      program.next = end;
    else if (format.toSigned(by) <= 0)
      program.fail(op, "the step of this loop is not positive");
  });
  translator.free(op.getBody()->getArguments());
}

/// The values inside `loop` on which its effects or its end depend. A count of attempts, which only
/// the code after the loop reads, is not among them.
static DenseSet<Value> findDecidingValues(scf::WhileOp loop) {
  DenseSet<Value> deciding;
  SmallVector<Value> pending;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      if (loop->isAncestor(value.getParentBlock()->getParentOp()) && deciding.insert(value).second)
        pending.push_back(value);
  };
  loop->walk([&](Operation *op) {
    if (auto condition = dyn_cast<scf::ConditionOp>(op))
      add(condition.getCondition());
    else if (op != loop && !isPure(op))
      add(op->getOperands());
  });

  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    auto argument = dyn_cast<BlockArgument>(value);
    Operation *source = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
    if (source == loop) {
      ValueRange passed = argument.getOwner() == loop.getBeforeBody()
                              ? loop.getYieldOp().getOperands()
                              : loop.getConditionOp().getArgs();
      add(passed[argument.getArgNumber()]);
    } else if (auto branch = dyn_cast<scf::IfOp>(source)) {
      unsigned index = cast<OpResult>(value).getResultNumber();
      add(branch.getCondition());
      add(branch.thenYield().getOperand(index));
      add(branch.elseYield().getOperand(index));
    } else {
      source->walk([&](Operation *op) { add(op->getOperands()); });
    }
  }
  return deciding;
}

/// Ends an iteration. One that changed neither memory nor a deciding value would repeat for ever.
static Step repeatStep(scf::WhileOp op, Translator &translator, Slot changesBefore, size_t start) {
  struct Carried {
    Slot from, to;
    bool decides;
  };
  std::vector<Carried> carried;
  DenseSet<Value> deciding = findDecidingValues(op);
  for (auto [from, to] : llvm::zip(op.getYieldOp().getOperands(), op.getBeforeArguments()))
    carried.push_back({translator.slot(from), translator.slot(to), deciding.contains(to)});

  return [=, &memory = translator.memory](Program &program) {
    bool repeats = memory.changes == program.scalar(changesBefore);
    for (auto [from, to, decides] : carried) {
      if (repeats && decides)
        repeats = std::equal(program[from], program[from] + from.size, program[to]);
      program.copy(from, to);
    }
    program.next = start;
    if (repeats) {
      program.state = Program::State::Blocked;
      program.blockedIn = op;
      program.blockedAt = memory.changes;
    } else if (program.atomics >= atomicsInOneTurn) {
      program.state = Program::State::Paused;
    }
  };
}

static void translateWhile(scf::WhileOp op, Translator &translator) {
  translator.allocate(op.getBeforeArguments());
  translator.allocate(op.getAfterArguments());
  translator.emitCopies(op.getInits(), op.getBeforeArguments());
  Slot changesBefore = translator.reserve(1);
  size_t start = translator.emit([=, &memory = translator.memory](Program &program) {
    program.scalar(changesBefore) = memory.changes;
  });

  size_t leave = 0;
  translator.translate(*op.getBeforeBody(), [&] {
    translator.emitCopies(op.getConditionOp().getArgs(), op.getResults());
    leave = translator.emit({});
  });
  if (translator.unknown)
    return;
  translator.emitCopies(op.getResults(), op.getAfterArguments());
  translator.translate(*op.getAfterBody(),
                       [&] { translator.emit(repeatStep(op, translator, changesBefore, start)); });
  translator.replace(
      leave, jumpUnless(translator.slot(op.getConditionOp().getCondition()), translator.here()));
  translator.free(op.getBeforeArguments());
  translator.free(op.getAfterArguments());
}

bool translateControlFlow(Operation *op, Translator &translator) {
  if (auto branch = dyn_cast<scf::IfOp>(op))
    translateIf(branch, translator);
  else if (auto loop = dyn_cast<scf::ForOp>(op))
    translateFor(loop, translator);
  else if (auto loop = dyn_cast<scf::WhileOp>(op))
    translateWhile(loop, translator);
  else
    return false;
  return true;
}

} // namespace tric::interp
