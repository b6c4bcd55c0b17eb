// The errors for variables that do not agree where run-time paths meet.

#ifndef TRIC_FRONTEND_CONFLICTS_H
#define TRIC_FRONTEND_CONFLICTS_H

#include "Emitter.h"
#include "Variables.h"

namespace tric::frontend {

/// For a read of the variable, at `e.range`.
void reportConflict(Emitter &e, StringRef name, const Conflict &conflict);
/// For a variable that a loop's next iteration reads, and that the body leaves as `end`.
void reportLoopMismatch(Emitter &e, StringRef name, const Value &before, const Binding &end);
/// For a helper whose `return`s do not agree.
void reportReturnMismatch(Emitter &e, StringRef helper, const Conflict &conflict);

} // namespace tric::frontend

#endif
