// Run-time branches: where paths part, and where they meet again.

#include "Evaluator.h"

#include "tric/Syntax/Parse.h"

namespace tric::frontend {

Flow Evaluator::exitBy(ExitKind kind, Value result) {
  Flow flow;
  flow[kind] = {e.flag(true), {}, {std::move(result)}};
  return flow;
}

Binding Evaluator::conflict(Conflict::Kind kind, Value first, Value second) {
  return {Poison(), &conflicts.emplace_back(Conflict{kind, std::move(first), std::move(second)})};
}

/// The variable on a path with these changes.
Binding Evaluator::bindingOf(StringRef name, const Bindings &changes) {
  if (auto changed = changes.find(name); changed != changes.end())
    return changed->second;
  const Binding *current = frame->variables.find(name);
  return current ? *current : conflict(Conflict::Unassigned);
}

void Evaluator::mergeBindings(Join &join, Binding &merged, const Binding &a, const Binding &b,
                              Join::Rule rule) {
  if (a.conflict || b.conflict) {
    const Binding &faulty = a.conflict ? a : b, &other = a.conflict ? b : a;
    if (other.conflict)
      merged = faulty.conflict->first.range.file ? faulty : other;
    else if (other.value.hasPoison())
      merged = other;
    else if (faulty.conflict->kind == Conflict::Unassigned)
      merged = conflict(Conflict::Unassigned, other.value);
    else
      merged = faulty;
  } else if (!join.merge(merged.value, a.value, b.value, rule)) {
    merged = conflict(Conflict::Mismatch, a.value, b.value);
  } else if (a.use || b.use) {
    merged.use = &uses.emplace_back(Use{false, {a.use, b.use}});
  }
}

Flow Evaluator::branch(mlir::Value condition, FlowFunction ifTrue, FlowFunction ifFalse) {
  if (std::optional<int64_t> known = constantOf(condition))
    return *known ? ifTrue() : ifFalse();
  llvm::SaveAndRestore nested(regionDepth, regionDepth + 1);
  checkDepth();

  mlir::Block *blocks[] = {e.newBlock(), e.newBlock()};
  Flow sides[2];
  std::set<StringRef> names;
  for (int side : {0, 1}) {
    Emitter::InBlock inside(e, blocks[side]);
    frame->variables.push();
    sides[side] = side ? ifFalse() : ifTrue();
    Bindings scope = frame->variables.pop();
    for (ExitKind kind : {Fall, Continue, Break, Done})
      if (std::optional<Exit> &exit = sides[side][kind]) {
        exit->changes.insert(scope.begin(), scope.end());
        for (const auto &[name, binding] : exit->changes)
          names.insert(name);
      }
  }

  Join join(e, condition, blocks[0], blocks[1]);
  Flow flow;
  Value flags[std::size(exitKinds)];
  for (ExitKind kind : exitKinds) {
    std::optional<Exit> &a = sides[0][kind], &b = sides[1][kind];
    if (!a && !b)
      continue;
    auto flagOf = [&](Flow &side) -> Value {
      bool isSure = !side[kind] || side.count() == 1;
      return Array{isSure ? e.flag(side[kind].has_value()) : side[kind]->taken, ElementType::Bool};
    };
    join.merge(flags[kind], flagOf(sides[0]), flagOf(sides[1]), Join::Rule::Same);
    Exit &exit = flow[kind].emplace();
    int side = a ? 0 : 1;
    if (kind == Return && a && b) {
      mergeBindings(join, exit.result, a->result, b->result, Join::Rule::AdaptConstants);
    } else if (kind == Return) {
      exit.result = sides[side][kind]->result;
      join.keep(exit.result.value, side, exit.result.value, nullptr, false);
    }
    if (kind == Return)
      continue;

    auto *other = llvm::find_if(sides[1 - side].exits, [](auto &x) { return x.has_value(); });
    for (StringRef name : names) {
      Binding &merged = exit.changes[name];
      if (a && b) {
        mergeBindings(join, merged, bindingOf(name, a->changes), bindingOf(name, b->changes),
                      Join::Rule::Same);
        continue;
      }
      // The code that follows learns more from an outer value than from a result of the branch.
      merged = bindingOf(name, sides[side][kind]->changes);
      Value filler = bindingOf(name, (*other)->changes).value;
      join.keep(merged.value, side, merged.value, &filler, /*shareOuter=*/kind != Fall);
    }
  }
  join.finish();

  for (ExitKind kind : exitKinds)
    if (flow[kind])
      flow[kind]->taken = flow.count() == 1 ? e.flag(true) : flags[kind].get<Array>()->ir;
  if (flow[Fall])
    for (auto &[name, binding] : std::exchange(flow[Fall]->changes, {}))
      frame->variables.bind(name, std::move(binding));
  return flow;
}

Flow Evaluator::guard(Flow flow, FlowFunction rest) {
  // After a kernel's early `return`, `grid` and `require` still stand at its top level.
  bool endsProgram = !frame->helper && flow[Return] && flow.count() == 2;
  llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + !endsProgram);
  mlir::Value goesOn = std::exchange(flow[Fall], std::nullopt)->taken;
  return branch(goesOn, rest, [&] { return std::move(flow); });
}

Flow Evaluator::sequence(size_t count, llvm::function_ref<Flow(size_t)> step, size_t first) {
  size_t next = first;
  Flow flow = exitBy(Fall);
  while (next < count && !flow.mayJump())
    flow = step(next++);
  while (next < count && flow[Fall]) {
    // Where the rest cannot nest, it goes in runs of doubling length. Each guard merges all the
    // variables of the pending jumps, so a guard for each step would take quadratic time.
    size_t end = regionDepth < maxGuardDepth ? count : std::min(count, 2 * next - first);
    flow = guard(std::move(flow), [&] { return sequence(end, step, next); });
    next = end;
  }
  return flow;
}

Flow Evaluator::rejoin(Flow flow, ExitKind kind) {
  if (!flow[kind])
    return flow;
  Exit exit = *std::exchange(flow[kind], std::nullopt);
  auto resume = [&] {
    for (auto &[name, binding] : exit.changes)
      frame->variables.bind(name, std::move(binding));
    return exitBy(Fall);
  };
  return flow.count() == 0 ? resume() : branch(exit.taken, resume, [&] { return std::move(flow); });
}

void Evaluator::skim(FlowFunction code) {
  llvm::SaveAndRestore muted(e.muting, std::max(e.muting, Emitter::Muting::AllButNames));
  llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  Emitter::InBlock scratch(e, e.newBlock());
  frame->variables.push();
  Flow flow = code();
  Bindings assigned = frame->variables.pop();
  for (std::optional<Exit> &exit : flow.exits)
    if (exit)
      assigned.merge(exit->changes);
  for (const auto &[name, binding] : assigned)
    frame->variables.bind(name, {});
  frame->isDamaged |= flow.mayJump();
}

void Evaluator::checkDepth() {
  // Each helper may nest as deep as the parser allows, but not all of them at once.
  constexpr unsigned maxRecursion = 32 * maxNesting;
  // A level of the source may take a guard as well as its own region.
  constexpr unsigned maxRegions = 2 * (maxNesting + maxGuardDepth);
  if (regionDepth > maxRegions || recursionDepth > maxRecursion)
    throw LimitReached(e.limit(Diag::NestingLimit)
                       << "with its helpers inlined, this is past the limit of " << maxNesting
                       << " levels of nesting");
}

} // namespace tric::frontend
