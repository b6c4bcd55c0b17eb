#include "Types.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tric::sim {
namespace {

struct Format {
  int exponentBits, fractionBits;
  /// Unused bits below the fraction.
  int padding = 0;
  bool hasInfinity = true;

  uint64_t signBit() const { return 1ull << (exponentBits + fractionBits); }
  uint64_t infinity() const { return lowBits(exponentBits) << fractionBits; }
  uint64_t nan() const { return signBit() - 1; }
  uint64_t largest() const { return (hasInfinity ? infinity() : nan()) - 1; }
  int bias() const { return (1 << (exponentBits - 1)) - 1; }
};

Format formatOf(Type type) {
  switch (type) {
  case Type::F16:
    return {5, 10};
  case Type::BF16:
    return {8, 7};
  case Type::TF32:
    return {8, 10, 13};
  case Type::E4M3:
    return {4, 3, 0, false};
  case Type::E5M2:
    return {5, 2};
  case Type::F64:
    return {11, 52};
  default:
    return {8, 23};
  }
}

/// Rounds `significand * 2^exponent`.
uint64_t roundTo(Format format, bool negative, uint64_t significand, int exponent,
                 Rounding rounding, bool finite) {
  uint64_t sign = negative ? format.signBit() : 0;
  if (significand == 0)
    return sign << format.padding;
  int top = std::max(exponent + int(std::bit_width(significand)) - 1, 1 - format.bias());
  int dropped = top - format.fractionBits - exponent;
  bool outward = rounding == (negative ? Rounding::Down : Rounding::Up);
  bool nearest = rounding == Rounding::NearestEven || rounding == Rounding::NearestAway;

  uint64_t kept;
  if (dropped <= 0) {
    kept = significand << -dropped;
  } else if (dropped >= 64) {
    kept = outward;
  } else {
    kept = significand >> dropped;
    uint64_t rest = significand & lowBits(dropped), half = 1ull << (dropped - 1);
    bool tieGoesUp = rounding == Rounding::NearestAway || (kept & 1);
    kept += nearest ? rest > half || (rest == half && tieGoesUp) : outward && rest;
  }
  // The leading one of `kept`, and any carry out of it, add to the exponent field.
  uint64_t bits = (uint64_t(top + format.bias() - 1) << format.fractionBits) + kept;
  if (bits > format.largest())
    bits = format.largest() + (!finite && (nearest || outward));
  return (sign | bits) << format.padding;
}

} // namespace

std::optional<Type> typeNamed(std::string_view name) {
  static constexpr std::string_view names[] = {
      "pred", "b8",  "b16",  "b32",  "b64",   "u8",     "u16",    "u32",
      "u64",  "s8",  "s16",  "s32",  "s64",   "f16",    "bf16",   "tf32",
      "f32",  "f64", "e4m3", "e5m2", "f16x2", "bf16x2", "e4m3x2", "e5m2x2"};
  for (size_t i = 0; i < std::size(names); ++i)
    if (names[i] == name)
      return static_cast<Type>(i);
  return std::nullopt;
}

Type elementOf(Type type) {
  switch (type) {
  case Type::F16x2:
    return Type::F16;
  case Type::BF16x2:
    return Type::BF16;
  case Type::E4M3x2:
    return Type::E4M3;
  case Type::E5M2x2:
    return Type::E5M2;
  default:
    return type;
  }
}

double decodeFloat(Type type, uint64_t bits) {
  switch (type) {
  case Type::F64:
    return std::bit_cast<double>(bits);
  case Type::F16:
    return halfToFloat(bits);
  case Type::BF16:
    return std::bit_cast<float>(uint32_t(bits << 16));
  case Type::TF32:
    return std::bit_cast<float>(uint32_t(bits & ~0x1FFFull));
  case Type::E5M2:
    return halfToFloat(bits << 8);
  case Type::E4M3:
    if ((bits & 0x7F) == 0x7F)
      return NAN;
    return halfToFloat((bits & 0x80) << 8 | (bits & 0x7F) << 7) * 256;
  default:
    return std::bit_cast<float>(uint32_t(bits));
  }
}

uint64_t encodeFloat(Type type, double value, Rounding rounding, bool finite) {
  uint64_t bits = std::bit_cast<uint64_t>(value);
  if (type == Type::F64)
    return bits;
  Format format = formatOf(type);
  if (std::isnan(value))
    return format.nan() << format.padding;
  bool negative = bits >> 63;
  if (std::isinf(value))
    return ((negative ? format.signBit() : 0) | (format.largest() + !finite)) << format.padding;
  int field = bits >> 52 & 0x7FF;
  uint64_t significand = (bits & lowBits(52)) | uint64_t(field != 0) << 52;
  return roundTo(format, negative, significand, std::max(field, 1) - 1075, rounding, finite);
}

uint64_t encodeInteger(Type type, bool negative, uint64_t magnitude, Rounding rounding) {
  return roundTo(formatOf(type), negative, magnitude, 0, rounding, /*finite=*/false);
}

uint64_t flushSubnormal(Type type, uint64_t bits) {
  Format format = formatOf(type);
  return bits & format.infinity() << format.padding ? bits
                                                    : bits & format.signBit() << format.padding;
}

void poison(void *data, size_t bytes) {
  auto *out = static_cast<uint8_t *>(data);
  constexpr uint64_t pattern = 0x7FFF7FFF7FFF7FFF;
  size_t whole = bytes / 8 * 8;
  for (size_t i = 0; i < whole; i += 8)
    std::memcpy(out + i, &pattern, 8);
  for (size_t i = whole; i < bytes; ++i)
    out[i] = pattern >> i % 8 * 8;
}

} // namespace tric::sim
