#include "Memory.h"

#include "Statement.h"

#include <cmath>

namespace tric::sim {
namespace {

std::string_view nameOf(Space space) {
  static constexpr std::string_view names[] = {"generic", "global",    "shared",  "shared",
                                               "local",   "parameter", "constant"};
  return names[static_cast<int>(space)];
}

/// Moves a generic address into the space whose window it lies in.
Space resolve(Space space, uint64_t &address) {
  for (Space candidate : {Space::SharedCluster, Space::Local, Space::Param, Space::Const})
    if (space == Space::Generic && address >> 32 == windowOf(candidate) >> 32)
      space = candidate;
  if (space == Space::Generic || space == Space::Global)
    return Space::Global;
  address = uint32_t(address);
  return space;
}

uint64_t reduceFloat(Reduction reduction, Type type, uint64_t old, uint64_t value) {
  if (isPair(type))
    return reduceFloat(reduction, elementOf(type), old, value) |
           reduceFloat(reduction, elementOf(type), old >> 16, value >> 16) << 16;
  double a = decodeFloat(type, old), b = decodeFloat(type, value);
  return encodeFloat(type, reduction == Reduction::Add   ? a + b
                           : reduction == Reduction::Min ? std::fmin(a, b)
                                                         : std::fmax(a, b));
}

} // namespace

Place locateAnywhere(const Warp &warp, Space space, uint64_t address, uint32_t bytes,
                     uint32_t alignment, int lane) {
  space = resolve(space, address);
  auto subject = [&] {
    return concat("thread ", warp.index * warpSize + lane, " accesses ", bytes, " bytes at ",
                  nameOf(space), " address ", Hex{address});
  };
  auto outside = [&](const std::string &reason) {
    warp.fail(Status::IllegalAddress, concat("out of bounds: ", subject(), ", but ", reason));
  };
  auto within = [&](const uint8_t *data, int64_t offset, int64_t size) {
    if (offset < 0 || offset + bytes > size)
      outside(concat("it is at offset ", offset, " of ", size, " bytes"));
    return const_cast<uint8_t *>(data) + offset;
  };
  if (address % alignment)
    warp.fail(Status::MisalignedAddress,
              concat("misaligned access: ", subject(), ", which is not a multiple of ", alignment));

  const Launch &launch = warp.launch;
  switch (space) {
  case Space::Global:
    if (!launch.memory.find(address, bytes))
      outside(launch.memory.describe(address));
    return {launch.memory.find(address, bytes), space};
  case Space::Local: {
    uint32_t size = launch.program.localBytes;
    return {within(warp.local + size_t(lane) * size, address, size), space};
  }
  case Space::Param:
    return {within(launch.parameters.data(), address, launch.parameters.size()), space};
  case Space::Const: {
    const std::vector<uint8_t> &constants = launch.program.module->constantMemory;
    return {within(constants.data(), address, constants.size()), space};
  }
  default:
    break;
  }

  // An address with no rank bits means the block's own memory, unless the cluster is asked for.
  uint32_t rank = address >> rankShift;
  if (space == Space::Shared && rank != 0 && rank != warp.block.rank)
    outside("that is not in the block's own shared memory");
  if (rank >= warp.cluster.blocks.size())
    outside(concat("the cluster has no block of rank ", rank));
  Block &block = space == Space::Shared ? warp.block : *warp.cluster.blocks[rank];
  if (!block.liveWarps)
    outside(concat("block ", toString(block.id), " has exited"));
  int64_t offset = int64_t(address & lowBits(rankShift)) - sharedBase;
  return {within(block.shared.data(), offset, block.shared.size()), Space::Shared, &block,
          uint32_t(offset)};
}

Place locateShared(const Warp &warp, Space space, uint64_t address, uint32_t bytes,
                   uint32_t alignment, int lane) {
  Place place = locate(warp, space, address, bytes, alignment, lane);
  if (!place.block)
    warp.fail(Status::IllegalAddress, concat("the address ", Hex{address}, " is in ",
                                             nameOf(place.space), " memory, not in shared memory"));
  return place;
}

void count(Warp &warp, const Operand &operand, Space space, Mask active, uint32_t bytes) {
  if (warp.launch.counts.empty())
    return;
  uint64_t addresses[warpSize];
  Mask global = 0, shared = 0;
  for (int lane : Lanes(active)) {
    addresses[lane] = warp.address(operand, lane);
    Space actual = resolve(space, addresses[lane]);
    global |= Mask(actual == Space::Global) << lane;
    shared |= Mask(actual == Space::Shared || actual == Space::SharedCluster) << lane;
  }
  Counts &counts = warp.launch.counts[warp.running.pc];
  if (global)
    counts.addGlobal(addresses, global, bytes);
  if (shared)
    counts.addShared(addresses, shared, bytes);
}

uint64_t reduce(Reduction reduction, Type type, uint64_t old, uint64_t value) {
  if (isFloat(type) && reduction != Reduction::Exchange)
    return reduceFloat(reduction, type, old, value);
  old = extend(type, old), value = extend(type, value);
  bool isLess = isSigned(type) ? int64_t(value) < int64_t(old) : value < old;
  switch (reduction) {
  case Reduction::Add:
    return old + value;
  case Reduction::Min:
    return isLess ? value : old;
  case Reduction::Max:
    return isLess ? old : value;
  case Reduction::And:
    return old & value;
  case Reduction::Or:
    return old | value;
  case Reduction::Xor:
    return old ^ value;
  case Reduction::Increment:
    return old >= value ? 0 : old + 1;
  case Reduction::Decrement:
    return old == 0 || old > value ? value : old - 1;
  default:
    return value;
  }
}

bool takeCacheHints(Statement &statement) {
  while (statement.takeOneOf({"ca", "cg", "cs", "lu", "wb", "wt", "L1::evict_normal",
                              "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
                              "L1::no_allocate", "L2::evict_normal", "L2::evict_unchanged",
                              "L2::evict_first", "L2::evict_last", "L2::64B", "L2::128B",
                              "L2::256B"}) >= 0) {
  }
  return statement.take("L2::cache_hint");
}

} // namespace tric::sim
