// Spells each scalar operation of the IR in the host's operations, which all have 64 bits.

#include "HostSlice.h"

#include "tric/Dialect/TileGpu/TileGpu.h"

#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using tric::plan::HostOp;
using tric::plan::Operand;

namespace tric::emit {
namespace {

using Result = std::optional<Operand>;

unsigned bitsOf(Type type) { return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64; }

Operand constant(uint64_t bits) { return Operand::constant(bits); }

/// The operation that works on integers as they are held, zero-extended.
std::optional<HostOp> unsignedOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<HostOp>>(op)
      .Case([](arith::AddIOp) { return HostOp::Add; })
      .Case([](arith::SubIOp) { return HostOp::Sub; })
      .Case([](arith::MulIOp) { return HostOp::Mul; })
      .Case([](arith::AndIOp) { return HostOp::And; })
      .Case([](arith::OrIOp) { return HostOp::Or; })
      .Case([](arith::XOrIOp) { return HostOp::Xor; })
      .Case([](arith::ShLIOp) { return HostOp::Shl; })
      .Case([](arith::ShRUIOp) { return HostOp::ShrU; })
      .Case([](arith::DivUIOp) { return HostOp::DivU; })
      .Case([](arith::RemUIOp) { return HostOp::RemU; })
      .Default(std::nullopt);
}

std::optional<HostOp> signedOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<HostOp>>(op)
      .Case([](arith::ShRSIOp) { return HostOp::ShrS; })
      .Case([](arith::DivSIOp) { return HostOp::DivS; })
      .Case([](arith::RemSIOp) { return HostOp::RemS; })
      .Case<arith::FloorDivSIOp, tile::FloorDivOp>([](auto) { return HostOp::FloorDiv; })
      .Case([](tile::FloorModOp) { return HostOp::FloorMod; })
      .Default(std::nullopt);
}

std::optional<HostOp> floatOp(Operation *op) {
  if (auto approximate = dyn_cast<tile::ApproxOp>(op)) {
    // In the order of `ApproxKind`.
    constexpr HostOp exact[] = {HostOp::FDiv, HostOp::Tanh, HostOp::Log2, HostOp::Sin, HostOp::Cos};
    return exact[static_cast<size_t>(approximate.getKind())];
  }
  if (isa<math::FmaOp>(op))
    return op->getResult(0).getType().isF32() ? HostOp::Fma32 : HostOp::Fma;
  static const llvm::StringMap<HostOp> ops = {
      {"arith.addf", HostOp::FAdd},     {"arith.subf", HostOp::FSub},
      {"arith.mulf", HostOp::FMul},     {"arith.divf", HostOp::FDiv},
      {"arith.remf", HostOp::FRem},     {"arith.maximumf", HostOp::FMax},
      {"arith.minimumf", HostOp::FMin}, {"math.exp", HostOp::Exp},
      {"math.exp2", HostOp::Exp2},      {"math.expm1", HostOp::Expm1},
      {"math.log", HostOp::Log},        {"math.log2", HostOp::Log2},
      {"math.log1p", HostOp::Log1p},    {"math.sqrt", HostOp::Sqrt},
      {"math.sin", HostOp::Sin},        {"math.cos", HostOp::Cos},
      {"math.tan", HostOp::Tan},        {"math.asin", HostOp::Asin},
      {"math.acos", HostOp::Acos},      {"math.atan", HostOp::Atan},
      {"math.atan2", HostOp::Atan2},    {"math.tanh", HostOp::Tanh},
      {"math.erf", HostOp::Erf},        {"math.powf", HostOp::Pow},
      {"math.floor", HostOp::Floor},    {"math.ceil", HostOp::Ceil},
      {"math.trunc", HostOp::Trunc},    {"math.roundeven", HostOp::RoundEven}};
  auto found = ops.find(op->getName().getStringRef());
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

class ScalarBuilder {
public:
  ScalarBuilder(plan::Computation &out, OpResult result, ArrayRef<Operand> operands)
      : out(out), op(result.getOwner()), result(result), bits(bitsOf(result.getType())),
        operands(operands) {}

  Result build() {
    if (tile::isTile(result) || llvm::any_of(op->getOperands(), tile::isTile))
      return std::nullopt;
    if (std::optional<HostOp> host = unsignedOp(op)) {
      bool mayGrow = isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op);
      return mayGrow ? wrap(pair(*host)) : pair(*host);
    }
    if (std::optional<HostOp> host = signedOp(op))
      return wrap(signedPair(*host));
    if (std::optional<HostOp> host = floatOp(op)) {
      std::array<Operand, 3> wide;
      for (size_t i = 0; i < operands.size(); ++i)
        wide[i] = asDouble(i);
      return fromDouble(out.append(*host, wide[0], wide[1], wide[2]));
    }
    if (Result value = buildInteger())
      return value;
    if (Result value = buildFloat())
      return value;
    return buildOther();
  }

private:
  Result buildInteger() {
    return llvm::TypeSwitch<Operation *, Result>(op)
        .Case([&](arith::CmpIOp compare) { return compareIntegers(compare.getPredicate()); })
        .Case([&](arith::MaxSIOp) { return choose(signedPair(HostOp::LessS), 1, 0); })
        .Case([&](arith::MinSIOp) { return choose(signedPair(HostOp::LessS), 0, 1); })
        .Case([&](arith::MaxUIOp) { return choose(pair(HostOp::LessU), 1, 0); })
        .Case([&](arith::MinUIOp) { return choose(pair(HostOp::LessU), 0, 1); })
        .Case([&](arith::ExtSIOp) { return wrap(asSigned(0)); })
        .Case([&](arith::TruncIOp) { return wrap(operands[0]); })
        .Case([&](arith::CeilDivUIOp) {
          return ceiling(&ScalarBuilder::pair, HostOp::DivU, HostOp::RemU);
        })
        .Case([&](arith::CeilDivSIOp) {
          return ceiling(&ScalarBuilder::signedPair, HostOp::FloorDiv, HostOp::FloorMod);
        })
        .Case([&](arith::MulUIExtendedOp) {
          if (result.getResultNumber() == 0)
            return wrap(pair(HostOp::Mul));
          return bits == 64 ? pair(HostOp::MulHighU)
                            : out.append(HostOp::ShrU, pair(HostOp::Mul), constant(bits));
        })
        .Case([&](math::AbsIOp) {
          Operand negative = out.append(HostOp::ShrU, operands[0], constant(bits - 1));
          Operand negated = wrap(out.append(HostOp::Sub, constant(0), operands[0]));
          return out.append(HostOp::Select, negative, negated, operands[0]);
        })
        .Case([&](math::CtPopOp) { return out.append(HostOp::Popcount, operands[0]); })
        .Case([&](math::CountLeadingZerosOp) {
          Operand zeros = out.append(HostOp::LeadingZeros, operands[0]);
          return out.append(HostOp::Sub, zeros, constant(64 - bits));
        })
        .Default(std::nullopt);
  }

  Result buildFloat() {
    uint64_t sign = uint64_t{1} << (bits - 1);
    auto masked = [&](size_t i, uint64_t mask) {
      return out.append(HostOp::And, operands[i], constant(mask));
    };
    return llvm::TypeSwitch<Operation *, Result>(op)
        .Case([&](arith::CmpFOp compare) { return compareFloats(compare.getPredicate()); })
        .Case([&](arith::NegFOp) { return out.append(HostOp::Xor, operands[0], constant(sign)); })
        .Case([&](math::AbsFOp) { return masked(0, sign - 1); })
        .Case([&](math::CopySignOp) {
          Operand magnitude = masked(0, sign - 1);
          return out.append(HostOp::Or, magnitude, masked(1, sign));
        })
        .Case([&](math::RsqrtOp) {
          Operand root = out.append(HostOp::Sqrt, asDouble(0));
          return fromDouble(out.append(HostOp::FDiv, constant(std::bit_cast<uint64_t>(1.0)), root));
        })
        .Case([&](tile::ConvertOp convert) { return convertNumber(!convert.getIsUnsigned()); })
        .Default(std::nullopt);
  }

  Result buildOther() {
    return llvm::TypeSwitch<Operation *, Result>(op)
        .Case([&](arith::ConstantOp number) {
          if (auto integer = dyn_cast<IntegerAttr>(number.getValue()))
            return constant(integer.getValue().getZExtValue());
          return constant(
              cast<FloatAttr>(number.getValue()).getValue().bitcastToAPInt().getZExtValue());
        })
        .Case([&](arith::SelectOp) { return choose(operands[0], 1, 2); })
        .Case<arith::ExtUIOp, arith::BitcastOp, tile::PtrCastOp, tile::MultipleOfOp,
              tile::BoundedOp, gpu::HostOp>([&](auto) { return operands[0]; })
        .Case([&](tile::AddPtrOp) {
          Type pointee = cast<tile::PointerType>(result.getType()).getPointee();
          Operand bytes =
              out.append(HostOp::Mul, asSigned(1), constant(tile::byteWidthOf(pointee)));
          return out.append(HostOp::Add, operands[0], bytes);
        })
        .Case([&](tile::NumSmsOp) { return Operand{Operand::Kind::NumSms}; })
        .Default(std::nullopt);
  }

  Operand compareIntegers(arith::CmpIPredicate predicate) {
    using enum arith::CmpIPredicate;
    bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
    Operand a = isSigned ? asSigned(0) : operands[0], b = isSigned ? asSigned(1) : operands[1];
    if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
      std::swap(a, b);
    HostOp less = isSigned ? HostOp::LessS : HostOp::LessU;
    Operand value = out.append(predicate == eq || predicate == ne ? HostOp::Equal : less, a, b);
    return llvm::is_contained({ne, sle, sge, ule, uge}, predicate) ? negate(value) : value;
  }

  /// Two floats are less, equal, greater or unordered. A predicate accepts some of those.
  Operand compareFloats(arith::CmpFPredicate predicate) {
    using enum arith::CmpFPredicate;
    if (predicate == AlwaysFalse || predicate == AlwaysTrue)
      return constant(predicate == AlwaysTrue);
    Operand a = asDouble(0), b = asDouble(1), value = constant(0);
    auto accept = [&](std::initializer_list<arith::CmpFPredicate> predicates, HostOp test,
                      Operand x, Operand y) {
      if (llvm::is_contained(predicates, predicate))
        value = out.append(HostOp::Or, value, out.append(test, x, y));
    };
    accept({OLT, OLE, ONE, ORD, ULT, ULE, UNE}, HostOp::FLess, a, b);
    accept({OGT, OGE, ONE, ORD, UGT, UGE, UNE}, HostOp::FLess, b, a);
    accept({OEQ, OLE, OGE, ORD, UEQ, ULE, UGE}, HostOp::FEqual, a, b);
    accept({UEQ, UGT, UGE, ULT, ULE, UNE, UNO}, HostOp::Unordered, a, b);
    return value;
  }

  Operand convertNumber(bool isSigned) {
    if (isa<IntegerType>(op->getOperand(0).getType()))
      return fromDouble(out.append(HostOp::FromInteger, isSigned ? asSigned(0) : operands[0],
                                   constant(isSigned), constant(bits < 64)));
    if (isa<IntegerType>(result.getType()))
      return wrap(out.append(HostOp::ToInteger, asDouble(0), constant(isSigned), constant(bits)));
    return fromDouble(asDouble(0));
  }

  Operand ceiling(Operand (ScalarBuilder::*apply)(HostOp), HostOp floor, HostOp remainder) {
    Operand inexact = out.append(HostOp::LessU, constant(0), (this->*apply)(remainder));
    return wrap(out.append(HostOp::Add, (this->*apply)(floor), inexact));
  }

  Operand pair(HostOp host) { return out.append(host, operands[0], operands[1]); }
  Operand signedPair(HostOp host) {
    Operand a = asSigned(0);
    return out.append(host, a, asSigned(1));
  }
  Operand choose(Operand condition, size_t yes, size_t no) {
    return out.append(HostOp::Select, condition, operands[yes], operands[no]);
  }
  Operand negate(Operand value) { return out.append(HostOp::Xor, value, constant(1)); }
  /// Cuts an integer to the result's width.
  Operand wrap(Operand value) {
    return bits == 64 ? value : out.append(HostOp::And, value, constant(llvm::maxUIntN(bits)));
  }
  Operand asSigned(size_t i) { return signExtend(out, operands[i], op->getOperand(i).getType()); }

  Operand reformat(HostOp host, Operand value, Type type) {
    if (type.isF64())
      return value;
    unsigned fractionBits = cast<FloatType>(type).getFPMantissaWidth() - 1;
    return out.append(host, value, constant(bitsOf(type) - 1 - fractionBits),
                      constant(fractionBits));
  }
  Operand asDouble(size_t i) {
    return reformat(HostOp::Widen, operands[i], op->getOperand(i).getType());
  }
  Operand fromDouble(Operand value) { return reformat(HostOp::Narrow, value, result.getType()); }

  plan::Computation &out;
  Operation *op;
  OpResult result;
  unsigned bits;
  ArrayRef<Operand> operands;
};

} // namespace

Operand signExtend(plan::Computation &computation, Operand value, Type type) {
  unsigned bits = bitsOf(type);
  return bits == 64 ? value : computation.append(HostOp::SignExtend, value, constant(bits));
}

std::optional<Operand> appendScalarOp(plan::Computation &computation, OpResult result,
                                      ArrayRef<Operand> operands) {
  return ScalarBuilder(computation, result, operands).build();
}

} // namespace tric::emit
