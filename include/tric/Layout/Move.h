// Moving elements from one layout to another: conversions, and every shape operation.

#ifndef TRIC_LAYOUT_MOVE_H
#define TRIC_LAYOUT_MOVE_H

#include "tric/Layout/Layout.h"

namespace tric {

struct Move {
  /// The source's coordinate on one axis is `offset + step * (the result's on axis from)`.
  struct Axis {
    int64_t from = Digit::noAxis, offset = 0, step = 1;
  };

  Coordinates sourceShape, resultShape;
  Layout source, result;
  /// One for each axis of the source. Empty for a reshape, which keeps the row-major position.
  llvm::SmallVector<Axis> axes;

  bool isFlat() const { return axes.empty(); }
  /// Where the result's element `at` comes from. For a part of a concatenation, it may be outside.
  Coordinates sourceOf(Shape at) const;
};

/// A result register that takes nothing from the source.
inline constexpr int64_t noRegister = -1;

/// For each register of the result, the source's register that the same thread copies, if the move
/// needs nothing else.
std::optional<llvm::SmallVector<int64_t>> planInRegisters(const Move &move);

/// The banks of shared memory serve this many bytes at once.
inline constexpr int64_t bankRowBytes = 128;

/// A move through shared memory: the source is written to a padded or swizzled array and the result
/// read from it, in as many rounds as keep the array small.
struct Exchange {
  /// XORs `offset >> shift & mask` into a byte offset. The bits come from above a row of the banks,
  /// and land within it, above the widest access.
  struct Swizzle {
    int64_t shift, mask;
  };

  /// The array's stride for each axis of the source, in elements.
  Coordinates strides;
  /// Each round covers `chunkLength` of the source's `chunkAxis`.
  int64_t chunkAxis = 0, chunkLength = 1;
  /// `chunkAxis` is the last, and runs on from row to row: it counts row-major positions.
  bool crossesRows = false;
  /// The axis along which a thread moves several elements at once, and how many, on each side.
  int64_t writeAxis = 0, writeWidth = 1, readAxis = 0, readWidth = 1;
  int64_t bytes = 0;
  llvm::SmallVector<Swizzle, 2> swizzles;

  int64_t swizzled(int64_t offset) const;
  /// The array's stride for each axis of the result.
  Coordinates resultStrides(const Move &move) const;
};

/// The exchange with the fewest bank conflicts. It keeps to `budgetBytes` where it can.
Exchange planExchange(const Move &move, int64_t elementBytes, int64_t budgetBytes);

} // namespace tric

#endif
