// The state of a running launch: clusters of blocks of warps.

#ifndef TRIC_SIMULATOR_MACHINE_H
#define TRIC_SIMULATOR_MACHINE_H

#include "Counters.h"
#include "Fault.h"
#include "Races.h"
#include "tric/Simulator/Simulator.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <unordered_map>
#include <utility>

namespace tric::sim {

struct Block;
struct Cluster;
struct Launch;

/// Iterates over the lanes of a mask.
struct Lanes {
  explicit Lanes(Mask mask) : mask(mask) {}
  Lanes begin() const { return *this; }
  Lanes end() const { return Lanes(0); }
  int operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const Lanes &) const = default;
  Mask mask;
};

inline int firstLane(Mask mask) { return std::countr_zero(mask); }

inline Dim3 unflatten(uint64_t index, Dim3 size) {
  return {uint32_t(index % size[0]), uint32_t(index / size[0] % size[1]),
          uint32_t(index / size[0] / size[1])};
}

/// Asynchronous operations that complete in the order of their issue. The n-th has time n.
struct AsyncQueue {
  /// Made at the first issue.
  std::optional<Agent> agent;
  uint32_t issued = 0, completed = 0;
  /// What each does when it completes.
  std::vector<std::function<void()>> effects;
  /// Each `commit_group`: who made it, and how many operations had been issued.
  std::vector<std::pair<Mask, uint32_t>> commits;

  void completeUpTo(uint32_t time);
  /// The time up to which `wait_group` waits, given that each thread counts its own groups.
  uint32_t timeOfWait(Mask lanes, uint32_t groupsLeft) const;
};

/// Lanes of one warp that are at the same instruction.
struct Path {
  uint32_t pc;
  Mask lanes;
  enum State : uint8_t {
    Ready,
    /// Spins on memory, so the warp's other paths go first.
    Polling,
    /// Waits for other lanes of the warp.
    Meeting,
    /// Tries its instruction again once the cluster's `events` has moved on from `seenEvents`.
    Blocked
  } state = Ready;
  uint64_t seenEvents = 0;
};

struct WgmmaState {
  bool isFenced = false;
  /// Groups count from 1.
  uint32_t committed = 0, completed = 0, lastIssued = 0;
  /// For each register row, the group that last has it as a result, and as its A operand.
  struct Use {
    uint32_t group = 0, pc = 0;
  };
  std::vector<Use> results, inputs;

  bool isInFlight() const { return lastIssued > completed; }
};

struct Warp {
  Warp(Block &block, int index, uint8_t *storage);

  template <class Cell>
  const Cell *row(const Operand &operand) const {
    return reinterpret_cast<const Cell *>((operand.isLiteral ? literals : registers) +
                                          operand.offset);
  }
  template <class Cell>
  Cell *resultRow(const Operand &operand) {
    return reinterpret_cast<Cell *>(registers + operand.offset);
  }
  uint64_t get(const Operand &operand, int lane) const {
    return operand.isWide ? row<uint64_t>(operand)[lane] : row<uint32_t>(operand)[lane];
  }
  void set(const Operand &operand, int lane, uint64_t value) {
    if (operand.isWide)
      resultRow<uint64_t>(operand)[lane] = value;
    else
      resultRow<uint32_t>(operand)[lane] = value;
  }
  Mask predicate(const Operand &operand) const {
    return operand.isNegated ? ~*row<Mask>(operand) : *row<Mask>(operand);
  }
  void setPredicate(const Operand &operand, Mask value, Mask active) {
    Mask &bits = *resultRow<Mask>(operand);
    bits = (bits & ~active) | (value & active);
  }
  uint64_t address(const Operand &operand, int lane) const {
    uint64_t sum = get(operand, lane) + operand.displacement;
    return operand.isWide ? sum : uint32_t(sum);
  }
  /// The value of an operand that must be the same in all the active lanes.
  uint64_t uniform(const Operand &operand, Mask active, std::string_view what) const;

  /// Makes the running instruction start again later. It must have had no effect yet.
  void retryLater() {
    running.state = Path::Blocked;
    nextPc = running.pc;
    mustReschedule = true;
  }
  /// Notes that the running instruction read `signature` from memory that others may change.
  void poll(uint64_t signature);
  void exit(Mask lanes);

  /// An access that this warp's own lanes make now.
  Access access(AccessKind kind, Mask lanes) const { return {kind, agent, now, lanes, running.pc}; }
  /// Adds all that this warp has done and knows to `target`.
  void release(Clock &target);
  /// Orders the accesses of this warp's lanes with each other.
  void synchronizeLanes() { clock.learn(agent, now++); }

  std::string describe() const;
  /// Reports a fault at the running instruction.
  [[noreturn]] void fail(Status status, const std::string &message,
                         const std::string &notes = "") const;

  Block &block;
  Cluster &cluster;
  Launch &launch;
  const int index;
  uint8_t *const registers;
  const uint8_t *const literals;
  /// Lane 0's local memory; the other lanes' follow.
  uint8_t *const local;

  Mask live;
  Path running = {};
  uint32_t nextPc = 0;
  bool mustReschedule = false;
  /// All but `running`.
  std::vector<Path> paths;
  Mask carry = 0;

  const Agent agent;
  uint32_t now = 1;
  Clock clock;
  bool hasFenced = false;

  bool waitsAtBarrier = false;
  uint32_t barrierId = 0, barrierVotes = 0, barrierVoters = 0;
  uint32_t clusterArrivals = 0;
  uint32_t registersPerThread;
  AsyncQueue copies, bulkStores;
  WgmmaState wgmma;
  /// What each polling instruction saw last.
  std::unordered_map<uint32_t, uint64_t> polled;
};

struct NamedBarrier {
  /// In warps. Zero expects every warp that has not exited.
  uint32_t expected = 0, arrived = 0;
  uint32_t votes = 0, voters = 0;
  std::vector<Warp *> waiters;
  Clock clock;
};

struct MBarrier {
  uint32_t offset = 0;
  int64_t expected = 0, pending = 0, pendingBytes = 0;
  uint64_t phase = 0;
  /// What the arrivals so far have released, and what those of completed phases have.
  Clock arrivals, completed;
  Access initialization = {};
  AsyncQueue loads;
};

/// The memory of a block, which is handed on to the next block that runs in its place.
struct BlockStorage {
  std::vector<uint8_t> shared;
  AccessHistory history;
  std::unique_ptr<uint8_t[]> warps;
};

struct Block {
  Block(Cluster &cluster, Dim3 id, uint32_t rank, uint32_t sm, BlockStorage &storage);

  /// Notes an access to this block's shared memory that must be over before the block exits.
  void mustOutlive(const Access &access) { obligations[access.agent] = access; }
  void completeIfReady(NamedBarrier &barrier);
  void onWarpExit(Warp &warp);

  Cluster &cluster;
  const Dim3 id;
  const uint32_t rank, sm;
  std::vector<uint8_t> &shared;
  AccessHistory &history;
  std::vector<std::unique_ptr<Warp>> warps;
  uint32_t liveWarps;
  /// What the warps that have exited did and knew.
  Clock exited;
  std::array<NamedBarrier, 16> barriers;
  /// By offset.
  std::map<uint32_t, MBarrier> mbarriers;
  /// What atomics on each shared word have released.
  std::map<uint32_t, Clock> flags;
  std::map<Agent, Access> obligations;
  std::array<std::optional<Agent>, 8> warpgroupAgents;
  /// Registers for one thread of one warp that `setmaxnreg` has given back.
  uint32_t spareRegisters = 0;
  /// Polls that saw nothing new since the launch's progress was `progressAtSpin`.
  uint64_t spins = 0, progressAtSpin = 0;
};

struct Cluster {
  Cluster(Launch &launch, uint64_t index, uint32_t firstSm, std::span<BlockStorage> storage);

  /// `owner` is the warp that stands for the agent in reports.
  Agent makeAgent(const Warp &owner);
  std::string describe(Agent agent) const { return owners[agent]->describe(); }

  /// Queues an operation of `warp`, and returns its time.
  uint32_t issue(AsyncQueue &queue, const Warp &warp, std::function<void()> effect);
  void completeBarrierIfReady();

  Launch &launch;
  std::vector<const Warp *> owners;
  std::vector<std::unique_ptr<Block>> blocks;
  std::vector<Warp *> liveWarps;
  /// Those that have been used.
  std::vector<AsyncQueue *> queues;
  /// Counts whatever may let a blocked path go on.
  uint64_t events = 0;
  /// While set, `mbarrier.try_wait` gives up instead of blocking.
  bool waitsTimeOut = false;

  uint32_t barrierPhase = 0;
  Clock barrierArrivals, barrierCompleted;
};

struct LaunchShape {
  Dim3 grid, threads, cluster = {1, 1, 1};
  uint32_t dynamicSharedBytes = 0;
};

struct Launch {
  /// Runs the whole grid, or throws a `Fault`.
  void run();

  /// Seeded, and the same on every platform.
  uint32_t random(uint32_t bound);
  std::string note(uint32_t pc, std::string_view message) const {
    return program.module->report(program.code[pc].location, "note", message);
  }

  const Program &program;
  const LaunchShape shape;
  const Options &options;
  GlobalMemory &memory;
  std::vector<uint8_t> parameters;
  /// For each instruction, or empty when nothing is counted.
  std::vector<Counts> counts;

  uint64_t randomState = options.seed;
  /// What `%clock` reads.
  uint64_t ticks = 0;
  /// The 16-byte chunks of all the bulk copies so far.
  uint64_t bulkChunks = 0;
  /// Counts changes to global memory and exits: what could end a spin.
  uint64_t progress = 0;
  /// Set by an access through which clusters may be talking to each other.
  bool prefersOtherCluster = false;
};

/// Runs up to `budget` instructions. Returns whether any path could be tried.
bool runWarp(Warp &warp, int budget);

/// Fails if `instruction` touches a register that a wgmma in flight owns.
void checkWgmmaRegisters(Warp &warp, const Instruction &instruction, Mask active);

/// Says what each warp of the clusters waits for.
[[noreturn]] void reportDeadlock(std::span<Cluster *const> clusters);
/// What a blocked instruction of each family waits for, or nothing if it is not of that family.
std::string describeBarrierWait(Warp &warp, const Instruction &instruction);
std::string describeMBarrierWait(Warp &warp, const Instruction &instruction, Mask lanes);
std::string describeWarpgroupWait(Warp &warp, const Instruction &instruction);

} // namespace tric::sim

#endif
