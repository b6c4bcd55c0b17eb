// What a name means: a variable, a declaration or a built-in, in that order.

#include "Conflicts.h"
#include "Constants.h"
#include "Evaluator.h"
#include "Hints.h"
#include "Types.h"
#include "tric/Syntax/Parse.h"

#include "llvm/ADT/StringExtras.h"

#include <numbers>

using llvm::dyn_cast;

namespace tric::frontend {

static std::optional<Value> builtinValue(StringRef name) {
  if (auto function = allBuiltins().find(name); function != allBuiltins().end())
    return Function{nullptr, nullptr, function->second};
  if (std::optional<ElementType> type = parseElementType(name))
    return Dtype(*type);
  if (name == "inf" || name == "nan" || name == "pi")
    return name == "pi" ? std::numbers::pi : double(name == "inf" ? INFINITY : NAN);
  if (name == "target")
    return TargetInfo();
  return std::nullopt;
}

Value Evaluator::lookup(const ast::Name &name) {
  if (const Binding *binding = frame->variables.find(name.text))
    return read(name.text, *binding);
  if (auto symbols = frame->module->find(name.text); !symbols.empty())
    return valueOf(name.text, symbols);
  if (std::optional<Value> builtin = builtinValue(name.text))
    return *builtin;
  if (auto symbols = frame->module->findIndirect(name.text); !symbols.empty())
    return valueOf(name.text, symbols);
  failUnknown(name);
}

bool Evaluator::isDefined(StringRef name) const {
  return frame->variables.find(name) || !frame->module->find(name).empty() || builtinValue(name) ||
         !frame->module->findIndirect(name).empty();
}

Value Evaluator::read(StringRef name, const Binding &binding) {
  if (binding.use && e.muting != Emitter::Muting::All)
    binding.use->markRead();
  if (binding.conflict && e.muting == Emitter::Muting::Nothing &&
      !std::exchange(binding.conflict->isReported, true))
    reportConflict(e, name, *binding.conflict);
  return binding.value;
}

void Evaluator::failUnknown(const ast::Name &name, StringRef advice) {
  if (frame->module->isIncomplete || e.muting == Emitter::Muting::All ||
      !frame->unknownNames.insert(name.text).second)
    throw Failure();
  Diagnostic error = e.error(name.range, Diag::UnknownName);
  error << "unknown name '" << name.text << "'";
  for (const Frame *caller = frame->caller; caller; caller = caller->caller)
    if (caller->variables.find(name.text))
      throw Failure(error << hint << "a helper does not see its caller's names; pass '" << name.text
                          << "' as an argument");
  if (!advice.empty())
    throw Failure(error << hint << advice);
  // Past this many errors nothing is printed, and the search would take quadratic time.
  if (e.diags.errorCount() < 200) {
    std::vector<StringRef> declared = frame->variables.names();
    llvm::append_range(declared, llvm::make_first_range(frame->module->names));
    for (const Module *imported : frame->module->imports)
      llvm::append_range(declared, llvm::make_first_range(imported->names));
    suggestName(error, name.text, std::move(declared));
  }
  throw Failure();
}

void Evaluator::checkNotForeign(const ast::Attribute &attribute) {
  const ast::Expr *root = attribute.base;
  while (auto *inner = dyn_cast<ast::Attribute>(root))
    root = inner->base;
  if (auto *name = dyn_cast<ast::Name>(root);
      name && isForeignModule(name->text) && !isDefined(name->text))
    failForeign(e, attribute);
}

Value Evaluator::valueOf(StringRef name, ArrayRef<Symbol> symbols) {
  if (symbols.size() > 1)
    throw Failure(e.error(Diag::AmbiguousName)
                  << "'" << name << "' is declared in two imported files"
                  << note(symbols[0].declaration->name.range) << "one is here"
                  << note(symbols[1].declaration->name.range) << "the other is here");
  const ast::Decl *declaration = symbols[0].declaration;
  if (auto *helper = dyn_cast<ast::Helper>(declaration))
    return Function{helper, symbols[0].module, nullptr};
  if (llvm::isa<ast::Const>(declaration))
    return constantValue(symbols[0]);
  if (llvm::isa<ast::ErrorDecl>(declaration))
    return Poison();
  // In `kernel sum(...)`, `sum(x)` can only mean the built-in.
  if (std::optional<Value> builtin = builtinValue(name))
    return *builtin;
  throw Failure(e.error(Diag::KernelAsValue)
                << "'" << name << "' is a kernel, which only the host can launch" << hint
                << "move the code that both need into a 'def'");
}

//===--- Compile-time values ---===//

Value Evaluator::evaluateCompileTime(const ast::Expr &expr, StringRef name) {
  llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  Emitter::InBlock scratch(e, e.newBlock());
  Value value = evaluate(expr);
  if (isCompileTime(value))
    return value;
  e.error(expr.range, Diag::NotCompileTime)
      << "'" << name << "' must be a compile-time value, but this is " << describe(value)
      << " that exists only at run time" << hint << "a helper with no parameters can return one";
  return Poison();
}

Value Evaluator::constantValue(Symbol constant) {
  const ast::Identifier &name = constant.declaration->name;
  auto [entry, isNew] = constants.try_emplace(constant.declaration);
  if (!isNew && !entry->second)
    throw Failure(e.limit(Diag::ConstantCycle)
                  << "the constant '" << name.text << "' depends on itself");
  if (isNew) {
    // Its errors are its own, wherever it is first used.
    Frame own{constant.module};
    llvm::SaveAndRestore inside(frame, &own);
    llvm::SaveAndRestore noCallers(e.callers, {});
    llvm::SaveAndRestore unmuted(e.muting, Emitter::Muting::Nothing);
    llvm::SaveAndRestore noStatement(e.isInStatement, false);
    llvm::SaveAndRestore here(e.range, name.range);
    const ast::Expr &expr = *llvm::cast<ast::Const>(constant.declaration)->value;
    entry->second = applyDefinition(name.text, evaluateCompileTime(expr, name.text));
  }
  return *entry->second;
}

void Evaluator::checkConstant(Symbol constant) { constantValue(constant); }

/// `given` as the kind of value that `standard` is, if it can be one.
static std::optional<Value> adaptDefinition(Emitter &e, const Value &given, const Value &standard) {
  const Array *typed = standard.get<Array>();
  bool wantsBool = typed && typed->type == ElementType::Bool;
  if (given.hasPoison() || !isCompileTime(given))
    return std::nullopt;
  if (wantsBool)
    return given.isNumeric() ? std::optional(e.boolean(*knownTruth(given))) : std::nullopt;
  if (typed && given.isConstant())
    return convert(e, given, typed->type);
  if (standard.is<double>() && given.isConstant())
    return toDouble(given);
  if (standard.is<None>() || given.is<None>() || given.isSameKindAs(standard) ||
      (standard.isNumeric() && given.isNumeric()))
    return given;
  return std::nullopt;
}

/// What `-D` sets `name` to, or else `standard`.
Value Evaluator::applyDefinition(StringRef name, Value standard) {
  auto definitions = llvm::reverse(options.definitions);
  auto definition = llvm::find_if(definitions, [&](auto &entry) { return entry.first == name; });
  if (definition == definitions.end() || standard.hasPoison())
    return standard;
  StringRef text = definition->second;
  bool isQuoted =
      text.size() >= 2 && text.front() == text.back() && StringRef("\"'").contains(text[0]);
  if (standard.is<std::string>())
    return {(isQuoted ? text.drop_front().drop_back() : text).str(), standard.range};

  Diagnostics silent(llvm::nulls());
  StringRef expression = text == "true" ? "True" : text == "false" ? "False" : text;
  ast::File syntax =
      parse(e.diags.addFile("<command line>", "const _ = " + expression.str()), silent);
  Value given;
  if (!silent.hasErrors() && syntax.declarations.size() == 1) {
    llvm::SaveAndRestore muted(e.muting, Emitter::Muting::All);
    given = evaluateCompileTime(*llvm::cast<ast::Const>(syntax.declarations[0])->value, name);
  }
  if (standard.is<None>() &&
      (given.hasPoison() || (given.is<Function>() && given.get<Function>()->builtin)))
    given = text.str();
  if (std::optional<Value> value = adaptDefinition(e, given, standard)) {
    value->range = standard.range;
    return *value;
  }
  e.diags.error({}, Diag::BadDefinition)
      << "-D " << name << "=" << text << " does not fit '" << name << "', whose default is "
      << describe(standard) << note(standard.range) << "the default is here";
  return Poison();
}

} // namespace tric::frontend
