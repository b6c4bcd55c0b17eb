#include "RandomLayouts.h"

#include "tric/Layout/SortNetwork.h"

namespace tric {
namespace {

TEST(SortNetwork, TheRunsHoldTheAxisAndTheLastHoldsWhatIsWanted) {
  forEachSeed([](Draw &draw) {
    Coordinates shape = draw.shape(), wanted = shape;
    Layout layout = draw.layout(shape, draw.warps());
    int64_t axis = draw.below(layout.rank());
    wanted[axis] = 1 + draw.below(shape[axis]);
    SortNetwork network =
        planSortNetwork(layout, shape, axis, wanted[axis], 1 + draw.below(2), draw.below(2));
    EXPECT_TRUE(network.unsorted.covers(shape));
    EXPECT_TRUE(network.sorted.covers(wanted));
    EXPECT_EQ(network.sorted.warps(), layout.warps());
    EXPECT_EQ(network.sorted.extent(axis), network.width * network.span);
    EXPECT_TRUE(network.selects ? network.lanes.size == warpSize
                                : network.runs * network.width >= network.held);
    EXPECT_EQ(network.threads() & (network.threads() - 1), 0);
  });
}

TEST(SortNetwork, AWholeSortKeepsItsLowBitsInRegisters) {
  Layout layout = blockedLayout({4096}, 0, 4, 4);
  SortNetwork network = planSortNetwork(layout, {4096}, 0, 4096, 1, true);
  EXPECT_EQ(network.unsorted, layout);
  EXPECT_EQ(network.sorted.run(0), 32);
}

TEST(SortNetwork, AShortHeadIsMergedWithinThreadsFirst) {
  SortNetwork network = planSortNetwork(blockedLayout({4096}, 0, 4, 4), {4096}, 0, 50, 3, false);
  EXPECT_EQ(network.width * network.span, 64);
  EXPECT_GT(network.runs, 1);
}

TEST(SortNetwork, AFewOutOfManyAreSelected) {
  EXPECT_TRUE(planSortNetwork(blockedLayout({1024}, 0, 4, 1), {1024}, 0, 8, 2, true).selects);
  EXPECT_FALSE(planSortNetwork(blockedLayout({32}, 0, 1, 1), {32}, 0, 4, 1, true).selects);
}

} // namespace
} // namespace tric
