// Integer arithmetic.

#include "Lanewise.h"
#include "Statement.h"

namespace tric::sim {
namespace {

using Wide = __int128;
using WideBits = unsigned __int128;

enum Part { Low, High, Whole };
enum Flag { CarriesIn = 1, CarriesOut = 2, Subtracts = 4, Multiplies = 8 };

Wide valueOf(Type type, uint64_t bits) {
  return isSigned(type) ? Wide(int64_t(extend(type, bits))) : Wide(extend(type, bits));
}

uint64_t product(const Instruction &op, const uint64_t *in) {
  WideBits whole = WideBits(valueOf(op.type, in[0])) * WideBits(valueOf(op.type, in[1]));
  return op.mode == High ? whole >> bitsOf(op.type) : whole;
}

/// Takes the type. Returns false if it is a float, in which case the statement is decoded.
bool takeIntegerType(Statement &s) {
  s.instruction.type = s.takeType();
  if (isFloat(s.instruction.type)) {
    decodeFloatArithmetic(s);
    return false;
  }
  s.require(bytesOf(s.instruction.type) >= 2);
  return true;
}

void runWithCarry(Warp &warp, const Instruction &op, Mask active) {
  for (int lane : Lanes(active)) {
    uint64_t in[2] = {warp.get(op.operands[1], lane), warp.get(op.operands[2], lane)};
    if (op.has(Multiplies)) {
      in[0] = product(op, in) & lowBits(bitsOf(op.type));
      in[1] = warp.get(op.operands[3], lane);
    }
    WideBits second = WideBits(in[1]) + (op.has(CarriesIn) && warp.carry >> lane & 1);
    WideBits sum = op.has(Subtracts) ? in[0] - second : in[0] + second;
    warp.set(op.operands[0], lane, sum);
    if (op.has(CarriesOut))
      warp.carry = (warp.carry & ~(1u << lane)) | Mask(sum >> bitsOf(op.type) & 1) << lane;
  }
}

bool takeCarry(Statement &s) {
  s.instruction.flags |= s.name.ends_with('c') ? CarriesIn : 0;
  s.takeFlag("cc", CarriesOut);
  return s.instruction.has(CarriesIn | CarriesOut);
}

void decodeAddOrSubtract(Statement &s) {
  if (!takeIntegerType(s))
    return;
  Type type = s.instruction.type;
  s.instruction.flags = s.name.starts_with("sub") ? Subtracts : 0;
  s.operands(type, 2);
  if (takeCarry(s))
    return s.emit(runWithCarry);
  if (type == Type::S32 && s.take("sat"))
    return s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
      int64_t a = int32_t(in[0]), b = int32_t(in[1]);
      return std::clamp<int64_t>(op.has(Subtracts) ? a - b : a + b, INT32_MIN, INT32_MAX);
    });
  s.emit(s.instruction.has(Subtracts) ? wrapping(type, std::minus()) : wrapping(type, std::plus()));
}

Handler multiplyAdd(Type type, int part) {
  auto lambda = [](auto a, auto b, auto c) { return decltype(c)(a) * decltype(c)(b) + c; };
  if (part == Low)
    return bytesOf(type) == 8 ? lanewise<uint64_t, uint64_t, uint64_t, uint64_t>(lambda)
                              : lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(lambda);
  if (part == Whole && bytesOf(type) == 4)
    return isSigned(type) ? lanewise<uint64_t, int32_t, int32_t, uint64_t>(lambda)
                          : lanewise<uint64_t, uint32_t, uint32_t, uint64_t>(lambda);
  return nullptr;
}

/// `mul` is a `mad` that adds zero.
void decodeMultiply(Statement &s) {
  if (!takeIntegerType(s))
    return;
  Type type = s.instruction.type, resultType = type;
  int part = s.instruction.mode = s.expectOneOf({"lo", "hi", "wide"});
  if (part == Whole) {
    s.require(bytesOf(type) < 8);
    resultType = bytesOf(type) == 4 ? Type::B64 : Type::B32;
  }
  s.result(resultType);
  s.source(type);
  s.source(type);
  if (s.name == "mul")
    s.literal(0, resultType);
  else
    s.source(resultType);

  s.instruction.flags = Multiplies;
  if (takeCarry(s))
    return s.emit(runWithCarry);
  if (Handler handler = multiplyAdd(type, part))
    return s.emit(handler);
  s.emit([](const Instruction &op, const uint64_t *in) { return product(op, in) + in[2]; });
}

void decodeMultiply24(Statement &s) {
  s.instruction.type = s.takeType();
  s.require(isInteger(s.instruction.type) && bytesOf(s.instruction.type) == 4);
  s.instruction.mode = s.expectOneOf({"lo", "hi"});
  s.operands(Type::B32, s.name == "mad24" ? 3 : 2);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    auto low24 = [&](uint64_t bits) { return int64_t(extend(op.type, bits << 8)) >> 8; };
    return (low24(in[0]) * low24(in[1]) >> (op.mode == High ? 16 : 0)) + in[2];
  });
}

/// Division by zero gives all ones, as it does on the card.
void decodeDivide(Statement &s) {
  if (!takeIntegerType(s))
    return;
  s.instruction.mode = s.name == "rem";
  s.operands(s.instruction.type, 2);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    uint64_t a = extend(op.type, in[0]), b = extend(op.type, in[1]);
    if (b == 0)
      return ~0ull;
    if (!isSigned(op.type))
      return op.mode ? a % b : a / b;
    if (int64_t(b) == -1)
      return op.mode ? 0 : -a;
    return op.mode ? int64_t(a) % int64_t(b) : int64_t(a) / int64_t(b);
  });
}

void decodeMinMax(Statement &s) {
  if (!takeIntegerType(s))
    return;
  s.instruction.mode = s.name == "max";
  s.instruction.flags = s.take("relu");
  s.operands(s.instruction.type, 2);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    Wide a = valueOf(op.type, in[0]), b = valueOf(op.type, in[1]);
    Wide chosen = op.mode ? std::max(a, b) : std::min(a, b);
    return op.flags ? std::max<Wide>(chosen, 0) : chosen;
  });
}

void decodeSign(Statement &s) {
  if (!takeIntegerType(s))
    return;
  s.instruction.mode = s.name == "neg";
  s.operands(s.instruction.type, 1);
  s.emit([](const Instruction &op, const uint64_t *in) {
    return op.mode || valueOf(op.type, in[0]) < 0 ? -in[0] : in[0];
  });
}

void decodeAbsoluteDifference(Statement &s) {
  s.require(isInteger(s.instruction.type = s.takeType()));
  s.operands(s.instruction.type, 3);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    Wide difference = valueOf(op.type, in[0]) - valueOf(op.type, in[1]);
    return in[2] + (difference < 0 ? -difference : difference);
  });
}

void decodeDotProduct(Statement &s) {
  bool ofBytes = s.name == "dp4a";
  Type left = ofBytes ? Type::U8 : Type::U16, signedLeft = ofBytes ? Type::S8 : Type::S16;
  s.instruction.type = s.expectOneOf({"u32", "s32"}) ? signedLeft : left;
  s.instruction.otherType = s.expectOneOf({"u32", "s32"}) ? Type::S8 : Type::U8;
  s.instruction.mode = ofBytes ? 0 : 16 * s.expectOneOf({"lo", "hi"});
  s.operands(Type::B32, 3);
  s.emit([](const Instruction &op, const uint64_t *in) {
    uint64_t sum = in[2];
    for (unsigned i = 0; i < 4 / bytesOf(op.type); ++i)
      sum += extend(op.type, in[0] >> i * bitsOf(op.type)) *
             extend(op.otherType, in[1] >> (op.mode + 8 * i));
    return sum;
  });
}

} // namespace

void addIntegerOps(OpcodeTable &table) {
  table["add"] = table["addc"] = table["sub"] = table["subc"] = decodeAddOrSubtract;
  table["mul"] = table["mad"] = table["madc"] = decodeMultiply;
  table["mul24"] = table["mad24"] = decodeMultiply24;
  table["div"] = table["rem"] = decodeDivide;
  table["min"] = table["max"] = decodeMinMax;
  table["abs"] = table["neg"] = decodeSign;
  table["sad"] = decodeAbsoluteDifference;
  table["dp4a"] = table["dp2a"] = decodeDotProduct;
}

} // namespace tric::sim
