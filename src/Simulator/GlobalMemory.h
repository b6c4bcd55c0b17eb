// The device's global memory. Device addresses are not host addresses: the bits from 36 up number
// the allocation, so a look-up is an index and a stray pointer never lands in a neighbour.

#ifndef TRIC_SIMULATOR_GLOBALMEMORY_H
#define TRIC_SIMULATOR_GLOBALMEMORY_H

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace tric::sim {

class GlobalMemory {
public:
  static constexpr uint64_t capacityBytes = 32ull << 30;

  /// The new memory is poisoned.
  uint64_t allocate(uint64_t bytes);
  void free(uint64_t address);

  /// Null unless all the bytes lie in one allocation.
  uint8_t *find(uint64_t address, uint64_t bytes) const {
    uint64_t index = (address >> indexShift) - firstIndex;
    if (index >= allocations.size())
      return nullptr;
    const Allocation &allocation = allocations[index];
    uint64_t offset = address - baseOf(index);
    bool inside = offset < allocation.bytes && bytes <= allocation.bytes - offset;
    return inside ? allocation.data.get() + offset : nullptr;
  }

  /// Where an address that `find` refused lies, in words.
  std::string describe(uint64_t address) const;

private:
  static constexpr int indexShift = 36;
  static constexpr uint64_t firstIndex = 16;

  /// An allocation is aligned to the 256 bytes that CUDA promises and no more, and straddles a
  /// multiple of 2^32, so that address arithmetic which drops a carry fails.
  static uint64_t baseOf(uint64_t index) {
    return ((index + firstIndex) << indexShift) + (4ull << 32) - 256;
  }

  struct Allocation {
    std::unique_ptr<uint8_t[]> data;
    uint64_t bytes = 0;
  };
  std::vector<Allocation> allocations;
  std::deque<uint64_t> freed;
};

} // namespace tric::sim

#endif
