// Barriers for a warp, a block and a cluster, and fences.

#include "Machine.h"
#include "Statement.h"

namespace tric::sim {
namespace {

enum Kind { Sync, Arrive, Reduce };
enum Tally { Count, All, Any };

// The operands are the barrier, the number of threads or 0, and a vote.
void runArrive(Warp &warp, const Instruction &op, Mask active) {
  uint64_t id = warp.uniform(op.operands[0], active, "the barrier's number");
  uint64_t threads = warp.uniform(op.operands[1], active, "the barrier's thread count");
  if (id >= warp.block.barriers.size())
    warp.fail(Status::IllegalInstruction, concat("there is no barrier ", id, "; the last is 15"));
  if (threads % warpSize)
    warp.fail(Status::IllegalInstruction,
              concat("a barrier's thread count must be a multiple of 32, but is ", threads));

  NamedBarrier &barrier = warp.block.barriers[id];
  uint32_t expected = threads / warpSize;
  auto inWarps = [&](uint32_t count) { return count ? count : warp.block.warps.size(); };
  if (barrier.arrived && inWarps(barrier.expected) != inWarps(expected))
    warp.fail(Status::IllegalInstruction,
              concat("this warp expects ", inWarps(expected) * warpSize, " threads at barrier ", id,
                     ", but those already there expect ", inWarps(barrier.expected) * warpSize));
  barrier.expected = expected;
  ++barrier.arrived;
  barrier.votes += std::popcount(warp.predicate(op.operands[2]) & active);
  barrier.voters += std::popcount(active);
  warp.release(barrier.clock);
  if (op.mode != Arrive) {
    warp.waitsAtBarrier = true;
    warp.barrierId = id;
    barrier.waiters.push_back(&warp);
  }
  warp.block.completeIfReady(barrier);
}

void runWait(Warp &warp, const Instruction &op, Mask active) {
  if (warp.waitsAtBarrier)
    return warp.retryLater();
  if (op.mode != Reduce)
    return;
  bool holds = op.count == All ? warp.barrierVotes == warp.barrierVoters : warp.barrierVotes != 0;
  if (op.count != Count)
    return warp.setPredicate(op.operands[0], holds ? allLanes : 0, active);
  for (int lane : Lanes(active))
    warp.set(op.operands[0], lane, warp.barrierVotes);
}

void runClusterArrive(Warp &warp, const Instruction &, Mask) {
  if (warp.clusterArrivals > warp.cluster.barrierPhase)
    warp.fail(Status::IllegalInstruction,
              "the warp arrives at the cluster barrier twice in a phase");
  ++warp.clusterArrivals;
  warp.release(warp.cluster.barrierArrivals);
  warp.cluster.completeBarrierIfReady();
}

void runClusterWait(Warp &warp, const Instruction &, Mask) {
  if (warp.clusterArrivals > warp.cluster.barrierPhase)
    return warp.retryLater();
  warp.clock.join(warp.cluster.barrierCompleted);
}

void decodeClusterBarrier(Statement &s) {
  s.requireArch(90);
  s.takeOneOf({"release", "relaxed", "acquire"});
  if (s.expectOneOf({"arrive", "wait"}) == 0)
    return s.emit(runClusterArrive);
  s.instruction.meeting = Meeting::None;
  s.emit(runClusterWait);
}

/// A barrier that blocks becomes two instructions, because only the wait may be tried again.
void decodeBarrier(Statement &s) {
  Instruction &op = s.instruction;
  if (s.take("warp")) {
    s.require(s.take("sync"));
    s.source(Type::B32);
    op.meeting = Meeting::Members;
    op.meetsAnywhere = true;
    return s.emit([](Warp &warp, const Instruction &, Mask) { warp.synchronizeLanes(); });
  }
  op.meeting = Meeting::Warp;
  op.meetsAnywhere = !s.take("aligned") && s.name == "barrier";
  if (s.take("cluster"))
    return decodeClusterBarrier(s);

  s.take("cta");
  op.mode = s.expectOneOf({"sync", "arrive", "red"});
  bool reduces = op.mode == Reduce;
  op.meetsAnywhere &= !reduces;
  const Argument *result = reduces ? &s.next() : nullptr;
  s.source(Type::U32);
  if (s.argumentsLeft() > reduces || op.mode == Arrive)
    s.source(Type::U32);
  else
    s.literal(0);
  if (reduces)
    s.source(Type::Pred);
  else
    s.literal(false, Type::Pred);
  s.emit(runArrive);
  if (op.mode == Arrive)
    return;

  op.meeting = Meeting::None;
  if (reduces) {
    op.count = s.expectOneOf({"popc", "and", "or"});
    s.require(s.take(op.count == Count ? "u32" : "pred"));
    s.result(*result, op.count == Count ? Type::U32 : Type::Pred);
  }
  s.emit(runWait);
}

void runProxyFence(Warp &warp, const Instruction &, Mask) {
  warp.clock.fenceAllKnown();
  warp.clock.learnFenced(warp.agent, warp.now++);
}

void decodeFence(Statement &s) {
  if (s.take("proxy") && s.take("async")) {
    s.requireArch(90);
    return s.emit(s.takeSpace() == Space::Global ? runNothing : runProxyFence);
  }
  s.takeOneOf(
      {"mbarrier_init", "alias", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  s.takeOneOf({"sc", "acq_rel", "acquire", "release", "gl"});
  s.takeScope();
  s.emit([](Warp &warp, const Instruction &, Mask) { warp.hasFenced = true; });
}

void decodeSleep(Statement &s) {
  s.require(s.take("u32"));
  s.source(Type::U32);
  s.emit(runNothing);
}

/// Launches run one after another, so a dependent grid has nothing to wait for.
void decodeGridDependency(Statement &s) {
  s.requireArch(90);
  s.expectOneOf({"launch_dependents", "wait"});
  s.emit(runNothing);
}

} // namespace

void Block::completeIfReady(NamedBarrier &barrier) {
  if (!barrier.arrived || barrier.arrived < (barrier.expected ? barrier.expected : liveWarps))
    return;
  if (!barrier.expected)
    barrier.clock.join(exited);
  for (Warp *waiter : barrier.waiters) {
    waiter->clock.join(barrier.clock);
    waiter->waitsAtBarrier = false;
    waiter->barrierVotes = barrier.votes;
    waiter->barrierVoters = barrier.voters;
  }
  barrier = {};
  ++cluster.events;
}

void Cluster::completeBarrierIfReady() {
  for (const Warp *warp : liveWarps)
    if (warp->clusterArrivals <= barrierPhase)
      return;
  ++barrierPhase;
  barrierCompleted = barrierArrivals;
  for (const auto &block : blocks)
    barrierCompleted.join(block->exited);
  ++events;
}

std::string describeBarrierWait(Warp &warp, const Instruction &instruction) {
  if (instruction.run == runClusterWait)
    return "at the cluster barrier";
  if (instruction.run != runWait)
    return "";
  const NamedBarrier &barrier = warp.block.barriers[warp.barrierId];
  uint32_t expected = barrier.expected ? barrier.expected : warp.block.liveWarps;
  return concat("at barrier ", warp.barrierId, ", which has ", barrier.arrived * warpSize, " of ",
                expected * warpSize, " threads");
}

void addBarrierOps(OpcodeTable &table) {
  table["bar"] = table["barrier"] = decodeBarrier;
  table["fence"] = table["membar"] = decodeFence;
  table["nanosleep"] = decodeSleep;
  table["griddepcontrol"] = decodeGridDependency;
}

} // namespace tric::sim
