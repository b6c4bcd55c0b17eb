// A function's variables, as they differ from one run-time path to another.

#ifndef TRIC_FRONTEND_VARIABLES_H
#define TRIC_FRONTEND_VARIABLES_H

#include "Value.h"

#include <map>

namespace tric::frontend {

/// Why a variable has no value where paths have met. That is an error only if it is read.
struct Conflict {
  enum Kind : uint8_t { Unassigned, Mismatch, Counter };
  Kind kind;
  /// The assignments, or the counter's loop.
  Value first, second;
  bool isReported = false;
};

/// Records whether a value that came from a meeting of paths is ever read.
struct Use {
  bool isRead = false;
  SmallVector<Use *, 2> sources;

  void markRead();
};

struct Binding {
  /// Its range is the assignment.
  Value value;
  Conflict *conflict = nullptr;
  Use *use = nullptr;
};

using Bindings = std::map<StringRef, Binding>;

/// A stack of scopes, one for each run-time branch or loop that is being lowered. A scope holds
/// only what was assigned in it, so that entering and leaving it cost nothing for the other
/// variables.
class Variables {
public:
  const Binding *find(StringRef name) const;
  void bind(StringRef name, Binding binding) { scopes.back()[name] = std::move(binding); }
  void push() { scopes.emplace_back(); }
  Bindings pop();
  std::vector<StringRef> names() const;

private:
  std::vector<Bindings> scopes{1};
};

} // namespace tric::frontend

#endif
