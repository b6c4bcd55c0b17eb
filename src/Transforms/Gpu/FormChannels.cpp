#include "Hazards.h"
#include "Lifetimes.h"
#include "ProducerSlice.h"
#include "TensorMaps.h"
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
using Site = SmallVector<Operation *, 2>;

struct Channel {
  SmallVector<Type> payload;
  Value cluster;
  int64_t copies = 0;
  SmallVector<Site> sites;
  SmallVector<Lifetime> lifetimes;
};

/// The consumers wait for a load where it stands, so it moves down to its first reader. It passes
/// no store, which might overwrite it when working in place.
void sink(Operation *load) {
  SmallVector<Operation *> moving{load}, readers = readersOf(load->getResult(0));
  Operation *stop = load->getNextNode();
  for (; stop->getNextNode() && !mayWriteGlobal(stop); stop = stop->getNextNode()) {
    if (auto view = dyn_cast<ViewOp>(stop); view && bufferOf(view) == load->getResult(0))
      moving.push_back(view);
    if (llvm::any_of(readers, [&](Operation *reader) { return stop->isAncestor(reader); }))
      break;
  }
  for (Operation *op : moving)
    op->moveBefore(stop);
}

/// Neighbouring loads that also end together share a slot, and so its barriers.
SmallVector<Site> findSites(ArrayRef<Operation *> loads) {
  SmallVector<Site> sites;
  for (Operation *load : loads) {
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

bool isGuest(const Site &site) { return site.front()->hasAttr(guestAttrName); }

int64_t bytesOf(ArrayRef<Type> payload) {
  int64_t bytes = 0;
  for (Type type : payload)
    bytes += llvm::alignTo(cast<SharedType>(type).getPanels().bytes(), panelAlignment);
  return bytes;
}

/// Sites of one kind take turns in a ring, as long as none starts while another is being read.
SmallVector<Channel, 2> assignChannels(tile::KernelOp kernel, ArrayRef<Site> sites) {
  Timeline timeline(kernel);
  SmallVector<Channel, 2> channels;
  for (const Site &site : sites) {
    Channel wanted;
    for (Operation *load : site) {
      wanted.payload.push_back(load->getResult(0).getType());
      wanted.copies += isa<AsyncLoadOp>(load);
      if (auto tma = dyn_cast<TmaLoadOp>(load); tma && tma.getCluster())
        wanted.cluster = tma.getCluster();
    }
    Lifetime life = timeline.lifetimeOf(site.front());
    auto *found = llvm::find_if(channels, [&](const Channel &channel) {
      bool suits = isGuest(site)
                       ? bytesOf(channel.payload) >= bytesOf(wanted.payload) &&
                             isInLoop(channel.sites.front().front())
                       : channel.payload == wanted.payload && channel.cluster == wanted.cluster;
      return suits && channel.copies == wanted.copies && !channel.lifetimes.back().overlaps(life);
    });
    Channel &channel = found == channels.end() ? channels.emplace_back(wanted) : *found;
    channel.sites.push_back(site);
    channel.lifetimes.push_back(life);
  }
  return channels;
}

/// Whether one thread can release the slot for its whole warpgroup. Only a wgmma that is sure to
/// run tells it that the other warps have taken the slot, and only wgmmas end together.
bool endsWithWarpgroup(Operation *load) {
  SmallVector<Operation *> readers = readersOf(load->getResult(0));
  return llvm::all_of(readers, llvm::IsaPred<WgmmaOp>) &&
         llvm::any_of(readers,
                      [&](Operation *reader) { return reader->getBlock() == load->getBlock(); });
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
  launch.setThreads(
      (warps +
       (trades || hasCopies(launch->getParentOfType<tile::KernelOp>()) ? warpsPerGroup : 1)) *
      warpSize);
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
    if (!tile::targetOf(kernel).hasProducerRole())
      return;
    llvm::for_each(pipelinedLoadsOf(kernel), sink);
    SmallVector<Operation *> loads = pipelinedLoadsOf(kernel);
    if (loads.empty())
      return;
    SmallVector<Channel, 2> channels = assignChannels(kernel, findSites(loads));

    RolesOp roles = makeRoles(launchOf(kernel));
    ProducerSlice slice;
    for (Operation *load : loads)
      slice.add(load);
    IRMapping mapping;
    OpBuilder builder = OpBuilder::atBlockBegin(&roles.getProducer().front());
    slice.clone(roles.getConsumer().front(), builder, mapping);

    SmallVector<ChannelOp> ops;
    for (const Channel &channel : channels) {
      bool plainReads = warpsOf(kernel) % warpsPerGroup != 0;
      for (const Site &site : channel.sites)
        for (Operation *load : site)
          plainReads |= !endsWithWarpgroup(load) && !isGuest(site);
      builder.setInsertionPoint(roles);
      ops.push_back(ChannelOp::create(builder, channel.sites.front().front()->getLoc(),
                                      builder.getTypeArrayAttr(channel.payload),
                                      slotsWanted(kernel, channel), 1, channel.copies, plainReads,
                                      channel.cluster));
      for (const Site &site : channel.sites)
        connect(ops.back(), site, mapping);
    }
    if (!hasRoomToOverlap(kernel, ops))
      for (ChannelOp channel : ops)
        channel.setSlots(1);
  }

  static void connect(ChannelOp channel, const Site &site, IRMapping &mapping) {
    auto payload =
        llvm::map_to_vector(site, [](Operation *load) { return load->getResult(0).getType(); });
    Location loc = site.front()->getLoc();
    OpBuilder consumer(site.front());
    auto take = TakeOp::create(consumer, loc, payload, channel);
    OpBuilder producer(mapping.lookup(site.front()->getResult(0)).getDefiningOp());
    auto acquire = AcquireOp::create(producer, loc, payload, channel);
    for (auto [index, load] : llvm::enumerate(site)) {
      Operation *clone = mapping.lookup(load->getResult(0)).getDefiningOp();
      producer.setInsertionPoint(clone);
      if (auto tma = dyn_cast<TmaLoadOp>(clone))
        FillOp::create(producer, load->getLoc(), acquire.getResult(index), tma.getMap(),
                       tma.getOffsets(), bool(tma.getCluster()));
      else
        CopyOp::create(producer, load->getLoc(), acquire.getResult(index), clone->getOperand(0));
      clone->erase();
      load->getResult(0).replaceAllUsesWith(take.getResult(index));
      load->erase();
    }
  }
};

} // namespace
} // namespace tric::gpu
