// Constants, arithmetic, comparisons, conversions and math.

#include "Translator.h"

#include <cmath>

using namespace mlir;

namespace tric::interp {
namespace {

/// Makes the steps that apply a function to each element of one operation's operands.
struct Mapper {
  template <typename Function>
  Step unary(Function function) const {
    return [=, a = operand(0), to = result(0)](Program &program) {
      std::transform(program[a], program[a] + to.size, program[to], function);
    };
  }

  template <typename Function>
  Step binary(Function function, unsigned resultIndex = 0) const {
    return [=, a = operand(0), b = operand(1), to = result(resultIndex)](Program &program) {
      std::transform(program[a], program[a] + to.size, program[b], program[to], function);
    };
  }

  /// For a function of zero-extended integers, whose result wraps.
  template <typename Function>
  Step onUnsigned(Function function) const {
    return binary([=, format = IntFormat(resultType())](Word a, Word b) {
      return format.wrap(function(a, b));
    });
  }

  template <typename Function>
  Step onSigned(Function function) const {
    return onUnsigned([=, format = IntFormat(operandType())](Word a, Word b) {
      return function(format.toSigned(a), format.toSigned(b));
    });
  }

  /// A double has enough digits that rounding its sum, product or quotient again does no harm.
  template <typename Function>
  Step onDoubles(Function function) const {
    return binary([=, format = FloatFormat(resultType())](Word a, Word b) {
      return format.fromDouble(function(format.toDouble(a), format.toDouble(b)));
    });
  }

  /// Computes in a wider type than the result's, which leaves an error of barely half an ulp.
  Step math(double (*narrow)(double), long double (*wide)(long double)) const {
    FloatFormat format(resultType());
    if (getElementTypeOrSelf(resultType()).isF64())
      return unary([=](Word a) { return format.fromDouble(double(wide(format.toDouble(a)))); });
    return unary([=](Word a) { return format.fromDouble(narrow(format.toDouble(a))); });
  }

  Step math(double (*narrow)(double, double), long double (*wide)(long double, long double)) const {
    if (getElementTypeOrSelf(resultType()).isF64())
      return onDoubles([=](double a, double b) { return double(wide(a, b)); });
    return onDoubles(narrow);
  }

  Slot operand(unsigned index) const { return translator.slot(op->getOperand(index)); }
  Slot result(unsigned index) const { return translator.slot(op->getResult(index)); }
  Type operandType() const { return op->getOperand(0).getType(); }
  Type resultType() const { return op->getResult(0).getType(); }

  Operation *op;
  Translator &translator;
};

} // namespace

// Integers.

static Word floorDivide(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return b == 0 ? a : -Word(a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static Word floorModulo(int64_t a, int64_t b) { return b == 0 ? 0 : a - floorDivide(a, b) * b; }

static Step compareIntegers(arith::CmpIPredicate predicate, const Mapper &map) {
  using enum arith::CmpIPredicate;
  // Flipping the sign bits turns a signed comparison into an unsigned one.
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  Word flip = Word(isSigned) << (IntFormat(map.operandType()).bits() - 1);
  bool less = llvm::is_contained({ne, slt, sle, ult, ule}, predicate),
       equal = llvm::is_contained({eq, sle, sge, ule, uge}, predicate),
       greater = llvm::is_contained({ne, sgt, sge, ugt, uge}, predicate);
  return map.binary([=](Word a, Word b) -> Word {
    return a == b ? equal : (a ^ flip) < (b ^ flip) ? less : greater;
  });
}

static Step multiplyExtended(const Mapper &map) {
  Step low = map.onUnsigned(std::multiplies());
  Step high = map.binary([bits = IntFormat(map.resultType()).bits()](
                             Word a, Word b) { return Word(__uint128_t(a) * b >> bits); },
                         1);
  return [=](Program &program) {
    low(program);
    high(program);
  };
}

/// A count or a divisor that the IR rules out gives some value, as a `select` may yet discard it.
static Step integerStep(const Mapper &map) {
  Operation *op = map.op;
  if (isa<arith::AddIOp>(op))
    return map.onUnsigned(std::plus());
  if (isa<arith::SubIOp>(op))
    return map.onUnsigned(std::minus());
  if (isa<arith::MulIOp>(op))
    return map.onUnsigned(std::multiplies());
  if (isa<arith::MulUIExtendedOp>(op))
    return multiplyExtended(map);
  if (isa<arith::DivUIOp>(op))
    return map.binary([](Word a, Word b) { return b ? a / b : a; });
  if (isa<arith::RemUIOp>(op))
    return map.binary([](Word a, Word b) { return b ? a % b : 0; });
  if (isa<tile::FloorDivOp>(op))
    return map.onSigned([](int64_t a, int64_t b) { return floorDivide(a, b); });
  if (isa<tile::FloorModOp>(op))
    return map.onSigned([](int64_t a, int64_t b) { return floorModulo(a, b); });
  if (isa<arith::AndIOp>(op))
    return map.binary(std::bit_and());
  if (isa<arith::OrIOp>(op))
    return map.binary(std::bit_or());
  if (isa<arith::XOrIOp>(op))
    return map.binary(std::bit_xor());
  if (isa<arith::ShLIOp>(op))
    return map.onUnsigned([](Word a, Word b) { return a << (b & 63); });
  if (isa<arith::ShRUIOp>(op))
    return map.binary([](Word a, Word b) { return a >> (b & 63); });
  if (isa<arith::ShRSIOp>(op))
    return map.onSigned([](int64_t a, int64_t b) { return a >> (b & 63); });
  if (isa<arith::MaxUIOp>(op))
    return map.binary([](Word a, Word b) { return std::max(a, b); });
  if (isa<arith::MinUIOp>(op))
    return map.binary([](Word a, Word b) { return std::min(a, b); });
  if (isa<arith::MaxSIOp>(op))
    return map.onSigned([](int64_t a, int64_t b) { return std::max(a, b); });
  if (isa<arith::MinSIOp>(op))
    return map.onSigned([](int64_t a, int64_t b) { return std::min(a, b); });
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compareIntegers(compare.getPredicate(), map);

  IntFormat from(map.operandType()), to(map.resultType());
  if (isa<arith::ExtSIOp>(op))
    return map.unary([=](Word a) { return to.wrap(from.toSigned(a)); });
  if (isa<arith::ExtUIOp, arith::TruncIOp, arith::BitcastOp, tile::PtrCastOp>(op))
    return map.unary([=](Word a) { return to.wrap(a); });
  if (isa<math::AbsIOp>(op))
    return map.unary([=](Word a) { return from.toSigned(a) < 0 ? to.wrap(-a) : a; });
  if (isa<math::CtPopOp>(op))
    return map.unary([](Word a) -> Word { return std::popcount(a); });
  if (isa<math::CountLeadingZerosOp>(op))
    return map.unary([=](Word a) -> Word { return from.bits() - std::bit_width(a); });
  if (isa<tile::AddPtrOp>(op))
    return map.binary([offset = IntFormat(op->getOperand(1).getType()),
                       width = Word(tile::byteWidthOf(tile::pointeesOf(map.resultType())))](
                          Word a, Word b) { return a + offset.toSigned(b) * width; });
  return {};
}

// Floats.

static Step compareFloats(arith::CmpFPredicate predicate, const Mapper &map) {
  auto holds = [&](double a, double b) {
    return arith::applyCmpPredicate(predicate, APFloat(a), APFloat(b));
  };
  return map.binary([format = FloatFormat(map.operandType()), less = holds(0, 1),
                     equal = holds(0, 0), greater = holds(1, 0),
                     unordered = holds(0, NAN)](Word a, Word b) -> Word {
    double x = format.toDouble(a), y = format.toDouble(b);
    return x < y ? less : x == y ? equal : x > y ? greater : unordered;
  });
}

static Step convert(tile::ConvertOp op, const Mapper &map) {
  Type from = getElementTypeOrSelf(map.operandType()), to = getElementTypeOrSelf(op.getType());
  bool isUnsigned = op.getIsUnsigned();
  if (from.isInteger())
    return map.unary([=, source = IntFormat(from), target = FloatFormat(to)](Word a) {
      bool isNegative = !isUnsigned && source.toSigned(a) < 0;
      return target.fromInteger(isNegative ? source.wrap(-a) : a, isNegative);
    });
  FloatFormat source(from);
  if (to.isInteger())
    return map.unary([=, target = IntFormat(to)](Word a) {
      return target.fromDouble(source.toDouble(a), isUnsigned);
    });
  return map.unary(
      [=, target = FloatFormat(to)](Word a) { return target.fromDouble(source.toDouble(a)); });
}

static Step fusedMultiplyAdd(const Mapper &map) {
  return [format = FloatFormat(map.resultType()),
          isDouble = getElementTypeOrSelf(map.resultType()).isF64(), a = map.operand(0),
          b = map.operand(1), c = map.operand(2), to = map.result(0)](Program &program) {
    for (size_t i = 0; i < to.size; ++i) {
      double x = format.toDouble(program[a][i]), y = format.toDouble(program[b][i]),
             z = format.toDouble(program[c][i]);
      program[to][i] =
          format.fromDouble(isDouble ? std::fma(x, y, z) : std::fma(float(x), float(y), float(z)));
    }
  };
}

static Step floatStep(const Mapper &map) {
  Operation *op = map.op;
  if (auto conversion = dyn_cast<tile::ConvertOp>(op))
    return convert(conversion, map);
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return compareFloats(compare.getPredicate(), map);
  if (!isa<FloatType>(getElementTypeOrSelf(map.resultType())))
    return {};

  FloatFormat format(map.resultType());
  Word sign = format.signBit();
  if (isa<arith::AddFOp>(op))
    return map.onDoubles(std::plus());
  if (isa<arith::SubFOp>(op))
    return map.onDoubles(std::minus());
  if (isa<arith::MulFOp>(op))
    return map.onDoubles(std::multiplies());
  if (isa<arith::DivFOp>(op))
    return map.onDoubles(std::divides());
  if (isa<math::FmaOp>(op))
    return fusedMultiplyAdd(map);
  // Through a long double, the root of an `f64` would be rounded twice.
  if (isa<math::SqrtOp>(op))
    return map.unary([=](Word a) { return format.fromDouble(std::sqrt(format.toDouble(a))); });
  if (isa<arith::MaximumFOp>(op))
    return map.binary([=](Word a, Word b) { return format.maximum(a, b); });
  if (isa<arith::MinimumFOp>(op))
    return map.binary([=](Word a, Word b) { return format.minimum(a, b); });
  if (isa<arith::NegFOp>(op))
    return map.unary([=](Word a) { return a ^ sign; });
  if (isa<math::AbsFOp>(op))
    return map.unary([=](Word a) { return a & ~sign; });
  if (isa<math::CopySignOp>(op))
    return map.binary([=](Word a, Word b) { return (a & ~sign) | (b & sign); });
  return {};
}

/// The reference for an approximation is the function itself.
static Step approximate(tile::ApproxKind kind, const Mapper &map) {
  switch (kind) {
  case tile::ApproxKind::Div:
    return map.onDoubles(std::divides());
  case tile::ApproxKind::Tanh:
    return map.math(tanh, tanhl);
  case tile::ApproxKind::Log2:
    return map.math(log2, log2l);
  case tile::ApproxKind::Sin:
    return map.math(sin, sinl);
  case tile::ApproxKind::Cos:
    return map.math(cos, cosl);
  }
  llvm_unreachable("unknown approximation");
}

static Step mathStep(const Mapper &map) {
  static const struct {
    StringRef name;
    double (*narrow)(double);
    long double (*wide)(long double);
  } functions[] = {
      {"math.exp", exp, expl},
      {"math.exp2", exp2, exp2l},
      {"math.expm1", expm1, expm1l},
      {"math.log", log, logl},
      {"math.log2", log2, log2l},
      {"math.log1p", log1p, log1pl},
      {"math.rsqrt", [](double x) { return 1 / sqrt(x); },
       [](long double x) { return 1 / sqrtl(x); }},
      {"math.sin", sin, sinl},
      {"math.cos", cos, cosl},
      {"math.tan", tan, tanl},
      {"math.asin", asin, asinl},
      {"math.acos", acos, acosl},
      {"math.atan", atan, atanl},
      {"math.tanh", tanh, tanhl},
      {"math.erf", erf, erfl},
      {"math.floor", floor, floorl},
      {"math.ceil", ceil, ceill},
      {"math.roundeven", nearbyint, nearbyintl},
      {"math.trunc", trunc, truncl},
  };
  Operation *op = map.op;
  for (const auto &function : functions)
    if (op->getName().getStringRef() == function.name)
      return map.math(function.narrow, function.wide);
  if (isa<math::Atan2Op>(op))
    return map.math(atan2, atan2l);
  if (isa<math::PowFOp>(op))
    return map.math(pow, powl);
  if (isa<arith::RemFOp>(op))
    return map.math(fmod, fmodl);
  if (auto approximation = dyn_cast<tile::ApproxOp>(op))
    return approximate(approximation.getKind(), map);
  return {};
}

// Values of any type.

static Step constant(arith::ConstantOp op, Slot to) {
  Attribute value = op.getValue();
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    value = splat.getSplatValue<Attribute>();
  Word word;
  if (auto integer = dyn_cast<IntegerAttr>(value))
    word = integer.getValue().getZExtValue();
  else if (auto real = dyn_cast<FloatAttr>(value))
    word = real.getValue().bitcastToAPInt().getZExtValue();
  else
    return {};
  return [=](Program &program) { std::fill_n(program[to], to.size, word); };
}

static Step select(const Mapper &map) {
  Slot condition = map.operand(0), a = map.operand(1), b = map.operand(2), to = map.result(0);
  if (condition.size == 1)
    return [=](Program &program) { program.copy(program.scalar(condition) ? a : b, to); };
  return [=](Program &program) {
    const Word *mask = program[condition], *first = program[a], *second = program[b];
    Word *result = program[to];
    for (size_t i = 0, size = to.size; i < size; ++i)
      result[i] = mask[i] ? first[i] : second[i];
  };
}

Step elementwiseStep(Operation *op, Translator &translator) {
  Mapper map{op, translator};
  if (auto literal = dyn_cast<arith::ConstantOp>(op))
    return constant(literal, map.result(0));
  if (isa<arith::SelectOp>(op))
    return select(map);
  if (op->getNumOperands() == 0 || op->getNumResults() == 0)
    return {};
  for (auto family : {integerStep, floatStep, mathStep})
    if (Step step = family(map))
      return step;
  return {};
}

} // namespace tric::interp
