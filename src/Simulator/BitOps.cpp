// Logic, shifts and bit fields.

#include "Lanewise.h"
#include "Statement.h"

namespace tric::sim {
namespace {

Type takeBitsType(Statement &s) {
  Type type = s.instruction.type = s.takeType();
  s.require(isInteger(type) && bytesOf(type) >= 2);
  return type;
}

template <class Function>
void runOnPredicates(Warp &warp, const Instruction &op, Mask active) {
  warp.setPredicate(op.operands[0],
                    Function{}(warp.predicate(op.operands[1]), warp.predicate(op.operands[2])),
                    active);
}

/// `not` is an `xor` with all ones.
template <class Function>
void decodeLogic(Statement &s) {
  Type type = s.take("pred") ? Type::Pred : takeBitsType(s);
  s.operands(type, s.name == "not" ? 1 : 2);
  if (s.name == "not")
    s.literal(~0ull, type);
  s.emit(type == Type::Pred ? runOnPredicates<Function> : wrapping(type, Function{}));
}

void decodeShift(Statement &s) {
  Type type = takeBitsType(s);
  s.operands(type, 1);
  s.source(Type::U32);
  auto left = [](auto a, uint32_t count) { return count < 8 * sizeof a ? a << count : 0; };
  if (s.name == "shl")
    return s.emit(bytesOf(type) == 8 ? lanewise<uint64_t, uint64_t, uint32_t>(left)
                                     : lanewise<uint32_t, uint32_t, uint32_t>(left));
  s.emit(forIntegerType(type, []<class T>(T) {
    return lanewise<T, T, uint32_t>([](T a, uint32_t count) {
      constexpr uint32_t top = 8 * sizeof(T) - 1;
      return count <= top || std::is_signed_v<T> ? a >> std::min(count, top) : 0;
    });
  }));
}

void decodeFunnelShift(Statement &s) {
  s.instruction.mode = s.expectOneOf({"r", "l"});
  s.instruction.flags = s.expectOneOf({"wrap", "clamp"});
  s.require(s.take("b32"));
  s.operands(Type::B32, 3);
  s.emit([](const Instruction &op, const uint64_t *in) {
    uint64_t count = op.flags ? std::min<uint64_t>(in[2], 32) : in[2] % 32;
    uint64_t both = in[1] << 32 | in[0];
    return op.mode ? both << count >> 32 : both >> count;
  });
}

void decodeLookUpTable(Statement &s) {
  s.require(s.take("b32"));
  s.operands(Type::B32, 4);
  s.emit([](const Instruction &, const uint64_t *in) {
    uint64_t bits = 0;
    for (int row = 0; row < 8; ++row)
      if (in[3] >> row & 1)
        bits |=
            (row & 4 ? in[0] : ~in[0]) & (row & 2 ? in[1] : ~in[1]) & (row & 1 ? in[2] : ~in[2]);
    return bits;
  });
}

void decodePermute(Statement &s) {
  s.require(s.take("b32"));
  s.instruction.mode = 1 + s.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  s.operands(Type::B32, 3);
  s.emit([](const Instruction &op, const uint64_t *in) {
    static constexpr uint16_t selectorsOfMode[6][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    uint64_t selectors = op.mode ? selectorsOfMode[op.mode - 1][in[2] & 3] : in[2];
    uint64_t bytes = in[1] << 32 | in[0], result = 0;
    for (int i = 0; i < 4; ++i, selectors >>= 4) {
      int8_t byte = bytes >> 8 * (selectors & 7);
      result |= uint64_t(uint8_t(selectors & 8 ? byte >> 7 : byte)) << 8 * i;
    }
    return result;
  });
}

void decodeExtract(Statement &s) {
  s.operands(takeBitsType(s), 1);
  s.source(Type::U32);
  s.source(Type::U32);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    unsigned bits = bitsOf(op.type), start = in[1] & 0xFF, length = in[2] & 0xFF;
    if (length == 0)
      return 0;
    unsigned inside = start < bits ? std::min(length, bits - start) : 0;
    bool negative = isSigned(op.type) && in[0] >> (std::min(start + length, bits) - 1) & 1;
    return (in[0] >> start % 64 & lowBits(inside)) | (negative ? ~lowBits(inside) : 0);
  });
}

void decodeInsert(Statement &s) {
  s.operands(takeBitsType(s), 2);
  s.source(Type::U32);
  s.source(Type::U32);
  s.emit([](const Instruction &op, const uint64_t *in) {
    unsigned start = in[2] & 0xFF;
    if (start >= bitsOf(op.type))
      return in[1];
    uint64_t field = lowBits(in[3] & 0xFF) << start;
    return (in[1] & ~field) | (in[0] << start & field);
  });
}

void decodeExtend(Statement &s) {
  s.instruction.flags = s.expectOneOf({"wrap", "clamp"});
  s.operands(takeBitsType(s), 2);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    unsigned kept = op.flags ? std::min<uint64_t>(in[1], 32) : in[1] % 32;
    bool negative = kept && isSigned(op.type) && in[0] >> (kept - 1) & 1;
    return negative ? in[0] | ~lowBits(kept) : in[0] & lowBits(kept);
  });
}

void decodeMask(Statement &s) {
  s.instruction.flags = s.expectOneOf({"wrap", "clamp"});
  s.require(s.take("b32"));
  s.operands(Type::B32, 2);
  s.emit([](const Instruction &op, const uint64_t *in) {
    auto limit = [&](uint64_t n) { return op.flags ? std::min<uint64_t>(n, 32) : n % 32; };
    return lowBits(limit(in[1])) << limit(in[0]);
  });
}

void decodeCount(Statement &s) {
  Type type = takeBitsType(s);
  s.result(Type::U32);
  s.source(type);
  if (s.name == "popc")
    return s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
      return std::popcount(extend(op.type, in[0]));
    });
  if (s.name == "clz")
    return s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
      return bitsOf(op.type) - std::bit_width(extend(op.type, in[0]));
    });
  s.instruction.flags = s.take("shiftamt");
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    uint64_t value = extend(op.type, in[0]);
    int width = std::bit_width(isSigned(op.type) && int64_t(value) < 0 ? ~value : value);
    return op.flags && width ? bitsOf(op.type) - width : width - 1;
  });
}

void decodeReverse(Statement &s) {
  s.operands(takeBitsType(s), 1);
  s.emit([](const Instruction &op, const uint64_t *in) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < bitsOf(op.type); ++i)
      reversed = reversed << 1 | (in[0] >> i & 1);
    return reversed;
  });
}

void decodeLogicalNot(Statement &s) {
  s.operands(takeBitsType(s), 1);
  s.emit([](const Instruction &op, const uint64_t *in) -> uint64_t {
    return extend(op.type, in[0]) == 0;
  });
}

} // namespace

void addBitOps(OpcodeTable &table) {
  table["and"] = decodeLogic<std::bit_and<>>;
  table["or"] = decodeLogic<std::bit_or<>>;
  table["xor"] = table["not"] = decodeLogic<std::bit_xor<>>;
  table["cnot"] = decodeLogicalNot;
  table["shl"] = table["shr"] = decodeShift;
  table["shf"] = decodeFunnelShift;
  table["lop3"] = decodeLookUpTable;
  table["prmt"] = decodePermute;
  table["bfe"] = decodeExtract;
  table["bfi"] = decodeInsert;
  table["szext"] = decodeExtend;
  table["bmsk"] = decodeMask;
  table["popc"] = table["clz"] = table["bfind"] = decodeCount;
  table["brev"] = decodeReverse;
}

} // namespace tric::sim
