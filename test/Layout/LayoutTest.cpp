#include "RandomLayouts.h"

#include "tric/Layout/Panels.h"
#include "tric/Layout/Reduction.h"

#include <set>

namespace tric {
namespace {

TEST(Layout, HoldsEveryElementEquallyOften) {
  forEachSeed([](Draw &draw) {
    Coordinates shape = draw.shape();
    int64_t warps = draw.warps(), copies = 1;
    Layout layout = draw.layout(shape, warps);
    ASSERT_TRUE(layout.covers(shape));
    EXPECT_EQ(layout.warps(), warps);
    for (const PlacedDigit &digit : layout.digitsOf(Digit::noAxis))
      copies *= digit.size;
    std::vector<int64_t> counts(numElements(shape));
    forEachElement(layout, shape, [&](int64_t, int64_t, Shape at) {
      ++counts[innerProduct(at, rowMajorStrides(shape))];
    });
    EXPECT_EQ(counts, std::vector<int64_t>(counts.size(), copies));
  });
}

TEST(Layout, FindsEachRegisterByItsCoordinates) {
  forEachSeed([](Draw &draw) {
    Coordinates shape = draw.shape();
    Layout layout = draw.layout(shape, draw.warps());
    for (int64_t number = 0; number < layout.registers(); ++number)
      EXPECT_EQ(layout.registerAt(layout.ofRegister(number)), number);
    if (layout.threadReach(0) > 0)
      EXPECT_FALSE(layout.registerAt(layout.ofThread(layout.threads() - 1)));
  });
}

TEST(Layout, ReshapingKeepsEachElementInItsRegister) {
  int carried = 0;
  forEachSeed([&](Draw &draw) {
    Coordinates from = draw.shape(), to;
    for (int64_t left = numElements(from); to.empty() || left > 1; left /= to.back())
      to.push_back(to.size() == 3 ? left : std::gcd(left, draw.oneOf({1, 2, 3, 4, 16, 20, 64})));
    Layout before = draw.layout(from, draw.warps());
    std::optional<Layout> after = before.reshaped(from, to);
    if (!after)
      return;
    ++carried;
    forEachElement(*after, to, [&](int64_t thread, int64_t number, Shape at) {
      Coordinates origin = elementAt(before, thread, number);
      for (size_t axis = 0; axis < from.size(); ++axis)
        ASSERT_LT(origin[axis], from[axis]);
      ASSERT_EQ(innerProduct(at, rowMajorStrides(to)), innerProduct(origin, rowMajorStrides(from)));
    });
  });
  EXPECT_GT(carried, 50);
}

TEST(Layout, BlockedRowsAreCoalesced) {
  Layout layout = blockedLayout({64, 64}, 1, 8, 4);
  EXPECT_EQ(layout.run(1), 8);
  EXPECT_EQ(layout.ofThread(7), Coordinates({0, 56}));
  EXPECT_EQ(layout.ofThread(8), Coordinates({1, 0}));
}

TEST(Layout, WarpsAvoidAReducedAxis) {
  EXPECT_EQ(blockedLayout({4, 1024}, 1, 4, 4, {1}).ofThread(warpSize), Coordinates({1, 0}));
  EXPECT_EQ(blockedLayout({4, 1024}, 1, 4, 4, {0}).ofThread(warpSize), Coordinates({0, 128}));
}

TEST(Layout, AnAccumulatorIsTheNextDotsLeftOperand) {
  WgmmaSplit scores = splitWgmma(128, 64, 8, 8), values = splitWgmma(128, 128, 8, 16);
  EXPECT_EQ(wgmmaLayout(scores, 8), wgmmaOperandLayout(values, 64, 8));
  EXPECT_TRUE(holdsFragments(wgmmaLayout(values, 8)));
}

TEST(Reduction, StepsTakeEachDigitOnceAndInOrder) {
  forEachSeed([](Draw &draw) {
    Coordinates shape = draw.shape();
    Layout layout = draw.layout(shape, draw.warps());
    int64_t axis = draw.below(layout.rank()), covered = 1;
    for (const ReductionStep &step : planReduction(layout, {axis}, /*commutative=*/false)) {
      EXPECT_EQ(step.digits[0].stride, covered);
      covered *= step.size();
    }
    EXPECT_EQ(covered, layout.extent(axis));
  });
}

TEST(Panels, SwizzledElementsDoNotCollide) {
  forEachSeed([](Draw &draw) {
    int64_t bytes = draw.oneOf({1, 2, 4}), inner = draw.below(2);
    Coordinates shape(2, draw.oneOf({3, 8, 20, 64}));
    shape[inner] = draw.oneOf({32, 64, 96, 128, 384}) / bytes;
    Panels panels = Panels::fit(shape, bytes, inner);
    std::set<int64_t> offsets;
    for (int64_t i = 0; i < numElements(shape); ++i)
      offsets.insert(panels.swizzled(panels.offsetOf({i / shape[1], i % shape[1]})));
    EXPECT_EQ(int64_t(offsets.size()), numElements(shape));
    EXPECT_LT(*offsets.rbegin(), panels.bytes());
  });
}

TEST(Panels, EightRowsOfAColumnTouchEveryBank) {
  for (int64_t columns : {16, 32, 64}) {
    Panels panels = Panels::fit({64, columns}, 2, 1);
    std::set<int64_t> chunks;
    for (int64_t row = 0; row < 8; ++row)
      chunks.insert(panels.swizzled(panels.offsetOf({row, 0})) / 16 % 8);
    EXPECT_EQ(chunks.size(), 8U);
  }
}

} // namespace
} // namespace tric
