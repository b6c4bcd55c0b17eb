// When shared buffers are in use.

#ifndef TRIC_TRANSFORMS_GPU_LIFETIMES_H
#define TRIC_TRANSFORMS_GPU_LIFETIMES_H

#include "mlir/IR/Operation.h"

namespace tric::gpu {

/// The operations that read `buffer`, directly or through views.
llvm::SmallVector<mlir::Operation *> readersOf(mlir::Value buffer);

/// The last operation in the block of `op` that reads one of its results, or has such a reader
/// inside it. `op` itself if there is none.
mlir::Operation *lastReaderOf(mlir::Operation *op);

/// The first operation in the block of `value` that uses it or has a use inside it, `except` aside.
mlir::Operation *firstUserOf(mlir::Value value, mlir::Operation *except = nullptr);

/// The `tilegpu.tma_load`s and `tilegpu.async_load`s inside `root`, in the order of the text.
llvm::SmallVector<mlir::Operation *> pipelinedLoadsOf(mlir::Operation *root);

/// Whether a loop of the source lies around `op`. A persistent block's loop over programs is none.
bool isInLoop(mlir::Operation *op);

/// A stretch of a kernel's text, ends included.
struct Lifetime {
  int64_t first, last;

  bool overlaps(Lifetime other) const { return first <= other.last && other.first <= last; }
};

/// Numbers the operations inside one, in the order of the text.
class Timeline {
public:
  explicit Timeline(mlir::Operation *root);

  /// From `op` to the end of its last reader.
  Lifetime lifetimeOf(mlir::Operation *op) const {
    return {spans.at(op).first, spans.at(lastReaderOf(op)).last};
  }
  Lifetime spanOf(mlir::Operation *op) const { return spans.at(op); }

private:
  llvm::DenseMap<mlir::Operation *, Lifetime> spans;
};

} // namespace tric::gpu

#endif
