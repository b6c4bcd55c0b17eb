#include "Compare.h"

#include <cmath>

namespace tric {
namespace {

struct Tolerance {
  /// A rounding or two for the narrow floats. `f32` leaves room for long sums.
  double relative = 0;
  /// The step between subnormals, which no relative tolerance covers.
  double least = 0;
};

Tolerance toleranceOf(ElementType type) {
  switch (type) {
  case ElementType::F8E5M2:
    return {0x1p-2, 0x1p-16};
  case ElementType::F8E4M3:
    return {0x1p-3, 0x1p-9};
  case ElementType::BF16:
    return {0x1p-6, 0x1p-133};
  case ElementType::F16:
    return {0x1p-8, 0x1p-24};
  case ElementType::F32:
    return {0x1p-10, 0x1p-149};
  case ElementType::F64:
    return {0x1p-30, 0x1p-1074};
  default:
    return {};
  }
}

/// The mean magnitude of a sample of the elements from `begin` to `end`, but for zeros and those
/// that are not finite.
double typicalMagnitude(const Array &array, size_t begin, size_t end) {
  constexpr size_t samples = 1 << 16;
  double mean = 0, count = 0;
  for (size_t i = begin; i < std::min(end, array.size()); i += (end - begin) / samples | 1)
    if (double number = array.numberAt(i); std::isfinite(number) && number != 0)
      mean += (std::abs(number) - mean) / ++count;
  return mean;
}

std::optional<size_t> firstDifference(const Array &expected, const Array &actual, double noise) {
  if (expected.bytes == actual.bytes)
    return std::nullopt;
  constexpr size_t neighbours = 64;
  Tolerance tolerance = toleranceOf(expected.type);
  double overall = typicalMagnitude(expected, 0, expected.size());
  auto isClose = [&](size_t i) {
    double a = expected.numberAt(i), b = actual.numberAt(i);
    if (!std::isfinite(a))
      return std::isnan(a) && std::isnan(b);
    // Some rows may be far larger than the rest, as the first ones of causal attention are.
    double excess = std::abs(a - b) - std::max(tolerance.relative * std::abs(a), tolerance.least);
    size_t first = i - i % neighbours;
    return excess <= noise * overall ||
           excess <= noise * typicalMagnitude(expected, first, first + neighbours);
  };
  for (size_t i = 0, count = expected.size(); i < count; ++i)
    if (expected.bitsAt(i) != actual.bitsAt(i) && !(isFloat(expected.type) && isClose(i)))
      return i;
  return std::nullopt;
}

} // namespace

llvm::Error compareOutputs(const plan::EntryPoint &entry, std::span<const Array> expected,
                           std::span<const Array> actual) {
  // A sum that cancels keeps the error of its terms, and those may have passed through the
  // narrowest type that the kernel takes.
  double noise = 0;
  for (const plan::Parameter &parameter : entry.parameters)
    if (parameter.isMemory())
      noise = std::max(noise, std::min(2 * toleranceOf(parameter.type).relative, 0x1p-5));
  for (size_t i = 0; i < expected.size(); ++i)
    if (std::optional<size_t> at = firstDifference(expected[i], actual[i], noise))
      return llvm::createStringError("wrong result: element %zu of '%s' is %.9g, not %.9g", *at,
                                     entry.parameters[i].name.c_str(), actual[i].numberAt(*at),
                                     expected[i].numberAt(*at));
  return llvm::Error::success();
}

} // namespace tric
