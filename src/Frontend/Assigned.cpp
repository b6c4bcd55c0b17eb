// Finds the variables that a loop's body assigns, before the body is lowered.

#include "Evaluator.h"

using llvm::dyn_cast;
using tric::ast::Operator;

namespace tric::frontend {
namespace {

/// Collects the variables that a block assigns, skipping the branches that `decide` rules out.
struct AssignmentFinder {
  void visitTarget(const ast::Expr &target) {
    const ast::Expr *root = &target;
    while (auto *index = dyn_cast<ast::Index>(root))
      root = index->base;
    if (auto *sequence = dyn_cast<ast::Sequence>(&target))
      for (const ast::Expr *item : sequence->items)
        visitTarget(*item);
    else if (auto *name = dyn_cast<ast::Name>(root); name && (root == &target || hasParts(*name)))
      names.insert(name->text);
  }

  void visit(const ast::Block &block) {
    for (const ast::Stmt *stmt : block)
      visit(*stmt);
  }

  void visitIf(const ast::If &stmt) {
    for (const ast::If::Branch &branch : stmt.branches) {
      std::optional<bool> truth = decide(*branch.condition);
      if (truth != false)
        visit(branch.body);
      if (truth == true)
        return;
    }
    visit(stmt.otherwise);
  }

  void visit(const ast::Stmt &stmt) {
    if (auto *assignment = dyn_cast<ast::Assign>(&stmt)) {
      for (const ast::Expr *target : assignment->targets)
        visitTarget(*target);
    } else if (auto *update = dyn_cast<ast::AugmentedAssign>(&stmt)) {
      visitTarget(*update->target);
    } else if (auto *branches = dyn_cast<ast::If>(&stmt)) {
      visitIf(*branches);
    } else if (auto *loop = dyn_cast<ast::For>(&stmt)) {
      visitTarget(*loop->target);
      visit(loop->body);
    } else if (auto *loop = dyn_cast<ast::While>(&stmt)) {
      visit(loop->body);
    } else if (auto *broken = dyn_cast<ast::ErrorStmt>(&stmt)) {
      names.insert(broken->names.begin(), broken->names.end());
    }
  }

  /// Whether `name[i] = v` changes the variable, and not memory.
  llvm::function_ref<bool(const ast::Name &)> hasParts;
  llvm::function_ref<std::optional<bool>(const ast::Expr &)> decide;
  std::set<StringRef> names;
};

bool isMemory(const Value &value) {
  const Tuple *tuple = value.get<Tuple>();
  return value.is<Tensor>() ||
         (tuple && tuple->kind() == Tuple::Plain && llvm::any_of(tuple->items(), isMemory));
}

/// Whether `expr` has no effects, and the same value throughout a loop that assigns `assigned`.
bool isFixed(const ast::Node &expr, const std::set<StringRef> &assigned) {
  if (auto *name = dyn_cast<ast::Name>(&expr))
    return !assigned.contains(name->text);
  auto *index = dyn_cast<ast::Index>(&expr);
  if (llvm::isa<ast::Call, ast::Generator>(expr) ||
      (index && !llvm::isa<ast::Attribute>(index->base)))
    return false;
  bool fixed = true;
  forEachChild(expr, [&](const ast::Node &child) { fixed = fixed && isFixed(child, assigned); });
  return fixed;
}

} // namespace

/// A branch that is not taken at compile time must not turn a constant into a run-time value.
std::set<StringRef> Evaluator::assignedIn(const ast::Block &body) {
  auto hasParts = [&](const ast::Name &name) {
    const Binding *binding = frame->variables.find(name.text);
    return binding && !isMemory(binding->value);
  };
  auto neverDecide = [&](const ast::Expr &) { return std::optional<bool>(); };
  AssignmentFinder all{hasParts, neverDecide, {}};
  all.visit(body);

  auto decide = [&](const ast::Expr &condition) -> std::optional<bool> {
    // One fixed operand can decide an `and` or an `or`.
    auto *chain = dyn_cast<ast::Chain>(&condition);
    Operator op = chain ? chain->links[0].op : Operator::Add;
    bool isPartial = !isFixed(condition, all.names);
    if (isPartial &&
        ((op != Operator::And && op != Operator::Or) || !isFixed(*chain->first, all.names)))
      return std::nullopt;
    llvm::SaveAndRestore muted(e.muting, Emitter::Muting::All);
    Emitter::InBlock scratch(e, e.newBlock());
    std::optional<bool> truth = knownTruth(evaluate(isPartial ? *chain->first : condition));
    return !isPartial || truth == (op == Operator::Or) ? truth : std::nullopt;
  };
  AssignmentFinder reachable{hasParts, decide, {}};
  reachable.visit(body);
  return std::move(reachable.names);
}

} // namespace tric::frontend
