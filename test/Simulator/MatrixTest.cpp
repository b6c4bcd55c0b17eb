// The tensor cores' fragments and shared layouts, and the waits that wgmma needs.

#include "Harness.h"

#include <bit>
#include <cstring>

using namespace tric::sim::test;

namespace {

int valueOfA(int row, int k) { return (row * 7 + k * 3 + row * k) % 5 - 2; }
int valueOfB(int column, int k) { return (column * 5 + k * 2 + column / 8 + k * k) % 3 - 1; }

int product(int row, int column, int depth) {
  int sum = 0;
  for (int k = 0; k < depth; ++k)
    sum += valueOfA(row, k) * valueOfB(column, k);
  return sum;
}

struct Element {
  std::string name;
  int bytes;
  /// The bits of 1 and 2.
  uint32_t one, two;

  bool isInteger() const { return name == "s8"; }
  void put(std::vector<uint32_t> &words, int byte, int value) const {
    uint32_t magnitude = value == 0 ? 0 : value * value == 1 ? one : two;
    uint32_t bits = isInteger() ? value : magnitude | uint32_t(value < 0) << (8 * bytes - 1);
    std::memcpy(reinterpret_cast<char *>(words.data()) + byte, &bits, bytes);
  }
  uint32_t result(int value) const {
    return isInteger() ? value : std::bit_cast<uint32_t>(float(value));
  }
};

const Element elements[] = {{"f16", 2, 0x3C00, 0x4000},
                            {"bf16", 2, 0x3F80, 0x4000},
                            {"e4m3", 1, 0x38, 0x40},
                            {"e5m2", 1, 0x3C, 0x40},
                            {"s8", 1, 1, 2},
                            {"tf32", 4, 0x3F800000, 0x40000000}};

/// Copies the whole input to shared memory.
const std::string stage = R"(
  mov.b32 r60, t; mov.b32 r61, %ntid.x;
  copy: mad.wide.u32 d7, r60, 4, in; ld.global.b32 r62, [d7];
  mad.lo.u32 r63, r60, 4, s; st.shared.b32 [r63], r62;
  add.u32 r60, r60, r61; setp.lt.u32 p7, r60, 3072; @p7 bra copy;
  fence.proxy.async; bar.sync 0;
)";

TEST(Matrix, MmaOfMatricesFromLdmatrix) {
  for (const Element &element : elements) {
    SCOPED_TRACE(element.name);
    int depth = 32 / element.bytes;
    std::string sum = element.isInteger() ? "s32" : "f32";
    // Rows of 32 bytes: 16 of A, then the 8 columns of B.
    Kernel kernel{stage + R"(
      and.b32 r8, t, 15; shr.u32 r9, t, 4; mad.lo.u32 r8, r8, 32, s; mad.lo.u32 r8, r9, 16, r8;
      ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r0, r1, r2, r3}, [r8];
      and.b32 r8, t, 7; shr.u32 r9, t, 3; mad.lo.u32 r8, r8, 32, s; mad.lo.u32 r8, r9, 16, r8;
      ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r4, r5}, [r8+512];
      mma.sync.aligned.m16n8k)" +
                      std::to_string(depth) + ".row.col." + sum + "." + element.name + "." +
                      element.name + "." + sum + R"(
        {r0, r1, r2, r3}, {r0, r1, r2, r3}, {r4, r5}, {0, 0, 0, 0};
      mad.wide.u32 d0, t, 8, out; st.global.v2.b32 [d0], {r0, r1};
      st.global.v2.b32 [d0+256], {r2, r3};)",
                  32, 1, 1, 12288};
    kernel.input.resize(3072);
    for (int line = 0; line < 24; ++line)
      for (int k = 0; k < depth; ++k)
        element.put(kernel.input, 32 * line + k * element.bytes,
                    line < 16 ? valueOfA(line, k) : valueOfB(line - 16, k));
    kernel.expectWords(128, [&](int i) { return element.result(product(i / 8, i % 8, depth)); });
  }
}

TEST(Matrix, MmaOfDoubles) {
  // A[g][t] = 4 g + t, B[t][g] = 4 g + t, and C is 1.
  Kernel kernel{R"(
    cvt.rn.f64.u32 d0, t;
    mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d1, d2}, {d0}, {d0}, {1.0, 1.0};
    cvt.rzi.u32.f64 r0, d1; cvt.rzi.u32.f64 r1, d2;
    mad.wide.u32 d0, t, 8, out; st.global.v2.b32 [d0], {r0, r1};)"};
  kernel.expectWords(64, [](int i) {
    int sum = 1;
    for (int k = 0; k < 4; ++k)
      sum += (i / 8 * 4 + k) * (i % 8 * 4 + k);
    return sum;
  });
}

TEST(Matrix, TransposingMoves) {
  Kernel kernel{R"(
    mad.lo.u32 r0, t, 0x20002, 0x10000; mad.lo.u32 r1, t, 16, s;
    stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [r1], {r0};
    ld.shared.b32 r2, [st]; st.global.b32 [outt], r2;
    ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {r2}, [r1]; st.global.b32 [outt+128], r2;)"};
  kernel.expectWords(64, [](int i) {
    auto at = [&](int index) { return i < 32 ? index % 8 * 8 + index / 8 : index - 64; };
    return at(2 * i) | at(2 * i + 1) << 16;
  });
}

/// Where the manual's canonical layouts put an element. A span of 16 bytes is no swizzle.
struct Layout {
  int span;
  bool isTransposed;

  int leading() const { return isTransposed && span > 16 ? 16 * span : 1024; }
  int stride() const { return 8 * span; }
  int byteOf(int line, int k, int bytes) const {
    int along = (isTransposed ? line : k) * bytes, across = isTransposed ? k : line;
    bool swaps = isTransposed && span == 16;
    int byte = across % 8 * span + along % span + across / 8 * (swaps ? leading() : stride()) +
               along / span * (swaps ? stride() : leading());
    return byte ^ (byte / 128 % (span / 16) * 16);
  }
  std::string descriptor(uint64_t address) const {
    uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    return std::to_string(address / 16 | leading() / 16 << 16 | uint64_t(stride() / 16) << 32 |
                          mode << 62);
  }
};

const std::string accumulators = "{r0, r1, r2, r3, r4, r5, r6, r7}";

/// One m64n16 wgmma twice over, with A at shared byte 0 and B at 8192.
Kernel warpgroupProduct(const Element &element, Layout layout) {
  int depth = 32 / element.bytes;
  std::string transposes = layout.isTransposed ? ", 1, 1" : ", 0, 0";
  auto wgmma = [&](const std::string &keeps) {
    return "wgmma.mma_async.sync.aligned.m64n16k" + std::to_string(depth) +
           (element.isInteger() ? ".s32." : ".f32.") + element.name + "." + element.name + " " +
           accumulators + ", " + layout.descriptor(1024) + ", " + layout.descriptor(1024 + 8192) +
           ", " + keeps + (element.isInteger() ? "" : ", 1, 1") +
           (element.bytes == 2 ? transposes : "") + "; wgmma.commit_group.sync.aligned;\n";
  };
  Kernel kernel{stage + "wgmma.fence.sync.aligned;" + wgmma("0") + wgmma("1") + R"(
    mov.b32 r8, r7;
    wgmma.wait_group.sync.aligned 0;
    mad.wide.u32 d0, t, 32, out; st.global.v4.b32 [d0+16], {r4, r5, r6, r8};
    st.global.v4.b32 [d0], {r0, r1, r2, r3};
    st.shared.b32 [st+8192], 0;)",
                128, 1, 1, 12288};
  kernel.input.resize(3072);
  for (int k = 0; k < depth; ++k) {
    for (int row = 0; row < 64; ++row)
      element.put(kernel.input, layout.byteOf(row, k, element.bytes), valueOfA(row, k));
    for (int column = 0; column < 16; ++column)
      element.put(kernel.input, 8192 + layout.byteOf(column, k, element.bytes),
                  valueOfB(column, k));
  }
  return kernel;
}

TEST(Matrix, WgmmaOfEveryTypeAndLayout) {
  for (const Element &element : elements)
    for (int span : {16, 32, 64, 128})
      for (int isTransposed = 0; isTransposed <= (element.bytes == 2); ++isTransposed) {
        SCOPED_TRACE(testing::Message() << element.name << " " << span << " " << isTransposed);
        warpgroupProduct(element, {span, isTransposed == 1}).expectWords(1024, [&](int word) {
          int t = word / 8, i = word % 8;
          int row = t / 32 * 16 + t % 32 / 4 + i % 4 / 2 * 8,
              column = i / 4 * 8 + t % 4 * 2 + i % 2;
          return element.result(2 * product(row, column, 32 / element.bytes));
        });
      }
}

TEST(Matrix, WgmmaCanNegateAnOperand) {
  // The second product then cancels the first.
  Kernel kernel = warpgroupProduct(elements[0], {128, false});
  kernel.body = replaced(kernel.body, ", 1, 1, 1, 0, 0;", ", 1, 1, -1, 0, 0;");
  kernel.output.assign(1024, 1);
  kernel.expectWords(1024, [](int) { return 0; });
}

TEST(Matrix, AnAccumulatorMustNotBeUsedBeforeItsWait) {
  Kernel kernel = warpgroupProduct(elements[0], {128, false});
  kernel.expectFault("aligned 0;", "aligned 1;", "accumulator used before its wait");
  kernel.expectFault("mov.b32 r8, r7;", "add.f32 r8, r7, r7;", "accumulator used before its wait");
  kernel.expectFault("mov.b32 r8, r7;", "mov.b32 r8, r7; st.global.b32 [outt], r8;",
                     "accumulator used before its wait");
}

TEST(Matrix, OperandsMustNotChangeBeforeTheWait) {
  Kernel kernel = warpgroupProduct(elements[0], {128, false});
  kernel.expectFault("mov.b32 r8, r7;", "bar.sync 0; st.shared.b32 [st+8192], 0;",
                     "slot refilled while it is still read");
  kernel.expectFault("mov.b32 r8, r7;",
                     "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 " + accumulators +
                         ", {r10, r11, r12, r13}, 64, 1, 1, 1, 0; mov.b32 r11, 0;",
                     "operand overwritten before its wait");
}

TEST(Matrix, WgmmaNeedsItsFences) {
  Kernel kernel = warpgroupProduct(elements[0], {128, false});
  kernel.expectFault("fence.proxy.async;", "", "missing proxy fence: this wgmma read");
  kernel.expectFault("wgmma.fence.sync.aligned;", "", "must follow a wgmma.fence");
}

} // namespace
