// The layouts that memory accesses and tensor cores ask for.

#ifndef TRIC_LAYOUT_FAMILIES_H
#define TRIC_LAYOUT_FAMILIES_H

#include "tric/Layout/Layout.h"

namespace tric {

/// A scalar's layout: every thread holds the one element.
Layout scalarLayout(int64_t warps);

/// Each thread holds `vector` neighbours along `axis`, and the lanes continue along it, so that an
/// access is coalesced. Warps go last to the `reduced` axes, where they would have to meet.
Layout blockedLayout(Shape shape, int64_t axis, int64_t vector, int64_t warps, Shape reduced = {});

/// How the warpgroups share an `[M, N]` accumulator.
struct WgmmaSplit {
  /// The groups along M and along N. Any more repeat their work.
  int64_t down = 1, across = 1;
  /// The 64-row blocks and the columns of one group.
  int64_t blocks = 1, columns = 8;

  /// The accumulator's registers in each thread.
  int64_t registers() const { return blocks * columns / 2; }
  int64_t paddedRows() const { return 64 * down * blocks; }
  int64_t paddedColumns() const { return across * columns; }
};

/// `columnUnit` is the least number of columns that a group may have.
WgmmaSplit splitWgmma(int64_t rows, int64_t columns, int64_t warps, int64_t columnUnit);
Layout wgmmaLayout(const WgmmaSplit &split, int64_t warps);
/// The layout of a 16-bit left operand in registers, of `depth` columns.
Layout wgmmaOperandLayout(const WgmmaSplit &split, int64_t depth, int64_t warps);

inline constexpr int64_t fragmentRows = 16;

/// Whether each warp holds whole 16 x 8 fragments of a matrix, as tensor cores leave them, which
/// is also what `stmatrix` takes.
bool holdsFragments(const Layout &layout);
/// How many neighbouring columns each warp of such a layout holds.
int64_t fragmentColumns(const Layout &layout);

} // namespace tric

#endif
