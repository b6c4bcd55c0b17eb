// Sums of scalars in exact arithmetic.

#ifndef TRIC_ANALYSIS_LINEARFORM_H
#define TRIC_ANALYSIS_LINEARFORM_H

#include "mlir/IR/Value.h"

#include <optional>

namespace tric {

/// Holds any sum of a few products of 64-bit values and small factors.
using WideInt = __int128;

/// The sum of `factor * scalar` over the terms, plus a number from `least` to `most`. That number
/// may differ between the elements of a tile.
struct LinearForm {
  struct Term {
    mlir::Value scalar;
    int64_t factor;
  };
  llvm::SmallVector<Term, 2> terms;
  WideInt least = 0, most = 0;

  static LinearForm number(WideInt value) { return {{}, value, value}; }
  static LinearForm scalar(mlir::Value value) { return {{{value, 1}}, 0, 0}; }

  bool isNumber() const { return terms.empty() && least == most; }
  int64_t factorOf(mlir::Value scalar) const;
  LinearForm without(mlir::Value scalar) const;
  LinearForm plus(WideInt number) const { return {terms, least + number, most + number}; }

  /// `*this + factor * other`, unless that has too many terms or too large a factor.
  std::optional<LinearForm> plus(const LinearForm &other, WideInt factor) const;
  std::optional<LinearForm> times(WideInt factor) const { return LinearForm().plus(*this, factor); }
};

} // namespace tric

#endif
