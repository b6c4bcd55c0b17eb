#include "Machine.h"

namespace tric::sim {
namespace {

/// The registers that `ptxas` gives each thread of a kernel that uses `setmaxnreg`.
uint32_t initialRegisters(const Launch &launch) {
  const Function &kernel = *launch.program.kernel;
  if (kernel.maxRegisters)
    return alignUp(kernel.maxRegisters, 8);
  Dim3 bound = kernel.maxThreads.value_or(launch.shape.threads);
  uint64_t threads = alignUp(volume(bound), 128) * std::max(kernel.minBlocksPerSm, 1u);
  return std::min<uint64_t>(65536 / threads / 8 * 8, 256);
}

} // namespace

void AsyncQueue::completeUpTo(uint32_t time) {
  while (completed < time)
    std::exchange(effects[completed++], nullptr)();
}

uint32_t AsyncQueue::timeOfWait(Mask lanes, uint32_t groupsLeft) const {
  uint32_t newerGroups[warpSize] = {};
  for (auto commit = commits.rbegin(); commit != commits.rend(); ++commit)
    for (int lane : Lanes(commit->first & lanes))
      if (newerGroups[lane]++ == groupsLeft)
        return commit->second;
  return 0;
}

Warp::Warp(Block &block, int index, uint8_t *storage)
    : block(block), cluster(block.cluster), launch(cluster.launch), index(index),
      registers(storage), literals(launch.program.literals.data()),
      local(storage + launch.program.registerBytes),
      live(lowBits(volume(launch.shape.threads) - index * warpSize)), paths{{0, live}},
      agent(cluster.makeAgent(*this)), registersPerThread(initialRegisters(launch)) {
  for (const Preset &preset : launch.program.presets)
    for (int lane = 0; lane < warpSize; ++lane)
      set(preset.target, lane, preset.value(*this, lane) + preset.addend);
}

uint64_t Warp::uniform(const Operand &operand, Mask active, std::string_view what) const {
  uint64_t value = get(operand, firstLane(active));
  for (int lane : Lanes(active))
    if (get(operand, lane) != value)
      fail(Status::IllegalInstruction, concat(what, " differs between the lanes of the warp"));
  return value;
}

void Warp::poll(uint64_t signature) {
  auto [entry, isNew] = polled.try_emplace(running.pc, signature);
  bool seesNothingNew = !isNew && std::exchange(entry->second, signature) == signature;
  if (seesNothingNew) {
    if (std::exchange(block.progressAtSpin, launch.progress) != launch.progress)
      block.spins = 0;
    ++block.spins;
    running.state = Path::Polling;
    mustReschedule = true;
  }
  if (seesNothingNew || launch.random(4) == 0)
    launch.prefersOtherCluster = true;
}

void Warp::exit(Mask lanes) {
  live &= ~lanes;
  running.lanes &= ~lanes;
  mustReschedule = true;
  ++launch.progress;
  for (Path &path : paths)
    if (path.state == Path::Meeting)
      path.state = Path::Ready;
  if (!live)
    block.onWarpExit(*this);
}

void Warp::release(Clock &target) {
  target.join(clock);
  target.learn(agent, now++);
}

std::string Warp::describe() const {
  return concat("warp ", index, " of block ", toString(block.id));
}

void Warp::fail(Status status, const std::string &message, const std::string &notes) const {
  const Program &program = launch.program;
  throw Fault{status,
              concat(program.module->report(program.code[running.pc].location, "error", message),
                     "  in ", describe(), " of kernel '", program.kernel->name, "'\n", notes)};
}

Block::Block(Cluster &cluster, Dim3 id, uint32_t rank, uint32_t sm, BlockStorage &storage)
    : cluster(cluster), id(id), rank(rank), sm(sm), shared(storage.shared),
      history(storage.history) {
  const Launch &launch = cluster.launch;
  const Program &program = launch.program;
  shared.resize(program.staticSharedBytes + launch.shape.dynamicSharedBytes);
  poison(shared.data(), shared.size());
  history.reset(shared.size());

  liveWarps = alignUp(volume(launch.shape.threads), warpSize) / warpSize;
  size_t warpBytes = program.registerBytes + size_t(program.localBytes) * warpSize;
  if (!storage.warps)
    storage.warps.reset(new uint8_t[warpBytes * liveWarps]);
  poison(storage.warps.get(), warpBytes * liveWarps);
  for (uint32_t i = 0; i < liveWarps; ++i) {
    warps.push_back(std::make_unique<Warp>(*this, i, &storage.warps[i * warpBytes]));
    cluster.liveWarps.push_back(warps.back().get());
  }
}

void Block::onWarpExit(Warp &warp) {
  --liveWarps;
  std::erase(cluster.liveWarps, &warp);
  warp.release(exited);
  spareRegisters += warp.registersPerThread;
  ++cluster.events;
  // A barrier for the whole block or cluster does not wait for those that have exited.
  for (NamedBarrier &barrier : barriers)
    completeIfReady(barrier);
  cluster.completeBarrierIfReady();
  if (liveWarps)
    return;
  for (const auto &[agent, access] : obligations)
    if (exited.known(agent) < access.time)
      warp.fail(Status::LaunchFailed,
                "the block exits while its shared memory may still be accessed",
                cluster.launch.note(access.pc, concat("the block has not waited for this, by ",
                                                      cluster.describe(agent))));
}

Cluster::Cluster(Launch &launch, uint64_t index, uint32_t firstSm, std::span<BlockStorage> storage)
    : launch(launch) {
  Dim3 size = launch.shape.cluster, grid = launch.shape.grid;
  Dim3 corner = unflatten(index, {grid[0] / size[0], grid[1] / size[1], grid[2] / size[2]});
  for (uint32_t rank = 0; rank < volume(size); ++rank) {
    Dim3 id = unflatten(rank, size);
    for (int axis = 0; axis < 3; ++axis)
      id[axis] += corner[axis] * size[axis];
    uint32_t sm = (firstSm + rank) % launch.options.numSms;
    blocks.push_back(std::make_unique<Block>(*this, id, rank, sm, storage[rank]));
  }
}

Agent Cluster::makeAgent(const Warp &owner) {
  owners.push_back(&owner);
  return owners.size() - 1;
}

uint32_t Cluster::issue(AsyncQueue &queue, const Warp &warp, std::function<void()> effect) {
  if (!queue.agent) {
    queue.agent = makeAgent(warp);
    queues.push_back(&queue);
  }
  queue.effects.push_back(std::move(effect));
  return ++queue.issued;
}

uint32_t Launch::random(uint32_t bound) {
  // SplitMix64.
  uint64_t bits = randomState += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return (bits >> 32) * bound >> 32;
}

} // namespace tric::sim
