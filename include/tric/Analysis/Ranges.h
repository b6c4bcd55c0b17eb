// The least and greatest value of each integer, and the bounds checks that must hold.
//
// Under `grid(cdiv(n, 64))`, the tile `64 * program_id(0) + arange(64)` has the linear form
// `64 * p + [0, 63]`. To show that it is below `n`, the analysis replaces `p` by its bound
// `cdiv(n, 64) - 1`, and that by its own, until only numbers are left. Here it succeeds if `n` is a
// multiple of 64.

#ifndef TRIC_ANALYSIS_RANGES_H
#define TRIC_ANALYSIS_RANGES_H

#include "tric/Analysis/LinearForm.h"
#include "tric/Dialect/Tile/Tile.h"

#include <memory>

namespace tric {

/// Integer ranges over a kernel. A value that was made after the analysis ran may be anything.
/// Erasing an operation ends the analysis's use, since a new value may take its address.
class Ranges {
public:
  explicit Ranges(tile::KernelOp kernel);
  ~Ranges();

  /// The least and greatest of all elements, read as signed: a true `i1` is -1.
  std::pair<int64_t, int64_t> of(mlir::Value value);

  /// Whether every element fits in a signed integer of `bits` bits.
  bool fits(mlir::Value value, unsigned bits);

  /// Whether a load or store stays inside its tensor on `tensorAxis`, and needs no check there.
  bool isInside(mlir::Operation *loadOrStore, int tensorAxis);

  /// Whether `lhs + gap <= rhs` holds for every element, in exact signed arithmetic. Beyond the
  /// two ranges, this knows that a program id is below the grid's size and a loop's counter below
  /// its limit.
  bool isAtMost(mlir::Value lhs, mlir::Value rhs, int64_t gap = 0);

  /// An integer as a sum, through the operations that cannot wrap.
  LinearForm formOf(mlir::Value value);

  /// Whether a sum of such forms is 0 or more.
  bool isNeverNegative(const LinearForm &form);

private:
  class Solver;
  std::unique_ptr<Solver> solver;
};

} // namespace tric

#endif
