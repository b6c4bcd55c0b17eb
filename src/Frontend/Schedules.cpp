// A kernel's decorators: `@schedule` and `@tune`.

#include "Arguments.h"
#include "Evaluator.h"
#include "Hints.h"
#include "Types.h"

namespace tric::frontend {

constexpr uint64_t maxCandidates = 4096;
constexpr StringRef settings[] = {"warps", "stages", "cluster", "persistent"};

//===--- @schedule ---===//

static mlir::Attribute scheduleSetting(Emitter &e, const ast::Identifier &name,
                                       const Value &value) {
  if (!llvm::is_contained(settings, name.text)) {
    Diagnostic error = e.error(name.range.file ? name.range : value.range, Diag::UnknownSetting);
    if (name.text.empty())
      error << "a setting of '@schedule' needs its name";
    else
      error << "'@schedule' has no setting '" << name.text << "'";
    suggestKeyword(error, name.text, settings);
    throw Failure(error << hint << "the settings are warps, stages, cluster and persistent");
  }
  std::string what = "'" + name.text.str() + "'";
  if (name.text == "persistent")
    return e.builder.getBoolAttr(toConstantBool(e, value, what));
  int64_t count = toPositiveConstant(e, value, what);
  if (name.text == "warps" && !llvm::is_contained({1, 2, 4, 8, 12, 16, 32}, count))
    throw Failure(e.error(value.range, Diag::BadWarps)
                  << "'warps' must be 1, 2, 4, 8, 12, 16 or 32, but is " << count);
  return e.builder.getI32IntegerAttr(std::min<int64_t>(count, INT32_MAX));
}

mlir::NamedAttrList Evaluator::evaluateSchedule(const ast::Kernel &kernel) {
  mlir::NamedAttrList schedule;
  for (const ast::Decorator &decorator : kernel.decorators) {
    StringRef kind = decorator.name.text;
    if (kind != "schedule" && kind != "tune")
      e.error(decorator.name.range, Diag::UnknownDecorator)
          << "there is no decorator '@" << kind << "'" << hint
          << "there are '@schedule' and '@tune'";
    if (kind != "schedule")
      continue;
    for (const auto &[name, expr] : decorator.arguments) {
      try {
        Value value = evaluateCompileTime(*expr, name.text);
        if (!value.is<None>() && schedule.set(name.text, scheduleSetting(e, name, value)))
          e.error(name.range, Diag::RepeatedArgument) << "'" << name.text << "' is given twice";
      } catch (const Failure &) {
        // The other settings are independent.
      }
    }
  }
  return schedule;
}

//===--- @tune ---===//

static bool hasConstant(const ast::Kernel &kernel, StringRef name) {
  return llvm::any_of(kernel.constants, [&](auto &each) { return each.keyword.text == name; });
}

static void checkTunedName(Emitter &e, const ast::Kernel &kernel, const ast::Argument &argument) {
  const ast::Identifier &name = argument.keyword;
  if (name.text.empty())
    throw Failure(e.error(argument.value->range, Diag::TuneName)
                  << "a list of '@tune' needs a name" << hint << "write '@tune(BLOCK=[64, 128])'");
  if (hasConstant(kernel, name.text) || llvm::is_contained(settings, name.text))
    return;
  Diagnostic error = e.error(name.range, Diag::TuneName);
  error << "'" << name.text << "' is neither a compile-time value of '" << kernel.name.text
        << "' nor a schedule setting";
  std::vector<StringRef> names(std::begin(settings), std::end(settings));
  for (const ast::Argument &constant : kernel.constants)
    names.push_back(constant.keyword.text);
  suggestKeyword(error, name.text, names);
  throw Failure(error);
}

/// One C function serves all candidates, so its parameters may not depend on them.
static void checkSignatureIsFixed(Emitter &e, const ast::Kernel &kernel,
                                  const ast::Identifier &tuned) {
  std::set<StringRef> varying = {tuned.text};
  auto findVarying = [&](const ast::Expr &expr) -> const ast::Name * {
    std::vector<const ast::Name *> names;
    collectNames(expr, names);
    auto found = llvm::find_if(names, [&](auto *name) { return varying.contains(name->text); });
    return found == names.end() ? nullptr : *found;
  };
  for (const auto &[name, standard] : kernel.constants)
    if (findVarying(*standard))
      varying.insert(name.text);

  for (const ast::KernelParameter &parameter : kernel.parameters) {
    const ast::Name *use = findVarying(*parameter.elementType);
    for (const ast::Expr *size : parameter.sizes)
      use = use ? use : findVarying(*size);
    if (!use)
      continue;
    Diagnostic error = e.error(use->range, Diag::TunedSignature);
    error << "'" << use->text << "' ";
    if (use->text != tuned.text)
      error << "depends on '" << tuned.text << "', which ";
    throw Failure(error << "is tuned, so it cannot appear in a parameter's type or sizes"
                        << note(tuned.range) << "it is tuned here");
  }
}

std::vector<Value> Evaluator::evaluateCandidates(const ast::Kernel &kernel,
                                                 const ast::Argument &argument) {
  const auto &[name, expr] = argument;
  checkTunedName(e, kernel, argument);
  bool isSetting = !hasConstant(kernel, name.text);
  if (!isSetting)
    checkSignatureIsFixed(e, kernel, name);
  Value list = evaluateCompileTime(*expr, name.text);
  if (list.hasPoison())
    throw Failure();
  if (!list.sequence() || list.sequence()->items().empty())
    throw Failure(e.error(expr->range, Diag::TuneCandidates)
                  << "'" << name.text << "' needs a list of one or more candidates, but this is "
                  << describe(list));
  std::vector<Value> candidates = list.sequence()->items();
  for (Value &candidate : candidates) {
    candidate.range = candidate.range.file ? candidate.range : expr->range;
    if (isSetting && !candidate.is<None>())
      scheduleSetting(e, name, candidate);
  }
  return candidates;
}

Evaluator::Settings Evaluator::evaluateTuning(const ast::Kernel &kernel, const Settings &exported) {
  Settings picked;
  std::set<StringRef> seen;
  uint64_t combinations = 1;
  auto tune = [&](const ast::Argument &argument) {
    const ast::Identifier &name = argument.keyword;
    std::vector<Value> candidates = evaluateCandidates(kernel, argument);
    if (!seen.insert(name.text).second)
      throw Failure(e.error(name.range, Diag::RepeatedArgument)
                    << "'" << name.text << "' is given twice");
    if ((combinations *= candidates.size()) > maxCandidates) {
      llvm::SaveAndRestore here(e.range, name.range);
      throw LimitReached(e.limit(Diag::TuneLimit)
                         << "this makes " << combinations
                         << " combinations, past the limit of 4,096 '@tune' candidates");
    }
    if (exported.contains(name.text) ||
        llvm::is_contained(llvm::make_first_range(options.definitions), name.text))
      return;
    auto wanted = options.configuration.find(name.text.str());
    std::vector<std::string> &texts = tuningSpace[name.text.str()];
    for (const Value &candidate : candidates) {
      std::string text = toText(candidate);
      if (wanted != options.configuration.end() && wanted->second == text)
        picked.try_emplace(name.text, Argument{name, candidate});
      if (!llvm::is_contained(texts, text))
        texts.push_back(text);
    }
  };
  for (const ast::Decorator &decorator : kernel.decorators) {
    if (decorator.name.text != "tune")
      continue;
    for (const ast::Argument &argument : decorator.arguments) {
      try {
        tune(argument);
      } catch (const Failure &) {
        // The other lists are independent.
      }
    }
  }
  return picked;
}

mlir::NamedAttrList Evaluator::bindConstantsAndSchedule(const ast::Kernel &kernel,
                                                        const Settings &exported) {
  // The lists see the defaults, so that they are the same for every configuration.
  bindConstants(kernel, exported);
  Settings picked = evaluateTuning(kernel, exported), values = exported;
  for (const ast::Argument &constant : kernel.constants)
    values.insert(picked.extract(constant.keyword.text));
  if (values.size() != exported.size()) {
    frame->variables = {};
    bindConstants(kernel, values);
  }
  mlir::NamedAttrList schedule = evaluateSchedule(kernel);
  for (const auto &[name, setting] : picked) {
    if (setting.value.is<None>())
      schedule.erase(name);
    else
      schedule.set(name, scheduleSetting(e, setting.keyword, setting.value));
  }
  return schedule;
}

} // namespace tric::frontend
