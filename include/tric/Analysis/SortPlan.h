// How a `tile.sort` of GPU IR is carried out. Its scratch and its lowering both follow this.

#ifndef TRIC_ANALYSIS_SORTPLAN_H
#define TRIC_ANALYSIS_SORTPLAN_H

#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Layout/Move.h"
#include "tric/Layout/SortNetwork.h"

namespace tric::gpu {

struct SortPlan {
  SortNetwork network;
  /// The part of the results that anything reads.
  Coordinates wanted;
  /// From the source to the network, and from there to the wanted part of the results.
  Move entry, exit;
  /// The bits of a key that hold the element's index. With none, the keys are the values.
  int64_t indexBits = 0;
  /// 4, 8 or 12.
  int64_t keyBytes = 4;
  /// Whether some values are read from the source again, at their sorted indices.
  bool fetchesValues = false;

  /// The size of what leaves the network: an index, or else a key.
  int64_t exitBytes() const { return indexBits ? 4 : keyBytes; }
};

SortPlan planSort(tile::SortOp op);

} // namespace tric::gpu

#endif
