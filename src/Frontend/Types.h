// The types of mixed operands, and conversions between types.

#ifndef TRIC_FRONTEND_TYPES_H
#define TRIC_FRONTEND_TYPES_H

#include "Emitter.h"

namespace tric::frontend {

inline int bitWidth(ElementType type) {
  return type == ElementType::Bool ? 1 : 8 * byteWidth(type);
}
/// `f32` for a narrow float, and any other type as it is.
inline ElementType widened(ElementType type) {
  return isNarrowFloat(type) ? ElementType::F32 : type;
}

/// What an operation does to the type that its operands share.
enum class Promotion : uint8_t {
  /// Nothing, as in `where` and `maximum`.
  Keep,
  /// Narrow floats become `f32`, and `bool` becomes `i32`.
  Arithmetic,
  /// All but `f64` becomes `f32`.
  Math,
};

/// The type that an operation on these numbers works in.
ElementType commonType(Emitter &e, ArrayRef<Value> operands, Promotion promotion);
/// A number as an operand of that type. An integer constant must fit.
mlir::Value toOperand(Emitter &e, const Value &value, ElementType type);

/// Numbers in their common type, not yet broadcast.
struct Operands {
  ElementType type;
  SmallVector<mlir::Value> values;

  mlir::Value operator[](size_t i) const { return values[i]; }
};
Operands promote(Emitter &e, ArrayRef<Value> operands, Promotion promotion);
/// The same for choosing and moving, where the values may also be pointers of one type.
SmallVector<Array> toCommonType(Emitter &e, ArrayRef<Value> values);

/// `value.to(type)`
Array convert(Emitter &e, const Value &value, Dtype type);
/// `value.bitcast(type)`
Array bitcast(Emitter &e, const Array &value, ElementType type);

/// Broadcasts a value that is assigned to a place of `shape`. `what` names it in the error.
mlir::Value broadcastInto(Emitter &e, mlir::Value value, ArrayRef<int64_t> shape, SourceRange range,
                          StringRef what);

} // namespace tric::frontend

#endif
