// From an address in some state space to checked bytes, for every instruction that has one.

#ifndef TRIC_SIMULATOR_MEMORY_H
#define TRIC_SIMULATOR_MEMORY_H

#include "Machine.h"

namespace tric::sim {

class Statement;

struct Place {
  uint8_t *data;
  /// Never generic. Another block's shared memory is `Shared` too.
  Space space;
  /// For shared memory: whose it is, and where in it.
  Block *block = nullptr;
  uint32_t offset = 0;
};

/// Fails unless the bytes are in bounds and the address is a multiple of `alignment`.
Place locateAnywhere(const Warp &warp, Space space, uint64_t address, uint32_t bytes,
                     uint32_t alignment, int lane);

inline Place locate(const Warp &warp, Space space, uint64_t address, uint32_t bytes,
                    uint32_t alignment, int lane) {
  if (!(address & (alignment - 1))) {
    if (space == Space::Global) {
      if (uint8_t *data = warp.launch.memory.find(address, bytes))
        return {data, space};
    } else if (space == Space::Shared) {
      Block &block = warp.block;
      uint32_t offset = address - (block.rank << rankShift) - sharedBase;
      if (uint64_t(offset) + bytes <= block.shared.size())
        return {block.shared.data() + offset, space, &block, offset};
    }
  }
  return locateAnywhere(warp, space, address, bytes, alignment, lane);
}

/// Like `locate`, but a generic address must also turn out to be in shared memory.
Place locateShared(const Warp &warp, Space space, uint64_t address, uint32_t bytes,
                   uint32_t alignment, int lane);

/// Checks a shared access of at most 16 aligned bytes for races.
inline void record(const Warp &warp, const Place &place, const Access &access, uint32_t bytes,
                   bool keepsValue = false) {
  place.block->history.add(warp, access, place.offset, bytes, keepsValue);
  if (place.block != &warp.block)
    place.block->mustOutlive(access);
}

/// Counts one request to the addresses in `operand`, if the launch counts.
void count(Warp &warp, const Operand &operand, Space space, Mask active, uint32_t bytes);

enum class Reduction : uint8_t { Add, Min, Max, And, Or, Xor, Increment, Decrement, Exchange };

/// What an atomic or a reducing copy leaves in memory that held `old`.
uint64_t reduce(Reduction reduction, Type type, uint64_t old, uint64_t value);

inline uint64_t readBits(const uint8_t *data, unsigned bytes) {
  auto read = [&](auto value) -> uint64_t {
    return std::memcpy(&value, data, sizeof value), value;
  };
  return bytes == 4   ? read(uint32_t())
         : bytes == 2 ? read(uint16_t())
         : bytes == 8 ? read(uint64_t())
                      : *data;
}

inline void writeBits(uint8_t *data, unsigned bytes, uint64_t bits) {
  if (bytes == 4)
    std::memcpy(data, &bits, 4);
  else if (bytes == 2)
    std::memcpy(data, &bits, 2);
  else if (bytes == 8)
    std::memcpy(data, &bits, 8);
  else
    *data = bits;
}

/// Takes the modifiers that only steer caches. Returns whether a cache policy operand follows.
bool takeCacheHints(Statement &statement);

/// The initialized mbarrier at an address.
MBarrier &findMBarrier(const Warp &warp, const Place &place);
/// Changes a barrier's counts, and completes its phase if both reach zero. Returns false if there
/// are more arrivals than the phase expects.
[[nodiscard]] bool updateMBarrier(Cluster &cluster, MBarrier &barrier, int32_t arrivals,
                                  int32_t expectedBytes);

} // namespace tric::sim

#endif
