#include "Hazards.h"
#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "tric/Analysis/Scratch.h"
#include "tric/Transforms/Gpu/Passes.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_FORMCHANNELS
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// Deeper pipelines than this hide no more latency.
constexpr int64_t mostStages = 8;

/// Loads that arrive together, in one slot.
using Site = SmallVector<TmaLoadOp, 2>;

struct Channel {
  SmallVector<Type> payload;
  Value cluster;
  SmallVector<Site> sites;
  SmallVector<Lifetime> lifetimes;
};

/// The consumers wait for a load where it stands, so it moves down to its first reader. It passes
/// no store, which might overwrite it when working in place.
void sink(TmaLoadOp load) {
  SmallVector<Operation *> moving{load}, readers = readersOf(load);
  Operation *stop = load->getNextNode();
  for (; stop->getNextNode() && !mayWriteGlobal(stop); stop = stop->getNextNode()) {
    if (auto view = dyn_cast<ViewOp>(stop); view && bufferOf(view) == load)
      moving.push_back(view);
    if (llvm::any_of(readers, [&](Operation *reader) { return stop->isAncestor(reader); }))
      break;
  }
  for (Operation *op : moving)
    op->moveBefore(stop);
}

/// Neighbouring loads that also end together share a slot, and so its barriers.
SmallVector<Site> findSites(ArrayRef<TmaLoadOp> loads) {
  SmallVector<Site> sites;
  for (TmaLoadOp load : loads) {
    Operation *previous = load->getPrevNode();
    while (isa_and_nonnull<ViewOp>(previous))
      previous = previous->getPrevNode();
    if (sites.empty() || previous != sites.back().back() ||
        lastReaderOf(previous) != lastReaderOf(load))
      sites.emplace_back();
    sites.back().push_back(load);
  }
  return sites;
}

/// Sites of one kind take turns in a ring, as long as none starts while another is being read.
SmallVector<Channel, 2> assignChannels(tile::KernelOp kernel, ArrayRef<Site> sites) {
  Timeline timeline(kernel);
  SmallVector<Channel, 2> channels;
  for (const Site &site : sites) {
    Channel wanted;
    for (TmaLoadOp load : site) {
      wanted.payload.push_back(load.getType());
      wanted.cluster = load.getCluster() ? load.getCluster() : wanted.cluster;
    }
    Lifetime life = timeline.lifetimeOf(site.front());
    auto *found = llvm::find_if(channels, [&](const Channel &channel) {
      return channel.payload == wanted.payload && channel.cluster == wanted.cluster &&
             !channel.lifetimes.back().overlaps(life);
    });
    Channel &channel = found == channels.end() ? channels.emplace_back(wanted) : *found;
    channel.sites.push_back(site);
    channel.lifetimes.push_back(life);
  }
  return channels;
}

/// The slots that the channel could use; allocation takes away what does not fit.
int64_t slotsWanted(tile::KernelOp kernel, const Channel &channel) {
  DenseMap<Block *, int64_t> sitesInBlock;
  int64_t perTrip = 0;
  for (const Site &site : channel.sites)
    if (isInLoop(site.front()))
      perTrip = std::max(perTrip, ++sitesInBlock[site.front()->getBlock()]);
  if (perTrip)
    return std::min<int64_t>(kernel.getStages() ? *kernel.getStages() * perTrip : mostStages,
                             warpSize);
  bool repeats =
      channel.sites.size() > 1 || channel.sites.front().front()->getParentOfType<scf::ForOp>();
  return std::min<int64_t>(repeats ? std::max<int64_t>(2, channel.sites.size()) : 1,
                           kernel.getStages().value_or(mostStages));
}

/// Whether two slots of every channel fit beside the other buffers and the epilogue's scratch.
bool hasRoomToOverlap(tile::KernelOp kernel, ArrayRef<ChannelOp> channels) {
  int64_t bytes = std::max<int64_t>(warpsOf(kernel), 9) * stagingBytesPerWarp;
  kernel.walk([&](ToSharedOp staged) { bytes += staged.getType().getPanels().bytes(); });
  for (ChannelOp channel : channels)
    bytes += (channel.getSlots() > 2 ? 2 : 1) * channel.slotBytes();
  return bytes <= tile::targetOf(kernel).sharedBytesPerBlock;
}

/// With up to 4 computing warps, one more warp leaves each thread all the registers that it can
/// have. With more, the producer is a whole warpgroup, so that it can hand its registers over.
RolesOp makeRoles(LaunchOp launch) {
  int64_t warps = warpsOf(launch);
  bool trades = warps > warpsPerGroup;
  launch.setThreads((warps + (trades ? warpsPerGroup : 1)) * warpSize);
  int64_t consumer = trades ? consumerRegisters(launch) : 0;
  int64_t producer = trades
                         ? registersPerThread(launch.getThreads()) * (warps / warpsPerGroup + 1) -
                               consumer * warps / warpsPerGroup
                         : 0;

  Block *body = launch->getBlock();
  OpBuilder builder(launch.getContext());
  builder.setInsertionPointAfter(launch);
  auto roles = RolesOp::create(builder, launch.getLoc(), producer, consumer);
  roles.getProducer().emplaceBlock();
  Block &block = roles.getConsumer().emplaceBlock();
  block.getOperations().splice(block.begin(), body->getOperations(),
                               std::next(roles->getIterator()), body->end());
  return roles;
}

struct FormChannels : impl::FormChannelsBase<FormChannels> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    auto findLoads = [&] {
      SmallVector<TmaLoadOp> loads;
      kernel.walk([&](TmaLoadOp load) { loads.push_back(load); });
      return loads;
    };
    llvm::for_each(findLoads(), sink);
    SmallVector<TmaLoadOp> loads = findLoads();
    if (loads.empty())
      return;
    SmallVector<Channel, 2> channels = assignChannels(kernel, findSites(loads));

    RolesOp roles = makeRoles(launchOf(kernel));
    ProducerSlice slice;
    for (TmaLoadOp load : loads)
      slice.add(load.getResult());
    IRMapping mapping;
    OpBuilder builder = OpBuilder::atBlockBegin(&roles.getProducer().front());
    slice.clone(roles.getConsumer().front(), builder, mapping);

    SmallVector<ChannelOp> ops;
    for (const Channel &channel : channels) {
      bool plainReads = false;
      for (const Site &site : channel.sites)
        for (TmaLoadOp load : site)
          plainReads |= !llvm::all_of(readersOf(load), llvm::IsaPred<WgmmaOp>);
      builder.setInsertionPoint(roles);
      ops.push_back(ChannelOp::create(builder, channel.sites.front().front()->getLoc(),
                                      builder.getTypeArrayAttr(channel.payload),
                                      slotsWanted(kernel, channel), 1, plainReads,
                                      channel.cluster));
      for (const Site &site : channel.sites)
        connect(ops.back(), channel.payload, site, mapping);
    }
    if (!hasRoomToOverlap(kernel, ops))
      for (ChannelOp channel : ops)
        channel.setSlots(1);
  }

  static void connect(ChannelOp channel, TypeRange payload, const Site &site, IRMapping &mapping) {
    Location loc = site.front()->getLoc();
    OpBuilder consumer(site.front());
    auto take = TakeOp::create(consumer, loc, payload, channel);
    OpBuilder producer(mapping.lookup(site.front()->getResult(0)).getDefiningOp());
    auto acquire = AcquireOp::create(producer, loc, payload, channel);
    for (auto [index, original] : llvm::enumerate(site)) {
      TmaLoadOp load = original, copy = mapping.lookup(load.getResult()).getDefiningOp<TmaLoadOp>();
      producer.setInsertionPoint(copy);
      FillOp::create(producer, copy.getLoc(), acquire.getResult(index), copy.getMap(),
                     copy.getOffsets(), bool(copy.getCluster()));
      copy.erase();
      load.replaceAllUsesWith(take.getResult(index));
      load.erase();
    }
  }
};

} // namespace
} // namespace tric::gpu
