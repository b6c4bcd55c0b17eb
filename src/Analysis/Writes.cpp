#include "tric/Analysis/Writes.h"

#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/Tile.h"

using namespace mlir;

namespace tric {

Value WriteLog::originOf(Operation *access) {
  Value origin = memoryOf(access);
  while (auto move = origin.getDefiningOp<tile::AddPtrOp>())
    origin = origins.lookup_or(origin, move.getPointer());
  return origins[memoryOf(access)] = origin;
}

void WriteLog::record(Operation *op) {
  if (!isa<tile::StoreOp, tile::ScatterOp, tile::AtomicOp, tile::AsmOp>(op))
    return;
  ++time;
  // Inline PTX may write anywhere.
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  bool changesAll = isa<tile::AsmOp>(op) || (atomic && atomic.acquires());
  auto roots = changesAll ? std::nullopt : rootsOf(originOf(op));
  if (!roots) {
    lastToEverything = time;
    return;
  }
  for (Value root : *roots)
    lastToRoot[root] = time;
}

void WriteLog::recordAll(Operation *op) {
  op->walk([&](Operation *inner) { record(inner); });
}

unsigned WriteLog::lastChangeTo(Operation *read) {
  auto roots = rootsOf(originOf(read));
  if (!roots)
    return time;
  unsigned last = lastToEverything;
  for (Value root : *roots)
    last = std::max(last, lastToRoot.lookup(root));
  return last;
}

} // namespace tric
