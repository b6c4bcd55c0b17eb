// Runs the programs of a grid: one after another, unless one waits.

#include "tric/Interpreter/Interpreter.h"

#include "Translator.h"

#include "llvm/Support/FormatVariadic.h"

#include <list>

using namespace mlir;
using llvm::formatv;

namespace tric::interp {
namespace {

class Scheduler {
public:
  Scheduler(tile::KernelOp kernel, const Launch &launch)
      : kernel(kernel), launch(launch), memory(kernel, launch), translator(launch, memory),
        total(launch.grid[0] * launch.grid[1] * launch.grid[2]) {}

  std::optional<Fault> run();

private:
  void startProgram();
  /// Gives a turn to each program that can use one. False if there was none.
  bool runRound();
  Fault deadlock() const;

  tile::KernelOp kernel;
  const Launch &launch;
  Memory memory;
  Translator translator;
  Code code;
  int64_t total, started = 0;
  std::list<Program> live;
  std::vector<Word> spareFrame;
  std::optional<Fault> fault;
};

} // namespace

void Scheduler::startProgram() {
  Program &program = live.emplace_back();
  program.timeline = memory.ordering.start(started++);
  program.frame = std::exchange(spareFrame, {});
  program.frame.resize(translator.frameSize());
  for (BlockArgument argument : kernel.getBlock().getArguments()) {
    unsigned index = argument.getArgNumber();
    program.scalar(translator.slot(argument)) =
        isa<tile::PointerType>(argument.getType())
            ? Memory::baseOf(index)
            : IntFormat(argument.getType()).wrap(launch.arguments[index].bits);
  }
}

bool Scheduler::runRound() {
  bool ran = false;
  for (auto next = live.begin(); next != live.end() && !fault;) {
    auto program = next++;
    if (program->state == Program::State::Blocked && program->blockedAt == memory.changes)
      continue;
    ran = true;
    program->state = Program::State::Running;
    program->atomics = 0;
    program->execute(code);
    if (program->state == Program::State::Failed) {
      fault = std::move(program->fault);
      if (total > 1)
        fault->message += " (in " + describeProgram(program->timeline.program, launch.grid) + ")";
    } else if (program->state == Program::State::Running) {
      spareFrame = std::move(program->frame);
      live.erase(program);
    }
  }
  return ran;
}

Fault Scheduler::deadlock() const {
  const Program &first = live.front();
  if (total == 1)
    return {first.blockedIn->getLoc(), "this loop never ends"};
  auto waits = [&](const Program &program) {
    return describeProgram(program.timeline.program, launch.grid) + " waits in this loop";
  };
  Fault result{first.blockedIn->getLoc(),
               formatv("deadlock: {0} for ever, as every other program has ended or waits too",
                       waits(first))};
  SmallPtrSet<Operation *, 4> loops = {first.blockedIn};
  for (const Program &program : live)
    if (loops.insert(program.blockedIn).second)
      result.notes.push_back({program.blockedIn->getLoc(), waits(program)});
  return result;
}

std::optional<Fault> Scheduler::run() {
  translator.translateInto(code, kernel.getBlock(), [] {});
  if (Operation *op = translator.unknown)
    return Fault{op->getLoc(), formatv("'{0}' is not tile IR", op->getName().getStringRef())};

  bool someEnded = false;
  while (!fault && (started < total || !live.empty())) {
    // Programs that do not end may be waiting for later ones. Doubling their number gets a whole
    // grid to a barrier in few rounds.
    if (live.empty() || !someEnded)
      for (size_t more = std::max<size_t>(live.size(), 1); more > 0 && started < total; --more)
        startProgram();
    size_t before = live.size();
    if (!runRound() && started == total)
      return deadlock();
    someEnded = live.size() < before;
  }
  return fault;
}

std::optional<Fault> run(tile::KernelOp kernel, const Launch &launch) {
  assert(launch.arguments.size() == kernel.getNumArguments());
  if (llvm::is_contained(launch.grid, 0))
    return std::nullopt;
  return Scheduler(kernel, launch).run();
}

} // namespace tric::interp
