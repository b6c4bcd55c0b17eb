// How a bitonic network is laid over the threads that hold an axis.
//
// A sort does not care where its elements start, so the network numbers them afresh: the lowest
// bits of a position pick a register, where comparing is cheapest, the next a lane, and the last a
// warp. If only the first few positions are wanted, the network sorts short *runs*, and merges them
// in pairs, dropping the greater half each time. A warp that holds much more than is wanted does
// better to *select* its run, one key after another.

#ifndef TRIC_LAYOUT_SORTNETWORK_H
#define TRIC_LAYOUT_SORTNETWORK_H

#include "tric/Layout/Layout.h"

namespace tric {

struct SortNetwork {
  /// Where the elements start: the tile's own layout, if a network can be laid over it.
  Layout unsorted;
  /// Where the run that is left lies.
  Layout sorted;
  /// The digits of `unsorted` that walk the axis. Their sizes are powers of two, and may be 1.
  PlacedDigit lanes{{}, Level::Lane, 1}, warps{{}, Level::Warp, 1};
  /// A run has `width` elements in each of `span` threads. Both are powers of two.
  int64_t width = 1, span = 1;
  /// The runs that a thread takes part in at the start, for each line along the axis.
  int64_t runs = 1;
  /// The elements of a line that each thread holds in `unsorted`.
  int64_t held = 1;
  /// Whether each warp selects one run, which leaves only the merges between warps.
  bool selects = false;

  int64_t threads() const { return lanes.size * warps.size; }
  /// The words that each thread has in shared memory while selecting, padded against bank
  /// conflicts.
  int64_t pitch() const { return held % 8 ? held : held + 4; }
};

/// The cheapest network that puts the first `wanted` elements along `axis` in place, where a
/// key has `keyWords`. Selecting needs elements of at most one word.
SortNetwork planSortNetwork(const Layout &layout, Shape shape, int64_t axis, int64_t wanted,
                            int64_t keyWords, bool maySelect);

} // namespace tric

#endif
