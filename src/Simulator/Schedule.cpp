// Decides what happens next in a launch: which cluster, which warp, which asynchronous operation.
//
// Clusters start in order, and as many can be resident as the SMs hold. One runs until it ends or
// uses an atomic, so a kernel without atomics keeps reusing one cluster's memory.

#include "Machine.h"

namespace tric::sim {
namespace {

/// A block that polls this often while global memory stays the same is taken to spin for ever.
constexpr uint64_t spinLimit = 1 << 18;
/// How often `mbarrier.try_wait` may time out before nothing else is expected of it.
constexpr int timeOutLimit = 64;

bool isBulkStore(const Cluster &cluster, const AsyncQueue *queue) {
  return queue == &cluster.owners[*queue->agent]->bulkStores;
}

/// Completes the oldest operation of a random queue.
bool completeOne(Cluster &cluster, bool includeStores) {
  size_t count = cluster.queues.size(), start = cluster.launch.random(count);
  for (size_t i = 0; i < count; ++i) {
    AsyncQueue *queue = cluster.queues[(start + i) % count];
    if (queue->completed < queue->issued && (includeStores || !isBulkStore(cluster, queue))) {
      queue->completeUpTo(queue->completed + 1);
      return true;
    }
  }
  return false;
}

/// Gives one warp a turn of random length.
bool runSomeWarp(Cluster &cluster) {
  Launch &launch = cluster.launch;
  size_t count = cluster.liveWarps.size(), start = launch.random(count);
  int budget = 1 + launch.random(16 << launch.random(8));
  for (size_t i = 0; i < count; ++i)
    if (runWarp(*cluster.liveWarps[(start + i) % count], budget))
      return true;
  return false;
}

uint64_t spinsOf(const Cluster &cluster) {
  uint64_t spins = 0;
  for (const auto &block : cluster.blocks)
    if (block->progressAtSpin == cluster.launch.progress)
      spins += block->spins;
  return spins;
}

/// With every warp blocked, a program can go on only by doing something else when a wait fails.
/// Returns whether it did.
bool timeOutWaits(Cluster &cluster) {
  for (int round = 0; round < timeOutLimit; ++round) {
    uint64_t events = ++cluster.events;
    cluster.waitsTimeOut = true;
    for (Warp *warp : std::vector(cluster.liveWarps))
      runWarp(*warp, 1);
    cluster.waitsTimeOut = false;
    for (int turns = 0; cluster.events == events && runSomeWarp(cluster); ++turns)
      if (turns > 1024)
        return true;
    if (cluster.events != events || completeOne(cluster, /*includeStores=*/false))
      return true;
  }
  return false;
}

/// Runs a cluster until it ends, or another should have a turn.
void runCluster(Cluster &cluster) {
  Launch &launch = cluster.launch;
  launch.prefersOtherCluster = false;
  while (!cluster.liveWarps.empty() && !launch.prefersOtherCluster) {
    if (launch.options.completion == Completion::Random && launch.random(2))
      completeOne(cluster, /*includeStores=*/true);
    if (!runSomeWarp(cluster) && !completeOne(cluster, /*includeStores=*/false) &&
        !timeOutWaits(cluster)) {
      Cluster *stuck = &cluster;
      reportDeadlock({&stuck, 1});
    }
  }
  // Operations must not stay pending for ever behind a warp that spins.
  if (uint64_t spins = spinsOf(cluster); spins > 16)
    completeOne(cluster, /*includeStores=*/spins > 1024);
}

/// Bulk stores that their cluster never waited for, which may land as late as the launch's end.
class LateStores {
public:
  void adopt(Cluster &cluster) {
    constexpr size_t mostKept = 4096;
    if (effects.size() > mostKept)
      flush();
    for (AsyncQueue *queue : cluster.queues)
      if (isBulkStore(cluster, queue))
        std::move(queue->effects.begin() + queue->completed, queue->effects.end(),
                  std::back_inserter(effects));
  }

  void flush() {
    for (const auto &effect : effects)
      effect();
    effects.clear();
  }

private:
  std::vector<std::function<void()>> effects;
};

} // namespace

void Launch::run() {
  struct Slot {
    std::vector<BlockStorage> storage;
    std::unique_ptr<Cluster> cluster;
  };
  uint64_t clusterSize = volume(shape.cluster);
  uint64_t numClusters = volume(shape.grid) / clusterSize, started = 0, finished = 0;
  std::vector<Slot> slots(std::clamp<uint64_t>(options.numSms / clusterSize, 1, numClusters));
  LateStores lateStores;

  for (size_t current = 0; finished < numClusters;) {
    Slot &slot = slots[current];
    if (!slot.cluster && started < numClusters) {
      slot.storage.resize(clusterSize);
      slot.cluster =
          std::make_unique<Cluster>(*this, started++, current * clusterSize, slot.storage);
    }
    if (!slot.cluster) {
      current = (current + 1) % slots.size();
      continue;
    }
    runCluster(*slot.cluster);
    if (slot.cluster->liveWarps.empty()) {
      lateStores.adopt(*slot.cluster);
      slot.cluster.reset();
      ++finished;
      continue;
    }
    if (spinsOf(*slot.cluster) > spinLimit) {
      std::vector<Cluster *> resident;
      for (Slot &other : slots)
        if (other.cluster)
          resident.push_back(other.cluster.get());
      if (std::ranges::all_of(resident, [](Cluster *c) { return spinsOf(*c) > spinLimit / 2; }))
        reportDeadlock(resident);
    }
    current = random(slots.size());
  }
  lateStores.flush();
}

} // namespace tric::sim
