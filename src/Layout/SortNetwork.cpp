#include "tric/Layout/SortNetwork.h"

#include "tric/Layout/Families.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace tric {

static bool canCarryNetwork(const Layout &layout, int64_t axis) {
  return all_of(std::array{Level::Lane, Level::Warp}, [&](Level level) {
    auto along = to_vector(
        make_filter_range(layout.digits(level), [&](Digit digit) { return digit.axis == axis; }));
    return along.empty() || (along.size() == 1 && isPowerOf2_64(along[0].size));
  });
}

static Layout layoutForNetwork(Shape shape, int64_t axis, int64_t warps) {
  Coordinates padded(shape);
  padded[axis] = PowerOf2Ceil(shape[axis]);
  int64_t used = std::gcd(warps, warpSize);
  Layout layout = blockedLayout(padded, axis, 4, used, axis);
  Digits groups(layout.digits(Level::Warp));
  groups.push_back({warps / used});
  return Layout(shape.size(), layout.digits(Level::Register), layout.digits(Level::Lane), groups);
}

/// The work for one thread and one line, where comparing a register within the thread counts 1.
static int64_t costOf(const SortNetwork &network) {
  auto compare = [&](int64_t distance) {
    return distance < network.width ? 1 : distance < network.width * network.lanes.size ? 2 : 4;
  };
  int64_t merge = 0, sort = 0;
  for (int64_t distance = 1; distance < network.width * network.span; distance *= 2)
    sort += merge += compare(distance);
  int64_t cost = network.runs * sort + (network.runs - 1) * (merge + 1);
  for (int64_t apart = network.span; apart < network.threads(); apart *= 2)
    cost += merge + compare(apart * network.width);
  return cost * network.width;
}

/// Whether selecting fits, and takes fewer instructions within a warp than `network` would.
static bool isBetterToSelect(SortNetwork network, int64_t wanted, int64_t keyWords) {
  constexpr int64_t mostBytes = 144 * 1024, perElement = 4, perKey = 32, perRescan = 8;
  int64_t bytes = 4 * network.pitch() * network.unsorted.threads();
  if (network.lanes.size != warpSize || wanted > network.held * 4 || bytes > mostBytes)
    return false;
  network.warps.size = 1;
  return network.held * perElement +
             wanted * (perKey + perRescan * divideCeilSigned(network.held, warpSize)) <
         costOf(network) * (2 * keyWords - 1);
}

static Layout sortedLayout(const SortNetwork &network, int64_t axis) {
  const Layout &from = network.unsorted;
  int64_t lanes = std::min(network.span, network.lanes.size);
  auto relabel = [&](Level level, int64_t size, int64_t stride) {
    Digits digits;
    for (Digit digit : from.digits(level))
      append_range(digits, digit.axis == axis ? Digits{{size, axis, stride}, {digit.size / size}}
                                              : Digits{digit});
    return digits;
  };
  Digits registers{{network.width, axis, 1}};
  Layout lines = from.collapsed(axis);
  append_range(registers, lines.digits(Level::Register));
  return Layout(from.rank(), registers, relabel(Level::Lane, lanes, network.width),
                relabel(Level::Warp, network.span / lanes, network.width * lanes));
}

SortNetwork planSortNetwork(const Layout &layout, Shape shape, int64_t axis, int64_t wanted,
                            int64_t keyWords, bool maySelect) {
  SortNetwork network;
  network.unsorted =
      canCarryNetwork(layout, axis) ? layout : layoutForNetwork(shape, axis, layout.warps());
  for (const PlacedDigit &digit : network.unsorted.digitsOf(axis))
    if (digit.level != Level::Register)
      (digit.level == Level::Lane ? network.lanes : network.warps) = digit;

  network.held = network.unsorted.extent(axis) / network.threads();
  int64_t length = PowerOf2Ceil(wanted);
  std::optional<SortNetwork> best;
  for (network.span = 1; network.span <= std::min(length, network.threads()); network.span *= 2) {
    network.width = length / network.span;
    network.runs = divideCeilSigned(network.held, network.width);
    if (!best || costOf(network) < costOf(*best))
      best = network;
  }
  if (maySelect && isBetterToSelect(*best, wanted, keyWords)) {
    best->selects = true;
    best->span = std::min<int64_t>(length, warpSize);
    best->width = length / best->span;
    best->runs = 1;
  }
  best->sorted = sortedLayout(*best, axis);
  return *best;
}

} // namespace tric
