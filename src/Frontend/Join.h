// Carrying values out of run-time branches and around loops.
//
// The IR carries only scalars and tiles, so a value goes as its *parts*: a tuple as those of its
// items, a tensor as its base, sizes and strides, a compile-time value as none.

#ifndef TRIC_FRONTEND_JOIN_H
#define TRIC_FRONTEND_JOIN_H

#include "Emitter.h"

namespace tric::frontend {

using Parts = SmallVector<mlir::Value>;

Parts partsOf(const Value &value);
Value mapParts(const Value &value, llvm::function_ref<mlir::Value(mlir::Value)> map);

/// Gives constants their default types, and tensors their normal form.
Value toRunTime(Emitter &e, const Value &value);
/// What a loop's body sees of a variable that starts as `initial`, which came from `toRunTime`:
/// the next arguments of `block`, which are added.
Value addLoopArguments(Emitter &e, const Value &initial, mlir::Block &block);
/// Whether the next iteration may take `next`, from `toRunTime`, where this one had `entry`.
bool fitsLoopEntry(const Value &entry, const Value &next);

/// A run-time `if` whose two blocks have been filled. Each destination is set by `finish`.
class Join {
public:
  /// How far two values may differ.
  enum class Rule : uint8_t {
    /// A variable: not at all, once constants have their default types.
    Same,
    /// A helper's result: a constant takes the other's type.
    AdaptConstants,
    /// `a if c else b`: as in `where`.
    Promote,
  };

  Join(Emitter &e, mlir::Value condition, mlir::Block *ifTrue, mlir::Block *ifFalse)
      : e(e), condition(condition), blocks{ifTrue, ifFalse} {}

  /// False if the two have no common type.
  bool merge(Value &destination, Value ifTrue, Value ifFalse, Rule rule);
  /// For a value that matters only if the branch went to `side`, 0 being true. The other side
  /// yields `filler` if it is given and alike, which lets two such values share their results.
  void keep(Value &destination, int side, const Value &value, const Value *filler, bool shareOuter);
  /// Emits the `if`, or only selects if its blocks do next to nothing.
  void finish();

private:
  using Pair = std::pair<mlir::Value, mlir::Value>;

  bool unify(Value &a, Value &b, Rule rule);
  bool unifyNumbers(Value &a, Value &b, Rule rule);
  bool isInside(mlir::Value value) const {
    return llvm::is_contained(blocks, value.getParentBlock());
  }
  bool isCheap(mlir::Block &block) const;
  mlir::Value choose(Pair pair);

  Emitter &e;
  mlir::Value condition;
  std::array<mlir::Block *, 2> blocks;
  std::vector<std::pair<Value *, SmallVector<Pair, 1>>> pending;
};

} // namespace tric::frontend

#endif
