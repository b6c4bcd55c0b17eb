// Which reads a sequence of operations may change.

#ifndef TRIC_ANALYSIS_WRITES_H
#define TRIC_ANALYSIS_WRITES_H

#include "mlir/IR/Operation.h"

namespace tric {

/// The time of the latest write to each parameter. Time counts the recorded writes, from 1. An
/// acquire counts as a write to everything, since it lets other programs' writes show.
class WriteLog {
public:
  /// Records what `op` itself writes, if anything.
  void record(mlir::Operation *op);
  /// Records all that is inside `op` too.
  void recordAll(mlir::Operation *op);

  unsigned now() const { return time; }
  /// When the memory of a load or gather may last have changed, or 0.
  unsigned lastChangeTo(mlir::Operation *read);

private:
  mlir::Value originOf(mlir::Operation *access);

  /// Where chains of `tile.addptr` start. An unrolled loop would otherwise walk one for each
  /// access.
  llvm::DenseMap<mlir::Value, mlir::Value> origins;
  unsigned time = 0, lastToEverything = 0;
  llvm::SmallDenseMap<mlir::Value, unsigned> lastToRoot;
};

} // namespace tric

#endif
