// Races, bounds and alignment of ordinary accesses and of cp.async, and the counters.

#include "Harness.h"

using namespace tric::sim::test;

namespace {

const Kernel reverse{R"(
  .loc 1 3 5
  ld.global.b32 r0, [int];
  .loc 1 4 5
  st.shared.b32 [st], r0;
  bar.sync 0; /* full */
  .loc 1 5 9
  mad.lo.s32 r1, t, -4, s; ld.shared.b32 r2, [r1+252];
  bar.sync 1; /* empty */
  st.shared.b32 [st], 77;
  st.global.b32 [outt], r2;)",
                     64};

TEST(Memory, BarriersOrderSharedAccesses) {
  reverse.expectWords(64, [](int t) { return 63 - t; });
}

TEST(Memory, AMissingBarrierIsARace) {
  reverse.expectFault("bar.sync 0;", "", "error: shared-memory race");
  reverse.expectFault("bar.sync 1;", "", "st.shared.b32 [st], 77;");
  reverse.expectFault("bar.sync 0;", "bar.warp.sync -1;", "error: shared-memory race");
}

TEST(Memory, ARaceNamesBothSourceLinesAndBothPtxLines) {
  for (const char *part :
       {"kernel.tri:4:5: ", "kernel.tri:5:9: ", "ptx:18: st.shared.b32 [st], r0;",
        "ptx:21: mad.lo.s32 r1, t, -4, s; ld.shared.b32"})
    reverse.expectFault("bar.sync 0;", "", part);
}

TEST(Memory, LanesOfOneWarpRaceToo) {
  Kernel kernel{"st.shared.b32 [st], t; bar.warp.sync -1; ld.shared.b32 r0, [s+8];"
                "st.global.b32 [outt], r0;"};
  kernel.expectWords(32, [](int) { return 2; });
  kernel.expectFault("bar.warp.sync -1;", "", "shared-memory race");
}

TEST(Memory, ReplicasMayWriteTheSameValue) {
  Kernel kernel{"and.b32 r0, t, 3; add.u32 r1, r0, s; st.shared.b8 [r1], r0; bar.sync 0;"
                "ld.shared.b32 r0, [s]; st.global.b32 [outt], r0;",
                128};
  kernel.expectWords(128, [](int) { return 0x03020100; });
  kernel.expectFault("[r1], r0", "[r1], t", "shared-memory race");
}

TEST(Memory, SharedAtomicsRaceOnlyWithOrdinaryAccesses) {
  Kernel kernel{"st.shared.b32 [s], 0; bar.sync 0; atom.shared.add.u32 r0, [s], 1; bar.sync 1;"
                "ld.shared.b32 r0, [s]; st.global.b32 [outt], r0;",
                64};
  kernel.expectWords(64, [](int) { return 64; });
  kernel.expectFault("bar.sync 0;", "", "shared-memory race");
  kernel.expectFault("bar.sync 1;", "", "shared-memory race");
}

TEST(Memory, AFlagOrdersWhatItReleases) {
  Kernel kernel{R"(
    st.shared.b32 [s], 0; bar.sync 0;
    setp.eq.u32 p0, t, 32; @p0 st.shared.b32 [s+4], 5; @p0 st.release.cta.shared.b32 [s], 1;
    spin: ld.acquire.cta.shared.b32 r0, [s]; setp.eq.u32 p1, r0, 0; @p1 bra spin;
    ld.shared.b32 r0, [s+4]; st.global.b32 [outt], r0;)",
                64};
  kernel.expectWords(64, [](int) { return 5; });
  kernel.expectFault("st.release", "st.relaxed", "shared-memory race");
}

TEST(Memory, AccessesMustBeInBounds) {
  reverse.expectFault("[int]", "[int+3844]", "kernel.tri:3:5: error: out of bounds: thread 63");
  reverse.expectFault("[outt]", "[outt+-4]", "it is at offset -4 of an allocation of 4096 bytes");
  reverse.expectFault("[st], r0", "[st+7940], r0", "it is at offset 8192 of 8192 bytes");
  reverse.expectFault("[int]", "[0]", "it is not device memory");
}

TEST(Memory, AccessesMustBeAligned) {
  reverse.expectFault("[int]", "[int+2]", "error: misaligned access");
  reverse.expectFault("st.shared.b32 [st], r0", "st.shared.v2.b32 [st], {r0, r0}",
                      "which is not a multiple of 8");
}

// Two groups, of which the second is cut short and filled with zeros.
const Kernel copies{R"(
  cp.async.ca.shared.global [st], [int], 4; cp.async.commit_group;
  cp.async.ca.shared.global [st+256], [int+2048], 4, 1; cp.async.commit_group;
  cp.async.wait_group 1; bar.sync 0;
  mad.lo.s32 r1, t, -4, s; ld.shared.b32 r0, [r1+252];
  cp.async.wait_group 0; bar.sync 1;
  ld.shared.b32 r2, [r1+508];
  cp.async.ca.shared.global [st], [int], 4;
  mad.lo.u32 r0, r2, 1000, r0; st.global.b32 [outt], r0;)",
                    64};

TEST(Memory, AsyncCopiesArriveByGroup) {
  copies.expectWords(64, [](int t) { return 1001 * (63 - t); });
}

TEST(Memory, AnAsyncCopyNeedsItsWaitAndABarrier) {
  copies.expectFault("wait_group 1", "wait_group 2", "slot used before its wait");
  copies.expectFault("bar.sync 0;", "", "error: slot ");
}

TEST(Memory, AnAsyncCopyReadsGlobalMemoryLate) {
  Kernel kernel{"cp.async.ca.shared.global [st], [int], 4; st.global.b32 [int], 99;"
                "cp.async.wait_all; ld.shared.b32 r0, [st]; st.global.b32 [outt], r0;"};
  EXPECT_EQ(kernel.run(), "");
  EXPECT_EQ(kernel.output[5], 99u);
}

TEST(Memory, AsyncCopiesCanSignalAnMBarrier) {
  Kernel kernel{R"(
    setp.eq.u32 p0, t, 0; @p0 mbarrier.init.shared.b64 [s+1024], 64; bar.sync 0;
    cp.async.ca.shared.global [st], [int], 4;
    cp.async.mbarrier.arrive.noinc.shared.b64 [s+1024];
    wait: mbarrier.test_wait.parity.shared.b64 p1, [s+1024], 0; @!p1 bra wait;
    ld.shared.b32 r0, [s+252]; st.global.b32 [outt], r0;)",
                64};
  kernel.expectWords(64, [](int) { return 63; });
  kernel.expectFault("wait: mbarrier.test_wait.parity.shared.b64 p1, [s+1024], 0; @!p1 bra wait;",
                     "", "error: slot ");
}

TEST(Memory, CountersShowSectorsAndBankConflicts) {
  Kernel kernel{R"(
    .loc 1 1 1
    ld.global.b32 r0, [int];
    .loc 1 2 1
    mad.wide.u32 d0, t, 64, in; ld.global.b32 r0, [d0];
    .loc 1 3 1
    mad.lo.u32 r1, t, 16, s; ld.shared.v4.b32 {r2, r3, r4, r5}, [r1]; ld.shared.b32 r0, [s];
    .loc 1 4 1
    ld.shared.b32 r0, [r1];
    .loc 1 5 1
    mad.lo.u32 r1, t, 128, s; ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r2, r3}, [r1];)",
                64};
  kernel.options.counters = true;
  ASSERT_EQ(kernel.run(), "");
  EXPECT_EQ(
      tric::sim::counterReport(),
      "global requests   sectors  sectors/request  shared requests  bank conflicts  line\n"
      "              2         8             4.00                0               0  kernel.tri:1\n"
      "              2        64            32.00                0               0  kernel.tri:2\n"
      "              0         0             0.00                4               0  kernel.tri:3\n"
      "              0         0             0.00                2               6  kernel.tri:4\n"
      "              0         0             0.00                2              28  "
      "kernel.tri:5\n");
}

} // namespace
