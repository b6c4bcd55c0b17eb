// TMA: `cp.async.bulk` and `cp.reduce.async.bulk`, of a tensor's box or of plain bytes.
//
// A copy is first listed as 16-byte chunks. Its shared accesses are checked when it is issued, and
// its global accesses happen when it completes.

#include "Memory.h"
#include "Statement.h"
#include "TensorMap.h"

namespace tric::sim {
namespace {

constexpr uint32_t chunkBytes = 16;

enum Flag { OfTensor = 1, Stores = 2, Reduces = 4, Multicasts = 8, OnlyReads = 16 };

struct Chunk {
  uint8_t *global;
  uint32_t sharedOffset;
  /// The rest lies outside the tensor.
  uint32_t insideBytes;
};

struct Transfer {
  Block *block;
  std::vector<Chunk> chunks;
  Type type;
  bool fillsWithNan = false;
};

// The operands of a load are the shared address, the global side, the mbarrier and the blocks to
// multicast to; a store has the first two. The global side is a map and `count` coordinates, or an
// address and a size.
const Operand *afterGlobalSide(const Instruction &op) { return op.operands + 2 + op.count; }

TensorMap readMap(const Warp &warp, const Instruction &op, int lane) {
  TensorMap map;
  Place place =
      locate(warp, Space::Generic, warp.address(op.operands[1], lane), sizeof map, 64, lane);
  if (place.space == Space::Local || place.space == Space::Shared)
    warp.fail(Status::IllegalAddress, "invalid tensor map: it must be in parameter, constant or "
                                      "global memory, but is a local or shared copy");
  std::memcpy(&map, place.data, sizeof map);
  if (!map.isValid())
    warp.fail(Status::IllegalInstruction,
              "invalid tensor map: these bytes did not come from cuTensorMapEncodeTiled");
  if (map.rank != op.count)
    warp.fail(Status::IllegalInstruction, concat("invalid tensor map: it has rank ", map.rank,
                                                 ", but the copy has rank ", op.count));
  return map;
}

Transfer listBox(const Warp &warp, const Instruction &op, int lane) {
  TensorMap map = readMap(warp, op, lane);
  int64_t corner[maxTensorRank], elementBytes = bytesOf(map.type);
  uint64_t sides[maxTensorRank], numRows = 1;
  for (int axis = 0; axis < map.rank; ++axis) {
    corner[axis] = int32_t(warp.get(op.operands[2 + axis], lane));
    sides[axis] = (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
    numRows *= axis ? sides[axis] : 1;
    if (corner[axis] < 0 && op.has(Stores))
      warp.fail(Status::IllegalInstruction,
                concat("out of bounds: a TMA store cannot start at the negative coordinate ",
                       corner[axis]));
  }
  int64_t startByte = corner[0] * elementBytes, endByte = map.sizes[0] * elementBytes;
  if (startByte % chunkBytes)
    warp.fail(Status::MisalignedAddress,
              concat("misaligned access: the box starts at byte ", startByte,
                     " of its rows, which is not a multiple of 16"));

  uint32_t rowSize = map.box[0] * elementBytes;
  Place to = locateShared(warp, op.space, warp.address(op.operands[0], lane),
                          std::min<uint64_t>(numRows * rowSize, 1 << 30), 128, lane);
  Transfer transfer{to.block, {}, map.type, map.fillsWithNan};
  transfer.chunks.reserve(numRows * rowSize / chunkBytes);
  for (uint64_t row = 0; row < numRows; ++row) {
    bool isInside = true;
    uint64_t rowAddress = map.address;
    for (uint64_t axis = 1, rest = row; axis < map.rank; rest /= sides[axis++]) {
      uint64_t index = corner[axis] + rest % sides[axis] * map.steps[axis];
      isInside &= index < map.sizes[axis];
      rowAddress += index * map.strides[axis];
    }
    for (uint32_t column = 0; column < rowSize; column += chunkBytes) {
      int64_t byte = startByte + column;
      uint32_t inside = isInside && byte >= 0 ? std::clamp<int64_t>(endByte - byte, 0, 16) : 0;
      if (inside % chunkBytes && op.has(Stores))
        warp.fail(Status::IllegalAddress,
                  concat("out of bounds: a TMA store writes whole 16-byte chunks, but the tensor's "
                         "rows have ",
                         endByte, " bytes"));
      Chunk chunk{nullptr, swizzled(to.offset + row * rowSize + column, map.swizzleBytes), inside};
      if (inside)
        chunk.global = locate(warp, Space::Global, rowAddress + byte, inside, 1, lane).data;
      if (chunk.sharedOffset + chunkBytes > to.block->shared.size())
        warp.fail(Status::IllegalAddress, "out of bounds: the swizzled box leaves shared memory");
      transfer.chunks.push_back(chunk);
    }
  }
  return transfer;
}

Transfer listBytes(const Warp &warp, const Instruction &op, int lane) {
  uint32_t bytes = warp.get(op.operands[2], lane);
  if (bytes % chunkBytes)
    warp.fail(
        Status::MisalignedAddress,
        concat("misaligned access: a bulk copy's size must be a multiple of 16, but is ", bytes));
  Place shared = locateShared(warp, op.space, warp.address(op.operands[0], lane), bytes, 16, lane);
  Place global = locate(warp, Space::Global, warp.address(op.operands[1], lane), bytes, 16, lane);
  Transfer transfer{shared.block, {}, op.type};
  for (uint32_t at = 0; at < bytes; at += chunkBytes)
    transfer.chunks.push_back({global.data + at, shared.offset + at, chunkBytes});
  return transfer;
}

Transfer list(const Warp &warp, const Instruction &op, int lane) {
  return op.has(OfTensor) ? listBox(warp, op, lane) : listBytes(warp, op, lane);
}

void recordChunks(const Warp &warp, const Transfer &transfer, const Access &access) {
  // One instruction can take the time and the memory of thousands of others.
  warp.launch.bulkChunks += transfer.chunks.size();
  if (uint64_t most = warp.launch.options.mostInstructions;
      warp.launch.bulkChunks / warpSize > most)
    warp.fail(Status::LaunchTimeout, concat("the launch's bulk copies have done the work of over ",
                                            most, " instructions"));
  for (const Chunk &chunk : transfer.chunks)
    transfer.block->history.add(warp, access, chunk.sharedOffset, chunkBytes);
  transfer.block->mustOutlive(access);
}

void issueLoad(Warp &warp, Transfer transfer, MBarrier &barrier, int lane) {
  uint32_t time = warp.cluster.issue(barrier.loads, warp, nullptr);
  recordChunks(warp, transfer,
               {AccessKind::BulkWrite, *barrier.loads.agent, time, 1u << lane, warp.running.pc});
  barrier.loads.effects.back() = [transfer = std::move(transfer), &barrier, time] {
    for (const Chunk &chunk : transfer.chunks) {
      uint8_t *to = &transfer.block->shared[chunk.sharedOffset];
      if (chunk.insideBytes < chunkBytes && transfer.fillsWithNan)
        poison(to, chunkBytes);
      else
        std::memset(to, 0, chunkBytes);
      std::copy_n(chunk.global, chunk.insideBytes, to);
    }
    barrier.arrivals.learn(*barrier.loads.agent, time);
    int32_t bytes = transfer.chunks.size() * chunkBytes;
    std::ignore = updateMBarrier(transfer.block->cluster, barrier, 0, -bytes);
  };
}

void runLoad(Warp &warp, const Instruction &op, Mask active) {
  const Operand *rest = afterGlobalSide(op);
  for (int lane : Lanes(active)) {
    Transfer transfer = list(warp, op, lane);
    Place signal = locateShared(warp, op.space, warp.address(rest[0], lane), 8, 8, lane);
    if (signal.block != transfer.block)
      warp.fail(Status::IllegalAddress, "a bulk copy's mbarrier must be in the block it writes to");
    Mask ranks = op.has(Multicasts) ? uint16_t(warp.get(rest[1], lane)) : 1u << signal.block->rank;
    for (int rank : Lanes(ranks)) {
      uint32_t address = rank << rankShift | (sharedBase + signal.offset);
      Place place = locate(warp, Space::SharedCluster, address, 8, 8, lane);
      transfer.block = place.block;
      issueLoad(warp, transfer, findMBarrier(warp, place), lane);
    }
  }
}

void storeChunk(const Instruction &op, Type type, const Chunk &chunk, const uint8_t *from) {
  if (!op.has(Reduces)) {
    std::copy_n(from, chunk.insideBytes, chunk.global);
    return;
  }
  unsigned size = bytesOf(type);
  for (uint32_t at = 0; at < chunk.insideBytes; at += size)
    writeBits(chunk.global + at, size,
              reduce(Reduction(op.mode), type, readBits(chunk.global + at, size),
                     readBits(from + at, size)));
}

void runStore(Warp &warp, const Instruction &op, Mask active) {
  AsyncQueue &queue = warp.bulkStores;
  for (int lane : Lanes(active)) {
    Transfer transfer = list(warp, op, lane);
    uint32_t time = warp.cluster.issue(queue, warp, nullptr);
    recordChunks(warp, transfer,
                 {AccessKind::BulkRead, *queue.agent, time, 1u << lane, warp.running.pc});
    // Any change to these bytes before the wait is reported, so reading them now loses nothing.
    std::vector<uint8_t> data(transfer.chunks.size() * chunkBytes);
    for (size_t i = 0; i < transfer.chunks.size(); ++i)
      std::memcpy(&data[i * chunkBytes], &warp.block.shared[transfer.chunks[i].sharedOffset],
                  chunkBytes);
    queue.effects.back() = [&op, &launch = warp.launch, transfer = std::move(transfer),
                            data = std::move(data)] {
      for (size_t i = 0; i < transfer.chunks.size(); ++i)
        storeChunk(op, transfer.type, transfer.chunks[i], &data[i * chunkBytes]);
      ++launch.progress;
    };
  }
}

void runCommit(Warp &warp, const Instruction &, Mask active) {
  warp.bulkStores.commits.emplace_back(active, warp.bulkStores.issued);
}

void runWait(Warp &warp, const Instruction &op, Mask active) {
  uint32_t time = warp.bulkStores.timeOfWait(active, op.immediate);
  if (time)
    warp.clock.learn(*warp.bulkStores.agent, time);
  if (!op.has(OnlyReads))
    warp.bulkStores.completeUpTo(time);
}

void decodeGlobalSide(Statement &s, const Argument &global) {
  s.address(global, Space::Global);
  if (!s.instruction.has(OfTensor))
    return s.source(Type::U32);
  if (global.items.size() != 2 || global.items[1].items.size() != s.instruction.count)
    s.fail(concat("the tensor map must be followed by ", s.instruction.count, " coordinates"));
  for (const Argument &coordinate : global.items[1].items)
    s.source(coordinate, Type::S32);
}

void decodeTransfer(Statement &s) {
  Instruction &op = s.instruction;
  Space to = s.takeSpace(), from = s.takeSpace();
  bool stores = to == Space::Global;
  op.flags |= stores ? Stores : 0;
  op.space = stores ? from : to;
  s.require(stores ? from == Space::Shared && s.take("bulk_group")
                   : (to == Space::Shared || to == Space::SharedCluster) && from == Space::Global &&
                         s.take("mbarrier::complete_tx::bytes"));
  if (stores && s.takeFlag("reduce", Reduces)) {
    op.mode = s.expectOneOf({"add", "min", "max", "and", "or", "xor", "inc", "dec"});
    s.take("noftz");
    if (!op.has(OfTensor))
      s.require(bytesOf(op.type = s.takeType()) >= 2);
  }

  const Argument &first = s.next(), &second = s.next();
  s.address(stores ? second : first, op.space);
  decodeGlobalSide(s, stores ? first : second);
  if (!stores)
    s.address(op.space);
  if (!stores && s.takeFlag("multicast::cluster", Multicasts))
    s.source(Type::B16);
}

} // namespace

void decodeBulkCopy(Statement &s) {
  Instruction &op = s.instruction;
  s.requireArch(90);
  if (s.take("commit_group"))
    return s.emit(runCommit);
  if (s.take("wait_group")) {
    s.takeFlag("read", OnlyReads);
    op.immediate = s.integer();
    return s.emit(runWait);
  }
  if (s.takeFlag("tensor", OfTensor)) {
    op.count = 1 + s.expectOneOf({"1d", "2d", "3d", "4d", "5d"});
    s.take("tile");
  }
  bool prefetches = s.take("prefetch");
  if (prefetches) {
    s.require(s.take("L2") && s.take("global"));
    decodeGlobalSide(s, s.next());
  } else {
    decodeTransfer(s);
  }
  if (s.take("L2::cache_hint"))
    s.source(Type::B64);
  s.emit(prefetches ? runNothing : op.has(Stores) ? runStore : runLoad);
}

} // namespace tric::sim
