#include "tric/Layout/Families.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace tric {

Layout scalarLayout(int64_t warps) { return Layout(0, {}, {{warpSize}}, {{warps}}); }

Layout blockedLayout(Shape shape, int64_t axis, int64_t vector, int64_t warps, Shape reduced) {
  Coordinates order{axis}, covered(shape.size(), 1);
  for (int64_t other = int64_t(shape.size()) - 1; other >= 0; --other)
    if (other != axis)
      order.push_back(other);
  auto left = [&](int64_t along) { return divideCeilSigned(shape[along], covered[along]); };
  auto walk = [&](Digits &digits, int64_t along, int64_t size) {
    digits.push_back({size, along, covered[along]});
    covered[along] *= size;
    return size;
  };

  Digits registers, lanes, groups;
  walk(registers, axis, std::min(vector, shape[axis]));

  int64_t freeLanes = warpSize;
  for (int64_t along : order)
    freeLanes /= walk(lanes, along, std::min<int64_t>(freeLanes, PowerOf2Ceil(left(along))));
  lanes.push_back({freeLanes});

  // First where the warps divide an axis evenly, then where they overhang it.
  Coordinates warpOrder = order;
  std::stable_partition(warpOrder.begin(), warpOrder.end(),
                        [&](int64_t along) { return !is_contained(reduced, along); });
  int64_t freeWarps = warps;
  for (int64_t along : warpOrder)
    freeWarps /= walk(groups, along, std::gcd(freeWarps, left(along)));
  stable_sort(warpOrder, [&](int64_t a, int64_t b) { return left(a) > left(b); });
  for (int64_t along : warpOrder) {
    int64_t size = 1;
    while (size < freeWarps && (size < left(along) || freeWarps % size))
      ++size;
    freeWarps /= walk(groups, along, size);
  }
  groups.push_back({freeWarps});

  for (int64_t along : order)
    walk(registers, along, left(along));
  return Layout(shape.size(), registers, lanes, groups);
}

WgmmaSplit splitWgmma(int64_t rows, int64_t columns, int64_t warps, int64_t columnUnit) {
  int64_t groups = warps / warpsPerGroup;
  std::optional<WgmmaSplit> best;
  // Splitting M is preferred: rows then stay inside one warp, and the result can feed another dot.
  for (int64_t down = groups; down >= 1; --down) {
    for (int64_t across = 1; down * across <= groups; ++across) {
      if (groups % (down * across) || 64 * (down - 1) >= rows)
        continue;
      int64_t share = alignTo(divideCeilSigned(columns, across), columnUnit);
      WgmmaSplit split{down, across, divideCeilSigned(rows, 64 * down), share};
      if (!best || split.blocks * split.columns < best->blocks * best->columns)
        best = split;
    }
  }
  return *best;
}

static Layout fragmentLayout(const WgmmaSplit &split, int64_t columns, Digit across,
                             int64_t warps) {
  return Layout(2, {{2, 1, 1}, {2, 0, 8}, {columns / 8, 1, 8}, {split.blocks, 0, 64 * split.down}},
                {{4, 1, 2}, {8, 0, 1}},
                {{warpsPerGroup * split.down, 0, 16},
                 across,
                 {warps / warpsPerGroup / split.down / split.across}});
}

Layout wgmmaLayout(const WgmmaSplit &split, int64_t warps) {
  return fragmentLayout(split, split.columns, {split.across, 1, split.columns}, warps);
}

Layout wgmmaOperandLayout(const WgmmaSplit &split, int64_t depth, int64_t warps) {
  return fragmentLayout(split, alignTo(depth, 16), {split.across}, warps);
}

bool holdsFragments(const Layout &layout) {
  const Digit lanes[] = {{4, 1, 2}, {8, 0, 1}};
  return layout.rank() == 2 && layout.digits(Level::Lane) == ArrayRef(lanes) &&
         layout.registerAt({8, 1}) && layout.digitsOf(0)[1].size % 2 == 0;
}

int64_t fragmentColumns(const Layout &layout) {
  for (const PlacedDigit &digit : layout.digitsOf(1))
    if (digit.level == Level::Warp)
      return digit.stride;
  return layout.extent(1);
}

} // namespace tric
