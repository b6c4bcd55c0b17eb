#include "tric/Layout/Move.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;

namespace tric {

Coordinates Move::sourceOf(Shape at) const {
  Coordinates origin;
  for (const Axis &axis : axes)
    origin.push_back(axis.offset + (axis.from == Digit::noAxis ? 0 : axis.step * at[axis.from]));
  if (isFlat()) {
    int64_t position = innerProduct(at, rowMajorStrides(resultShape));
    for (int64_t stride : rowMajorStrides(sourceShape)) {
      origin.push_back(position / stride);
      position %= stride;
    }
  }
  return origin;
}

static bool isInside(Shape at, Shape shape) {
  return all_of(zip(at, shape), [](auto pair) {
    return std::get<0>(pair) >= 0 && std::get<0>(pair) < std::get<1>(pair);
  });
}

std::optional<SmallVector<int64_t>> planInRegisters(const Move &move) {
  if (move.isFlat()) {
    // Reshaping a layout keeps the numbers of its registers, which leaves a plain conversion.
    std::optional<Layout> reshaped = move.source.reshaped(move.sourceShape, move.resultShape);
    if (!reshaped)
      return std::nullopt;
    Move conversion{move.resultShape, move.resultShape, *reshaped, move.result};
    for (int64_t axis = 0; axis < reshaped->rank(); ++axis)
      conversion.axes.push_back({axis});
    return planInRegisters(conversion);
  }

  // Each thread's own offset must mean the same on both sides, unless it holds only overhang.
  Coordinates base = move.sourceOf(Coordinates(move.result.rank(), 0));
  for (int64_t thread = 0; thread < move.result.threads(); ++thread) {
    Coordinates at = move.result.ofThread(thread), own = move.source.ofThread(thread);
    for (auto [coordinate, offset] : zip(own, base))
      coordinate += offset;
    if (isInside(at, move.resultShape) && move.sourceOf(at) != own)
      return std::nullopt;
  }

  SmallVector<int64_t> sources;
  for (int64_t number = 0; number < move.result.registers(); ++number) {
    Coordinates at = move.result.ofRegister(number), origin = move.sourceOf(at);
    bool unused = !isInside(at, move.resultShape);
    for (auto [axis, coordinate] : enumerate(origin))
      unused |=
          coordinate >= move.sourceShape[axis] || coordinate + move.source.threadReach(axis) < 0;
    std::optional<int64_t> found = unused ? noRegister : move.source.registerAt(origin);
    if (!found)
      return std::nullopt;
    sources.push_back(*found);
  }
  return sources;
}

/// Whether a reshape leaves the last axis alone, so that its rows can be padded.
static bool keepsRows(const Move &move) {
  return move.source.rank() > 1 && move.sourceShape.back() == move.resultShape.back() &&
         move.sourceShape.back() < numElements(move.sourceShape);
}

Coordinates Exchange::resultStrides(const Move &move) const {
  if (move.isFlat()) {
    Coordinates padded = move.resultShape;
    if (keepsRows(move))
      padded.back() = strides[strides.size() - 2];
    return rowMajorStrides(padded);
  }
  Coordinates result(move.result.rank(), 0);
  for (auto [axis, stride] : zip(move.axes, strides))
    if (axis.from != Digit::noAxis)
      result[axis.from] += axis.step * stride;
  return result;
}

int64_t Exchange::swizzled(int64_t offset) const {
  int64_t flips = 0;
  for (Swizzle swizzle : swizzles)
    flips ^= offset >> swizzle.shift & swizzle.mask;
  return offset ^ flips;
}

namespace {
/// The writes or the reads of an exchange, as one warp makes them.
struct Side {
  Side(const Layout &layout, Shape strides, int64_t width, int64_t elementBytes)
      : bytes(std::max<int64_t>(width * elementBytes, 4)), accesses(layout.registers() / width) {
    for (auto [lane, offset] : enumerate(offsets))
      offset = innerProduct(layout.ofThread(int64_t(lane)), strides) * elementBytes;
  }

  /// How many passes through the banks they take.
  int64_t countWavefronts(const Exchange &plan) const {
    int64_t lanesAtOnce = bankRowBytes / bytes, total = 0;
    for (int64_t first = 0; first < warpSize; first += lanesAtOnce) {
      SmallVector<int64_t, warpSize> units;
      std::array<int64_t, warpSize> hits{};
      for (int64_t offset : ArrayRef(offsets).slice(first, lanesAtOnce)) {
        int64_t unit = divideFloorSigned(plan.swizzled(offset), bytes);
        if (is_contained(units, unit))
          continue;
        units.push_back(unit);
        ++hits[unit & (lanesAtOnce - 1)];
      }
      total += *max_element(hits);
    }
    return total * accesses;
  }

  int64_t fewestWavefronts() const { return warpSize * bytes / bankRowBytes * accesses; }

  /// What a lane's access takes of the banks.
  int64_t bytes;
  int64_t accesses;
  std::array<int64_t, warpSize> offsets{};
};
} // namespace

/// Adds, one bit at a time, the swizzle that saves the most wavefronts.
static void addSwizzles(Exchange &plan, const Side &writes, const Side &reads) {
  auto count = [&] { return writes.countWavefronts(plan) + reads.countWavefronts(plan); };
  int64_t varying = 0;
  for (int64_t offset : concat<const int64_t>(writes.offsets, reads.offsets))
    varying |= offset;
  for (int64_t least = count(); least > writes.fewestWavefronts() + reads.fewestWavefronts();) {
    std::optional<Exchange::Swizzle> best;
    for (int64_t from = bankRowBytes; from < plan.bytes; from *= 2) {
      for (int64_t to = std::max(writes.bytes, reads.bytes); to < bankRowBytes && (varying & from);
           to *= 2) {
        plan.swizzles.push_back({Log2_64(from / to), to});
        if (int64_t wavefronts = count(); wavefronts < least)
          least = wavefronts, best = plan.swizzles.back();
        plan.swizzles.pop_back();
      }
    }
    if (!best)
      return;
    auto *alike =
        find_if(plan.swizzles, [&](Exchange::Swizzle known) { return known.shift == best->shift; });
    if (alike == plan.swizzles.end())
      plan.swizzles.push_back(*best);
    else
      alike->mask ^= best->mask;
    plan.bytes = alignTo(plan.bytes, bankRowBytes);
  }
}

/// Fills in the strides, widths and size, for an array whose `inner` axis is contiguous.
static void arrange(Exchange &plan, const Move &move, int64_t elementBytes, int64_t inner,
                    int64_t padding, int64_t vectorBytes) {
  plan.swizzles.clear();
  Coordinates shape = move.sourceShape;
  if (!plan.crossesRows)
    shape[plan.chunkAxis] = plan.chunkLength;
  plan.strides.assign(shape.size(), 1);
  int64_t total = shape[inner] + padding;
  for (int64_t axis = int64_t(shape.size()) - 1; axis >= 0; --axis)
    if (axis != inner)
      plan.strides[axis] = std::exchange(total, total * shape[axis]);
  plan.bytes = (plan.crossesRows ? plan.chunkLength : total) * elementBytes;

  int64_t unit = std::gcd(std::gcd(shape[inner], padding),
                          std::gcd(move.sourceShape[inner], vectorBytes / elementBytes));
  plan.writeAxis = inner;
  plan.writeWidth = std::gcd(unit, move.source.run(inner));
  plan.readWidth = 1;
  Move::Axis along = move.isFlat() ? Move::Axis{move.result.rank() - 1} : move.axes[inner];
  plan.readAxis = std::max<int64_t>(along.from, 0);
  if (along.from != Digit::noAxis && along.step == 1)
    plan.readWidth = std::gcd(std::gcd(unit, along.offset),
                              std::gcd(move.result.run(along.from), move.resultShape[along.from]));
}

/// Cuts the axis on which the threads lie closest together, since a register then takes part in few
/// rounds.
static void chooseChunks(Exchange &plan, const Move &move, int64_t elementBytes,
                         int64_t budgetBytes) {
  int64_t totalBytes = numElements(move.sourceShape) * elementBytes;
  std::optional<std::pair<int64_t, int64_t>> best;
  for (auto [axis, size] : enumerate(move.sourceShape)) {
    int64_t length = size;
    if (totalBytes > budgetBytes)
      length = bit_floor(uint64_t(std::max<int64_t>(1, budgetBytes / (totalBytes / size))));
    int64_t reach = move.source.threadReach(axis);
    if (!move.isFlat() && move.axes[axis].from != Digit::noAxis)
      reach += move.result.threadReach(move.axes[axis].from);
    std::pair<int64_t, int64_t> cost{std::max(totalBytes / size * length, budgetBytes),
                                     reach / length};
    if (!best || cost < *best)
      best = cost, plan.chunkAxis = axis, plan.chunkLength = length;
    // A reshape's rounds must be runs of the row-major order.
    if (move.isFlat() && size > 1)
      break;
  }
  // If one step along its first axis is already too much, those runs end wherever they must.
  if (move.isFlat() && best->first > budgetBytes) {
    plan.crossesRows = true;
    plan.chunkAxis = move.source.rank() - 1;
    plan.chunkLength = bit_floor(uint64_t(budgetBytes / elementBytes));
  }
}

Exchange planExchange(const Move &move, int64_t elementBytes, int64_t budgetBytes) {
  Exchange plan;
  chooseChunks(plan, move, elementBytes, budgetBytes);
  int64_t last = move.source.rank() - 1;
  bool mayPad = last > 0 && !plan.crossesRows && (!move.isFlat() || keepsRows(move));

  // Where padding does as well as a swizzle, it takes fewer registers for addresses.
  std::optional<std::tuple<int64_t, int64_t, size_t, int64_t>> least;
  Exchange best;
  auto consider = [&](int64_t inner, int64_t paddingBytes, int64_t vectorBytes, bool swizzles) {
    arrange(plan, move, elementBytes, inner, paddingBytes / elementBytes, vectorBytes);
    Side writes(move.source, plan.strides, plan.writeWidth, elementBytes);
    Side reads(move.result, plan.resultStrides(move), plan.readWidth, elementBytes);
    if (swizzles)
      addSwizzles(plan, writes, reads);
    int64_t wavefronts = writes.countWavefronts(plan) + reads.countWavefronts(plan);
    std::tuple cost{wavefronts, writes.accesses + reads.accesses, plan.swizzles.size(), plan.bytes};
    if (!least || cost < *least)
      least = cost, best = plan;
    return wavefronts == writes.fewestWavefronts() + reads.fewestWavefronts();
  };
  for (int64_t inner = last; inner >= (move.isFlat() ? last : 0); --inner) {
    // Padding a short row would multiply the size.
    int64_t length = inner == plan.chunkAxis ? plan.chunkLength : move.sourceShape[inner];
    for (int64_t paddingBytes : {4, 8, 16, 32, 64})
      if (mayPad && paddingBytes % elementBytes == 0 && 2 * paddingBytes <= length * elementBytes)
        consider(inner, paddingBytes, 16, /*swizzles=*/false);
    // Narrower accesses leave a swizzle more bits to work with.
    for (int64_t vectorBytes = 16; vectorBytes >= std::max<int64_t>(elementBytes, 4);
         vectorBytes /= 2)
      if (consider(inner, 0, vectorBytes, /*swizzles=*/true))
        break;
  }
  return best;
}

} // namespace tric
