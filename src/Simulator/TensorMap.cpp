#include "TensorMap.h"

#include <cstddef>
#include <cstring>

namespace tric::sim {
namespace {

uint64_t checksumOf(const TensorMap &map) {
  TensorMap copy = map;
  copy.driverBits &= ~(1ull << 21);
  uint64_t words[offsetof(TensorMap, checksum) / 8], sum = 0xCBF29CE484222325;
  std::memcpy(words, &copy, sizeof words);
  for (uint64_t word : words)
    sum = (sum ^ word) * 0x100000001B3;
  return sum;
}

template <class... Pieces>
void check(bool holds, Pieces... pieces) {
  if (!holds)
    refuse(Status::InvalidValue, concat("invalid tensor map: ", pieces...));
}

void checkModelled(bool holds, std::string_view what) {
  if (!holds)
    refuse(Status::NotSupported, concat("the simulator does not model tensor maps with ", what));
}

} // namespace

bool TensorMap::isValid() const { return checksum == checksumOf(*this); }

void encodeTiled(void *map, int dataType, uint32_t rank, uint64_t address, const uint64_t *sizes,
                 const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                 int interleave, int swizzle, int promotion, int fill) {
  using enum Type;
  static constexpr Type types[] = {U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16};
  check(map && reinterpret_cast<uintptr_t>(map) % 64 == 0, "it must be aligned to 64 bytes");
  check(dataType >= 0 && dataType <= 15, "there is no data type ", dataType);
  checkModelled(dataType < std::ssize(types), "flushing, rounding or packed data types");
  check(rank >= 1 && rank <= maxTensorRank, "the rank must be 1 to 5, but is ", rank);
  check(sizes && box && steps && (strides || rank == 1), "an array is null");
  check(interleave >= 0 && interleave <= 2, "there is no interleave ", interleave);
  checkModelled(interleave == 0, "interleaved layouts");
  check(swizzle >= 0 && swizzle <= 6, "there is no swizzle ", swizzle);
  checkModelled(swizzle <= 3, "swizzles of atoms over 16 bytes");
  check(promotion >= 0 && promotion <= 3, "there is no L2 promotion ", promotion);
  check(fill == 0 || (fill == 1 && isFloat(types[dataType])), "only floats can be filled with NaN");
  check(address && address % 16 == 0, "the address must be a multiple of 16 and not null, but is ",
        Hex{address});

  TensorMap result = {.address = address, .driverBits = 1 << 21};
  result.rank = rank;
  result.type = types[dataType];
  result.swizzleBytes = swizzle ? 16 << swizzle : 0;
  result.fillsWithNan = fill;
  for (uint32_t axis = 0; axis < rank; ++axis) {
    check(sizes[axis] >= 1 && sizes[axis] <= 1ull << 32, "size ", axis,
          " must be 1 to 2^32, but is ", sizes[axis]);
    check(box[axis] >= 1 && box[axis] <= 256, "box side ", axis, " must be 1 to 256, but is ",
          box[axis]);
    check(steps[axis] >= 1 && steps[axis] <= 8, "element stride ", axis, " must be 1 to 8, but is ",
          steps[axis]);
    uint64_t stride = axis ? strides[axis - 1] : bytesOf(result.type);
    check(axis == 0 || (stride % 16 == 0 && stride < 1ull << 40), "the stride of axis ", axis,
          " must be a multiple of 16 below 2^40, but is ", stride);
    result.sizes[axis] = sizes[axis];
    result.strides[axis] = stride;
    result.box[axis] = box[axis];
    result.steps[axis] = axis ? steps[axis] : 1;
  }
  uint32_t innerBytes = box[0] * bytesOf(result.type);
  check(innerBytes % 16 == 0, "the box's rows must be a multiple of 16 bytes, but have ",
        innerBytes);
  check(!swizzle || innerBytes <= result.swizzleBytes, "the box's rows have ", innerBytes,
        " bytes, more than the swizzle's ", result.swizzleBytes);
  checkModelled(!swizzle || innerBytes == result.swizzleBytes, "rows narrower than the swizzle");
  result.checksum = checksumOf(result);
  std::memcpy(map, &result, sizeof result);
}

} // namespace tric::sim
