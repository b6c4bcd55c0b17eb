#include "Rewriting.h"

#include "tric/Analysis/Writes.h"

#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_REUSEREADS
#include "tric/Transforms/Tile/Passes.h.inc"

namespace {

/// Two reads are one key if their operands, attributes and types are the same.
struct SameRead : DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *op) {
    return OperationEquivalence::computeHash(
        const_cast<Operation *>(op), OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue, OperationEquivalence::IgnoreLocations);
  }
  static bool isEqual(const Operation *first, const Operation *second) {
    auto isMarker = [](const Operation *op) {
      return op == getEmptyKey() || op == getTombstoneKey();
    };
    return first == second || (!isMarker(first) && !isMarker(second) &&
                               OperationEquivalence::isEquivalentTo(
                                   const_cast<Operation *>(first), const_cast<Operation *>(second),
                                   OperationEquivalence::IgnoreLocations));
  }
};

class ReadReuser {
public:
  void visit(Block &block) {
    Table::ScopeTy scope(earlier);
    for (Operation &op : block) {
      // What a loop writes late in one iteration comes before all of the next.
      if (isa<LoopLikeOpInterface>(op))
        writes.recordAll(&op);
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          visit(inner);
      writes.record(&op);
      if (isa<LoadOp, GatherOp>(op))
        visitRead(&op);
    }
  }

  bool changed = false;

private:
  struct Read {
    Operation *op = nullptr;
    unsigned time = 0;
  };
  using Table = llvm::ScopedHashTable<Operation *, Read, SameRead>;

  void visitRead(Operation *op) {
    Read previous = earlier.lookup(op);
    if (!previous.op || writes.lastChangeTo(op) > previous.time)
      return earlier.insert(op, {op, writes.now()});
    op->replaceAllUsesWith(previous.op);
    changed = true;
  }

  Table earlier;
  WriteLog writes;
};

struct ReuseReadsPass : impl::ReuseReadsBase<ReuseReadsPass> {
  void runOnOperation() override {
    ReadReuser reuser;
    reuser.visit(getOperation().getBlock());
    if (reuser.changed)
      simplify(getOperation());
  }
};

} // namespace

} // namespace tric::tile
