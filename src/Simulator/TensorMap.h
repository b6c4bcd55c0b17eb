// The 128 opaque bytes of a `CUtensorMap`, in the simulator's own encoding.

#ifndef TRIC_SIMULATOR_TENSORMAP_H
#define TRIC_SIMULATOR_TENSORMAP_H

#include "Fault.h"
#include "Types.h"

namespace tric::sim {

constexpr int maxTensorRank = 5;

struct TensorMap {
  uint64_t address;
  /// Programs clear a bit of this word to work around a fault in some drivers.
  uint64_t driverBits;
  /// In bytes, innermost axis first.
  uint64_t strides[maxTensorRank];
  uint64_t sizes[maxTensorRank];
  uint16_t box[maxTensorRank];
  uint8_t steps[maxTensorRank];
  uint8_t rank;
  Type type;
  /// 0, 32, 64 or 128.
  uint8_t swizzleBytes;
  bool fillsWithNan;
  uint8_t unused[5];
  uint64_t checksum;

  /// Whether these bytes came from `encodeTiled`.
  bool isValid() const;
};
static_assert(sizeof(TensorMap) == 128);

/// `cuTensorMapEncodeTiled`. Throws a `Fault` that names the rule which the arguments break.
void encodeTiled(void *map, int dataType, uint32_t rank, uint64_t address, const uint64_t *sizes,
                 const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                 int interleave, int swizzle, int promotion, int fill);

/// Where a byte really lies: bits 7 and up of its shared address flip those from 4 up.
inline uint32_t swizzled(uint32_t address, uint32_t swizzleBytes) {
  return swizzleBytes ? address ^ (address >> 3 & (swizzleBytes - 16)) : address;
}

} // namespace tric::sim

#endif
