// Elements on their way between threads, for the families that move them as one step of their work.

#ifndef TRIC_LOWERING_MOVES_H
#define TRIC_LOWERING_MOVES_H

#include "Emitter.h"

#include "tric/Layout/Move.h"

namespace tric::lowering {

/// An operation's scratch, which it may fill several times over.
class Scratch {
public:
  Scratch(Emitter &e, mlir::Operation *op) : e(e), op(op) {}

  /// The address, once every thread has read what was there.
  llvm::Value *claim() {
    if (std::exchange(inUse, true))
      e.barrier();
    return e.sharedAddress(op);
  }
  /// For a claim inside a loop, which also follows itself.
  void markInUse() { inUse = true; }

private:
  Emitter &e;
  mlir::Operation *op;
  bool inUse = false;
};

/// Sets the registers of `result` that `move` reaches.
void applyMove(Emitter &e, Scratch &scratch, const Move &move, ValueList source, Values &result);

/// Where `active` holds, sets `result` to the element of `tile` at an `i32` row-major position.
void fetchElements(Emitter &e, Scratch &scratch, mlir::Value tile, ValueList positions,
                   ValueList active, Values &result);

} // namespace tric::lowering

#endif
