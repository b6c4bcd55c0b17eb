// A running program. Its whole state is a position in a list of steps and one array of words, so it
// can be set aside while it waits for another.

#ifndef TRIC_INTERPRETER_PROGRAM_H
#define TRIC_INTERPRETER_PROGRAM_H

#include "Memory.h"

namespace tric::interp {

/// The words of a frame that hold one value, a tile's in row-major order.
struct Slot {
  size_t offset = 0;
  size_t size = 0;
};

struct Program;
using Step = std::function<void(Program &)>;
using Code = std::vector<Step>;

struct Program {
  enum class State {
    Running,
    Paused,  ///< It gives the others a turn, in case it waits for one of them.
    Blocked, ///< It repeats itself until memory changes.
    Failed
  };

  Word *operator[](Slot slot) { return frame.data() + slot.offset; }
  Word &scalar(Slot slot) { return frame[slot.offset]; }
  void copy(Slot from, Slot to) { std::copy_n((*this)[from], from.size, (*this)[to]); }

  void fail(mlir::Operation *op, std::string message) {
    fault = Fault{op->getLoc(), std::move(message)};
    state = State::Failed;
  }

  /// Runs `code` from `next` on, to its end or to a change of state.
  void execute(const Code &code) {
    while (state == State::Running && next < code.size())
      code[next++](*this);
  }

  std::vector<Word> frame;
  size_t next = 0;
  State state = State::Running;
  std::optional<Fault> fault;
  Timeline timeline;
  /// The atomics since the program's turn began.
  uint64_t atomics = 0;
  /// The loop in which it is blocked, and `Memory::changes` at that time.
  mlir::Operation *blockedIn = nullptr;
  uint64_t blockedAt = 0;
};

} // namespace tric::interp

#endif
