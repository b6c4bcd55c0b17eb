// The operators, on values of every kind. `and` and `or` short-circuit, so they are the
// evaluator's.

#ifndef TRIC_FRONTEND_OPERATORS_H
#define TRIC_FRONTEND_OPERATORS_H

#include "Types.h"
#include "tric/Syntax/Ast.h"

namespace tric::frontend {

using ast::Operator;

Value applyUnary(Emitter &e, Operator op, const Value &operand);
Value applyBinary(Emitter &e, Operator op, const Value &a, const Value &b);

/// `maximum(a, b)` or `minimum(a, b)`.
Value extremum(Emitter &e, const Value &a, const Value &b, bool isMaximum);
/// `cdiv(a, b)`
Value ceilDivide(Emitter &e, const Value &a, const Value &b);
/// The same on `i64` IR, for a positive divisor.
mlir::Value ceilDivide(Emitter &e, mlir::Value a, int64_t divisor);
/// `dot(a, b, acc, precision)`. An argument that was not given is `None`.
Value dot(Emitter &e, const Value &a, const Value &b, const Value &acc, const Value &precision);

} // namespace tric::frontend

#endif
