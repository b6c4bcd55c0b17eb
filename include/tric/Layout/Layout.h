// Which thread holds which element of a tile.
//
// Take a tile of 6 elements and, to keep it small, a warp of 4 lanes. Give each lane two
// neighbours: the register number walks the axis in steps of 1, and the lane number in steps of 2.
//
//     reg = [(2, 0, 1)], lane = [(4, 0, 2)]        lane:     0    1    2    3
//                                                  holds:   0,1  2,3  4,5  6,7
//
// Elements 6 and 7 are the *overhang*. They hold garbage, and whatever could let that garbage reach
// a result masks it.
//
// In general the register, lane and warp numbers are each written in a mixed radix, fastest digit
// first. A digit either walks one axis of the tile or is a *replica* digit, whose values all hold
// the same elements. The digits of one axis, sorted by stride, again form a mixed radix.

#ifndef TRIC_LAYOUT_LAYOUT_H
#define TRIC_LAYOUT_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <optional>

namespace tric {

inline constexpr int warpSize = 32;
inline constexpr int warpsPerGroup = 4;

using Shape = llvm::ArrayRef<int64_t>;
using Coordinates = llvm::SmallVector<int64_t, 6>;

struct Digit {
  static constexpr int64_t noAxis = -1;

  int64_t size = 1;
  int64_t axis = noAxis;
  int64_t stride = 0;

  bool isReplica() const { return axis == noAxis; }
  bool operator==(const Digit &) const = default;
};
using Digits = llvm::SmallVector<Digit, 4>;

enum class Level { Register, Lane, Warp };

/// A digit and where it stands: its value is `number / weight % size`, for that level's number.
struct PlacedDigit : Digit {
  Level level;
  int64_t weight;
};

class Layout {
public:
  Layout() = default;
  /// Drops digits of size 1 and merges neighbours, so that equal layouts compare equal.
  Layout(int64_t rank, llvm::ArrayRef<Digit> registers, llvm::ArrayRef<Digit> lanes,
         llvm::ArrayRef<Digit> warps);

  int64_t rank() const { return axes; }
  llvm::ArrayRef<Digit> digits(Level level) const { return levels[size_t(level)]; }
  /// The number of registers, lanes or warps.
  int64_t count(Level level) const;
  int64_t registers() const { return count(Level::Register); }
  int64_t warps() const { return count(Level::Warp); }
  int64_t threads() const { return warps() * warpSize; }

  /// Every digit: the registers', then the lanes', then the warps'.
  llvm::SmallVector<PlacedDigit> placedDigits() const;
  /// The digits that walk `axis`, by rising stride.
  llvm::SmallVector<PlacedDigit> digitsOf(int64_t axis) const;

  /// An element's coordinates are the sum of its register's and its thread's.
  Coordinates ofRegister(int64_t number) const;
  Coordinates ofThread(int64_t number) const;
  /// The register whose coordinates are `at`.
  std::optional<int64_t> registerAt(Shape at) const;
  /// The greatest coordinate that `ofThread` gives on `axis`.
  int64_t threadReach(int64_t axis) const;

  /// How much of `axis` is covered, overhang included.
  int64_t extent(int64_t axis) const;
  /// How many neighbours along `axis` one thread holds.
  int64_t run(int64_t axis) const;
  /// The registers in groups of `width` neighbours along `axis`. `width` divides `run(axis)`.
  llvm::SmallVector<Coordinates> vectors(int64_t axis, int64_t width) const;
  bool hasReplicas() const;
  /// Whether this is a well-formed layout that covers `shape`.
  bool covers(Shape shape) const;

  // The layouts that make a shape operation cost nothing.

  /// Axis `i` of the result is this one's `order[i]`.
  Layout permuted(Shape order) const;
  /// With `dropped` shrunk to size 1. The threads that walked them become replicas.
  Layout collapsed(Shape dropped) const;
  /// The same, with those axes removed.
  Layout reduced(Shape dropped) const;
  /// With as many registers along each axis as `shape` needs, if the threads can stay as they are.
  std::optional<Layout> resized(Shape shape) const;
  std::optional<Layout> reshaped(Shape from, Shape to) const;

  bool operator==(const Layout &) const = default;
  friend llvm::hash_code hash_value(const Layout &layout);

private:
  template <typename Fn>
  Layout mapped(int64_t rank, Fn change) const;

  int64_t axes = 0;
  std::array<Digits, 3> levels;
};

/// The strides of a row-major array.
Coordinates rowMajorStrides(Shape shape);
int64_t numElements(Shape shape);
int64_t innerProduct(Shape coordinates, Shape strides);

} // namespace tric

#endif
