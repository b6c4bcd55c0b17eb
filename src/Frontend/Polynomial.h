// Finds the length of `lo:hi` by expanding both ends as polynomials.
//
// `(g + 1) * B - g * B` expands to `B`. Whatever is not a sum or a product is an unknown, and two
// unknowns are one if they apply the same operation to equal operands, so that
// `X[n // 2:n // 2 + 8]` has a length too.

#ifndef TRIC_FRONTEND_POLYNOMIAL_H
#define TRIC_FRONTEND_POLYNOMIAL_H

#include "mlir/IR/Value.h"
#include "llvm/ADT/DenseSet.h"

#include <map>
#include <vector>

namespace tric::frontend {

class Polynomials {
public:
  /// `a - b` for two integer scalars, if that is a constant.
  std::optional<int64_t> difference(mlir::Value a, mlir::Value b);
  /// Says that a load gives the same value whenever it is made.
  void markStable(mlir::Value load) { stableLoads.insert(load); }

private:
  /// From a sorted product of unknowns to its coefficient, which wraps and is not zero.
  using Terms = std::map<std::vector<unsigned>, uint64_t>;

  const Terms &expand(mlir::Value value, bool isUnsigned, unsigned depth);
  std::optional<Terms> expandArithmetic(mlir::Value value, bool isUnsigned, unsigned depth);
  unsigned unknownFor(mlir::Value value, unsigned depth);

  std::map<std::pair<const void *, bool>, Terms> expansions;
  std::map<Terms, unsigned> numbers;
  std::map<std::vector<uintptr_t>, unsigned> unknowns;
  llvm::DenseSet<mlir::Value> stableLoads;
};

} // namespace tric::frontend

#endif
