// PTX's types and state spaces, and the bits of its floating-point formats.

#ifndef TRIC_SIMULATOR_TYPES_H
#define TRIC_SIMULATOR_TYPES_H

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tric::sim {

// clang-format off
enum class Type : uint8_t {
  Pred, B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64,
  F16, BF16, TF32, F32, F64, E4M3, E5M2, F16x2, BF16x2, E4M3x2, E5M2x2
};
inline constexpr uint8_t typeBytes[] = {
  0, 1, 2, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8,
  2, 2, 4, 4, 8, 1, 1, 4, 4, 2, 2
};
// clang-format on

enum class Space : uint8_t { Generic, Global, Shared, SharedCluster, Local, Param, Const };

enum class Rounding : uint8_t { NearestEven, Zero, Down, Up, NearestAway };

std::optional<Type> typeNamed(std::string_view name);

inline unsigned bytesOf(Type type) { return typeBytes[static_cast<int>(type)]; }
inline unsigned bitsOf(Type type) { return 8 * bytesOf(type); }
inline bool isSigned(Type type) { return type >= Type::S8 && type <= Type::S64; }
inline bool isFloat(Type type) { return type >= Type::F16; }
inline bool isInteger(Type type) { return type != Type::Pred && !isFloat(type); }
inline bool isPair(Type type) { return type >= Type::F16x2; }

/// The type of each half of a pair; any other type is its own element.
Type elementOf(Type type);

inline uint64_t lowBits(unsigned count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }
inline uint64_t alignUp(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

/// The low bits of `bits` that `type` has, extended as its signedness says.
inline uint64_t extend(Type type, uint64_t bits) {
  unsigned spare = 64 - bitsOf(type);
  return isSigned(type) ? static_cast<int64_t>(bits << spare) >> spare : bits << spare >> spare;
}

inline float halfToFloat(uint32_t bits) {
  uint32_t exponent = bits & 0x7C00, shifted = (bits & 0x7FFF) << 13;
  uint32_t subnormal = std::bit_cast<uint32_t>(float(int(bits & 0x3FF)) * 0x1p-24f);
  uint32_t magnitude = exponent == 0x7C00 ? shifted | 0x7F800000
                       : exponent         ? shifted + ((127 - 15) << 23)
                                          : subnormal;
  return std::bit_cast<float>(magnitude | (bits & 0x8000) << 16);
}

/// The exact value of a float of any format. A `tf32` ignores its low 13 bits.
double decodeFloat(Type type, uint64_t bits);

/// Rounds once. A NaN becomes the format's canonical one. With `finite`, what would be infinite
/// becomes the largest finite value.
uint64_t encodeFloat(Type type, double value, Rounding rounding = Rounding::NearestEven,
                     bool finite = false);
uint64_t encodeInteger(Type type, bool negative, uint64_t magnitude, Rounding rounding);

/// Replaces a subnormal by a zero of its sign.
uint64_t flushSubnormal(Type type, uint64_t bits);

/// Fills memory that nothing has written yet. The pattern is a NaN in every float format.
void poison(void *data, size_t bytes);

} // namespace tric::sim

#endif
