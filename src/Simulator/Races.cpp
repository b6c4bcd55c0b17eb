#include "Races.h"

#include "Machine.h"

namespace tric::sim {
namespace {

constexpr uint32_t chunkBytes = 16;

bool isAtomic(AccessKind kind) {
  return kind == AccessKind::AtomicRead || kind == AccessKind::AtomicWrite;
}

bool isPlainWrite(AccessKind kind) {
  return kind == AccessKind::Write || kind == AccessKind::CpAsyncWrite ||
         kind == AccessKind::BulkWrite;
}

bool isAsyncProxy(AccessKind kind) { return kind >= AccessKind::BulkWrite; }

bool conflict(AccessKind a, AccessKind b) {
  if (isPlainWrite(a) || isPlainWrite(b))
    return true;
  return (a == AccessKind::AtomicWrite || b == AccessKind::AtomicWrite) &&
         !(isAtomic(a) && isAtomic(b));
}

std::string_view describe(AccessKind kind) {
  static constexpr std::string_view names[] = {"read",         "write",          "atomic read",
                                               "atomic write", "cp.async write", "TMA write",
                                               "TMA read",     "wgmma read"};
  return names[static_cast<int>(kind)];
}

[[noreturn]] void report(const Warp &warp, Access access, Access earlier, uint32_t chunk,
                         bool lacksOnlyFence) {
  uint32_t offset = chunk * chunkBytes + std::countr_zero<uint16_t>(access.bytes & earlier.bytes);
  std::string subject = concat("this ", describe(access.kind), " of shared byte ", offset);
  std::string_view other = describe(earlier.kind);
  std::string message;
  if (lacksOnlyFence)
    message = concat("missing proxy fence: ", subject, " follows an ordinary ", other,
                     " with no fence.proxy.async between them");
  else if (earlier.kind == AccessKind::BulkWrite || earlier.kind == AccessKind::CpAsyncWrite)
    message = concat("slot used before its wait: ", subject, " has not waited for a ", other);
  else if (isAsyncProxy(earlier.kind) ||
           (access.kind >= AccessKind::CpAsyncWrite && earlier.kind == AccessKind::Read))
    message =
        concat("slot refilled while it is still read: ", subject, " has not waited for a ", other);
  else
    message = concat("shared-memory race: no barrier separates ", subject,
                     " from another thread's ", other);
  std::string note = concat("the earlier ", other, ", by ", warp.cluster.describe(earlier.agent));
  warp.fail(Status::LaunchFailed, message, warp.launch.note(earlier.pc, note));
}

} // namespace

void Clock::learn(Agent agent, uint32_t time) {
  if (agent >= times.size())
    times.resize(agent + 1);
  times[agent].known = std::max(times[agent].known, time);
}

void Clock::learnFenced(Agent agent, uint32_t time) {
  learn(agent, 0);
  times[agent].fenced = std::max(times[agent].fenced, time);
}

void Clock::join(const Clock &other) {
  if (other.times.size() > times.size())
    times.resize(other.times.size());
  for (size_t i = 0; i < other.times.size(); ++i) {
    times[i].known = std::max(times[i].known, other.times[i].known);
    times[i].fenced = std::max(times[i].fenced, other.times[i].fenced);
  }
}

void Clock::fenceAllKnown() {
  for (Times &entry : times)
    entry.fenced = std::max(entry.fenced, entry.known);
}

void AccessHistory::reset(uint32_t sharedBytes) {
  chunks.resize((sharedBytes + chunkBytes - 1) / chunkBytes);
  for (std::vector<Access> &chunk : chunks)
    chunk.clear();
}

void AccessHistory::add(const Warp &warp, Access access, uint32_t offset, uint32_t bytes,
                        bool keepsValue) {
  access.bytes = ((1u << bytes) - 1) << offset % chunkBytes;
  uint32_t chunk = offset / chunkBytes;
  std::vector<Access> &history = chunks[chunk];
  bool isMerged = false;
  for (size_t i = 0; i < history.size(); ++i) {
    Access &earlier = history[i];
    if (!(earlier.bytes & access.bytes))
      continue;
    bool sameThread = earlier.agent == warp.agent && earlier.lanes == access.lanes &&
                      std::has_single_bit(access.lanes);
    bool isOrdered = sameThread || warp.clock.known(earlier.agent) >= earlier.time;

    if (conflict(earlier.kind, access.kind)) {
      bool isReplica = keepsValue && isPlainWrite(earlier.kind) && !isAsyncProxy(earlier.kind);
      if (!isOrdered && !isReplica)
        report(warp, access, earlier, chunk, /*lacksOnlyFence=*/false);
      if (isAsyncProxy(access.kind) && !isAsyncProxy(earlier.kind) &&
          warp.clock.fenced(earlier.agent) < earlier.time)
        report(warp, access, earlier, chunk, /*lacksOnlyFence=*/true);
    }

    // Whatever is ordered after this access is then also ordered after the earlier one.
    if (isOrdered && (isPlainWrite(access.kind) || earlier.kind == access.kind)) {
      earlier.bytes &= ~access.bytes;
      if (!earlier.bytes) {
        earlier = history.back();
        history.pop_back();
        --i;
      }
    } else if (earlier.agent == access.agent && earlier.kind == access.kind &&
               earlier.bytes == access.bytes) {
      earlier.lanes |= access.lanes;
      earlier.time = std::max(earlier.time, access.time);
      earlier.pc = access.pc;
      isMerged = true;
    }
  }
  if (!isMerged)
    history.push_back(access);
}

} // namespace tric::sim
