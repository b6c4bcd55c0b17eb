// Choosing, integer functions, conversions and `dot`.

#include "../Arguments.h"
#include "../Constants.h"
#include "../Operators.h"
#include "Builtins.h"

#include <cmath>

namespace tric::frontend {
namespace {

using enum ElementType;

Value where(Call &call) {
  Emitter &e = call.e;
  const Value &a = call["a"], &b = call["b"];
  mlir::Value condition = toTruth(e, call["c"]);
  if (std::optional<bool> truth = knownTruth(call["c"]); truth && a.isConstant() && b.isConstant())
    return a.isSameKindAs(b) ? (*truth ? a : b) : Value(toDouble(*truth ? a : b));
  SmallVector<Array> sides = toCommonType(e, {a, b});
  return sides[0].with(e.select(condition, sides[0].ir, sides[1].ir));
}

Value clamp(Call &call) {
  SmallVector<Value> operands = {call["x"], call["lo"], call["hi"]};
  if (!llvm::all_of(operands, std::mem_fn(&Value::isConstant))) {
    Operands typed = promote(call.e, operands, Promotion::Keep);
    for (auto [operand, ir] : llvm::zip(operands, typed.values))
      operand = Array{ir, typed.type};
  }
  return extremum(call.e, extremum(call.e, operands[0], operands[1], true), operands[2], false);
}

Value absolute(Call &call) {
  Emitter &e = call.e;
  const Value &value = call["x"];
  if (const double *number = value.get<double>())
    return std::fabs(*number);
  if (const APInt *integer = value.get<APInt>())
    return integer->isNegative() ? applyUnary(e, Operator::Negate, value) : value;
  Array x = toNumbers(e, value);
  if (isFloat(x.type.element))
    return x.with(e.map<math::AbsFOp>(x.ir));
  return isSigned(x.type.element) ? x.with(e.map<math::AbsIOp>(x.ir)) : x;
}

/// Checks that each argument holds integers.
void checkIntegers(Call &call) {
  for (const auto &[name, value] : call.arguments)
    if (!value.is<APInt>() && toArray(call.e, value).type != Bool)
      toIndices(call.e, value, "an argument of '" + call.name.str() + "'");
}

Value cdiv(Call &call) {
  checkIntegers(call);
  return ceilDivide(call.e, call["a"], call["b"]);
}

Value nextPowerOf2(Call &call) {
  Emitter &e = call.e;
  checkIntegers(call);
  Value one = Value::integer(1);
  Value below = applyBinary(e, Operator::Subtract, extremum(e, call["x"], one, true), one);
  if (const APInt *integer = below.get<APInt>())
    return foldConstants(e, Operator::ShiftLeft, one, Value::integer(integer->getActiveBits()));
  Array x = *below.get<Array>();
  mlir::Value bits = e.subtract(e.integerLike(x.ir, bitWidth(x.type.element)),
                                e.map<math::CountLeadingZerosOp>(x.ir));
  return applyBinary(e, Operator::ShiftLeft, x.with(e.integerLike(x.ir, 1)), x.with(bits));
}

Value umulhi(Call &call) {
  checkIntegers(call);
  Operands x = promote(call.e, {call["a"], call["b"]}, Promotion::Arithmetic);
  return Array{call.e.map<arith::MulUIExtendedOp>(x[0], x[1]), x.type};
}

template <typename Op>
Value countBits(Call &call) {
  checkIntegers(call);
  Operands x = promote(call.e, call["x"], Promotion::Arithmetic);
  return Array{call.e.map<Op>(x[0]), x.type};
}

constexpr Builtin builtins[] = {
    {"where", "c, a, b", where},
    {"maximum", "a, b", [](Call &call) { return extremum(call.e, call["a"], call["b"], true); }},
    {"minimum", "a, b", [](Call &call) { return extremum(call.e, call["a"], call["b"], false); }},
    {"clamp", "x, lo, hi", clamp},
    {"abs", "x", absolute},
    {"cdiv", "a, b", cdiv},
    {"next_power_of_2", "x", nextPowerOf2},
    {"umulhi", "a, b", umulhi},
    {"popcount", "x", countBits<math::CtPopOp>},
    {"clz", "x", countBits<math::CountLeadingZerosOp>},
    {"dot", "a, b, acc=None, precision=None",
     [](Call &call) { return dot(call.e, call["a"], call["b"], call["acc"], call["precision"]); }},
};

constexpr Builtin conversions[] = {
    {"to", "x, T",
     [](Call &call) -> Value { return convert(call.e, call["x"], toDtype(call.e, call["T"])); }},
    {"bitcast", "x, T",
     [](Call &call) -> Value {
       Array x = toNumbers(call.e, call["x"]);
       return bitcast(call.e, x, toElementType(call.e, call["T"]));
     }},
};

} // namespace

ArrayRef<Builtin> elementwiseBuiltins() { return builtins; }

const Builtin *findConversionMethod(StringRef name) {
  for (const Builtin &conversion : conversions)
    if (conversion.name == name)
      return &conversion;
  return nullptr;
}

} // namespace tric::frontend
