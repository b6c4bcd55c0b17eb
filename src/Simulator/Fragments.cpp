#include "Fragments.h"

#include "Lanewise.h"

#include <cmath>
#include <cstdio>

namespace tric::sim {
namespace {

/// `columns` is a multiple of 8.
TRIC_SIM_USES_FMA void multiply(float *__restrict d, const float *a, const float *b, int rows,
                                int columns, int depth) {
  using Eight = float __attribute__((vector_size(32)));
  for (int row = 0; row < rows; row += 8)
    for (int column = 0; column < columns; column += 8) {
      Eight sums[8] = {};
      for (int k = 0; k < depth; ++k) {
        Eight right;
        std::memcpy(&right, b + k * columns + column, sizeof right);
#pragma GCC unroll 8
        for (int i = 0; i < 8; ++i)
          sums[i] += a[(row + i) * depth + k] * right;
      }
      for (int i = 0; i < 8; ++i)
        std::memcpy(d + (row + i) * columns + column, &sums[i], sizeof(Eight));
    }
}

template <class Bits, class Convert>
void unpackAs(const void *packed, int count, float *values, Convert convert) {
  for (int i = 0; i < count; ++i) {
    Bits bits;
    std::memcpy(&bits, static_cast<const uint8_t *>(packed) + i * sizeof bits, sizeof bits);
    values[i] = convert(bits);
  }
}

/// The index of accumulator `i` of a lane in a row-major matrix.
int accumulatorIndex(int lane, int i, int columns) {
  return (lane / 4 + i / 2 % 2 * 8) * columns + i / 4 * 8 + lane % 4 * 2 + i % 2;
}

} // namespace

void unpackElements(Type type, const void *packed, int count, float *values) {
  switch (type) {
  case Type::F16:
    return unpackAs<uint16_t>(packed, count, values, [](uint32_t x) { return halfToFloat(x); });
  case Type::BF16:
    return unpackAs<uint16_t>(packed, count, values,
                              [](uint32_t x) { return fromCell<float>(x << 16); });
  case Type::TF32:
    return unpackAs<uint32_t>(packed, count, values,
                              [](uint32_t x) { return fromCell<float>(x & ~0x1FFFu); });
  case Type::S8:
    return unpackAs<int8_t>(packed, count, values, std::identity());
  case Type::U8:
    return unpackAs<uint8_t>(packed, count, values, std::identity());
  default:
    return unpackAs<uint8_t>(packed, count, values,
                             [&](uint8_t x) { return decodeFloat(type, x); });
  }
}

void Product::readA(const Warp &warp, std::span<const Operand> registers, Type type) {
  // The four lanes of a group hold 16 consecutive bytes of one row.
  int run = 16 / bytesOf(type);
  float values[8 * 16];
  for (size_t r = 0; r < registers.size(); ++r) {
    unpackElements(type, warp.row<uint32_t>(registers[r]), 8 * run, values);
    for (int group = 0; group < 8; ++group)
      std::copy_n(values + group * run, run, a + (group + r % 2 * 8) * depth + r / 2 * run);
  }
}

void Product::readB(const Warp &warp, std::span<const Operand> registers, Type type) {
  int run = 16 / bytesOf(type);
  float values[8 * 16];
  for (size_t r = 0; r < registers.size(); ++r) {
    unpackElements(type, warp.row<uint32_t>(registers[r]), 8 * run, values);
    for (int group = 0; group < 8; ++group)
      for (int k = 0; k < run; ++k)
        b[(r * run + k) * columns + group] = values[group * run + k];
  }
}

void Product::accumulate(Warp &warp, const Operand *d, Type dType, const Operand *c, Type cType,
                         bool saturates) const {
  // A sum of 32 products of bytes is exact in a float.
  float sums[maxRows * maxColumns];
  multiply(sums, a, b, rows, columns, depth);
  int numAccumulators = rows * columns / warpSize;

  // A result may be the register of another accumulator's addend, so all are read first.
  uint32_t results[maxRows * maxColumns / warpSize][warpSize];
  for (int i = 0; i < numAccumulators; ++i) {
    static constexpr uint32_t zeros[warpSize] = {};
    const uint32_t *addends = c ? warp.row<uint32_t>(c[cType == Type::F16 ? i / 2 : i]) : zeros;
    for (int lane = 0; lane < warpSize; ++lane) {
      float sum = sums[accumulatorIndex(lane, i, columns)];
      if (dType == Type::S32) {
        int64_t total = int64_t(sum) + int32_t(addends[lane]);
        results[i][lane] = saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total;
        continue;
      }
      sum += cType == Type::F16 ? halfToFloat(addends[lane] >> i % 2 * 16)
                                : fromCell<float>(addends[lane]);
      results[i][lane] = dType == Type::F16 ? encodeFloat(Type::F16, sum) << i % 2 * 16
                         : std::isnan(sum)  ? 0x7FFFFFFF
                                            : toCell(sum);
    }
  }
  for (int i = 0; i < numAccumulators && dType != Type::F16; ++i)
    writeRow(warp.resultRow<uint32_t>(d[i]), results[i], allLanes);
  for (int i = 0; i < numAccumulators && dType == Type::F16; i += 2)
    for (int lane = 0; lane < warpSize; ++lane)
      warp.set(d[i / 2], lane, results[i][lane] | results[i + 1][lane]);
}

bool isMatrixProduct(Type accumulator, Type a, Type b) {
  auto isByte = [](Type type) { return type == Type::S8 || type == Type::U8; };
  auto isFloat8 = [](Type type) { return type == Type::E4M3 || type == Type::E5M2; };
  if (accumulator == Type::S32)
    return isByte(a) && isByte(b);
  if ((isFloat8(a) && isFloat8(b)) || (a == Type::F16 && b == a))
    return accumulator == Type::F32 || accumulator == Type::F16;
  return accumulator == Type::F32 && a == b && (a == Type::BF16 || a == Type::TF32);
}

MatrixShape parseShape(std::string_view text) {
  MatrixShape shape;
  if (std::sscanf(std::string(text).c_str(), "m%3dn%3dk%3d", &shape.m, &shape.n, &shape.k) != 3)
    return {};
  return shape;
}

} // namespace tric::sim
