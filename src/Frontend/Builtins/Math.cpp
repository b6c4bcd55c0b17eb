// The math functions. On constants they give constants, computed in `f64`.

#include "../Constants.h"
#include "../Operators.h"
#include "Builtins.h"

#include <cmath>

namespace tric::frontend {
namespace {

using enum ElementType;

using Fold = double (*)(ArrayRef<double>);
using Emit = mlir::Value (*)(Emitter &, ArrayRef<mlir::Value>);

Value applyMath(Call &call, Fold fold, Emit emit) {
  auto arguments = llvm::to_vector(llvm::make_second_range(call.arguments));
  if (llvm::all_of(arguments, std::mem_fn(&Value::isConstant)))
    return fold(llvm::map_to_vector(arguments, toDouble));
  Operands x = promote(call.e, arguments, Promotion::Math);
  call.e.broadcastTogether(llvm::to_vector(llvm::make_pointer_range(x.values)));
  return Array{emit(call.e, x.values), x.type};
}

template <typename Op>
mlir::Value emitOp(Emitter &e, ArrayRef<mlir::Value> x) {
  return e.make<Op>(mlir::TypeRange(x[0].getType()), mlir::ValueRange(x));
}

/// The hardware approximates only in `f32`.
template <tile::ApproxKind kind, typename Exact>
mlir::Value emitFast(Emitter &e, ArrayRef<mlir::Value> x) {
  if (mlir::getElementTypeOrSelf(x[0]).isF64())
    return emitOp<Exact>(e, x);
  return e.make<tile::ApproxOp>(x[0].getType(), kind, x);
}

mlir::Value emitSigmoid(Emitter &e, ArrayRef<mlir::Value> operands) {
  mlir::Value x = operands[0], one = e.floatLike(x, 1);
  if (mlir::getElementTypeOrSelf(x).isF32()) {
    mlir::Value decay = e.map<math::ExpOp>(e.map<arith::NegFOp>(x));
    // The hardware's reciprocal is within the bound, and is 0 only where the result is subnormal.
    mlir::Value ones = tile::isTile(x) ? e.make<tile::SplatOp>(x.getType(), one) : one;
    return emitFast<tile::ApproxKind::Div, arith::DivFOp>(e,
                                                          {ones, e.map<arith::AddFOp>(decay, one)});
  }
  // In `f64` a subnormal result must be right too, and `exp(-x)` overflows before that.
  mlir::Value decay = e.map<math::ExpOp>(e.map<arith::NegFOp>(e.map<math::AbsFOp>(x)));
  mlir::Value top = e.select(e.compare(FloatPredicate::OLT, x, e.floatLike(x, 0)), decay, one);
  return e.map<arith::DivFOp>(top, e.map<arith::AddFOp>(decay, one));
}

/// MLIR folds `atan2` of two zeros to NaN, so `x` becomes a one of its sign, with the same angle.
mlir::Value emitAtan2(Emitter &e, ArrayRef<mlir::Value> operands) {
  mlir::Value y = operands[0], x = operands[1], zero = e.floatLike(x, 0);
  mlir::Value isFlat = e.compare(FloatPredicate::OEQ, y, zero);
  mlir::Value isOrigin = e.both(isFlat, e.compare(FloatPredicate::OEQ, x, zero));
  x = e.select(isOrigin, e.map<math::CopySignOp>(e.floatLike(x, 1), x), x);
  return e.map<math::Atan2Op>(y, x);
}

template <double (*function)(double), Emit emit>
Value unary(Call &call) {
  return applyMath(call, [](ArrayRef<double> x) { return function(x[0]); }, emit);
}

template <double (*function)(double, double), Emit emit>
Value binary(Call &call) {
  return applyMath(call, [](ArrayRef<double> x) { return function(x[0], x[1]); }, emit);
}

double inverseRoot(double x) { return 1 / std::sqrt(x); }
double sigmoid(double x) { return (x < 0 ? std::exp(x) : 1) / (1 + std::exp(-std::fabs(x))); }
double divide(double a, double b) { return a / b; }

Value fusedMultiplyAdd(Call &call) {
  auto fold = [](ArrayRef<double> x) { return std::fma(x[0], x[1], x[2]); };
  return applyMath(call, fold, emitOp<math::FmaOp>);
}

template <bool wantsNaN>
Value classify(Call &call) {
  Emitter &e = call.e;
  if (const Value &x = call["x"]; x.isConstant())
    return e.boolean(x.is<double>() &&
                     (wantsNaN ? std::isnan(toDouble(x)) : std::isinf(toDouble(x))));
  mlir::Value x = promote(e, call["x"], Promotion::Math)[0];
  if (wantsNaN)
    return Array{e.compare(FloatPredicate::UNO, x, x), Bool};
  return Array{e.compare(FloatPredicate::OEQ, e.map<math::AbsFOp>(x), e.floatLike(x, INFINITY)),
               Bool};
}

using tile::ApproxKind;

constexpr Builtin builtins[] = {
    {"exp", "x", unary<::exp, emitOp<math::ExpOp>>},
    {"exp2", "x", unary<::exp2, emitOp<math::Exp2Op>>},
    {"expm1", "x", unary<::expm1, emitOp<math::ExpM1Op>>},
    {"log", "x", unary<::log, emitOp<math::LogOp>>},
    {"log2", "x", unary<::log2, emitOp<math::Log2Op>>},
    {"log1p", "x", unary<::log1p, emitOp<math::Log1pOp>>},
    {"sqrt", "x", unary<::sqrt, emitOp<math::SqrtOp>>},
    {"rsqrt", "x", unary<inverseRoot, emitOp<math::RsqrtOp>>},
    {"sin", "x", unary<::sin, emitOp<math::SinOp>>},
    {"cos", "x", unary<::cos, emitOp<math::CosOp>>},
    {"tan", "x", unary<::tan, emitOp<math::TanOp>>},
    {"asin", "x", unary<::asin, emitOp<math::AsinOp>>},
    {"acos", "x", unary<::acos, emitOp<math::AcosOp>>},
    {"atan", "x", unary<::atan, emitOp<math::AtanOp>>},
    {"atan2", "y, x", binary<::atan2, emitAtan2>},
    {"tanh", "x", unary<::tanh, emitOp<math::TanhOp>>},
    {"erf", "x", unary<::erf, emitOp<math::ErfOp>>},
    {"sigmoid", "x", unary<sigmoid, emitSigmoid>},
    {"pow", "x, y", binary<::pow, emitOp<math::PowFOp>>},
    {"fma", "a, b, c", fusedMultiplyAdd},
    {"floor", "x", unary<::floor, emitOp<math::FloorOp>>},
    {"ceil", "x", unary<::ceil, emitOp<math::CeilOp>>},
    {"round", "x", unary<::nearbyint, emitOp<math::RoundEvenOp>>},
    {"trunc", "x", unary<::trunc, emitOp<math::TruncOp>>},
    {"copysign", "x, y", binary<::copysign, emitOp<math::CopySignOp>>},
    {"isnan", "x", classify<true>},
    {"isinf", "x", classify<false>},
    {"fast_div", "a, b", binary<divide, emitFast<ApproxKind::Div, arith::DivFOp>>},
    {"fast_tanh", "x", unary<::tanh, emitFast<ApproxKind::Tanh, math::TanhOp>>},
    {"fast_log2", "x", unary<::log2, emitFast<ApproxKind::Log2, math::Log2Op>>},
    {"fast_sin", "x", unary<::sin, emitFast<ApproxKind::Sin, math::SinOp>>},
    {"fast_cos", "x", unary<::cos, emitFast<ApproxKind::Cos, math::CosOp>>},
};

} // namespace

ArrayRef<Builtin> mathBuiltins() { return builtins; }

} // namespace tric::frontend
