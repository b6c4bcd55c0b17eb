// The built-in functions. Each file in this folder has the table of one family.

#ifndef TRIC_FRONTEND_BUILTINS_BUILTINS_H
#define TRIC_FRONTEND_BUILTINS_BUILTINS_H

#include "../Emitter.h"

namespace tric::frontend {

class Evaluator;
struct Place;

/// One call of a built-in, with its arguments matched to the parameters. None of them is poison.
struct Call {
  /// An argument that was left out is `None`, but an `axis` is its default. `*rest` is a tuple.
  const Value &operator[](StringRef parameter) const;
  bool has(StringRef parameter) const { return !(*this)[parameter].is<None>(); }
  /// An optional compile-time flag, false by default.
  bool flag(StringRef parameter) const;

  Emitter &e;
  Evaluator &evaluator;
  StringRef name;
  bool isMethod;
  /// The first argument, where it is written as a place. Its value is then `None`.
  const Place *place;
  SmallVector<std::pair<StringRef, Value>> arguments;
};

struct Builtin {
  StringRef name;
  /// As in the reference: "x, axis=None". `*rest` takes any further arguments.
  StringRef parameters;
  Value (*lower)(Call &);

  bool takesPlace() const { return parameters.starts_with("where"); }
};

ArrayRef<Builtin> launchBuiltins();
ArrayRef<Builtin> sequenceBuiltins();
ArrayRef<Builtin> memoryBuiltins();
ArrayRef<Builtin> shapeBuiltins();
ArrayRef<Builtin> elementwiseBuiltins();
ArrayRef<Builtin> mathBuiltins();
ArrayRef<Builtin> reductionBuiltins();
ArrayRef<Builtin> randomBuiltins();
ArrayRef<Builtin> debugBuiltins();

/// Every built-in function, by name.
const std::map<StringRef, const Builtin *> &allBuiltins();
/// `to` or `bitcast`, which are methods only; or null.
const Builtin *findConversionMethod(StringRef name);

} // namespace tric::frontend

#endif
