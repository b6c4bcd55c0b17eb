// Arithmetic on constants that have no element type yet: exact integers and `f64` values.

#ifndef TRIC_FRONTEND_CONSTANTS_H
#define TRIC_FRONTEND_CONSTANTS_H

#include "Emitter.h"
#include "tric/Syntax/Ast.h"

namespace tric::frontend {

/// Any operator but `@`, `is`, `in`, `and` and `or`. The bitwise ones need integers.
Value foldConstants(Emitter &e, ast::Operator op, const Value &a, const Value &b);
double toDouble(const Value &constant);

} // namespace tric::frontend

#endif
