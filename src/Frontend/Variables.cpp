#include "Variables.h"

namespace tric::frontend {

void Use::markRead() {
  SmallVector<Use *> pending = {this};
  while (!pending.empty())
    if (Use *use = pending.pop_back_val(); use && !std::exchange(use->isRead, true))
      llvm::append_range(pending, use->sources);
}

const Binding *Variables::find(StringRef name) const {
  for (const Bindings &scope : llvm::reverse(scopes))
    if (auto found = scope.find(name); found != scope.end())
      return &found->second;
  return nullptr;
}

Bindings Variables::pop() {
  Bindings scope = std::move(scopes.back());
  scopes.pop_back();
  return scope;
}

std::vector<StringRef> Variables::names() const {
  std::vector<StringRef> result;
  for (const Bindings &scope : scopes)
    llvm::append_range(result, llvm::make_first_range(scope));
  return result;
}

} // namespace tric::frontend
