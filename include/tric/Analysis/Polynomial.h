// Indices and addresses as polynomials, in wrapping 64-bit arithmetic.
//
// The tile `a + (m + arange(64))[:, None] * lda + arange(32)[None, :]` is the polynomial
// `a + m * lda + i0 * lda + i1`, where `i0` and `i1` are an element's position on each axis.

#ifndef TRIC_ANALYSIS_POLYNOMIAL_H
#define TRIC_ANALYSIS_POLYNOMIAL_H

#include "mlir/IR/Value.h"

#include <map>
#include <optional>
#include <vector>

namespace tric {

/// A position on the axis of that number, or from `firstScalar` on, one of a reader's scalars.
using Variable = unsigned;
inline constexpr Variable firstScalar = 16;

/// A product of variables, in ascending order.
using Monomial = llvm::SmallVector<Variable, 4>;

struct Polynomial {
  /// No coefficient is zero.
  std::map<Monomial, int64_t> terms;

  static Polynomial term(Monomial monomial, int64_t coefficient = 1);
  static Polynomial number(int64_t value) { return term({}, value); }

  /// The terms for which `keep` holds.
  Polynomial filter(llvm::function_ref<bool(const Monomial &)> keep) const;
  /// What `variable` is multiplied by.
  Polynomial factorOf(Variable variable) const;
  /// The terms that are the same for all of a tile's elements.
  Polynomial scalarPart() const;

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other * number(-1); }
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &) const = default;
};

/// For each axis of the result of `op`, the source's axis or -1, if `op` only reorders axes, or
/// adds and drops those of size 1.
std::optional<llvm::SmallVector<int64_t>> sourceAxesOf(mlir::Operation *op);

/// Expands `i64`s and pointers. A pointer counts elements, and is its base plus the offsets.
class PolynomialReader {
public:
  /// A scalar that does not expand is a variable; such a tile has no polynomial.
  std::optional<Polynomial> read(mlir::Value value) { return read(value, 0); }
  mlir::Value scalarOf(Variable variable) const { return scalars[variable - firstScalar]; }

private:
  std::optional<Polynomial> read(mlir::Value value, int depth);
  std::optional<Polynomial> expand(mlir::Operation *op, int depth);

  std::vector<mlir::Value> scalars;
  llvm::DenseMap<mlir::Value, std::optional<Polynomial>> known;
};

} // namespace tric

#endif
