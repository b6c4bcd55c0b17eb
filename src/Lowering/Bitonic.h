// Runs a `SortNetwork` on integer keys.

#ifndef TRIC_LOWERING_BITONIC_H
#define TRIC_LOWERING_BITONIC_H

#include "Moves.h"

#include "tric/Layout/SortNetwork.h"

namespace tric::lowering {

/// One `i32` or `i64`, or an `i64` and then an `i32`, which compare as signed, in that order.
using Key = llvm::SmallVector<llvm::Value *, 2>;
using Keys = llvm::SmallVector<Key>;

/// `keys` has this thread's `width` keys of each line's first run, then those of the second runs,
/// and so on. Gives the least keys in rising order, one for each register of `network.sorted`.
Keys runNetwork(Emitter &e, Scratch &scratch, const SortNetwork &network, Keys keys);

} // namespace tric::lowering

#endif
