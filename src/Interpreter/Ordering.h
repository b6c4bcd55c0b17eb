// Which accesses of different programs happen before which.
//
// Releases cut a program into *epochs*. Acquires and releases are the nodes of a graph, whose edges
// lead back to the program's previous node and from an acquire to the releases that it saw. An
// epoch happens before a program's present if the release that ended it can be reached from there.
//
// Vector clocks would cost every atomic the size of the grid. Here an atomic costs a few nodes, and
// the graph is searched only when two programs touch one element.

#ifndef TRIC_INTERPRETER_ORDERING_H
#define TRIC_INTERPRETER_ORDERING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseSet.h"

#include <cstdint>
#include <queue>
#include <unordered_map>
#include <vector>

namespace tric::interp {

/// Both count from 1 in order of creation; 0 is none.
using NodeId = uint32_t;
using EpochId = uint32_t;

/// Where one program stands in the graph.
struct Timeline {
  uint32_t program = 0;
  EpochId epoch = 0;
  NodeId latest = 0;
  /// The search back from `latest`, which each query carries on: the nodes that it has reached, and
  /// those of them whose edges it has yet to follow.
  llvm::DenseSet<NodeId> reached;
  std::priority_queue<NodeId> frontier;
};

class Ordering {
public:
  Timeline start(uint32_t program);

  void acquire(Timeline &timeline, uint64_t address);
  /// Ends the epoch, and shows it to whoever later acquires one of `addresses`.
  void release(Timeline &timeline, llvm::ArrayRef<uint64_t> addresses);

  uint32_t programOf(EpochId epoch) const { return epochs[epoch].program; }
  bool happensBefore(EpochId epoch, Timeline &timeline) {
    return programOf(epoch) == timeline.program || search(epoch, timeline);
  }

private:
  struct Node {
    NodeId parents[2];
    /// For a release on one address, the first node of that address. Later nodes with the same
    /// `sequence` reach all earlier ones.
    NodeId sequence;
  };
  struct Epoch {
    uint32_t program;
    NodeId end;
  };

  NodeId addNode(NodeId first, NodeId second);
  void advance(Timeline &timeline, NodeId seen);
  bool search(EpochId epoch, Timeline &timeline);

  std::vector<Node> nodes{1};
  std::vector<Epoch> epochs{1};
  /// Every atomic write also reads, so a later one never hides an earlier release.
  std::unordered_map<uint64_t, NodeId> lastRelease;
};

} // namespace tric::interp

#endif
