// Turns a function of one lane's values into a handler that the compiler can vectorize.
//
// The common instructions are made this way. The function runs in all 32 lanes, active or not, so
// it must be cheap and defined for any input. The rest use `Scalar`, which compiles much faster.

#ifndef TRIC_SIMULATOR_LANEWISE_H
#define TRIC_SIMULATOR_LANEWISE_H

#include "Machine.h"

/// Builds a function a second time for the x86 processors that have a fused multiply-add.
#if defined(__x86_64__) && defined(__GLIBC__)
#define TRIC_SIM_USES_FMA __attribute__((target_clones("fma", "default")))
#else
#define TRIC_SIM_USES_FMA
#endif

namespace tric::sim {

template <class T>
using Cell = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
T fromCell(Cell<T> cell) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(cell);
  else
    return static_cast<T>(cell);
}

template <class T>
Cell<T> toCell(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<Cell<T>>(value);
  else
    return static_cast<Cell<T>>(value);
}

/// `1 << lane`, as a table because a vector unit may lack shifts by different counts.
inline constexpr std::array<Mask, warpSize> laneBits = [] {
  std::array<Mask, warpSize> bits = {};
  for (int lane = 0; lane < warpSize; ++lane)
    bits[lane] = 1u << lane;
  return bits;
}();

template <class C>
[[gnu::noinline]] void writeRow(C *row, const C *values, Mask active) {
  if (active == allLanes)
    std::memmove(row, values, sizeof(C) * warpSize);
  else
    for (int lane : Lanes(active))
      row[lane] = values[lane];
}

template <class Function, class Result, class... Sources, size_t... Index>
void runLanewise(Warp &warp, const Instruction &instruction, Mask active,
                 std::index_sequence<Index...>) {
  Cell<Result> values[warpSize];
  [&](const Cell<Sources> *...rows) {
    for (int lane = 0; lane < warpSize; ++lane)
      values[lane] = toCell<Result>(Function{}(fromCell<Sources>(rows[lane])...));
  }(warp.row<Cell<Sources>>(instruction.operands[1 + Index])...);
  writeRow(warp.resultRow<Cell<Result>>(instruction.operands[0]), values, active);
}

template <class Result, class... Sources, class Function>
Handler lanewise(Function) {
  return [](Warp &warp, const Instruction &instruction, Mask active) {
    runLanewise<Function, Result, Sources...>(warp, instruction, active,
                                              std::index_sequence_for<Sources...>());
  };
}

/// For a binary operation whose low bits do not depend on signedness or on the higher bits.
template <class Function>
Handler wrapping(Type type, Function function) {
  return bytesOf(type) == 8 ? lanewise<uint64_t, uint64_t, uint64_t>(function)
                            : lanewise<uint32_t, uint32_t, uint32_t>(function);
}

/// Calls `make` with a zero of the C++ type for a 16-, 32- or 64-bit integer type.
template <class Make>
Handler forIntegerType(Type type, Make make) {
  if (bytesOf(type) == 8)
    return isSigned(type) ? make(int64_t()) : make(uint64_t());
  if (bytesOf(type) == 4)
    return isSigned(type) ? make(int32_t()) : make(uint32_t());
  return isSigned(type) ? make(int16_t()) : make(uint16_t());
}

} // namespace tric::sim

#endif
