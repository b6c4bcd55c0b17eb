#include "tric/Layout/Panels.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace tric {

Panels Panels::fit(Shape shape, int64_t elementBytes, int64_t inner, int64_t mostRowBytes) {
  assert(shape[inner] * elementBytes % 32 == 0 && "the inner side must be padded");
  Panels panels{Coordinates(shape), elementBytes, inner,
                std::gcd(shape[inner] * elementBytes, mostRowBytes), 0};
  // Each panel then starts where the swizzle pattern does.
  panels.panelRows = llvm::alignTo(panels.rows(), 8);
  return panels;
}

Coordinates Panels::rowStrides() const {
  Coordinates outer = shape;
  outer[inner] = 1;
  Coordinates strides = rowMajorStrides(outer);
  strides[inner] = 0;
  return strides;
}

int64_t Panels::offsetOf(Shape at) const {
  int64_t row = innerProduct(at, rowStrides());
  return at[inner] / columnsPerPanel() * panelBytes() + row * rowBytes +
         at[inner] % columnsPerPanel() * elementBytes;
}

} // namespace tric
