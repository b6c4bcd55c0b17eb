// Runs a `SortNetwork` on integer keys.

#ifndef TRIC_LOWERING_BITONIC_H
#define TRIC_LOWERING_BITONIC_H

#include "Moves.h"

#include "tric/Layout/SortNetwork.h"

namespace tric::lowering {

/// A signed integer of up to three `i32` words, high word first.
using Key = llvm::SmallVector<llvm::Value *, 3>;
using Keys = llvm::SmallVector<Key>;

llvm::Value *isLess(Emitter &e, const Key &a, const Key &b);
Key chooseKey(Emitter &e, llvm::Value *condition, const Key &first, Key second);

/// The first step of a network that `selects`, for one line: this thread's part of its warp's run.
/// `ranks` are the thread's, by rising index. Each key is a rank and then its index.
Keys selectLeast(Emitter &e, Scratch &scratch, const SortNetwork &network, int64_t axis,
                 ValueList ranks, int64_t wanted);

/// `keys` has this thread's `width` keys of each line's first run, then those of the second runs,
/// and so on. Gives the least keys in rising order, one for each register of `network.sorted`.
Keys runNetwork(Emitter &e, Scratch &scratch, const SortNetwork &network, Keys keys);

} // namespace tric::lowering

#endif
