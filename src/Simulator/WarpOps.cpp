// Instructions through which the lanes of a warp exchange values.

#include "Lanewise.h"
#include "Memory.h"
#include "Statement.h"

namespace tric::sim {
namespace {

Mask membersOf(const Warp &warp, const Instruction &op, int lane) {
  return warp.get(op.operands[op.numOperands - 1], lane);
}

void emitWithMembers(Statement &s, Handler handler) {
  s.require(s.take("sync"));
  s.source(Type::B32);
  s.instruction.meeting = Meeting::Members;
  s.emit(handler);
}

enum Shuffle { Up, Down, Butterfly, Index };

// The operands are d, p, a, b, c and the members.
void runShuffle(Warp &warp, const Instruction &op, Mask active) {
  const uint32_t *values = warp.row<uint32_t>(op.operands[2]);
  uint32_t results[warpSize];
  poison(results, sizeof results);
  Mask inRange = 0;
  for (int lane : Lanes(active)) {
    int amount = warp.get(op.operands[3], lane) & 31, control = warp.get(op.operands[4], lane);
    int segment = control >> 8 & 31, limit = (lane & segment) | (control & 31 & ~segment);
    int from = op.mode == Up          ? lane - amount
               : op.mode == Down      ? lane + amount
               : op.mode == Butterfly ? lane ^ amount
                                      : (lane & segment) | (amount & ~segment);
    if (op.mode == Up ? from >= limit : from <= limit)
      inRange |= 1u << lane;
    else
      from = lane;
    if ((active & membersOf(warp, op, lane)) >> from & 1)
      results[lane] = values[from];
  }
  writeRow(warp.resultRow<uint32_t>(op.operands[0]), results, active);
  warp.setPredicate(op.operands[1], inRange, active);
}

void decodeShuffle(Statement &s) {
  s.instruction.mode = s.expectOneOf({"up", "down", "bfly", "idx"});
  s.require(s.take("b32"));
  s.resultAndPredicate(Type::B32);
  for (int i = 0; i < 3; ++i)
    s.source(Type::B32);
  emitWithMembers(s, runShuffle);
}

enum Vote { All, Any, Uniform, Ballot };

void runVote(Warp &warp, const Instruction &op, Mask active) {
  Mask votes = warp.predicate(op.operands[1]), result = 0;
  for (int lane : Lanes(active)) {
    Mask voters = membersOf(warp, op, lane) & active, ayes = votes & voters;
    if (op.mode == Ballot)
      warp.set(op.operands[0], lane, ayes);
    bool carried = op.mode == Any ? ayes != 0 : ayes == voters || (op.mode == Uniform && !ayes);
    result |= Mask(carried) << lane;
  }
  if (op.mode != Ballot)
    warp.setPredicate(op.operands[0], result, active);
}

void decodeVote(Statement &s) {
  s.instruction.mode = s.expectOneOf({"all", "any", "uni", "ballot"});
  Type type = s.takeType();
  s.require(type == (s.instruction.mode == Ballot ? Type::B32 : Type::Pred));
  s.result(type);
  s.source(Type::Pred);
  emitWithMembers(s, runVote);
}

// The operands are d, p, a and the members; `mode` is 1 for `.all`.
void runMatch(Warp &warp, const Instruction &op, Mask active) {
  uint32_t results[warpSize] = {};
  Mask allAgree = 0;
  for (int lane : Lanes(active)) {
    Mask members = membersOf(warp, op, lane) & active, equal = 0;
    for (int other : Lanes(members))
      equal |= Mask(warp.get(op.operands[2], other) == warp.get(op.operands[2], lane)) << other;
    allAgree |= Mask(equal == members) << lane;
    results[lane] = op.mode && equal != members ? 0 : equal;
  }
  writeRow(warp.resultRow<uint32_t>(op.operands[0]), results, active);
  warp.setPredicate(op.operands[1], allAgree, active);
}

void decodeMatch(Statement &s) {
  s.instruction.mode = s.expectOneOf({"any", "all"});
  s.resultAndPredicate(Type::B32);
  s.source(s.expectOneOf({"b32", "b64"}) ? Type::B64 : Type::B32);
  emitWithMembers(s, runMatch);
}

void runReduce(Warp &warp, const Instruction &op, Mask active) {
  for (Mask left = active; left;) {
    int first = firstLane(left);
    Mask members = (membersOf(warp, op, first) & left) | 1u << first;
    uint64_t value = warp.get(op.operands[1], first);
    for (int lane : Lanes(members & ~(1u << first)))
      value = reduce(Reduction(op.mode), op.type, value, warp.get(op.operands[1], lane));
    for (int lane : Lanes(members))
      warp.set(op.operands[0], lane, value);
    left &= ~members;
  }
}

void decodeReduce(Statement &s) {
  s.instruction.mode = s.expectOneOf({"add", "min", "max", "and", "or", "xor"});
  Type type = s.instruction.type = s.takeType();
  s.require(isInteger(type) && bytesOf(type) == 4);
  s.operands(type, 1);
  emitWithMembers(s, runReduce);
}

void runElect(Warp &warp, const Instruction &op, Mask active) {
  warp.synchronizeLanes();
  Mask elected = 0;
  for (int lane : Lanes(active)) {
    int leader = firstLane(membersOf(warp, op, lane) & active);
    warp.set(op.operands[0], lane, leader);
    elected |= Mask(leader == lane) << lane;
  }
  warp.setPredicate(op.operands[1], elected, active);
}

void decodeElect(Statement &s) {
  s.requireArch(90);
  s.resultAndPredicate(Type::B32);
  emitWithMembers(s, runElect);
}

void decodeActiveMask(Statement &s) {
  s.require(s.take("b32"));
  s.result(Type::B32);
  s.emit([](Warp &warp, const Instruction &op, Mask active) {
    for (int lane : Lanes(active))
      warp.set(op.operands[0], lane, active);
  });
}

} // namespace

void addWarpOps(OpcodeTable &table) {
  table["shfl"] = decodeShuffle;
  table["vote"] = decodeVote;
  table["match"] = decodeMatch;
  table["redux"] = decodeReduce;
  table["elect"] = decodeElect;
  table["activemask"] = decodeActiveMask;
}

} // namespace tric::sim
