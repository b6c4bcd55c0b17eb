// `dot` and `@`.

#include "Arguments.h"
#include "Operators.h"

namespace tric::frontend {
namespace {

using enum ElementType;

bool isFloat8(ElementType type) { return type == F8E4M3 || type == F8E5M2; }
bool isInteger8(ElementType type) { return type == I8 || type == U8; }

ElementType resultType(Emitter &e, ElementType a, ElementType b) {
  if (a != b && !(isFloat8(a) && isFloat8(b)) && !(isInteger8(a) && isInteger8(b)))
    throw Failure(e.error(Diag::DotMixedTypes)
                  << "the operands of 'dot' must have one type, but are " << nameOf(a) << " and "
                  << nameOf(b) << hint << "convert one with .to("
                  << nameOf(byteWidth(a) <= byteWidth(b) ? a : b) << ")");
  if (!isFloat(a) && !isInteger8(a))
    throw Failure(e.error(Diag::DotType)
                  << "'dot' multiplies floats, i8 and u8, but not " << nameOf(a) << hint
                  << "for other types, write sum(a[:, :, None] * b[None], axis=1)");
  return a == F64 ? F64 : isFloat(a) ? F32 : I32;
}

Shape resultShape(Emitter &e, ArrayRef<int64_t> a, ArrayRef<int64_t> b, SourceRange right) {
  if (a.size() != b.size() || a.size() < 2 || a.size() > 3 || a.drop_back(2) != b.drop_back(2))
    throw Failure(e.error(Diag::DotRank)
                  << "'dot' takes [M, K] and [K, N], or both with one batch axis in front, but the "
                     "shapes are "
                  << toString(a) << " and " << toString(b));
  if (a.back() != b.end()[-2]) {
    Diagnostic error = e.error(right, Diag::DotShape);
    error << "the right operand of 'dot', " << toString(b) << ", has " << b.end()[-2]
          << " rows, but the left, " << toString(a) << ", has " << a.back() << " columns";
    if (a.back() == b.back())
      error << hint << "transpose it with .T";
    throw Failure();
  }
  Shape shape(a);
  shape.back() = b.back();
  e.checkShape(shape);
  return shape;
}

/// A setting for another type is ignored, so that a kernel can be generic in its type.
tile::Precision toPrecision(Emitter &e, const Value &value, ElementType operand) {
  if (value.is<None>())
    return tile::Precision::Standard;
  auto precision = static_cast<tile::Precision>(
      toChoice(e, value, "'precision'", {"standard", "fast", "tf32", "tf32x3"}));
  bool applies = precision == tile::Precision::Fast ? isFloat8(operand) : operand == F32;
  return applies ? precision : tile::Precision::Standard;
}

} // namespace

Value dot(Emitter &e, const Value &a, const Value &b, const Value &acc, const Value &precision) {
  Array left = toTileOfNumbers(e, a), right = toTileOfNumbers(e, b);
  ElementType type = resultType(e, left.type.element, right.type.element);
  Shape shape = resultShape(e, left.shape(), right.shape(), b.range);
  mlir::Value start = e.zero(e.typeOf(type, shape));
  if (!acc.is<None>()) {
    if (commonType(e, {acc, Array{start, type}}, Promotion::Keep) != type ||
        (acc.is<Array>() && acc.get<Array>()->type != type))
      throw Failure(e.error(acc.range, Diag::DotAccumulator)
                    << "a 'dot' of " << toString(left.type) << " adds into " << nameOf(type)
                    << ", but this is " << describe(acc));
    start = broadcastInto(e, toOperand(e, acc, type), shape, acc.range, "the accumulator");
  }
  auto op = e.create<tile::DotOp>(start.getType(), left.ir, right.ir, start,
                                  toPrecision(e, precision, left.type.element), left.type == U8,
                                  right.type == U8);
  return Array{op, type};
}

} // namespace tric::frontend
