// How the tensor cores spread matrices over a warp's registers, and their arithmetic.
//
// With g = lane / 4 and t = lane % 4, and e elements in a register:
//   register r of A holds row g + 8 (r % 2), columns from 4 e (r / 2) + e t;
//   register r of B holds column g, rows from 4 e r + e t;
//   accumulator i is at row g + 8 (i / 2 % 2), column 8 (i / 4) + 2 t + i % 2.

#ifndef TRIC_SIMULATOR_FRAGMENTS_H
#define TRIC_SIMULATOR_FRAGMENTS_H

#include "Machine.h"

namespace tric::sim {

/// One warp's `D = A B + C`, for any element type but `f64`. Matrices are row-major.
struct Product {
  static constexpr int maxRows = 16, maxColumns = 256, maxDepth = 32;

  void readA(const Warp &warp, std::span<const Operand> registers, Type type);
  void readB(const Warp &warp, std::span<const Operand> registers, Type type);
  /// Writes the accumulators `d`. Without `c`, the product alone.
  void accumulate(Warp &warp, const Operand *d, Type dType, const Operand *c, Type cType,
                  bool saturates) const;

  int rows, columns, depth;
  float a[maxRows * maxDepth], b[maxDepth * maxColumns];
};

/// Turns packed elements into floats, which hold each of the operand types exactly.
void unpackElements(Type type, const void *packed, int count, float *values);

/// Whether the tensor cores multiply these types into `accumulator`.
bool isMatrixProduct(Type accumulator, Type a, Type b);

struct MatrixShape {
  int m = 0, n = 0, k = 0;
};
/// Reads `m16n8k16`; anything else gives zeros.
MatrixShape parseShape(std::string_view text);

} // namespace tric::sim

#endif
