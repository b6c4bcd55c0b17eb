#include "Conflicts.h"

namespace tric::frontend {
namespace {

/// Describes a constant by the type that run-time control flow gives it.
std::string describeTyped(const Value &value) {
  if (value.isConstant())
    return value.is<APInt>() ? "a scalar i64" : "a scalar f32";
  const Tuple *tuple = value.sequence();
  if (tuple && tuple->weight() <= 8)
    return (tuple->kind() == Tuple::List ? "a list " : "a tuple ") + toText(value);
  const Array *array = value.get<Array>();
  const Tensor *tensor = value.get<Tensor>();
  bool isReadOnly =
      (array && !array->permission.writable) || (tensor && !tensor->permission.writable);
  return describe(value) + (isReadOnly ? " (read-only)" : "");
}

void explain(Diagnostic &error, const Value &a, const Value &b) {
  const Value &constant = a.isConstant() ? a : b, &other = a.isConstant() ? b : a;
  error << hint;
  if (!constant.isConstant() || !other.isNumeric() || other.isPointer()) {
    error << "where run-time paths meet, a variable has one type and one shape";
  } else if (other.isTile()) {
    error << "make the constant a tile: full(" << toString(other.get<Array>()->shape()) << ", "
          << toText(constant) << ", " << toString(other.get<Array>()->type) << ")";
  } else if (other.isConstant()) {
    error << "write " << toText(a.is<APInt>() ? a : b) << ".0 for a float";
  } else {
    error << "in a variable that run-time control flow assigns, a constant is an int or an f32; "
          << "write " << toString(other.get<Array>()->type) << "(" << toText(constant) << ")";
  }
}

void noteAssignment(Diagnostic &error, const Value &value) {
  if (value.range.file)
    error << note(value.range) << "it is " << describeTyped(value) << " here";
}

} // namespace

void reportConflict(Emitter &e, StringRef name, const Conflict &conflict) {
  if (conflict.kind == Conflict::Counter) {
    e.error(Diag::CounterAfterLoop)
        << "'" << name << "' is a loop's counter, which is not visible after the loop" << hint
        << "assign it to another variable inside the loop" << note(conflict.first.range)
        << "the loop is here";
  } else if (conflict.kind == Conflict::Unassigned) {
    Diagnostic error = e.error(Diag::MaybeUnassigned);
    error << "'" << name << "' is not assigned on every path that leads here" << hint
          << "give it a value before the branch or loop that assigns it";
    if (conflict.first.range.file)
      error << note(conflict.first.range) << "it is assigned here, but only on some paths";
  } else {
    Diagnostic error = e.error(Diag::PathMismatch);
    error << "'" << name << "' is " << describeTyped(conflict.first)
          << " on one path that leads here, and " << describeTyped(conflict.second)
          << " on another";
    explain(error, conflict.first, conflict.second);
    noteAssignment(error, conflict.first);
    noteAssignment(error, conflict.second);
  }
}

void reportLoopMismatch(Emitter &e, StringRef name, const Value &before, const Binding &end) {
  const Conflict *inner = end.conflict;
  if (inner && inner->kind != Conflict::Mismatch) {
    e.error(inner->first.range, Diag::CounterAfterLoop)
        << "'" << name << "' is a loop's counter, which is not visible after the loop, but the "
        << "next iteration of the outer loop reads it";
    return;
  }
  bool keepsFirst = inner && describeTyped(inner->first) == describeTyped(before);
  const Value &changed = !inner ? end.value : keepsFirst ? inner->second : inner->first;
  Diagnostic error = e.error(changed.range, Diag::LoopMismatch);
  error << "'" << name << "' becomes " << describeTyped(changed) << " in the loop, but is "
        << describeTyped(before) << " before it";
  explain(error, before, changed);
  noteAssignment(error, before);
}

void reportReturnMismatch(Emitter &e, StringRef helper, const Conflict &conflict) {
  bool inOrder = conflict.first.range.begin < conflict.second.range.begin;
  const Value &earlier = inOrder ? conflict.first : conflict.second;
  const Value &later = inOrder ? conflict.second : conflict.first;
  e.error(later.range, Diag::ReturnMismatch)
      << "'" << helper << "' returns " << describeTyped(later) << " here, but "
      << describeTyped(earlier) << " on another run-time path" << note(earlier.range)
      << (earlier.range.text().starts_with("return") ? "the other 'return' is here"
                                                     : "it can reach its end without a 'return'");
}

} // namespace tric::frontend
