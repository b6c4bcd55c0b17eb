// `cp.async`: each thread's own asynchronous copies from global to shared memory.

#include "Memory.h"
#include "Statement.h"

namespace tric::sim {
namespace {

enum Flag { HasIgnorePredicate = 1, KeepsCount = 2 };

struct Copy {
  uint8_t *to;
  const uint8_t *from;
  uint8_t bytes, sourceBytes;

  /// Returns whether the destination held these bytes already.
  bool perform() const {
    uint8_t value[16] = {};
    std::copy_n(from, sourceBytes, value);
    bool isSame = std::memcmp(to, value, bytes) == 0;
    std::memcpy(to, value, bytes);
    return isSame;
  }
};

// The operands are the destination, the source, and its size or whether to ignore it.
void runCopy(Warp &warp, const Instruction &op, Mask active) {
  AsyncQueue &queue = warp.copies;
  uint32_t time = warp.cluster.issue(queue, warp, nullptr);
  uint32_t bytes = op.immediate;
  std::vector<Copy> copies;
  copies.reserve(std::popcount(active));
  Mask readers = 0;
  for (int lane : Lanes(active)) {
    uint64_t sourceBytes = !op.has(HasIgnorePredicate) ? warp.get(op.operands[2], lane)
                           : warp.predicate(op.operands[2]) >> lane & 1 ? 0
                                                                        : bytes;
    if (sourceBytes > bytes)
      warp.fail(Status::IllegalInstruction,
                concat("a copy of ", bytes, " bytes cannot read ", sourceBytes));
    Place to = locate(warp, Space::Shared, warp.address(op.operands[0], lane), bytes, bytes, lane);
    Copy copy{to.data, nullptr, uint8_t(bytes), uint8_t(sourceBytes)};
    if (sourceBytes) {
      uint64_t from = warp.address(op.operands[1], lane);
      copy.from = locate(warp, Space::Global, from, sourceBytes, bytes, lane).data;
      readers |= 1u << lane;
    }
    // Copying now as well tells replicas from races. No race-free read can see the early copy.
    record(warp, to, {AccessKind::CpAsyncWrite, *queue.agent, time, 1u << lane, warp.running.pc},
           bytes, /*keepsValue=*/copy.perform());
    copies.push_back(copy);
  }
  count(warp, op.operands[0], Space::Shared, active, bytes);
  count(warp, op.operands[1], Space::Global, readers, bytes);
  queue.effects.back() = [copies = std::move(copies)] {
    for (const Copy &copy : copies)
      copy.perform();
  };
}

void runCommit(Warp &warp, const Instruction &, Mask active) {
  warp.copies.commits.emplace_back(active, warp.copies.issued);
}

void runWait(Warp &warp, const Instruction &op, Mask active) {
  uint32_t time = warp.copies.timeOfWait(active, op.immediate);
  warp.copies.completeUpTo(time);
  if (time)
    warp.clock.learn(*warp.copies.agent, time);
}

void runArriveWhenDone(Warp &warp, const Instruction &op, Mask active) {
  std::vector<MBarrier *> barriers;
  for (int lane : Lanes(active)) {
    Place place = locateShared(warp, op.space, warp.address(op.operands[0], lane), 8, 8, lane);
    barriers.push_back(&findMBarrier(warp, place));
    barriers.back()->pending += !op.has(KeepsCount);
  }
  uint32_t time = warp.cluster.issue(warp.copies, warp, nullptr);
  Clock released;
  warp.release(released);
  released.learn(*warp.copies.agent, time);
  warp.copies.effects.back() = [&warp, &op, barriers, released] {
    for (MBarrier *barrier : barriers) {
      barrier->arrivals.join(released);
      if (!updateMBarrier(warp.cluster, *barrier, 1, 0))
        throw Fault{Status::LaunchFailed, warp.launch.program.module->report(
                                              op.location, "error",
                                              concat("the mbarrier at shared byte ",
                                                     barrier->offset, " gets more than its ",
                                                     barrier->expected, " arrivals in one phase"))};
    }
  };
}

void decodeThreadCopy(Statement &s) {
  bool bypassesL1 = s.expectOneOf({"ca", "cg"});
  s.require(s.takeSpace() == Space::Shared && s.takeSpace() == Space::Global);
  size_t hasPolicy = takeCacheHints(s);
  s.address(Space::Shared);
  s.address(Space::Global);
  int64_t bytes = s.instruction.immediate = s.integer();
  if (bytes != 16 && (bypassesL1 || (bytes != 4 && bytes != 8)))
    s.fail(concat("this form of cp.async cannot copy ", bytes, " bytes"));
  if (s.argumentsLeft() <= hasPolicy) {
    s.literal(bytes);
  } else if (s.isPredicate(s.peek())) {
    s.instruction.flags = HasIgnorePredicate;
    s.source(Type::Pred);
  } else {
    s.source(Type::U32);
  }
  if (hasPolicy)
    s.source(Type::B64);
  s.emit(runCopy);
}

void decodeCopy(Statement &s) {
  s.require(s.take("async"));
  if (s.take("bulk"))
    return decodeBulkCopy(s);
  if (s.take("commit_group"))
    return s.emit(runCommit);
  if (s.take("wait_group")) {
    s.instruction.immediate = s.integer();
    return s.emit(runWait);
  }
  if (s.take("wait_all")) {
    s.emit(runCommit);
    return s.emit(runWait);
  }
  if (!s.take("mbarrier"))
    return decodeThreadCopy(s);
  s.require(s.take("arrive") && s.take("b64"));
  s.takeFlag("noinc", KeepsCount);
  s.instruction.space = s.address(s.takeSpace());
  s.emit(runArriveWhenDone);
}

} // namespace

void addCopyOps(OpcodeTable &table) { table["cp"] = decodeCopy; }

} // namespace tric::sim
