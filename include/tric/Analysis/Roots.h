// Which kernel parameters a pointer or tensor may point into.

#ifndef TRIC_ANALYSIS_ROOTS_H
#define TRIC_ANALYSIS_ROOTS_H

#include "mlir/IR/Value.h"

#include <optional>

namespace tric {

/// The kernel arguments that a pointer, a tile of pointers or a tensor is derived from, through
/// control flow. None if they are unknown, as for a pointer made from an integer.
std::optional<llvm::SmallVector<mlir::BlockArgument>> rootsOf(mlir::Value pointerOrTensor);

/// Whether every root is an input parameter, which no program writes.
bool isReadOnly(mlir::Value pointerOrTensor);

/// Whether two pointers or tensors may share a root. Distinct parameters do not alias here, even
/// though a kernel that works in place is given the same memory twice.
bool mayAlias(mlir::Value first, mlir::Value second);

/// The pointers or tensor that a load, store, gather, scatter or atomic goes through, else null.
mlir::Value memoryOf(mlir::Operation *access);

/// The scalar or tile that an access reads or writes.
mlir::Type accessedType(mlir::Operation *access);

/// An access's mask, or null.
mlir::Value maskOf(mlir::Operation *access);

} // namespace tric

#endif
