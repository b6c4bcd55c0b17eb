// Divergence, calls, locks and deadlocks.

#include "Harness.h"

#include <set>

using namespace tric::sim::test;

namespace {

TEST(Control, LanesLeaveALoopApartAndMeetAgain) {
  Kernel kernel{R"(
    mov.b32 r0, 0; mov.b32 r1, 0;
    bra check;
    done: shfl.sync.bfly.b32 r0, r0, 31, 31, -1; st.global.b32 [outt], r0; ret;
    again: add.s32 r1, r1, 1; add.s32 r0, r0, r1;
    check: setp.lt.u32 p0, r1, t; @p0 bra again;
    bra done;)"};
  kernel.expectWords(32, [](int t) { return (31 - t) * (32 - t) / 2; });
}

TEST(Control, CallsScopesAndTables) {
  Kernel kernel{R"(
    { .param .b32 x; .param .b32 y; st.param.b32 [x], t;
      call.uni (y), lookUp, (x); ld.param.b32 r0, [y]; }
    { .reg .b32 r0; again: mov.b32 r0, 5; }
    { bra again; mov.b32 r0, 6; again: }
    st.global.b32 [outt], r0;)"};
  kernel.declarations = R"(
    .const .align 4 .b32 table[2] = {10, 20};
    .func (.param .b32 result) lookUp(.param .b32 index) {
      .reg .b32 r<2>;
      ld.param.b32 r0, [index]; rem.u32 r0, r0, 3;
      cases: .branchtargets small, small, large;
      brx.idx r0, cases;
      large: st.param.b32 [result], 99; ret;
      small: mov.u32 r1, table; mad.lo.u32 r1, r0, 4, r1; ld.const.b32 r1, [r1];
      st.param.b32 [result], r1; ret;
    })";
  kernel.expectWords(32, [](int t) { return t % 3 == 2 ? 99 : 10 + t % 3 * 10; });
}

const std::string lock = R"(
  spin: atom.acquire.gpu.global.cas.b32 r0, [out+4], 0, 1; setp.ne.u32 p0, r0, 0; @p0 bra spin;
  ld.global.b32 r1, [out]; add.s32 r1, r1, 1; st.global.b32 [out], r1;
  atom.release.gpu.global.exch.b32 r0, [out+4], 0;)";

TEST(Control, EveryThreadOfEveryBlockGetsALock) {
  Kernel{lock, 64, 6}.expectWords(1, [](int) { return 384; });
}

TEST(Control, ALockThatIsNeverReleasedIsADeadlock) {
  Kernel kernel{replaced(lock, "[out+4], 0;", "[out+4], 1;"), 1, 2};
  EXPECT_TRUE(mentions(kernel.run(), "spinning on memory that nothing changes"));
}

TEST(Control, TheSeedDecidesTheOrderOfWarps) {
  Kernel kernel{"atom.global.add.u32 r0, [out+4092], 1; st.global.b32 [outt], r0;", 256};
  std::set<std::vector<uint32_t>> outcomes;
  kernel.forEachSchedule([&](Kernel &first) {
    Kernel second = first;
    ASSERT_EQ(first.run() + second.run(), "");
    EXPECT_EQ(first.output, second.output);
    outcomes.insert(first.output);
  });
  EXPECT_GT(outcomes.size(), 4u);
}

// The third warp exits; the first hands a word to each thread of the second.
const Kernel handOver{R"(
  setp.ge.u32 p0, t, 64; @p0 exit;
  setp.ge.u32 p0, t, 32; @p0 bra take;
  st.shared.b32 [st+128], t; bar.arrive 1, 64; ret;
  take:
  .loc 1 7 3
  bar.sync 1, 64;
  ld.shared.b32 r0, [st]; st.global.b32 [outt+-128], r0;)",
                      96};

TEST(Control, NamedBarriersWorkAfterOthersExit) {
  handOver.expectWords(32, [](int t) { return t; });
}

TEST(Control, ADeadlockSaysWhatEachWarpWaitsFor) {
  handOver.expectFault("bar.arrive 1, 64", "bar.sync 2, 64", "error: deadlock");
  handOver.expectFault("bar.arrive 1, 64", "bar.sync 2, 64",
                       "kernel.tri:7:3: note: warp 1 of block (0, 0, 0): waiting at barrier 1, "
                       "which has 32 of 64 threads");
  handOver.expectFault("bar.arrive 1, 64", "bar.sync 2, 64",
                       "warp 0 of block (0, 0, 0): waiting at barrier 2");
}

TEST(Control, ABarrierNeedsOneCountAndAWholeWarp) {
  handOver.expectFault("bar.arrive 1, 64", "bar.arrive 1, 96", "but those already there expect");
  handOver.expectFault("bar.arrive", "setp.eq.u32 p1, t, 0; @p1 bar.arrive", "must all run");
}

TEST(Control, OnlyAnUnalignedBarrierMayBeReachedInTwoPlaces) {
  Kernel kernel{R"(
    st.shared.b32 [st], t; setp.lt.u32 p0, t, 7; @p0 bra other;
    barrier.sync 0; bra join;
    other: barrier.sync 0;
    join: ld.shared.b32 r0, [s+252]; st.global.b32 [outt], r0;)",
                64};
  kernel.expectWords(64, [](int) { return 63; });
  kernel.expectFault("barrier.sync", "bar.sync", "waiting for the other lanes of the warp");
}

TEST(Control, RegistersThatNobodyGivesBackAreADeadlock) {
  Kernel kernel{R"(
    setp.lt.u32 p0, t, 128;
    @p0 setmaxnreg.dec.sync.aligned.u32 40;
    @!p0 setmaxnreg.inc.sync.aligned.u32 232;
    bar.sync 0; st.global.b32 [outt], 1;)",
                384};
  kernel.expectWords(384, [](int) { return 1; });
  kernel.expectFault("232", "240", "waiting for 240 registers");
}

TEST(Control, ATrapIsAFault) { EXPECT_TRUE(mentions(Kernel{"trap;"}.run(), "the kernel trapped")); }

} // namespace
