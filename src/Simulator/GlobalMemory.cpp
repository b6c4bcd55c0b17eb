#include "GlobalMemory.h"

#include "Fault.h"
#include "Types.h"

namespace tric::sim {

uint64_t GlobalMemory::allocate(uint64_t bytes) {
  std::unique_ptr<uint8_t[]> data(bytes > capacityBytes ? nullptr
                                                        : new (std::nothrow) uint8_t[bytes]);
  if (!data)
    refuse(Status::OutOfMemory, concat("cannot allocate ", bytes, " bytes of device memory"));
  poison(data.get(), bytes);

  // Addresses are reused late, so that a use after free is seen.
  constexpr size_t quarantine = 4096;
  uint64_t index = allocations.size();
  if (freed.size() > quarantine) {
    index = freed.front();
    freed.pop_front();
  } else {
    allocations.emplace_back();
  }
  allocations[index] = {std::move(data), bytes};
  return baseOf(index);
}

void GlobalMemory::free(uint64_t address) {
  uint64_t index = (address >> indexShift) - firstIndex;
  if (index >= allocations.size() || !allocations[index].data || address != baseOf(index))
    refuse(Status::InvalidValue, concat("cannot free ", Hex{address}, ": ", describe(address)));
  allocations[index] = {};
  freed.push_back(index);
}

std::string GlobalMemory::describe(uint64_t address) const {
  uint64_t index = (address >> indexShift) - firstIndex;
  if (index >= allocations.size())
    return "it is not device memory";
  if (!allocations[index].data)
    return "that memory was freed";
  return concat("it is at offset ", int64_t(address - baseOf(index)), " of an allocation of ",
                allocations[index].bytes, " bytes");
}

} // namespace tric::sim
