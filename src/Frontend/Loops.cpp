// Loops: unrolled ones, and `scf.for` and `scf.while` with the variables that they carry.
//
// A `for` that nothing leaves early is an `scf.for`. Every other run-time loop is an `scf.while`
// whose regions and results all have one list of values: the counter, the variables, and then the
// flags and whatever else leaves the loop.

#include "Arguments.h"
#include "Conflicts.h"
#include "Evaluator.h"
#include "Operators.h"

#include "llvm/ADT/SetVector.h"

using llvm::dyn_cast;

namespace tric::frontend {

using enum ElementType;

struct Evaluator::Loop {
  struct Variable {
    StringRef name;
    Binding before;
    /// Its first value, and what the body sees.
    Value initial, entry;
    Use *use;
    /// Its first part among the body's arguments.
    unsigned slot;
  };

  /// Carries `value` out of the body, and gives the argument that stands for it.
  mlir::Value addSlot(Emitter &e, mlir::Value initial, mlir::Value value) {
    inits.push_back(initial);
    yields.push_back(value);
    return body->addArgument(value.getType(), e.location());
  }

  /// `value` in terms of the body's arguments, which `leaveLoop` turns into results.
  Value escape(Emitter &e, const Value &value) {
    return mapParts(value, [&](mlir::Value part) {
      if (part.getParentBlock() != body)
        return part;
      Emitter::InBlock before(e, outside);
      return addSlot(e, e.zero(part.getType()), part);
    });
  }

  mlir::Block *outside, *body;
  /// One of each for each of the body's arguments.
  Parts inits, yields;
  std::set<StringRef> assigned;
  /// Those of `assigned` that had an error before the loop.
  std::set<StringRef> poisoned;
  std::vector<Variable> carried;
  /// Whether the body surely runs, and whether only a jump ends the loop.
  bool isEntered = false, isEndless = false;

  // These are in terms of the body's arguments.
  Bindings after;
  /// Null if nothing leaves the loop early.
  mlir::Value goesOn;
  std::optional<Exit> returned;
  bool breaks = false, alwaysReturns = false;
};

//===--- Run-time loops ---===//

/// Gives the body an argument for each part of each variable that it carries, and opens its scope.
void Evaluator::enterLoop(Loop &loop, const ast::Block &body, StringRef counter) {
  frame->variables.push();
  if (!counter.empty())
    frame->variables.bind(counter, {});
  loop.assigned = assignedIn(body);
  loop.assigned.erase(counter);
  for (StringRef name : loop.assigned) {
    const Binding *found = frame->variables.find(name);
    // `sum = sum(x)` may call the built-in in each iteration, but `sum += 1` needs a first value.
    auto isConstant = [](Symbol symbol) { return llvm::isa<ast::Const>(symbol.declaration); };
    if (!found &&
        (!allBuiltins().contains(name) || llvm::any_of(frame->module->find(name), isConstant)))
      frame->variables.bind(name, conflict(Conflict::Unassigned));
    if (found && found->value.hasPoison() && !found->conflict)
      loop.poisoned.insert(name);
    if (!found || found->value.hasPoison())
      continue;
    Loop::Variable variable{name,
                            *found,
                            {},
                            {},
                            &uses.emplace_back(Use{false, {found->use}}),
                            loop.body->getNumArguments()};
    try {
      variable.initial = toRunTime(e, found->value);
    } catch (const Failure &) {
      frame->variables.bind(name, {});
      continue;
    }
    variable.entry = addLoopArguments(e, variable.initial, *loop.body);
    llvm::append_range(loop.inits, partsOf(variable.initial));
    frame->variables.bind(name, {variable.entry, nullptr, variable.use});
    loop.carried.push_back(std::move(variable));
  }
  llvm::append_range(loop.yields, loop.body->getArguments());
}

/// Whether, on some path, the binding is still the value that `source` was made for.
static bool comesFrom(const Binding &binding, Use *source) {
  llvm::SmallSetVector<Use *, 8> reached;
  reached.insert(binding.use);
  for (size_t i = 0; i < reached.size() && !reached.contains(source); ++i)
    if (reached[i])
      reached.insert_range(reached[i]->sources);
  return reached.contains(source);
}

/// Decides what each variable is in the next iteration and after the loop.
void Evaluator::carryVariables(Loop &loop, Flow &flow) {
  Bindings again, broken;
  for (StringRef name : loop.assigned) {
    if (flow[Fall])
      again[name] = bindingOf(name);
    if (flow[Break])
      broken[name] = bindingOf(name, flow[Break]->changes);
  }
  flow = rejoin(std::move(flow), Break);

  // The binding as the next iteration would take it, if it can.
  auto fitted = [&](const Loop::Variable &variable,
                    const Binding &binding) -> std::optional<Value> {
    try {
      if (Value next = toRunTime(e, binding.value); fitsLoopEntry(variable.entry, next))
        return next;
    } catch (const Failure &) {
      // The mismatch is reported as well, if it matters.
    }
    return std::nullopt;
  };
  auto hasError = [](const Binding &binding) {
    return binding.value.hasPoison() && !binding.conflict;
  };
  auto leaving = [&](StringRef name) {
    return loop.isEndless && loop.breaks ? broken[name] : bindingOf(name);
  };
  auto mismatch = [&](const Loop::Variable &variable, const Binding &changed) {
    return changed.value.hasPoison()
               ? changed
               : conflict(Conflict::Mismatch, variable.before.value, changed.value);
  };

  for (const Loop::Variable &variable : loop.carried) {
    StringRef name = variable.name;
    Binding last = flow[Fall] ? bindingOf(name) : Binding{variable.entry};
    std::optional<Value> next = fitted(variable, last);
    if (next)
      loop.after[name] = {variable.entry, nullptr,
                          &uses.emplace_back(Use{false, {variable.use, last.use}})};
    if (auto end = again.find(name); end != again.end()) {
      if (!next)
        next = fitted(variable, end->second);
      if (variable.use->isRead && end->second.use)
        end->second.use->markRead();
      if (!next && variable.use->isRead && !hasError(end->second)) {
        reportLoopMismatch(e, name, variable.before.value, end->second);
        loop.after[name] = {};
      }
    }
    if (next)
      llvm::copy(partsOf(*next), loop.yields.begin() + variable.slot);
    if (loop.after.contains(name))
      continue;
    // What does not fit is not carried, so an iteration that leaves it alone has a stale value.
    if (!loop.isEntered)
      loop.after[name] = mismatch(variable, last);
    else if (!next && again.contains(name) && comesFrom(leaving(name), variable.use))
      loop.after[name] = mismatch(variable, again[name]);
  }

  for (StringRef name : loop.assigned) {
    if (loop.after.contains(name))
      continue;
    Binding last = leaving(name);
    if (loop.isEntered)
      last.value = loop.escape(e, last.value);
    else if (loop.poisoned.contains(name))
      last = {};
    else if (!last.value.hasPoison())
      last = conflict(Conflict::Unassigned, last.value);
    loop.after[name] = last;
  }
}

void Evaluator::lowerLoopBody(Loop &loop, const ast::Block &body) {
  llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  llvm::SaveAndRestore inLoop(frame->loopDepth, frame->loopDepth + 1);
  llvm::SaveAndRestore nested(regionDepth, regionDepth + 1);
  Emitter::InBlock inside(e, loop.body);
  Flow flow = rejoin(lowerBlock(body), Continue);
  loop.breaks = flow[Break].has_value();
  if (flow.mayJump())
    loop.goesOn = loop.addSlot(e, e.flag(true), flow[Fall] ? flow[Fall]->taken : e.flag(false));
  if (flow[Return]) {
    loop.returned = flow[Return];
    loop.returned->taken = loop.addSlot(e, e.flag(false), flow[Return]->taken);
    loop.returned->result.value = loop.escape(e, flow[Return]->result.value);
  }
  loop.alwaysReturns =
      flow[Return] && !flow[Break] && (loop.isEndless || (loop.isEntered && !flow[Fall]));
  carryVariables(loop, flow);
  frame->variables.pop();
}

/// `results` has a value for each of the body's arguments.
Flow Evaluator::leaveLoop(Loop &loop, mlir::ValueRange results) {
  auto toResult = [&](mlir::Value part) {
    auto argument = dyn_cast<mlir::BlockArgument>(part);
    return argument && argument.getOwner() == loop.body ? results[argument.getArgNumber()] : part;
  };
  for (auto &[name, binding] : loop.after) {
    binding.value = mapParts(binding.value, toResult);
    frame->variables.bind(name, std::move(binding));
  }
  if (!loop.returned)
    return exitBy(Fall);
  Flow flow = exitBy(Return);
  flow[Return]->result = loop.returned->result;
  flow[Return]->result.value = mapParts(loop.returned->result.value, toResult);
  if (!loop.alwaysReturns) {
    flow[Return]->taken = toResult(loop.returned->taken);
    flow[Fall] = {e.invert(flow[Return]->taken), {}, {}};
  }
  return flow;
}

/// `test` computes `condition`, from arguments that match the first of the body's.
static mlir::ValueRange emitWhile(Emitter &e, mlir::Block *test, mlir::Value condition,
                                  mlir::Block *body, const Parts &inits, const Parts &yields) {
  auto op = e.create<scf::WhileOp>(body->getArgumentTypes(), inits);
  e.attach(test, op.getBefore());
  e.attach(body, op.getAfter());
  Emitter::InBlock inTest(e, test);
  e.create<scf::ConditionOp>(condition, test->getArguments());
  Emitter::InBlock inBody(e, body);
  e.create<scf::YieldOp>(yields);
  return op.getResults();
}

static void copyRemainingArguments(mlir::Block &from, mlir::Block &to) {
  for (mlir::BlockArgument argument : from.getArguments().drop_front(to.getNumArguments()))
    to.addArgument(argument.getType(), argument.getLoc());
}

mlir::Value tripCount(Emitter &e, mlir::Value lo, mlir::Value hi, mlir::Value step) {
  mlir::Value zero = e.index(0), one = e.index(1), rises = e.compare(Predicate::sgt, step, zero);
  mlir::Value least = e.select(rises, lo, hi), most = e.select(rises, hi, lo);
  mlir::Value runs =
      e.both(e.compare(Predicate::slt, least, most), e.compare(Predicate::ne, step, zero));
  // The distance may need all 64 bits.
  mlir::Value stride = e.map<arith::MaxUIOp>(e.map<math::AbsIOp>(step), one);
  mlir::Value last = e.map<arith::DivUIOp>(e.subtract(e.subtract(most, least), one), stride);
  return e.select(runs, e.add(e.map<arith::MinUIOp>(last, e.index(INT64_MAX - 1)), one), zero);
}

Flow Evaluator::lowerRange(const ast::For &stmt, const Tuple &range) {
  auto item = [&](int i) { return range.items()[i].get<Array>()->ir; };
  mlir::Value lo = item(0), hi = item(1), step = item(2);
  // Adding a huge step to the counter could wrap past the end.
  int64_t knownStep = constantOf(step).value_or(0);
  bool countsTrips = knownStep <= 0 || knownStep > INT32_MAX;
  if (countsTrips) {
    hi = tripCount(e, lo, hi, step);
    lo = e.index(0);
    step = e.index(1);
  }

  Loop loop{e.builder.getInsertionBlock(), e.newBlock()};
  loop.isEntered = e.compare(Predicate::slt, lo, hi) == e.flag(true);
  mlir::Value counter = loop.body->addArgument(lo.getType(), e.location()), index = counter;
  loop.inits.push_back(lo);
  auto *name = dyn_cast<ast::Name>(stmt.target);
  enterLoop(loop, stmt.body, name ? name->text : "");
  {
    Emitter::InBlock inside(e, loop.body);
    if (countsTrips)
      index = e.add(item(0), e.multiply(counter, item(2)));
    assign(*stmt.target, Array{index, I64});
  }
  lowerLoopBody(loop, stmt.body);
  if (name)
    loop.after[name->text] = conflict(Conflict::Counter, Value(None(), name->range));

  if (!loop.goesOn) {
    auto op = e.create<scf::ForOp>(lo, hi, step, ArrayRef(loop.inits).drop_front());
    e.attach(loop.body, op.getRegion());
    Parts results = {hi};
    llvm::append_range(results, op.getResults());
    {
      Emitter::InBlock inside(e, loop.body);
      e.create<scf::YieldOp>(ArrayRef(loop.yields).drop_front());
    }
    return leaveLoop(loop, results);
  }

  mlir::Block *test = e.newBlock();
  copyRemainingArguments(*loop.body, *test);
  unsigned flag = llvm::cast<mlir::BlockArgument>(loop.goesOn).getArgNumber();
  mlir::Value condition;
  {
    Emitter::InBlock inBody(e, loop.body);
    loop.yields[0] = e.add(counter, step);
    // The last step may wrap around.
    mlir::Value &goesOn = loop.yields[flag];
    if (!countsTrips && knownStep > 1)
      goesOn = e.both(goesOn, e.compare(Predicate::sle, counter, e.index(INT64_MAX - knownStep)));
    Emitter::InBlock inTest(e, test);
    condition =
        e.both(test->getArgument(flag), e.compare(Predicate::slt, test->getArgument(0), hi));
  }
  return leaveLoop(loop, emitWhile(e, test, condition, loop.body, loop.inits, loop.yields));
}

Flow Evaluator::lowerWhile(const ast::While &stmt) {
  Loop loop{e.builder.getInsertionBlock(), e.newBlock()};
  enterLoop(loop, stmt.body, "");

  // The condition has a block of its own, as it must not be evaluated after a jump.
  mlir::Block *test = e.newBlock(), *evaluation = e.newBlock();
  mlir::Value condition = e.flag(true);
  bool isValid = true;
  frame->variables.push();
  for (const Loop::Variable &variable : loop.carried)
    frame->variables.bind(variable.name,
                          {addLoopArguments(e, variable.initial, *test), nullptr, variable.use});
  try {
    llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
    Emitter::InBlock inside(e, evaluation);
    condition = toCondition(e, evaluate(*stmt.condition));
  } catch (const Failure &) {
    isValid = false;
  }
  frame->variables.pop();
  loop.isEntered = loop.isEndless = isValid && condition == e.flag(true);
  if (condition == e.flag(false) &&
      llvm::all_of(*evaluation, [](auto &op) { return mlir::isMemoryEffectFree(&op); })) {
    frame->variables.pop();
    return exitBy(Fall);
  }
  lowerLoopBody(loop, stmt.body);

  copyRemainingArguments(*loop.body, *test);
  if (loop.goesOn) {
    Emitter::InBlock inside(e, test);
    unsigned slot = llvm::cast<mlir::BlockArgument>(loop.goesOn).getArgNumber();
    Join join(e, test->getArgument(slot), evaluation, e.newBlock());
    Value both;
    join.merge(both, Array{condition, Bool}, e.boolean(false), Join::Rule::Same);
    join.finish();
    condition = both.get<Array>()->ir;
  } else {
    test->getOperations().splice(test->end(), evaluation->getOperations());
  }
  return leaveLoop(loop, emitWhile(e, test, condition, loop.body, loop.inits, loop.yields));
}

//===--- Unrolled loops ---===//

Flow Evaluator::unroll(const ast::For &stmt, const Value &iterable) {
  const Tuple &tuple = *iterable.get<Tuple>();
  std::optional<StaticRange> range;
  if (tuple.isRange())
    range = toStaticRange(e, tuple);
  size_t count = range ? range->count : tuple.items().size();
  if (count > maxSteps)
    e.spendSteps(count);

  llvm::SaveAndRestore inLoop(frame->loopDepth, frame->loopDepth + 1);
  unsigned errorsBefore = e.diags.errorCount();
  auto iterate = [&](size_t i) {
    // Each further iteration would only repeat the errors.
    if (e.diags.errorCount() > errorsBefore) {
      for (StringRef name : assignedIn(stmt.body))
        frame->variables.bind(name, {});
      frame->isDamaged = true;
      return exitBy(Break);
    }
    assign(*stmt.target, range ? (*range)[i] : tuple.items()[i]);
    return rejoin(lowerBlock(stmt.body), Continue);
  };
  return rejoin(sequence(count, iterate), Break);
}

Flow Evaluator::lowerFor(const ast::For &stmt) {
  Value iterable = evaluate(*stmt.iterable);
  if (const Tuple *tuple = iterable.get<Tuple>())
    return tuple->kind() == Tuple::Range ? lowerRange(stmt, *tuple) : unroll(stmt, iterable);
  if (!iterable.is<Poison>())
    e.error(iterable.range, Diag::NotIterable)
        << "cannot loop over " << describe(iterable) << hint
        << "a loop runs over range(...), static_range(...), a tuple or a list";
  llvm::SaveAndRestore inLoop(frame->loopDepth, frame->loopDepth + 1);
  skim([&] {
    for (StringRef name : assignedIn(stmt.body))
      frame->variables.bind(name, {});
    assign(*stmt.target, Poison());
    return lowerBlock(stmt.body);
  });
  return exitBy(Fall);
}

} // namespace tric::frontend
