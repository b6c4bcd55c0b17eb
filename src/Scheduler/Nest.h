// One launch: a group with its tiles, its grid and its loops.

#ifndef TRIC_SCHEDULER_NEST_H
#define TRIC_SCHEDULER_NEST_H

#include "Group.h"

namespace tric::scheduler {

/// What a program computes inside one set of loops.
struct Pass {
  /// Those of the passes around it too.
  Refs loops;
  std::vector<Ref> terms = {};
  Refs reductions = {};
};

/// The first has no loops, and the last stores the domain.
std::vector<Pass> passesOf(const Group &group);
/// All of a group's indices, from the one that walks memory most closely.
Refs byLocality(const Group &group);
/// Whether two reductions of one nest run in the same loops.
bool shareLoops(Ref a, Ref b);

struct Nest {
  explicit Nest(Group group);

  int64_t tileOf(Ref index) const { return tiles.lookup_or(index, 1); }
  int64_t elementsOf(ArrayRef<Ref> indices) const;
  Ref countTiles(Terms &terms, ArrayRef<Ref> indices) const;
  /// The most elements that a pass has.
  int64_t largestTile() const;
  /// Launch-invariant: whether the resident index fits.
  Ref canRun(Terms &terms) const;
  /// Whether one tile covers the index, which then has no loop.
  bool isWhole(Ref index) const;
  /// Whether neighbours in memory belong to different rows, as in a sum down columns.
  bool walksRows() const { return !order.empty() && llvm::is_contained(group.rows, order.back()); }
  /// The domain's indices that a program walks itself.
  Refs innerIndices() const;

  Group group;
  std::vector<Pass> passes;
  /// The order of a tile's axes and of loops, from the outermost.
  Refs order;
  llvm::DenseMap<Ref, int64_t> tiles;
  /// The nest runs only if this index fits one tile.
  Ref resident = nullptr;
  /// The indices that each axis of the grid walks, the fastest first.
  std::array<Refs, 3> grid;
  /// Counts the programs that take turns at the same rows' loops: those of the reductions that are
  /// stored, if it indexes them, and else those over the inner indices.
  Ref part = nullptr;
  /// Zero leaves it to the later passes.
  int64_t warps = 0;
  /// Whether short code matters more than the fastest.
  bool isBrief = false;

  /// Where contractions become dots: the indices of the result's columns.
  Refs columns;
  /// Whether the tile passes may add a variant that shares the dots' loop among idle SMs.
  bool maySplit = true;
  /// A short summed index that slides along the outermost rows, so that one taller tile serves it.
  Ref window = nullptr, slid = nullptr;
};

/// One way to run a group.
struct Alternative {
  std::vector<Nest> nests;
  /// Its tiles in a few words, which a tuning file records.
  std::string label;
  /// The first of the alternatives that share a step with this one. They differ only in the last
  /// nest's tiles.
  size_t family;
  /// Launch-invariant: nanoseconds, infinite where it cannot run.
  Ref time = nullptr;
  /// The instructions that it adds to the compile.
  double code = 0;
};

struct Tiling {
  Nest nest;
  std::string label;
  /// Launch-invariant.
  Ref isChosen;
};

/// One step of the entry point.
struct Step {
  /// The step is skipped unless this is chosen.
  Tiling general;
  /// Its fast variants. With none, the tile passes make one from `general`.
  std::vector<Tiling> fast = {};
};

/// What tiles must suit.
struct Machine {
  const Target &target;
  /// The author's, if any.
  std::optional<int64_t> warps;
};

// Tilings.cpp
/// Gives a tile to each index that has none, so that a pass has about `elements`, and at most `run`
/// along the closest index, or along each. Also sets the grid and the warps.
void fillTiles(Nest &nest, const Machine &machine, int64_t elements, int64_t run,
               bool isBalanced = false);
/// At least one has no `resident`.
std::vector<Nest> plainTilings(const Group &group, const Machine &machine);
/// Whether each pass has a tile that registers can hold.
bool hasSoundTiles(const Nest &nest);

// DotTilings.cpp
std::vector<Nest> dotTilings(Terms &terms, const Group &group, const Machine &machine);

// SplitReductions.cpp
/// Launches in which several programs share the rows of `nest`. Empty if that cannot be.
std::vector<Nest> splitReductions(Program &program, const Nest &nest, const Machine &machine);

// Costs.cpp
Ref estimateTime(Terms &terms, const Alternative &alternative, const Machine &machine);
/// The instructions in a thread's code, roughly, which is what compiling takes its time for.
double estimateCode(const Nest &nest, bool isGeneral);

// Choice.cpp
struct Choice {
  std::vector<Step> steps;
  /// The labels of all that are worth timing.
  std::vector<std::string> candidates;
};
/// Keeps the few alternatives that together serve likely sizes best, or the one that is `wanted`.
/// `budget` counts the instructions to compile.
Choice choose(Program &program, const Group &group, const Machine &machine, double budget,
              ArrayRef<std::string> wanted);

// PrintNests.cpp
std::string labelOf(const Program &program, const Nest &nest);
/// Each of its nests as loops, for `--dump-ir=schedule`.
void printStep(Program &program, const Step &step, llvm::raw_ostream &out);
/// Lines for `--report`.
std::vector<std::string> describe(Program &program, const Nest &nest);

} // namespace tric::scheduler

#endif
