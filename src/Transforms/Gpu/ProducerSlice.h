// The part of a kernel that a producer must run to issue some loads: the control flow around them,
// and the scalars that say where they read.

#ifndef TRIC_TRANSFORMS_GPU_PRODUCERSLICE_H
#define TRIC_TRANSFORMS_GPU_PRODUCERSLICE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

namespace tric::gpu {

class ProducerSlice {
public:
  void add(mlir::Value value);
  /// Adds what decides how often `op` runs.
  void addControl(mlir::Operation *op);
  /// Adds `op`, its operands and its control.
  void add(mlir::Operation *op);

  /// Whether a producer can compute all of it without the consumers: it is only index arithmetic,
  /// and reads only memory that no program writes.
  bool isIndependent() const;
  bool hasTiles() const;
  bool usesProgramId(int64_t axis) const;
  /// The loads and gathers in it.
  llvm::SmallVector<mlir::Operation *> reads() const;

  /// Copies the slice's part of `block`, terminator aside. Loops and branches carry only what it
  /// needs.
  void clone(mlir::Block &block, mlir::OpBuilder &builder, mlir::IRMapping &mapping) const;

private:
  void follow(mlir::Value value);
  void close();
  mlir::Operation *cloneControlFlow(mlir::Operation *op, mlir::OpBuilder &builder,
                                    mlir::IRMapping &mapping) const;

  llvm::SetVector<mlir::Value> values;
  llvm::SetVector<mlir::Operation *> ops;
  size_t valuesDone = 0, opsDone = 0;
};

} // namespace tric::gpu

#endif
