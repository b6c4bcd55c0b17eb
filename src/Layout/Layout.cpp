#include "tric/Layout/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace tric {

static constexpr Level allLevels[] = {Level::Register, Level::Lane, Level::Warp};

Coordinates rowMajorStrides(Shape shape) {
  Coordinates strides(shape.size(), 1);
  for (int64_t axis = int64_t(shape.size()) - 2; axis >= 0; --axis)
    strides[axis] = strides[axis + 1] * shape[axis + 1];
  return strides;
}

int64_t numElements(Shape shape) { return product_of(shape); }

int64_t innerProduct(Shape coordinates, Shape strides) {
  return std::inner_product(coordinates.begin(), coordinates.end(), strides.begin(), int64_t(0));
}

static Digits normalized(ArrayRef<Digit> digits) {
  Digits result;
  for (Digit digit : digits) {
    if (digit.size == 1)
      continue;
    if (digit.isReplica())
      digit.stride = 0;
    if (!result.empty() && result.back().axis == digit.axis &&
        result.back().stride * result.back().size == digit.stride)
      result.back().size *= digit.size;
    else
      result.push_back(digit);
  }
  return result;
}

Layout::Layout(int64_t rank, ArrayRef<Digit> registers, ArrayRef<Digit> lanes,
               ArrayRef<Digit> warps)
    : axes(rank) {
  // A thread has no use for two copies of an element.
  Digits distinct(make_filter_range(registers, [](Digit digit) { return !digit.isReplica(); }));
  levels = {normalized(distinct), normalized(lanes), normalized(warps)};
}

int64_t Layout::count(Level level) const {
  int64_t total = 1;
  for (Digit digit : digits(level))
    total *= digit.size;
  return total;
}

SmallVector<PlacedDigit> Layout::placedDigits() const {
  SmallVector<PlacedDigit> result;
  for (Level level : allLevels) {
    int64_t weight = 1;
    for (Digit digit : digits(level)) {
      result.push_back({digit, level, weight});
      weight *= digit.size;
    }
  }
  return result;
}

SmallVector<PlacedDigit> Layout::digitsOf(int64_t axis) const {
  SmallVector<PlacedDigit> result = placedDigits();
  erase_if(result, [&](const PlacedDigit &digit) { return digit.axis != axis; });
  stable_sort(result,
              [](const PlacedDigit &a, const PlacedDigit &b) { return a.stride < b.stride; });
  return result;
}

static void addCoordinates(Coordinates &at, ArrayRef<Digit> digits, int64_t number) {
  for (Digit digit : digits) {
    if (!digit.isReplica())
      at[digit.axis] += number % digit.size * digit.stride;
    number /= digit.size;
  }
}

Coordinates Layout::ofRegister(int64_t number) const {
  Coordinates at(axes, 0);
  addCoordinates(at, digits(Level::Register), number);
  return at;
}

Coordinates Layout::ofThread(int64_t number) const {
  Coordinates at(axes, 0);
  addCoordinates(at, digits(Level::Lane), number % warpSize);
  addCoordinates(at, digits(Level::Warp), number / warpSize);
  return at;
}

std::optional<int64_t> Layout::registerAt(Shape at) const {
  if (any_of(at, [](int64_t coordinate) { return coordinate < 0; }))
    return std::nullopt;
  int64_t number = 0, weight = 1;
  for (Digit digit : digits(Level::Register)) {
    number += at[digit.axis] / digit.stride % digit.size * weight;
    weight *= digit.size;
  }
  return Shape(ofRegister(number)) == at ? std::optional(number) : std::nullopt;
}

int64_t Layout::threadReach(int64_t axis) const { return ofThread(threads() - 1)[axis]; }

int64_t Layout::extent(int64_t axis) const {
  int64_t total = 1;
  for (const Digits &level : levels)
    for (Digit digit : level)
      if (digit.axis == axis)
        total *= digit.size;
  return total;
}

int64_t Layout::run(int64_t axis) const {
  int64_t length = 1;
  for (const PlacedDigit &digit : digitsOf(axis)) {
    if (digit.level != Level::Register)
      break;
    length *= digit.size;
  }
  return length;
}

SmallVector<Coordinates> Layout::vectors(int64_t axis, int64_t width) const {
  SmallVector<Coordinates> groups;
  for (int64_t number = 0; number < registers(); ++number) {
    Coordinates at = ofRegister(number);
    if (width > 1 && at[axis] % width)
      continue;
    groups.push_back({number});
    for (int64_t i = 1; i < width; ++i) {
      ++at[axis];
      groups.back().push_back(*registerAt(at));
    }
  }
  return groups;
}

bool Layout::hasReplicas() const { return !digitsOf(Digit::noAxis).empty(); }

bool Layout::covers(Shape shape) const {
  if (shape.size() != axes || count(Level::Lane) != warpSize)
    return false;
  for (const PlacedDigit &digit : placedDigits())
    if (digit.size < 1 || digit.axis < Digit::noAxis || digit.axis >= axes)
      return false;
  for (auto [axis, size] : enumerate(shape)) {
    int64_t next = 1;
    for (const PlacedDigit &digit : digitsOf(axis)) {
      if (digit.stride != next)
        return false;
      next *= digit.size;
    }
    if (next < size)
      return false;
  }
  return true;
}

/// Replaces each digit with the digits that `change` gives for it.
template <typename Fn>
Layout Layout::mapped(int64_t rank, Fn change) const {
  std::array<Digits, 3> result;
  for (const PlacedDigit &digit : placedDigits())
    append_range(result[size_t(digit.level)],
                 digit.isReplica() ? Digits{digit} : Digits(change(digit)));
  return Layout(rank, result[0], result[1], result[2]);
}

Layout Layout::permuted(Shape order) const {
  return mapped(axes, [&](Digit digit) {
    return Digits{{digit.size, find(order, digit.axis) - order.begin(), digit.stride}};
  });
}

Layout Layout::collapsed(Shape dropped) const {
  return mapped(axes, [&](Digit digit) {
    return Digits{is_contained(dropped, digit.axis) ? Digit{digit.size} : digit};
  });
}

Layout Layout::reduced(Shape dropped) const {
  return collapsed(dropped).mapped(axes - int64_t(dropped.size()), [&](Digit digit) {
    digit.axis -= count_if(dropped, [&](int64_t axis) { return axis < digit.axis; });
    return Digits{digit};
  });
}

std::optional<Layout> Layout::resized(Shape shape) const {
  Digits registers(digits(Level::Register));
  for (auto [axis, size] : enumerate(shape)) {
    // The part of the axis up to its last lane or warp digit is fixed.
    int64_t fixed = 1;
    for (const PlacedDigit &digit : digitsOf(axis))
      if (digit.level != Level::Register)
        fixed = digit.stride * digit.size;
    if (size <= fixed / 2)
      return std::nullopt;
    int64_t repeats = divideCeilSigned(size, fixed);
    if (repeats * fixed == extent(axis))
      continue;
    auto above = [&, axis = axis](Digit digit) {
      return digit.axis == axis && digit.stride >= fixed;
    };
    size_t place = find_if(registers, above) - registers.begin();
    erase_if(registers, above);
    registers.insert(registers.begin() + place, Digit{repeats, int64_t(axis), fixed});
  }
  return Layout(axes, registers, digits(Level::Lane), digits(Level::Warp));
}

namespace {
/// Neighbouring axes of a reshape's source that hold the same elements as some of its result's.
struct AxisGroup {
  Coordinates from, to;
};
} // namespace

/// Axes of size 1 belong to no group.
static SmallVector<AxisGroup> groupAxes(Shape from, Shape to) {
  SmallVector<AxisGroup> groups;
  size_t i = 0, j = 0;
  int64_t left = 1, right = 1;
  while (i < from.size() || j < to.size()) {
    if (i < from.size() && from[i] == 1) {
      ++i;
    } else if (j < to.size() && to[j] == 1) {
      ++j;
    } else {
      if (left == right)
        groups.emplace_back();
      if (left <= right) {
        groups.back().from.push_back(i);
        left *= from[i++];
      } else {
        groups.back().to.push_back(j);
        right *= to[j++];
      }
    }
  }
  return groups;
}

std::optional<Layout> Layout::reshaped(Shape from, Shape to) const {
  SmallVector<AxisGroup> groups = groupAxes(from, to);
  // Overhang in the middle of a group would land on real elements.
  for (const AxisGroup &group : groups)
    for (int64_t axis : drop_begin(group.from))
      if (extent(axis) != from[axis])
        return std::nullopt;
  for (auto [axis, size] : enumerate(from))
    if (size == 1 && extent(axis) != 1)
      return std::nullopt;

  bool failed = false;
  Layout result = mapped(to.size(), [&](Digit digit) {
    const AxisGroup &group =
        *find_if(groups, [&](const AxisGroup &g) { return is_contained(g.from, digit.axis); });
    int64_t stride = digit.stride, size = digit.size;
    for (int64_t axis : group.from)
      if (axis > digit.axis)
        stride *= from[axis];
    // Cut the digit wherever it crosses from one axis of the result into the next.
    Digits pieces;
    for (int64_t axis : reverse(group.to)) {
      bool outermost = axis == group.to.front();
      if (!outermost && stride >= to[axis]) {
        failed |= stride % to[axis] != 0;
        stride /= to[axis];
        continue;
      }
      if (outermost || stride * size <= to[axis]) {
        failed |= !outermost && to[axis] % (stride * size) != 0;
        pieces.push_back({size, axis, stride});
        break;
      }
      int64_t inside = to[axis] / stride;
      failed |= to[axis] % stride != 0 || size % inside != 0;
      pieces.push_back({inside, axis, stride});
      size /= inside;
      stride = 1;
    }
    return pieces;
  });
  return failed || !result.covers(to) ? std::nullopt : std::optional(result);
}

hash_code hash_value(const Layout &layout) {
  hash_code hash = llvm::hash_value(layout.rank());
  for (const PlacedDigit &digit : layout.placedDigits())
    hash = hash_combine(hash, digit.level, digit.size, digit.axis, digit.stride);
  return hash;
}

} // namespace tric
