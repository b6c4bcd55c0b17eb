#include "Types.h"

#include "Arguments.h"

namespace tric::frontend {
namespace {

using enum ElementType;

ElementType mix(Emitter &e, ElementType a, ElementType b) {
  if (a == b || b == Bool)
    return a;
  if (a == Bool)
    return b;
  if (isFloat(a) || isFloat(b))
    return a == F64 || b == F64 ? F64 : F32;
  ElementType wider = byteWidth(a) >= byteWidth(b) ? a : b;
  if (isSigned(a) != isSigned(b) && (byteWidth(a) == byteWidth(b) || isUnsigned(wider)))
    throw Failure(e.error(Diag::MixedSigns) << "cannot mix " << nameOf(a) << " and " << nameOf(b)
                                            << ", since neither holds all values of the other"
                                            << hint << "convert one of them with .to(" << nameOf(a)
                                            << ") or .to(" << nameOf(b) << ")");
  return wider;
}

const llvm::fltSemantics &semanticsOf(Emitter &e, ElementType type) {
  return llvm::cast<mlir::FloatType>(e.typeOf(type)).getFloatSemantics();
}

bool fits(Emitter &e, const APInt &value, ElementType type) {
  if (isSigned(type))
    return value.isSignedIntN(bitWidth(type));
  if (!isFloat(type))
    return !value.isNegative() && value.isIntN(bitWidth(type));
  llvm::APFloat number(semanticsOf(e, type));
  return !(number.convertFromAPInt(value, /*IsSigned=*/true, llvm::APFloat::rmNearestTiesToEven) &
           llvm::APFloat::opOverflow);
}

mlir::Value convertConstant(Emitter &e, const Value &constant, ElementType to) {
  if (to == Bool)
    return e.flag(*knownTruth(constant));
  mlir::Type type = e.typeOf(to);
  if (const APInt *integer = constant.get<APInt>()) {
    if (isInteger(to))
      return e.constant(mlir::IntegerAttr::get(type, integer->sextOrTrunc(bitWidth(to))));
    return e.constant(
        mlir::FloatAttr::get(type, tile::convertToFloat(*integer, false, semanticsOf(e, to))));
  }
  llvm::APFloat number(*constant.get<double>());
  if (isInteger(to))
    return e.constant(
        mlir::IntegerAttr::get(type, tile::convertToInteger(number, bitWidth(to), isUnsigned(to))));
  return e.constant(mlir::FloatAttr::get(type, tile::convertFloat(number, semanticsOf(e, to))));
}

mlir::Value convertNumbers(Emitter &e, mlir::Value value, ElementType from, ElementType to) {
  if (from == to)
    return value;
  if (to == Bool && isInteger(from))
    return e.compare(Predicate::ne, value, e.integerLike(value, 0));
  if (to == Bool) {
    value = convertNumbers(e, value, from, widened(from));
    return e.compare(FloatPredicate::UNE, value, e.floatLike(value, 0));
  }
  if (from == Bool && isFloat(to))
    return e.select(value, convertConstant(e, 1.0, to), convertConstant(e, 0.0, to));
  mlir::Type type = e.typeOf(to, tile::shapeOf(value));
  if (isFloat(from) || isFloat(to))
    return e.make<tile::ConvertOp>(type, value, isUnsigned(from) || isUnsigned(to));
  if (bitWidth(to) == bitWidth(from))
    return value;
  if (bitWidth(to) < bitWidth(from))
    return e.make<arith::TruncIOp>(type, value);
  return isSigned(from) ? e.make<arith::ExtSIOp>(type, value) : e.make<arith::ExtUIOp>(type, value);
}

ElementType unsignedLike(ElementType type) {
  return static_cast<ElementType>(static_cast<int>(U8) + llvm::Log2_32(byteWidth(type)));
}

mlir::Value reinterpret(Emitter &e, mlir::Value value, ElementType to) {
  mlir::Type type = e.typeOf(to, tile::shapeOf(value));
  return type == value.getType() ? value : e.make<arith::BitcastOp>(type, value);
}

/// Splits each unsigned integer along the last axis, low bits first.
mlir::Value splitElements(Emitter &e, mlir::Value bits, ElementType from, ElementType to) {
  int64_t pieces = byteWidth(from) / byteWidth(to);
  Shape shape(tile::shapeOf(bits)), column = shape;
  if (shape.empty())
    shape.push_back(1);
  shape.back() *= pieces;
  e.checkShape(shape);
  if (column.size() == maxRank)
    column = {llvm::product_of(column)};
  column.push_back(1);
  mlir::Value piece = convertNumbers(e, e.iota(pieces), I64, from);
  mlir::Value shifted = e.map<arith::ShRUIOp>(
      e.reshape(bits, column), e.multiply(piece, e.integerLike(piece, bitWidth(to))));
  return e.reshape(convertNumbers(e, shifted, from, to), shape);
}

mlir::Value joinElements(Emitter &e, mlir::Value bits, ElementType from, ElementType to) {
  int64_t pieces = byteWidth(to) / byteWidth(from);
  ArrayRef<int64_t> shape = tile::shapeOf(bits);
  mlir::Value joined;
  for (int64_t i = 0; i < pieces; ++i) {
    mlir::Value piece = e.sliceAxis(bits, shape.size() - 1, i, pieces, shape.back() / pieces);
    piece = convertNumbers(e, piece, from, to);
    piece = e.map<arith::ShLIOp>(piece, e.integerLike(piece, i * bitWidth(from)));
    joined = joined ? e.either(joined, piece) : piece;
  }
  return joined;
}

} // namespace

ElementType commonType(Emitter &e, ArrayRef<Value> operands, Promotion promotion) {
  ElementType type = Bool;
  bool hasInteger = false, hasFloat = false;
  for (const Value &operand : operands) {
    hasInteger |= operand.is<APInt>();
    hasFloat |= operand.is<double>();
    if (!operand.isConstant())
      type = mix(e, type, toNumbers(e, operand).type.element);
  }
  if (hasFloat && !isFloat(type))
    type = F32;
  if (hasInteger && type == Bool)
    type = I64;
  if (promotion == Promotion::Math)
    return type == F64 ? F64 : F32;
  if (promotion == Promotion::Arithmetic)
    return type == Bool ? I32 : widened(type);
  return type;
}

mlir::Value toOperand(Emitter &e, const Value &value, ElementType type) {
  if (const APInt *integer = value.get<APInt>(); integer && !fits(e, *integer, type))
    throw Failure(e.error(value.range, Diag::ConstantRange)
                  << describe(value) << " does not fit " << nameOf(type) << hint
                  << "a constant takes the type of the operand beside it, or else is an int");
  return convert(e, value, type).ir;
}

Operands promote(Emitter &e, ArrayRef<Value> operands, Promotion promotion) {
  Operands result{commonType(e, operands, promotion), {}};
  for (const Value &operand : operands)
    result.values.push_back(toOperand(e, operand, result.type));
  return result;
}

SmallVector<Array> toCommonType(Emitter &e, ArrayRef<Value> values) {
  SmallVector<Array> result;
  auto isLikeFirst = [&](const Value &value) {
    return value.isPointer() && value.get<Array>()->type == values.front().get<Array>()->type;
  };
  if (!llvm::all_of(values, isLikeFirst)) {
    Operands operands = promote(e, values, Promotion::Keep);
    for (mlir::Value operand : operands.values)
      result.push_back({operand, operands.type});
    return result;
  }
  Array strictest = *values.front().get<Array>();
  for (const Value &value : values)
    if (!value.get<Array>()->permission.writable)
      strictest = *value.get<Array>();
  for (const Value &value : values)
    result.push_back(strictest.with(value.get<Array>()->ir));
  return result;
}

Array convert(Emitter &e, const Value &value, Dtype type) {
  if (value.isConstant() && !type.isPointer)
    return {convertConstant(e, value, type.element), type};
  Array from = toArray(e, value);
  if (!from.type.isPointer && !type.isPointer)
    return {convertNumbers(e, from.ir, from.type.element, type.element), type};

  auto isAddress = [](Dtype type) { return type.isPointer || type == I64 || type == U64; };
  if (!isAddress(from.type) || !isAddress(type))
    throw Failure(e.error(value.range, Diag::PointerConversion)
                  << "cannot convert " << toString(from.type) << " to " << toString(type) << hint
                  << "a pointer converts to and from u64, i64 and other pointers; 'load' reads "
                     "through it");
  mlir::Type irType = e.typeOf(type, from.shape());
  return {irType == from.ir.getType() ? from.ir : e.make<tile::PtrCastOp>(irType, from.ir), type,
          type.isPointer ? from.permission : Permission()};
}

Array bitcast(Emitter &e, const Array &value, ElementType type) {
  ElementType from = value.type.element;
  if (from == type)
    return value;
  if (from == Bool || type == Bool)
    throw Failure(e.error(Diag::BitcastBool) << "'bitcast' does not apply to bool" << hint
                                             << "convert with .to(" << nameOf(type) << ")");
  if (byteWidth(from) == byteWidth(type))
    return {reinterpret(e, value.ir, type), type};
  int64_t pieces = byteWidth(type) / byteWidth(from);
  if (pieces && (!value.isTile() || value.shape().back() % pieces))
    throw Failure(e.error(Diag::BitcastShape)
                  << "cannot join " << describe(value) << " into " << nameOf(type)
                  << ", since that takes a multiple of " << pieces << " elements on the last axis");
  mlir::Value bits = reinterpret(e, value.ir, unsignedLike(from));
  bits = (pieces ? joinElements : splitElements)(e, bits, unsignedLike(from), unsignedLike(type));
  return {reinterpret(e, bits, type), type};
}

mlir::Value broadcastInto(Emitter &e, mlir::Value value, ArrayRef<int64_t> shape, SourceRange range,
                          StringRef what) {
  ArrayRef<int64_t> given = tile::shapeOf(value), from = given;
  while (from.size() > shape.size() && from.front() == 1)
    from = from.drop_front();
  bool fits = from.size() <= shape.size();
  for (auto [side, wanted] : llvm::zip(llvm::reverse(from), llvm::reverse(shape)))
    fits &= side == wanted || side == 1;
  if (!fits)
    throw Failure(e.error(range, Diag::DoesNotFit)
                  << what << " has shape " << toString(given) << ", which does not broadcast to "
                  << (shape.empty() ? "a single element" : toString(shape)));
  return e.broadcast(e.reshape(value, from), shape);
}

} // namespace tric::frontend
