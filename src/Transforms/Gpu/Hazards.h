// The table of effects: which accesses of one block's threads need a barrier between them.

#ifndef TRIC_TRANSFORMS_GPU_HAZARDS_H
#define TRIC_TRANSFORMS_GPU_HAZARDS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace tric::gpu {

struct SharedAccess {
  int64_t begin, end;
  bool writes;

  bool operator==(const SharedAccess &) const = default;
};

struct GlobalAccess {
  /// The parameters that it may touch; none if that is unknown.
  std::optional<llvm::SmallVector<mlir::BlockArgument>> roots;
  bool readOnlyMemory, writes;
  /// Only the block's first thread takes part.
  bool byFirstThread;
  /// For an atomic whose order among its own kind cannot show, that kind; else -1.
  int commutes;
  /// The operation, while it alone says which thread touched which element.
  mlir::Operation *pattern;
};

struct Effects {
  llvm::SmallVector<SharedAccess, 2> shared;
  llvm::SmallVector<GlobalAccess, 1> global;
};

/// What an operation does, as seen from before and from after it.
struct OpEffects {
  Effects entry, exit;
  /// The operation passes a barrier of its own between the two.
  bool synchronizes = false;
};

OpEffects effectsOf(mlir::Operation *op);

/// Whether some access of `later` could overtake one of `earlier` in another thread, to ill effect.
/// `areDistinct` may vouch that an input is not the same memory as an output.
bool conflict(const Effects &earlier, const Effects &later,
              llvm::function_ref<bool(mlir::BlockArgument, mlir::BlockArgument)> areDistinct);

/// Whether `op`, or one inside it, writes global memory.
bool mayWriteGlobal(mlir::Operation *op);

void merge(Effects &into, const Effects &more);

} // namespace tric::gpu

#endif
