// The least and greatest value of each integer, and the bounds checks that must hold.

#ifndef TRIC_ANALYSIS_RANGES_H
#define TRIC_ANALYSIS_RANGES_H

#include "tric/Dialect/Tile/Tile.h"

#include <memory>

namespace tric {

/// Integer ranges over a kernel. A value that was made after the analysis ran may be anything.
class Ranges {
public:
  explicit Ranges(tile::KernelOp kernel);
  ~Ranges();

  /// The least and greatest of all elements, read as signed: a true `i1` is -1.
  std::pair<int64_t, int64_t> of(mlir::Value value);

  /// Whether a load or store stays inside its tensor on `tensorAxis`, and needs no check there.
  bool isInside(mlir::Operation *loadOrStore, int tensorAxis);

  /// Whether `lhs + gap <= rhs` holds for every element, in exact signed arithmetic. Beyond the
  /// two ranges, this knows that a program id is below the grid's size and a loop's counter below
  /// its limit.
  bool isAtMost(mlir::Value lhs, mlir::Value rhs, int64_t gap = 0);

private:
  class Solver;
  std::unique_ptr<Solver> solver;
};

} // namespace tric

#endif
