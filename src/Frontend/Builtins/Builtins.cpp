#include "Builtins.h"

#include "../Arguments.h"

namespace tric::frontend {

const Value &Call::operator[](StringRef parameter) const {
  auto *argument = llvm::find_if(arguments, [&](auto &entry) { return entry.first == parameter; });
  assert(argument != arguments.end() && "the built-in has no such parameter");
  return argument->second;
}

bool Call::flag(StringRef parameter) const {
  return toConstantBool(e, (*this)[parameter], "'" + parameter.str() + "'");
}

const std::map<StringRef, const Builtin *> &allBuiltins() {
  static const auto table = [] {
    std::map<StringRef, const Builtin *> builtins;
    for (ArrayRef<Builtin> family : {launchBuiltins(), sequenceBuiltins(), memoryBuiltins(),
                                     shapeBuiltins(), elementwiseBuiltins(), mathBuiltins(),
                                     reductionBuiltins(), randomBuiltins(), debugBuiltins()})
      for (const Builtin &builtin : family)
        builtins[builtin.name] = &builtin;
    return builtins;
  }();
  return table;
}

} // namespace tric::frontend
