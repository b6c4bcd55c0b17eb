// Calls: matching arguments to parameters, and inlining helpers.

#include "Arguments.h"
#include "Conflicts.h"
#include "Evaluator.h"
#include "Hints.h"
#include "Tensors.h"
#include "Types.h"
#include "tric/Syntax/Parse.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

using llvm::dyn_cast;

namespace tric::frontend {
namespace {

struct Parameter {
  StringRef name;
  bool isOptional = false;
  /// It takes the remaining positional arguments, as a tuple.
  bool isRest = false;
  std::optional<Value> value;
  /// A built-in's default, as it is written.
  StringRef standard = {};
};

/// What an error says about the function that is called.
struct Callee {
  StringRef name;
  /// A built-in's parameters, or where a helper is defined.
  StringRef parameters;
  SourceRange definition;

  [[noreturn]] void fail(Diagnostic &error) const {
    if (definition.file)
      error << note(definition) << "'" << name << "' is defined here";
    else
      error << hint << "it is " << name << "(" << parameters << ")";
    throw Failure();
  }
};

SmallVector<Parameter> parseParameters(StringRef text) {
  SmallVector<Parameter> parameters;
  for (StringRef item : llvm::split(text, ", ")) {
    bool isRest = item.consume_front("*");
    auto [name, standard] = item.split('=');
    if (!item.empty())
      parameters.push_back({name, !standard.empty(), isRest, std::nullopt, standard});
  }
  return parameters;
}

template <typename Argument>
void matchArguments(Emitter &e, const Callee &callee, llvm::MutableArrayRef<Parameter> parameters,
                    ArrayRef<Argument> arguments) {
  Parameter *next = parameters.begin();
  std::vector<Value> rest;
  for (const auto &[keyword, value] : arguments) {
    if (keyword.text.empty() && next == parameters.end())
      callee.fail(e.error(value.range, Diag::TooManyArguments)
                  << "'" << callee.name << "' takes " << (parameters.empty() ? "" : "at most ")
                  << parameters.size() << (parameters.size() == 1 ? " argument" : " arguments")
                  << ", but is given " << arguments.size());
    if (keyword.text.empty()) {
      if (next->isRest)
        rest.push_back(value);
      else
        (next++)->value = value;
      continue;
    }
    Parameter *named = llvm::find_if(
        parameters, [&](Parameter &p) { return p.name == keyword.text && !p.isRest; });
    if (named == parameters.end()) {
      Diagnostic error = e.error(keyword.range, Diag::UnknownKeyword);
      error << "'" << callee.name << "' has no parameter '" << keyword.text << "'";
      suggestKeyword(error, keyword.text,
                     llvm::map_to_vector(parameters, std::mem_fn(&Parameter::name)));
      callee.fail(error);
    }
    if (named->value)
      callee.fail(e.error(keyword.range, Diag::RepeatedArgument)
                  << "'" << keyword.text << "' is given twice");
    named->value = value;
  }
  for (Parameter &parameter : parameters) {
    if (parameter.isRest)
      parameter.value = e.tuple(std::exchange(rest, {}));
    if (!parameter.value && !parameter.isOptional)
      callee.fail(e.error(Diag::MissingArgument)
                  << "'" << callee.name << "' needs an argument for '" << parameter.name << "'");
  }
}

} // namespace

Value Evaluator::findMethod(const Value &receiver, const ast::Attribute &attribute) {
  StringRef name = attribute.name.text;
  auto builtin = allBuiltins().find(name);
  const Builtin *method =
      builtin == allBuiltins().end() ? findConversionMethod(name) : builtin->second;
  bool applies = receiver.isNumeric() || (receiver.is<Tensor>() && name == "reshape");
  if (method && applies)
    return Function{nullptr, nullptr, method};
  SmallVector<Symbol, 1> symbols = frame->module->find(name);
  if (receiver.isTile() && !symbols.empty() && llvm::isa<ast::Helper>(symbols[0].declaration))
    return valueOf(name, symbols);
  return evaluateAttribute(receiver, attribute);
}

Value Evaluator::evaluateCall(const ast::Call &expr) {
  e.spendSteps(1);
  std::vector<Argument> arguments;
  Value callee;
  auto *attribute = dyn_cast<ast::Attribute>(expr.callee);
  if (!attribute) {
    callee = evaluate(*expr.callee);
    if (std::optional<Value> reduced = evaluateReduction(callee, expr))
      return *reduced;
  } else {
    try {
      checkNotForeign(*attribute);
      arguments.push_back({{}, evaluate(*attribute->base)});
      callee = findMethod(arguments[0].value, *attribute);
      callee.range = attribute->range;
    } catch (const Failure &) {
      // The arguments may have errors of their own.
    }
  }

  const Function *function = callee.get<Function>();
  bool takesPlace = !attribute && function && function->builtin && function->builtin->takesPlace();
  std::optional<Place> place;
  for (const auto &[keyword, value] : expr.arguments) {
    bool isFirst = keyword.text.empty() ? arguments.empty() : keyword.text == "where";
    if (auto *index = dyn_cast<ast::Index>(value);
        index && isFirst && (takesPlace || callee.hasPoison())) {
      llvm::SaveAndRestore here(e.range, index->range);
      Value &where = arguments.emplace_back(keyword, Value()).value;
      try {
        where = evaluateIndex(*index, &place);
      } catch (const Failure &) {
        // It stays poison.
      }
      where.range = index->range;
    } else if (keyword.text.empty()) {
      for (Value &item : evaluateItems(value))
        arguments.push_back({{}, std::move(item)});
      e.checkWeight(arguments.size());
    } else {
      arguments.push_back({keyword, evaluate(*value)});
    }
  }
  return call(callee, arguments, attribute != nullptr, place ? &*place : nullptr);
}

Value Evaluator::invoke(const Value &callee, ArrayRef<Value> values) {
  std::vector<Argument> arguments;
  for (const Value &value : values)
    arguments.push_back({{}, value});
  return call(callee, arguments, /*isMethod=*/false, nullptr);
}

Value Evaluator::call(const Value &callee, ArrayRef<Argument> arguments, bool isMethod,
                      const Place *place) {
  if (const Function *function = callee.get<Function>())
    return function->helper ? callHelper(*function, arguments)
                            : callBuiltin(*function->builtin, arguments, isMethod, place);
  if (callee.is<Dtype>() && !isMethod) {
    SmallVector<Parameter> parameters = parseParameters("x");
    matchArguments(e, {toText(callee), "x", {}}, parameters, arguments);
    return convert(e, *parameters[0].value, *callee.get<Dtype>());
  }
  if (callee.hasPoison())
    return Poison();
  Diagnostic error = e.error(callee.range, Diag::NotCallable);
  error << "cannot call " << describe(callee);
  if (isMethod)
    error << hint << "drop the brackets";
  else if (allBuiltins().contains(callee.range.text()))
    error << hint << "the name '" << callee.range.text() << "' hides the built-in function";
  throw Failure();
}

Value Evaluator::callBuiltin(const Builtin &builtin, ArrayRef<Argument> arguments, bool isMethod,
                             const Place *place) {
  // A `grid` with an error is still there.
  if (builtin.name == "grid")
    noteGrid();
  SmallVector<Parameter> parameters = parseParameters(builtin.parameters);
  matchArguments(e, {builtin.name, builtin.parameters, {}}, parameters, arguments);
  Call call{e, *this, builtin.name, isMethod, place, {}};
  for (Parameter &parameter : parameters) {
    // `axis=None` means all axes, so it cannot stand for another default.
    if (int64_t axis = 0;
        !parameter.value && parameter.name == "axis" && llvm::to_integer(parameter.standard, axis))
      parameter.value = Value::integer(axis);
    call.arguments.emplace_back(parameter.name, parameter.value.value_or(None()));
    if (call.arguments.back().second.hasPoison())
      return Poison();
  }
  return builtin.lower(call);
}

Value Evaluator::callHelper(const Function &function, ArrayRef<Argument> arguments) {
  const ast::Helper &helper = *function.helper;
  SmallVector<Parameter> parameters;
  for (const auto &[name, standard] : helper.parameters)
    parameters.push_back({name.text, standard != nullptr, false, std::nullopt});
  matchArguments(e, {helper.name.text, "", helper.name.range}, parameters, arguments);

  for (const Emitter::Caller &active : e.callers)
    if (active.helper == &helper)
      throw Failure(e.error(Diag::Recursion)
                    << "'" << helper.name.text << "' calls itself, but a helper is always inlined"
                    << hint << "write a loop");
  if (e.callers.size() >= maxNesting + (!e.callers.empty() && !e.callers[0].helper))
    throw LimitReached(e.limit(Diag::InliningLimit)
                       << "this is past the limit of " << maxNesting << " levels of inlining");

  e.callers.push_back({e.range, helper.name.text, &helper});
  llvm::scope_exit leave([&] { e.callers.pop_back(); });
  Frame callee{function.module, &helper, frame};
  llvm::SaveAndRestore inside(frame, &callee);
  for (auto [parameter, declared] : llvm::zip(parameters, helper.parameters))
    if (!parameter.value)
      parameter.value = evaluate(*declared.value);
  for (auto [parameter, declared] : llvm::zip(parameters, helper.parameters)) {
    parameter.value->range = declared.keyword.range;
    frame->variables.bind(parameter.name, {*parameter.value});
  }
  return resultOf(helper, lowerBlock(helper.body));
}

Value Evaluator::resultOf(const ast::Helper &helper, Flow flow) {
  if (frame->isDamaged)
    return Poison();
  if (flow[Fall])
    flow = guard(std::move(flow), [&] { return exitBy(Return, {None(), helper.name.range}); });
  const Binding &result = flow[Return]->result;
  if (result.conflict)
    reportReturnMismatch(e, helper.name.text, *result.conflict);
  return result.value;
}

} // namespace tric::frontend
