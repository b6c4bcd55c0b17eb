// Conversions to and from floats. Each rounds once, and narrow floats go in pairs.

#include "Conversions.h"
#include "Families.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// Maps neighbouring elements to two results at a time. An odd one out is paired with itself.
Values mapPairs(ValueList elements, function_ref<Values(Value *low, Value *high)> convert) {
  Values results;
  for (size_t i = 0; i < elements.size(); i += 2)
    append_range(results, convert(elements[i], elements[std::min(i + 1, elements.size() - 1)]));
  results.truncate(elements.size());
  return results;
}

Values halvesOf(Emitter &e, Value *pair) {
  return {e.CreateExtractElement(pair, uint64_t(0)), e.CreateExtractElement(pair, 1)};
}

/// Two 8-bit floats as `f16`, without the instruction for it. An `f8e5m2` is the high byte of one.
Value *widenPairByHand(Emitter &e, Value *low, Value *high, bool isE5m2) {
  Type *pair = FixedVectorType::get(e.getHalfTy(), 2);
  Value *bits = e.CreateIntrinsic(
      Intrinsic::nvvm_prmt,
      {e.CreateZExt(e.pack({low, high}).front(), e.getInt32Ty()), e.i32(0), e.i32(0x1404)});
  if (isE5m2)
    return e.CreateBitCast(bits, pair);
  // With one more bit of exponent, the same digits mean a 256th, subnormals too. Only those of NaN
  // carry into that bit.
  Value *magnitude = e.CreateAnd(e.CreateLShr(bits, 1), 0x3F803F80);
  Value *nan = e.CreateAnd(e.CreateAdd(magnitude, e.i32(0x00800080)), 0x40004000);
  bits = e.CreateOr({e.CreateAnd(bits, 0x80008000), magnitude, nan});
  return e.CreateFMul(e.CreateBitCast(bits, pair), ConstantFP::get(pair, 256));
}

/// An `f32` as an 8-bit float, without the instruction for it.
Value *narrowByHand(Emitter &e, Value *value, bool isE5m2) {
  int digits = isE5m2 ? 2 : 3, bias = isE5m2 ? 15 : 7, dropped = 23 - digits;
  auto number = [&](double real) { return ConstantFP::get(e.getFloatTy(), real); };
  auto bitsOf = [&](Value *real) { return e.CreateBitCast(real, e.getInt32Ty()); };
  Value *size =
      e.CreateMinNum(e.CreateUnaryIntrinsic(Intrinsic::fabs, value), number(isE5m2 ? 57344 : 448));
  // Adding a number whose last place is the least subnormal rounds to a multiple of that.
  Value *subnormal = bitsOf(e.CreateFAdd(size, number(std::ldexp(1, 24 - bias - digits))));
  Value *odd = e.CreateAnd(e.CreateLShr(bitsOf(size), dropped), 1);
  Value *normal = e.CreateLShr(
      e.plus(e.CreateAdd(bitsOf(size), odd), (1 << (dropped - 1)) - 1 - ((127 - bias) << 23)),
      dropped);
  Value *code =
      e.CreateSelect(e.CreateFCmpOLT(size, number(std::ldexp(1, 1 - bias))), subnormal, normal);
  code = e.CreateOr(code, e.CreateAnd(e.CreateLShr(bitsOf(value), 24), 0x80));
  return e.CreateTrunc(e.CreateSelect(e.CreateFCmpUNO(value, value), e.i32(0x7F), code),
                       e.getInt8Ty());
}

/// Every 8-bit float is exactly an `f16`.
Values widenBytes(Emitter &e, ValueList elements, mlir::Type from) {
  if (!tile::targetOf(e.kernel).hasFloat8())
    return mapPairs(elements, [&](Value *low, Value *high) {
      return halvesOf(e, widenPairByHand(e, low, high, isa<mlir::Float8E5M2Type>(from)));
    });
  Intrinsic::ID id = isa<mlir::Float8E5M2Type>(from) ? Intrinsic::nvvm_e5m2x2_to_f16x2_rn
                                                     : Intrinsic::nvvm_e4m3x2_to_f16x2_rn;
  return mapPairs(elements, [&](Value *low, Value *high) {
    return halvesOf(e, e.CreateIntrinsic(id, e.pack({low, high})));
  });
}

/// The word that a byte was cut from and its place there, or else the byte as a word of its own.
std::pair<Value *, int64_t> originOf(Emitter &e, Value *byte) {
  using namespace PatternMatch;
  Value *word = nullptr;
  uint64_t place = 0;
  if (!match(byte, m_ExtractElt(m_BitCast(m_Value(word)), m_ConstantInt(place))) ||
      !word->getType()->isIntegerTy() || byteWidthOf(word->getType()) > 4)
    return {byte, 0};
  return {word, place};
}

/// 8-bit integers as `f16`, `bf16` or `f32`. The instruction for that runs on the slow
/// special-function unit, so each byte becomes the low bits of a float whose last place is 1, and
/// the rest of that float is subtracted. A `bf16` has room for only 7 bits.
Values expandIntegerBytes(Emitter &e, ValueList elements, Type *to, bool isUnsigned) {
  Type *type = to->isFloatTy() ? to : FixedVectorType::get(to, 2);
  int64_t unit = int64_t(1) << (to->getFPMantissaWidth() - 1);
  Value *base = e.CreateBitCast(ConstantFP::get(type, double(unit)), e.getInt32Ty());
  auto wordOf = [&](Value *narrow) {
    return e.CreateXor(e.CreateZExt(narrow, e.getInt32Ty()),
                       isUnsigned ? 0 : 0x80808080 >> (32 - 8 * byteWidthOf(narrow->getType())));
  };
  auto picked = [&](Value *word, int64_t picks) {
    return e.CreateIntrinsic(Intrinsic::nvvm_prmt, {wordOf(word), base, e.i32(picks)});
  };
  auto exact = [&](Value *bits) {
    return e.CreateFSub(e.CreateBitCast(bits, type),
                        ConstantFP::get(type, double(unit + (isUnsigned ? 0 : 128))));
  };
  if (to->isFloatTy())
    return map_to_vector<8>(elements, [&](Value *byte) {
      auto [word, place] = originOf(e, byte);
      return exact(word == byte ? e.CreateOr(wordOf(byte), base) : picked(word, 0x7440 + place));
    });
  return mapPairs(elements, [&](Value *low, Value *high) {
    auto [word, place] = originOf(e, low);
    auto [highWord, highPlace] = originOf(e, high);
    Value *bits = word == highWord
                      ? picked(word, 0x5050 + place + (highPlace << 8))
                      : e.CreateAdd(e.CreateOr(wordOf(low), base), e.CreateShl(wordOf(high), 16));
    return halvesOf(e, exact(bits));
  });
}

/// From `f32` to a narrow float.
Values narrow(Emitter &e, ValueList elements, mlir::Type to) {
  if (to.isFloat(8) && !tile::targetOf(e.kernel).hasFloat8())
    return map_to_vector<8>(elements, [&](Value *value) {
      return narrowByHand(e, value, isa<mlir::Float8E5M2Type>(to));
    });
  return mapPairs(elements, [&](Value *low, Value *high) {
    if (to.isFloat(16))
      return halvesOf(e, e.CreateIntrinsic(to.isF16() ? Intrinsic::nvvm_ff2f16x2_rn
                                                      : Intrinsic::nvvm_ff2bf16x2_rn,
                                           {high, low}));
    // These saturate, and keep NaN.
    Intrinsic::ID id = isa<mlir::Float8E5M2Type>(to) ? Intrinsic::nvvm_ff_to_e5m2x2_rn
                                                     : Intrinsic::nvvm_ff_to_e4m3x2_rn;
    return e.unpack(e.CreateIntrinsic(id, {high, low}), e.getInt8Ty());
  });
}

/// An `f64` or a wide integer as an `f32` that is rounded *to odd*: toward zero, with the last bit
/// set if anything was lost. Rounding that again to fewer bits is the same as rounding once.
Value *roundToOdd(Emitter &e, Value *value, bool isUnsigned) {
  Type *type = value->getType();
  Value *truncated, *inexact;
  if (type->isDoubleTy()) {
    truncated = e.CreateIntrinsic(Intrinsic::nvvm_d2f_rz, value);
    inexact = e.CreateFCmpUNE(e.CreateFPExt(truncated, type), value);
  } else {
    static constexpr Intrinsic::ID byWidthAndSign[2][2] = {
        {Intrinsic::nvvm_i2f_rz, Intrinsic::nvvm_ui2f_rz},
        {Intrinsic::nvvm_ll2f_rz, Intrinsic::nvvm_ull2f_rz}};
    truncated = e.CreateIntrinsic(byWidthAndSign[type->isIntegerTy(64)][isUnsigned], value);
    inexact = e.CreateICmpNE(
        isUnsigned ? e.CreateFPToUI(truncated, type) : e.CreateFPToSI(truncated, type), value);
  }
  return e.CreateBitCast(
      e.CreateOr(e.CreateBitCast(truncated, e.getInt32Ty()), e.CreateZExt(inexact, e.getInt32Ty())),
      e.getFloatTy());
}

/// The upper `bf16` of a word is an `f32` once the lower is cleared. ptxas would move it down and
/// up again.
Value *widenInPlace(Emitter &e, Value *value) {
  using namespace PatternMatch;
  Value *pair = nullptr;
  if (!match(value, m_ExtractElt(m_Value(pair), m_One())) ||
      pair->getType() != FixedVectorType::get(e.getBFloatTy(), 2))
    return value;
  return e.CreateBitCast(e.CreateAnd(e.CreateBitCast(pair, e.getInt32Ty()), 0xFFFF0000),
                         e.getFloatTy());
}

/// A value as an `f32` or `f64` that converts to `to` as the value itself would.
Value *toWideFloat(Emitter &e, Value *value, mlir::Type to, bool isUnsigned) {
  Type *from = value->getType(), *wide = to.isF64() ? e.getDoubleTy() : e.getFloatTy();
  // An integer that `f32` rounds is beyond the range of every narrow float but `bf16`.
  if (from->isDoubleTy() ? to.getIntOrFloatBitWidth() < 32
                         : from->isIntegerTy() && byteWidthOf(from) >= 4 && to.isBF16())
    return roundToOdd(e, value, isUnsigned);
  if (from->isFloatingPointTy())
    return e.CreateFPCast(widenInPlace(e, value), wide);
  return isUnsigned ? e.CreateUIToFP(value, wide) : e.CreateSIToFP(value, wide);
}

Value *toInteger(Emitter &e, Value *value, Type *type, bool isUnsigned) {
  static constexpr Intrinsic::ID bySourceWidthAndSign[2][2][2] = {
      {{Intrinsic::nvvm_f2i_rz, Intrinsic::nvvm_f2ui_rz},
       {Intrinsic::nvvm_f2ll_rz, Intrinsic::nvvm_f2ull_rz}},
      {{Intrinsic::nvvm_d2i_rz, Intrinsic::nvvm_d2ui_rz},
       {Intrinsic::nvvm_d2ll_rz, Intrinsic::nvvm_d2ull_rz}}};
  bool fromDouble = value->getType()->isDoubleTy();
  unsigned bits = type->getIntegerBitWidth();
  if (!fromDouble)
    value = e.CreateFPCast(value, e.getFloatTy());
  // The instruction saturates. It gives 0 for NaN, unless either side has 64 bits.
  Value *result =
      e.CreateIntrinsic(bySourceWidthAndSign[fromDouble][bits == 64][isUnsigned], value);
  if (fromDouble || bits == 64)
    result = e.CreateSelect(e.CreateFCmpUNO(value, value),
                            Constant::getNullValue(result->getType()), result);
  if (bits < 32 && isUnsigned) {
    result = e.CreateBinaryIntrinsic(Intrinsic::umin, result, e.i32(maxUIntN(bits)));
  } else if (bits < 32) {
    result = e.CreateBinaryIntrinsic(Intrinsic::smin, result, e.i32(maxIntN(bits)));
    result = e.CreateBinaryIntrinsic(Intrinsic::smax, result, e.i32(minIntN(bits)));
  }
  return e.CreateTrunc(result, type);
}

} // namespace

Values convert(Emitter &e, Values elements, mlir::Type from, mlir::Type to, bool isUnsigned) {
  if (from == to)
    return elements;
  if (from.isInteger(8)) {
    bool direct =
        to.isF16() || (to.isBF16() && all_of(elements, [&](Value *byte) {
                         return computeKnownBits(byte, e.module().getDataLayout()).isNonNegative();
                       }));
    elements = expandIntegerBytes(e, elements, direct ? e.typeOf(to) : e.getFloatTy(),
                                  isUnsigned || (direct && to.isBF16()));
    if (direct)
      return elements;
  } else if (from.isFloat(8)) {
    elements = widenBytes(e, elements, from);
    if (to.isF16())
      return elements;
  }
  for (Value *&element : elements)
    element = to.isInteger() ? toInteger(e, element, e.typeOf(to), isUnsigned)
                             : toWideFloat(e, element, to, isUnsigned);
  return to.isInteger() || to.getIntOrFloatBitWidth() >= 32 ? elements : narrow(e, elements, to);
}

bool lowerConversion(Emitter &e, mlir::Operation *op) {
  auto conversion = dyn_cast<tile::ConvertOp>(op);
  if (!conversion)
    return false;
  mlir::Value source = conversion.getSource();
  e.set(conversion,
        convert(e, e.get(source), mlir::getElementTypeOrSelf(source),
                mlir::getElementTypeOrSelf(conversion.getType()), conversion.getIsUnsigned()));
  return true;
}

} // namespace tric::lowering
