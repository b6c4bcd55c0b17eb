// How the interpreter holds a number: the bits of its type, zero-extended to one word.

#ifndef TRIC_INTERPRETER_NUMBERS_H
#define TRIC_INTERPRETER_NUMBERS_H

#include "mlir/IR/Types.h"

#include <bit>
#include <cstdint>

namespace tric::interp {

using Word = uint64_t;

/// The width of an integer or a pointer.
class IntFormat {
public:
  /// That of `type`, or of its elements.
  explicit IntFormat(mlir::Type type);

  unsigned bits() const { return 64 - spare; }
  Word wrap(Word word) const { return word << spare >> spare; }
  int64_t toSigned(Word word) const { return int64_t(word << spare) >> spare; }
  /// Truncates and clamps to the range. NaN gives 0.
  Word fromDouble(double value, bool isUnsigned) const;

private:
  unsigned spare;
};

/// One of the float types. Each of their values is exact as a double.
class FloatFormat {
public:
  /// That of `type`, or of its elements.
  explicit FloatFormat(mlir::Type type);

  Word signBit() const { return Word(1) << (bits - 1); }

  double toDouble(Word word) const {
    if (bits == 32)
      return std::bit_cast<float>(uint32_t(word));
    return bits == 64 ? std::bit_cast<double>(word) : decodeNarrow(word);
  }

  /// Rounds as `tile.convert` does.
  Word fromDouble(double value) const {
    if (bits == 32)
      return std::bit_cast<uint32_t>(float(value));
    return bits == 64 ? std::bit_cast<Word>(value) : encodeNarrow(value);
  }

  /// Rounds once, though a double cannot hold every integer.
  Word fromInteger(uint64_t magnitude, bool isNegative) const;

  /// NaN wins, and -0 is less than +0.
  Word maximum(Word a, Word b) const;
  Word minimum(Word a, Word b) const;

private:
  double decodeNarrow(Word word) const;
  Word encodeNarrow(double value) const;

  unsigned bits;
  unsigned fractionBits;
  int leastExponent; ///< That of the least normal number.
  Word largest;      ///< The largest finite value's bits.
  bool hasInfinity;
};

} // namespace tric::interp

#endif
