// Finds races in shared memory with vector clocks, whatever order the warps happened to run in.
//
// An *agent* is something that accesses memory on its own time: a warp, a warp's stream of
// cp.async or of bulk stores, a warpgroup's wgmma, or the bulk loads that signal one mbarrier.
// Each access is stamped with its agent and that agent's time. A warp's `Clock` says up to what
// time it knows each agent's accesses to be over; barriers and waits pass that knowledge on.
//
// Say warp 0 writes at its time 3, and warp 1 then reads. With a barrier between them, warp 1's
// clock has 3 for warp 0, and all is well. Without one it has less, and the read is reported.
//
// An asynchronous access is stamped when it is issued, with the time that its wait will announce.

#ifndef TRIC_SIMULATOR_RACES_H
#define TRIC_SIMULATOR_RACES_H

#include "Program.h"

namespace tric::sim {

using Agent = uint16_t;

class Clock {
public:
  uint32_t known(Agent agent) const { return agent < times.size() ? times[agent].known : 0; }
  /// How much of what is known is also behind a `fence.proxy.async`.
  uint32_t fenced(Agent agent) const { return agent < times.size() ? times[agent].fenced : 0; }

  void learn(Agent agent, uint32_t time);
  void learnFenced(Agent agent, uint32_t time);
  void join(const Clock &other);
  void fenceAllKnown();

private:
  struct Times {
    uint32_t known = 0, fenced = 0;
  };
  std::vector<Times> times;
};

enum class AccessKind : uint8_t {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  CpAsyncWrite,
  // These go through the asynchronous proxy.
  BulkWrite,
  BulkRead,
  WgmmaRead
};

struct Access {
  AccessKind kind;
  Agent agent;
  uint32_t time;
  /// The lanes of a warp that made it. They are ordered with each other only by synchronization.
  Mask lanes;
  uint32_t pc;
  /// Which bytes of a chunk.
  uint16_t bytes = 0;
};

/// The accesses to one block's shared memory that a later one could still race with.
class AccessHistory {
public:
  void reset(uint32_t sharedBytes);

  /// Checks and records an access that `warp` makes or issues, within one aligned 16-byte chunk.
  /// A write that `keepsValue` does not race with another write: that is how replicas are stored.
  void add(const Warp &warp, Access access, uint32_t offset, uint32_t bytes,
           bool keepsValue = false);

private:
  std::vector<std::vector<Access>> chunks;
};

} // namespace tric::sim

#endif
