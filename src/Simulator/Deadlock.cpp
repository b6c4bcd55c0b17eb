// The report of a deadlock: a note for each place at which warps wait, with what they wait for.

#include "Machine.h"

namespace tric::sim {
namespace {

struct Wait {
  uint32_t pc;
  std::string reason;
  std::vector<int> warps;
};

/// What a path waits for, and the instruction to show for it.
Wait describeWait(Warp &warp, const Path &path) {
  const Instruction &instruction = warp.launch.program.code[path.pc];
  std::string who = path.lanes == warp.live ? "" : concat(" (lanes ", Hex{path.lanes}, ")");
  if (path.state == Path::Meeting)
    return {path.pc, who + ": waiting for the other lanes of the warp"};
  if (path.state != Path::Blocked)
    return {path.pc - (path.state == Path::Polling),
            who + ": spinning on memory that nothing changes"};
  warp.running = path;
  return {path.pc, concat(who, ": waiting ", describeBarrierWait(warp, instruction),
                          describeMBarrierWait(warp, instruction, path.lanes),
                          describeWarpgroupWait(warp, instruction))};
}

std::vector<Wait> waitsOf(const Block &block) {
  std::vector<Wait> waits;
  for (const auto &warp : block.warps)
    for (const Path &path : warp->paths) {
      Wait wait = describeWait(*warp, path);
      auto same = std::ranges::find_if(waits, [&](const Wait &other) {
        return other.pc == wait.pc && other.reason == wait.reason;
      });
      (same == waits.end() ? waits.emplace_back(wait) : *same).warps.push_back(warp->index);
    }
  return waits;
}

} // namespace

void reportDeadlock(std::span<Cluster *const> clusters) {
  const Launch &launch = clusters[0]->launch;
  const Program &program = launch.program;
  std::optional<uint32_t> firstPc;
  std::string notes;
  for (const Cluster *cluster : clusters)
    for (const auto &block : cluster->blocks)
      for (const Wait &wait : waitsOf(*block)) {
        std::string warps;
        for (int index : wait.warps)
          warps += concat(warps.empty() ? "" : ", ", index);
        notes += launch.note(wait.pc, concat(wait.warps.size() > 1 ? "warps " : "warp ", warps,
                                             " of block ", toString(block->id), wait.reason));
        firstPc = firstPc.value_or(wait.pc);
      }
  throw Fault{Status::LaunchTimeout,
              concat(program.module->describe(program.code[firstPc.value_or(0)].location),
                     ": error: deadlock: no warp of kernel '", program.kernel->name,
                     "' can go on\n", notes)};
}

} // namespace tric::sim
