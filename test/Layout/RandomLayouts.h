// Seeded shapes and layouts for the property tests.

#ifndef TRIC_TEST_LAYOUT_RANDOMLAYOUTS_H
#define TRIC_TEST_LAYOUT_RANDOMLAYOUTS_H

#include "tric/Layout/Families.h"

#include <gtest/gtest.h>
#include <random>

namespace tric {

class Draw {
public:
  explicit Draw(unsigned seed) : engine(seed) {}

  int64_t below(int64_t limit) { return int64_t(engine() % limit); }
  int64_t oneOf(Shape choices) { return choices[below(int64_t(choices.size()))]; }
  int64_t warps() { return oneOf({1, 2, 4, 8, 12}); }

  Coordinates shape() {
    Coordinates sides(1 + below(3));
    do {
      for (int64_t &side : sides)
        side = oneOf({1, 2, 3, 4, 5, 8, 12, 16, 24, 32, 37, 64, 100, 128});
    } while (numElements(sides) > 4096);
    return sides;
  }

  Layout layout(Shape shape, int64_t warps) {
    if (shape.size() == 2 && warps % warpsPerGroup == 0 && below(3) == 0)
      return wgmmaLayout(splitWgmma(shape[0], shape[1], warps, 8), warps);
    auto rank = int64_t(shape.size());
    int64_t axis = below(rank), vector = oneOf({1, 2, 4, 8});
    return blockedLayout(shape, axis, vector, warps, {below(rank)});
  }

private:
  std::mt19937 engine;
};

/// Runs a property on many seeds, and names the seed of a failure.
template <typename Fn>
void forEachSeed(Fn property) {
  for (unsigned seed = 0; seed < 300 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Draw draw(seed);
    property(draw);
  }
}

/// Calls `visit(thread, register, coordinates)` for each element that is held, overhang aside.
template <typename Fn>
void forEachElement(const Layout &layout, Shape shape, Fn visit) {
  for (int64_t thread = 0; thread < layout.threads(); ++thread) {
    Coordinates own = layout.ofThread(thread);
    for (int64_t number = 0; number < layout.registers(); ++number) {
      Coordinates at = layout.ofRegister(number);
      bool inside = true;
      for (size_t axis = 0; axis < at.size(); ++axis)
        inside &= (at[axis] += own[axis]) < shape[axis];
      if (inside)
        visit(thread, number, at);
    }
  }
}

inline Coordinates elementAt(const Layout &layout, int64_t thread, int64_t number) {
  Coordinates at = layout.ofRegister(number), own = layout.ofThread(thread);
  for (size_t axis = 0; axis < at.size(); ++axis)
    at[axis] += own[axis];
  return at;
}

} // namespace tric

#endif
