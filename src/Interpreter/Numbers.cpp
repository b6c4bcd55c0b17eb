#include "Numbers.h"

#include "tric/Dialect/Tile/Tile.h"

#include <cmath>

using namespace mlir;

namespace tric::interp {

static double powerOfTwo(int exponent) {
  return std::bit_cast<double>(Word(exponent + 1023) << 52);
}

IntFormat::IntFormat(Type type) {
  Type element = getElementTypeOrSelf(type);
  spare = element.isIntOrFloat() ? 64 - element.getIntOrFloatBitWidth() : 0;
}

Word IntFormat::fromDouble(double value, bool isUnsigned) const {
  if (std::isnan(value))
    return 0;
  double limit = powerOfTwo(bits() - !isUnsigned);
  Word most = wrap(~Word(0)) >> !isUnsigned;
  if (value >= limit)
    return most;
  if (isUnsigned)
    return value <= 0 ? 0 : Word(value);
  return value <= -limit ? most + 1 : wrap(int64_t(value));
}

FloatFormat::FloatFormat(Type type) {
  const llvm::fltSemantics &semantics =
      cast<FloatType>(getElementTypeOrSelf(type)).getFloatSemantics();
  bits = APFloat::getSizeInBits(semantics);
  fractionBits = APFloat::semanticsPrecision(semantics) - 1;
  leastExponent = APFloat::semanticsMinExponent(semantics);
  largest = APFloat::getLargest(semantics).bitcastToAPInt().getZExtValue();
  hasInfinity = APFloat::semanticsHasInf(semantics);
}

double FloatFormat::decodeNarrow(Word word) const {
  Word magnitude = word & ~signBit();
  double value;
  if (magnitude > largest) {
    value = hasInfinity && magnitude == largest + 1 ? INFINITY : NAN;
  } else {
    // A subnormal shares the scale of the first binade, and lacks its leading one.
    Word binade = std::max<Word>(magnitude >> fractionBits, 1) - 1;
    value = double(int(magnitude - (binade << fractionBits))) *
            powerOfTwo(leastExponent + int(binade) - int(fractionBits));
  }
  return word & signBit() ? -value : value;
}

Word FloatFormat::encodeNarrow(double value) const {
  if (std::isnan(value))
    return signBit() - 1;
  Word sign = std::signbit(value) ? signBit() : 0;
  Word overflow = bits == 8 ? largest : largest + 1;
  if (std::isinf(value))
    return sign | overflow;
  int exponent = std::max(int(std::bit_cast<Word>(value) >> 52 & 0x7ff) - 1023, leastExponent);
  // Adding 2^52 rounds to a whole number of last places. A carry moves into the exponent.
  double scaled = std::fabs(value) * powerOfTwo(int(fractionBits) - std::min(exponent, 200));
  double units = std::min(scaled, 0x1p20) + 0x1p52 - 0x1p52;
  return sign | std::min((Word(exponent - leastExponent) << fractionBits) + Word(units), overflow);
}

Word FloatFormat::fromInteger(uint64_t magnitude, bool isNegative) const {
  // A narrower float needs to know only whether the bits that a double drops are all zero.
  if (bits < 64 && magnitude >> 53)
    magnitude = (magnitude & ~0x7ffull) | (magnitude & 0x7ff ? 0x800 : 0);
  return fromDouble(isNegative ? -double(magnitude) : double(magnitude));
}

Word FloatFormat::maximum(Word a, Word b) const {
  double x = toDouble(a), y = toDouble(b);
  return x == y ? a & b : std::isnan(x) || x > y ? a : b;
}

Word FloatFormat::minimum(Word a, Word b) const {
  double x = toDouble(a), y = toDouble(b);
  return x == y ? a | b : std::isnan(x) || x < y ? a : b;
}

} // namespace tric::interp
