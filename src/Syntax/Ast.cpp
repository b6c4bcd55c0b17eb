#include "tric/Syntax/Ast.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tric::ast {

llvm::StringRef spelling(Operator op) {
  // In the order of the enumerators.
  static constexpr llvm::StringRef spellings[] = {
      "+",      "-",  "*",      "/",   "//", "%",   "**", "@",  "&",  "|",
      "^",      "<<", ">>",     "<",   "<=", ">",   ">=", "==", "!=", "is",
      "is not", "in", "not in", "and", "or", "not", "-",  "+",  "~"};
  return spellings[static_cast<size_t>(op)];
}

void forEachChild(const Node &node, llvm::function_ref<void(const Node &)> visit) {
  auto each = [&](std::initializer_list<const Node *> children) {
    for (const Node *child : children)
      if (child)
        visit(*child);
  };
  auto all = [&](const auto &children) {
    for (const Node *child : children)
      visit(*child);
  };
  llvm::TypeSwitch<const Node *>(&node)
      .Case([&](const Sequence *n) { all(n->items); })
      .Case<Unary, Star>([&](auto *n) { each({n->operand}); })
      .Case([&](const Chain *n) {
        each({n->first});
        for (const Chain::Link &link : n->links)
          each({link.operand});
      })
      .Case([&](const Conditional *n) { each({n->condition, n->ifTrue, n->ifFalse}); })
      .Case([&](const Call *n) {
        each({n->callee});
        for (const Argument &argument : n->arguments)
          each({argument.value});
      })
      .Case([&](const Attribute *n) { each({n->base}); })
      .Case([&](const Index *n) {
        each({n->base});
        all(n->indices);
      })
      .Case([&](const Slice *n) { each({n->lo, n->hi, n->step}); })
      .Case([&](const Generator *n) {
        each({n->element});
        for (const Generator::Clause &clause : n->clauses)
          each({clause.target, clause.iterable});
      })
      .Case<ExprStmt, Return>([&](auto *n) { each({n->value}); })
      .Case([&](const Assign *n) {
        all(n->targets);
        each({n->type, n->value});
      })
      .Case<AugmentedAssign, Define>([&](auto *n) { each({n->target, n->value}); })
      .Case([&](const If *n) {
        for (const If::Branch &branch : n->branches) {
          each({branch.condition});
          all(branch.body);
        }
        all(n->otherwise);
      })
      .Case([&](const For *n) {
        each({n->target, n->iterable});
        all(n->body);
      })
      .Case([&](const While *n) {
        each({n->condition});
        all(n->body);
      })
      .Case([&](const Assert *n) { each({n->condition, n->message}); });
}

} // namespace tric::ast
