// TMA, mbarriers, clusters and the rules of tensor maps.

#include "Harness.h"

using namespace tric::sim::test;

namespace {

std::string waitFor(const std::string &barrier, const std::string &parity) {
  return "{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, " + barrier + ", " +
         parity + "; @!p bra again; }\n";
}

const std::string full = "[s+4096]", empty = "[s+4104]";
const std::string load =
    "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes";
const std::string setUp = "setp.eq.u32 p0, t, 0; @p0 mbarrier.init.shared::cta.b64 [s+4096], 1;\n";

// Thread 256 sends the input's four boxes through one slot, and the others copy them out.
const Kernel ring{setUp + R"(
  @p0 mbarrier.init.shared::cta.b64 [s+4104], 256; bar.sync 0;
  mov.b32 r0, 0; setp.lt.u32 p0, t, 256; @p0 bra consume;
  setp.ne.u32 p0, t, 256; @p0 exit;
  produce: and.b32 r1, r0, 1; xor.b32 r2, r1, 1; )" +
                      waitFor(empty, "r2") + R"(
  mbarrier.arrive.expect_tx.shared::cta.b64 _, [s+4096], 1024;
  mul.lo.u32 r2, r0, 8; )" +
                      load + R"( [s], [inMap, {0, r2}], [s+4096];
  add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 4; @p0 bra produce; exit;
  consume: and.b32 r1, r0, 1; )" +
                      waitFor(full, "r1") + R"(
  ld.shared.b32 r2, [st]; fence.proxy.async.shared::cta;
  mbarrier.arrive.shared::cta.b64 _, [s+4104];
  mad.wide.u32 d0, r0, 1024, outt; st.global.b32 [d0], r2;
  add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 4; @p0 bra consume;)",
                  288};

TEST(Tma, ARingDeliversEveryBox) {
  ring.expectWords(1024, [](int i) { return i; });
}

TEST(Tma, ASlotMustNotBeRefilledWhileItIsRead) {
  ring.expectFault("ld.shared.b32 r2, [st]; fence.proxy.async.shared::cta;\n"
                   "  mbarrier.arrive.shared::cta.b64 _, [s+4104];",
                   "mbarrier.arrive.shared::cta.b64 _, [s+4104]; ld.shared.b32 r2, [st];",
                   "error: slot ");
}

TEST(Tma, ARefillNeedsAProxyFenceAfterOrdinaryReads) {
  ring.expectFault("fence.proxy.async.shared::cta;", "", "missing proxy fence: this TMA write");
  ring.expectFault("async.shared::cta;", "async.global;", "missing proxy fence");

  Kernel fencedByProducer = ring;
  fencedByProducer.body = replaced(replaced(ring.body, "fence.proxy.async.shared::cta;", ""),
                                   "mul.lo.u32", "fence.proxy.async; mul.lo.u32");
  fencedByProducer.expectWords(1024, [](int i) { return i; });
}

TEST(Tma, AWrongByteCountIsADeadlock) {
  ring.expectFault("[s+4096], 1024", "[s+4096], 2048",
                   "warps 0, 1, 2, 3, 4, 5, 6, 7 of block (0, 0, 0): waiting for phase 0 of the "
                   "mbarrier at shared byte 4096, which lacks 0 of 1 arrivals and 1024 bytes");
}

TEST(Tma, AnMBarrierMustBeInitializedAndLeftAlone) {
  ring.expectFault("bar.sync 0;", "", "its initialization");
  ring.expectFault("bar.sync 0;", "@p0 st.shared.b32 [s+4100], 0; bar.sync 0;", "overwritten");
}

/// Loads one box, and copies the slot as it lies to the output.
Kernel loadBox(const std::string &corner, int bytes = 1024) {
  return {setUp + "bar.sync 0; @p0 mbarrier.arrive.expect_tx.shared::cta.b64 _, [s+4096], " +
              std::to_string(bytes) + "; @p0 " + load + " [s], [inMap, " + corner + "], [s+4096];" +
              "bar.sync 1;" + waitFor(full, "0") +
              "ld.shared.b32 r0, [st]; st.global.b32 [outt], r0;",
          256};
}

TEST(Tma, ASlotMustNotBeReadBeforeItsWait) {
  loadBox("{0, 0}").expectFault(waitFor(full, "0"), "", "slot used before its wait");
}

TEST(Tma, ElementsOutsideTheTensorReadAsZero) {
  Kernel kernel = loadBox("{-4, 27}");
  kernel.map.sizes[0] = 26;
  kernel.expectWords(256, [](int i) {
    int row = 27 + i / 32, column = i % 32 - 4;
    return row < 32 && column >= 0 && column < 26 ? 32 * row + column : 0;
  });
}

TEST(Tma, Swizzles) {
  for (uint32_t code = 1; code <= 3; ++code) {
    uint32_t chunksInRow = 1 << code, wordsInRow = 4 * chunksInRow;
    Kernel kernel = loadBox("{0, 0}");
    kernel.map.swizzle = code;
    kernel.map.box = {wordsInRow, 256 / wordsInRow};
    kernel.expectWords(256, [&](uint32_t i) {
      uint32_t chunk = (i % wordsInRow / 4) ^ (i / 32 % chunksInRow);
      return i / wordsInRow * 32 + chunk * 4 + i % 4;
    });
  }
}

TEST(Tma, ABoxMustBeAlignedAndInBounds) {
  Kernel kernel = loadBox("{0, 0}");
  kernel.expectFault("{0, 0}", "{1, 0}", "the box starts at byte 4");
  kernel.expectFault("[s], [inMap", "[s+64], [inMap", "which is not a multiple of 128");
  kernel.expectFault("[s], [inMap", "[s+7680], [inMap", "out of bounds");
  kernel.map.sizes[1] = 40;
  kernel.expectFault("{0, 0}", "{0, 30}", "at offset 4096 of an allocation of 4096 bytes");
}

TEST(Tma, AMapMustComeFromTheDriver) {
  loadBox("{0, 0}").expectFault("[inMap,", "[in,", "did not come from cuTensorMapEncodeTiled");
  Kernel kernel = loadBox("{0, 0}");
  kernel.map.rank = 1;
  EXPECT_TRUE(mentions(kernel.run(), "it has rank 1, but the copy has rank 2"));
}

TEST(Tma, EachRuleOfAMapIsChecked) {
  alignas(64) char map[192];
  auto reportOf = [&](MapArguments arguments, int misalignment = 0) {
    start();
    int status = arguments.encode(map + misalignment, 1 << 20);
    EXPECT_EQ(status == 0, tric::sim::lastFault().empty());
    return tric::sim::lastFault();
  };
  EXPECT_EQ(reportOf({}), "");
  EXPECT_TRUE(mentions(reportOf({}, 16), "aligned to 64 bytes"));
  EXPECT_TRUE(mentions(reportOf({.type = 16}), "no data type 16"));
  EXPECT_TRUE(mentions(reportOf({.rank = 6}), "rank must be 1 to 5"));
  EXPECT_TRUE(mentions(reportOf({.offset = 8}), "address must be a multiple of 16"));
  EXPECT_TRUE(mentions(reportOf({.sizes = {32, 0}}), "size 1 must be 1 to 2^32"));
  EXPECT_TRUE(mentions(reportOf({.strides = {132}}), "stride of axis 1"));
  EXPECT_TRUE(mentions(reportOf({.strides = {1ull << 40}}), "stride of axis 1"));
  EXPECT_TRUE(mentions(reportOf({.box = {32, 257}}), "box side 1"));
  EXPECT_TRUE(mentions(reportOf({.box = {2, 8}}), "rows must be a multiple of 16 bytes"));
  EXPECT_TRUE(mentions(reportOf({.steps = {1, 9}}), "element stride 1"));
  EXPECT_TRUE(mentions(reportOf({.swizzle = 2}), "more than the swizzle's 64"));
  EXPECT_TRUE(mentions(reportOf({.fill = 1}), "only floats"));
}

// Stores a box that hangs over the tensor's last row, then adds it to the first rows twice.
const Kernel store{R"(
  setp.eq.u32 p0, t, 0; st.shared.b32 [st], t; fence.proxy.async; bar.sync 0;
  @p0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [outMap, {0, 28}], [s];
  @p0 cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [outMap, {0, 0}], [s];
  @p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [out], [s], 1024;
  @p0 cp.async.bulk.commit_group; @p0 cp.async.bulk.wait_group.read 0;
  bar.sync 1; st.shared.b32 [st], 5;)",
                   256};

TEST(Tma, StoresAndReductions) {
  store.expectWords(1024, [](int i) { return i < 256 ? 2 * i : i >= 896 ? i - 896 : 0; });
}

TEST(Tma, AStoreNeedsAFenceBeforeAndAWaitAfter) {
  store.expectFault("fence.proxy.async;", "", "missing proxy fence: this TMA read");
  store.expectFault("read 0", "read 1", "slot refilled while it is still read");
  store.expectFault("read 0;\n  bar.sync 1; st.shared.b32 [st], 5;", "read 1;",
                    "the block exits while");
  store.expectFault("{0, 28}", "{0, -1}", "negative coordinate");
}

TEST(Tma, AStoreIsVisibleOnlyAfterAFullWait) {
  Kernel kernel = store;
  kernel.body += "@p0 ld.global.b32 r0, [out+4]; @p0 st.global.b32 [out+2048], r0;";
  Kernel waiting = kernel;
  waiting.body = replaced(kernel.body, ".read 0", " 0");
  ASSERT_EQ(kernel.run() + waiting.run(), "");
  EXPECT_EQ(kernel.output[512], 0u);
  EXPECT_EQ(waiting.output[512], 2u);
}

// Each block of a pair loads one box for both, then tells the other that it has read them.
const Kernel pair{setUp + R"(
  @p0 mbarrier.init.shared::cta.b64 [s+4104], 1;
  barrier.cluster.arrive; barrier.cluster.wait;
  @p0 mbarrier.arrive.expect_tx.shared::cta.b64 _, [s+4096], 2048;
  mad.lo.u32 r0, block, 1024, s; mul.lo.u32 r1, block, 8;
  @p0 )" + load + ".multicast::cluster [r0], [inMap, {0, r1}], [s+4096], 3;" +
                      waitFor(full, "0") + R"(
  ld.shared.b32 r0, [st]; mad.wide.u32 d0, block, 2048, outt; st.global.b32 [d0], r0;
  xor.b32 r1, block, 1; mapa.shared::cluster.u32 r1, s, r1;
  @p0 mbarrier.arrive.release.cluster.shared::cluster.b64 _, [r1+4104];)" +
                      waitFor(empty, "0"),
                  512, 2, 2};

TEST(Tma, MulticastFillsBothBlocks) {
  pair.expectWords(1024, [](int i) { return i % 512; });
}

TEST(Tma, AClusterNeedsABarrierAtItsStartAndAWaitAtItsEnd) {
  pair.expectFault("barrier.cluster.arrive; barrier.cluster.wait;", "bar.sync 0;",
                   "its initialization");
  pair.expectFault(waitFor(empty, "0"), "", " exit");
  pair.expectFault("[s+4096], 3", "[s+4096], 7", "the cluster has no block of rank 2");
}

} // namespace
