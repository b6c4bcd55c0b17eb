// Hints for names that do not exist: the nearest one that does, or tric's spelling of a habit from
// Triton, NumPy or Python.

#ifndef TRIC_FRONTEND_HINTS_H
#define TRIC_FRONTEND_HINTS_H

#include "Emitter.h"
#include "tric/Syntax/Ast.h"

namespace tric::frontend {

/// Adds "did you mean" if one of `candidates` is close to `name`. True if it did.
bool suggestNearest(Diagnostic &error, StringRef name, ArrayRef<StringRef> candidates);
/// For an unknown name, given the names that the program declares.
void suggestName(Diagnostic &error, StringRef name, std::vector<StringRef> declared);
void suggestKeyword(Diagnostic &error, StringRef keyword, ArrayRef<StringRef> parameters);

/// Whether `name` is a Python module that kernels are often written with, such as `tl`.
bool isForeignModule(StringRef name);
/// For `tl.load` and its like.
[[noreturn]] void failForeign(Emitter &e, const ast::Attribute &attribute);
[[noreturn]] void failNoAttribute(Emitter &e, const Value &base, const ast::Identifier &name);

} // namespace tric::frontend

#endif
