// The host's operations, against LLVM's APInt and APFloat.

#include "tric/Plan/Computation.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

using namespace tric::plan;
using llvm::APFloat;
using llvm::APInt;

namespace {

uint64_t apply(HostOp op, uint64_t a, uint64_t b = 0, uint64_t c = 0) {
  Computation computation;
  computation.results = {
      computation.append(op, Operand::constant(a), Operand::constant(b), Operand::constant(c))};
  return computation.evaluate({}, 0).front();
}

uint64_t bitsOf(double value) { return std::bit_cast<uint64_t>(value); }

/// The edges of the range, and random numbers of every length.
std::vector<uint64_t> integers() {
  std::vector<uint64_t> values = {0, 1, UINT64_MAX, INT64_MAX, uint64_t{1} << 63};
  std::mt19937_64 random(1);
  for (int bits = 0; bits < 64; ++bits)
    values.insert(values.end(), {random() >> bits, 0 - (random() >> bits)});
  return values;
}

struct Format {
  const llvm::fltSemantics &semantics;
  uint64_t exponentBits, fractionBits;

  unsigned bits() const { return 1 + exponentBits + fractionBits; }
  double widen(uint64_t value) const {
    return std::bit_cast<double>(apply(HostOp::Widen, value, exponentBits, fractionBits));
  }
  uint64_t narrow(uint64_t wide) const {
    return apply(HostOp::Narrow, wide, exponentBits, fractionBits);
  }
};

const Format formats[] = {{APFloat::Float8E4M3FN(), 4, 3},
                          {APFloat::Float8E5M2(), 5, 2},
                          {APFloat::IEEEhalf(), 5, 10},
                          {APFloat::BFloat(), 8, 7},
                          {APFloat::IEEEsingle(), 8, 23}};

uint64_t roundedByLlvm(double value, const Format &format) {
  if (double largest = APFloat::getLargest(format.semantics).convertToDouble(); format.bits() == 8)
    value = std::clamp(value, -largest, largest);
  APFloat number(value);
  bool inexact;
  number.convert(format.semantics, APFloat::rmNearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

TEST(HostOps, DivisionFloorsAndWraps) {
  for (uint64_t a : integers())
    for (uint64_t b : integers()) {
      APInt x = APInt(64, a).sext(128), y = APInt(64, b ? b : 1).sext(128);
      APInt floor = llvm::APIntOps::RoundingSDiv(x, y, APInt::Rounding::DOWN);
      ASSERT_EQ(apply(HostOp::FloorDiv, a, b), floor.trunc(64).getZExtValue()) << a << " " << b;
      ASSERT_EQ(apply(HostOp::FloorMod, a, b), (x - floor * y).trunc(64).getZExtValue());
      ASSERT_EQ(apply(HostOp::DivS, a, b), x.sdiv(y).trunc(64).getZExtValue());
      ASSERT_EQ(apply(HostOp::RemS, a, b), x.srem(y).trunc(64).getZExtValue());
      ASSERT_EQ(apply(HostOp::DivU, a, b), a / (b ? b : 1));
    }
}

TEST(HostOps, ShiftsPastTheWidth) {
  EXPECT_EQ(apply(HostOp::Shl, 1, 64), 0);
  EXPECT_EQ(apply(HostOp::ShrU, UINT64_MAX, 64), 0);
  EXPECT_EQ(apply(HostOp::ShrS, uint64_t{1} << 63, 200), UINT64_MAX);
  EXPECT_EQ(apply(HostOp::SignExtend, 1, 1), UINT64_MAX);
  EXPECT_EQ(apply(HostOp::LeadingZeros, 0), 64);
}

TEST(HostOps, FloatsWidenExactlyAndNarrowToNearestEven) {
  for (const Format &format : formats) {
    uint64_t step = format.bits() == 32 ? 65521 : 1;
    for (uint64_t bits = 0; bits >> format.bits() == 0; bits += step) {
      APFloat number(format.semantics, APInt(format.bits(), bits));
      double wide = format.widen(bits);
      if (number.isNaN()) {
        ASSERT_TRUE(std::isnan(wide) && std::isnan(format.widen(format.narrow(bitsOf(wide)))));
        continue;
      }
      ASSERT_EQ(bitsOf(wide), bitsOf(number.convertToDouble())) << bits;
      // The tie between this number and the next, and its two neighbours.
      double gap = std::isfinite(format.widen(bits + 1)) ? format.widen(bits + 1) - wide
                                                         : wide - format.widen(bits - 1);
      double tie = wide + gap / 2;
      for (double value : {wide, tie, std::nextafter(tie, 0.0), std::nextafter(tie, 2 * tie)})
        ASSERT_EQ(format.narrow(bitsOf(value)), roundedByLlvm(value, format)) << value;
    }
    for (double value : {1e300, -1e300, 1e-300, -5e-324})
      EXPECT_EQ(format.narrow(bitsOf(value)), roundedByLlvm(value, format)) << value;
  }
}

TEST(HostOps, AnIntegerIsRoundedOnce) {
  std::vector<uint64_t> values = integers();
  values.push_back((uint64_t{1} << 60) + (uint64_t{1} << 36) + 1);
  for (uint64_t value : values) {
    EXPECT_EQ(formats[4].narrow(apply(HostOp::FromInteger, value, 1, 1)),
              std::bit_cast<uint32_t>(static_cast<float>(static_cast<int64_t>(value))));
    EXPECT_EQ(apply(HostOp::FromInteger, value, 0, 0), bitsOf(static_cast<double>(value)));
  }
}

TEST(HostOps, AFloatIsTruncatedAndClamped) {
  for (double value :
       {0.0, -0.9, 2.9, -128.5, 255.5, 3e9, -0x1p63, 0x1p63, 0x1p64, -1e300, 0.0 + NAN})
    for (unsigned bits : {8, 32, 64})
      for (bool isSigned : {false, true}) {
        llvm::APSInt expected(bits, !isSigned);
        bool exact;
        APFloat(value).convertToInteger(expected, APFloat::rmTowardZero, &exact);
        EXPECT_EQ(apply(HostOp::ToInteger, bitsOf(value), isSigned, bits) & llvm::maxUIntN(bits),
                  expected.getZExtValue())
            << value << " to " << bits;
      }
}

TEST(HostOps, NanWinsAndZerosAreOrdered) {
  EXPECT_TRUE(std::isnan(std::bit_cast<double>(apply(HostOp::FMin, bitsOf(1), bitsOf(NAN)))));
  EXPECT_EQ(apply(HostOp::FMax, bitsOf(-0.0), bitsOf(0.0)), bitsOf(0.0));
  EXPECT_EQ(apply(HostOp::FMin, bitsOf(0.0), bitsOf(-0.0)), bitsOf(-0.0));
  EXPECT_EQ(apply(HostOp::FMin, bitsOf(2), bitsOf(-3)), bitsOf(-3));
  EXPECT_TRUE(apply(HostOp::FEqual, bitsOf(0.0), bitsOf(-0.0)));
  EXPECT_FALSE(apply(HostOp::FEqual, bitsOf(NAN), bitsOf(NAN)));
}

TEST(HostOps, MathComesFromTheCLibrary) {
  EXPECT_EQ(apply(HostOp::Sqrt, bitsOf(81)), bitsOf(9));
  EXPECT_EQ(apply(HostOp::Pow, bitsOf(2), bitsOf(10)), bitsOf(1024));
  EXPECT_EQ(apply(HostOp::RoundEven, bitsOf(2.5)), bitsOf(2));
  EXPECT_EQ(apply(HostOp::Fma32, bitsOf(2), bitsOf(3), bitsOf(4)), bitsOf(10));
}

} // namespace
