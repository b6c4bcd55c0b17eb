// How a tile lies in shared memory for TMA and the tensor cores.
//
// The `inner` axis is contiguous, and is cut into *panels* of 32, 64 or 128 bytes. The other axes,
// taken in row-major order, number the rows of a panel. An f16 tile of 64 x 128, say, is two panels
// of 64 rows of 128 bytes, one after the other. Within a panel the 16-byte chunks are *swizzled*:
// address bits from 7 up are XORed into bits from 4 up, so a column touches every bank.

#ifndef TRIC_LAYOUT_PANELS_H
#define TRIC_LAYOUT_PANELS_H

#include "tric/Layout/Layout.h"

namespace tric {

/// Every swizzle pattern repeats within this many bytes, and buffers start at a multiple of it.
inline constexpr int64_t panelAlignment = 1024;

struct Panels {
  Coordinates shape;
  int64_t elementBytes;
  int64_t inner;
  int64_t rowBytes;
  /// The distance between panels, in rows. A view keeps its buffer's.
  int64_t panelRows;

  /// The widest panels that hold `shape`, whose inner side is a multiple of 32 bytes.
  static Panels fit(Shape shape, int64_t elementBytes, int64_t inner, int64_t mostRowBytes = 128);

  int64_t rows() const { return numElements(shape) / shape[inner]; }
  int64_t columnsPerPanel() const { return rowBytes / elementBytes; }
  int64_t numPanels() const { return (shape[inner] + columnsPerPanel() - 1) / columnsPerPanel(); }
  int64_t panelBytes() const { return panelRows * rowBytes; }
  int64_t bytes() const { return numPanels() * panelBytes(); }
  /// The rows from one element to the next along each axis; zero for the inner one.
  Coordinates rowStrides() const;

  /// An element's offset before the swizzle.
  int64_t offsetOf(Shape at) const;
  /// The address bits that the swizzle changes.
  int64_t swizzleMask() const { return rowBytes - 16; }
  int64_t swizzled(int64_t offset) const { return offset ^ (offset >> 3 & swizzleMask()); }
};

} // namespace tric

#endif
