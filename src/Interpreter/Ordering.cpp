#include "Ordering.h"

namespace tric::interp {

static void reach(Timeline &timeline, NodeId node) {
  if (node && timeline.reached.insert(node).second)
    timeline.frontier.push(node);
}

Timeline Ordering::start(uint32_t program) {
  epochs.push_back({program, 0});
  return {program, EpochId(epochs.size() - 1)};
}

NodeId Ordering::addNode(NodeId first, NodeId second) {
  nodes.push_back({{first, second}, 0});
  return nodes.size() - 1;
}

void Ordering::advance(Timeline &timeline, NodeId seen) {
  timeline.latest = addNode(timeline.latest, seen);
}

void Ordering::acquire(Timeline &timeline, uint64_t address) {
  if (auto released = lastRelease.find(address); released != lastRelease.end())
    advance(timeline, released->second);
}

void Ordering::release(Timeline &timeline, llvm::ArrayRef<uint64_t> addresses) {
  if (addresses.empty())
    return;
  advance(timeline, 0);
  epochs[timeline.epoch].end = timeline.latest;
  timeline.epoch = start(timeline.program).epoch;
  for (uint64_t address : addresses) {
    NodeId &last = lastRelease[address];
    NodeId node = addNode(timeline.latest, last);
    nodes[node].sequence = last ? nodes[last].sequence : node;
    last = node;
  }
}

bool Ordering::search(EpochId epoch, Timeline &timeline) {
  NodeId end = epochs[epoch].end;
  if (!end)
    return false;
  // The node after a release is that of its first address.
  NodeId sequence = nodes[end + 1].sequence;
  reach(timeline, timeline.latest);
  while (!timeline.reached.contains(end)) {
    // Edges lead to older nodes only.
    if (timeline.frontier.empty() || timeline.frontier.top() < end)
      return false;
    const Node &node = nodes[timeline.frontier.top()];
    if (node.sequence == sequence)
      return true;
    timeline.frontier.pop();
    for (NodeId parent : node.parents)
      reach(timeline, parent);
  }
  return true;
}

} // namespace tric::interp
