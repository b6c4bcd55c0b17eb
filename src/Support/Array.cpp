#include "tric/Support/Array.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <unistd.h>

using llvm::APFloat;

namespace tric {
namespace {

const llvm::fltSemantics &semanticsOf(ElementType type) {
  switch (type) {
  case ElementType::F8E4M3:
    return APFloat::Float8E4M3FN();
  case ElementType::F8E5M2:
    return APFloat::Float8E5M2();
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

uint64_t floatBits(double value, ElementType type) {
  if (type == ElementType::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == ElementType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (byteWidth(type) == 1) {
    double largest = type == ElementType::F8E4M3 ? 448 : 57344;
    value = std::clamp(value, -largest, largest);
  }
  APFloat number(value);
  bool inexact;
  number.convert(semanticsOf(type), APFloat::rmNearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

uint64_t integerBits(double value, ElementType type) {
  llvm::APSInt integer(8 * byteWidth(type), isUnsigned(type));
  bool exact;
  APFloat(value).convertToInteger(integer, APFloat::rmTowardZero, &exact);
  return integer.getZExtValue();
}

/// Rounds once, which a detour through `double` would not do for an integer of over 53 bits.
uint64_t floatBitsOfInteger(uint64_t bits, ElementType from, ElementType to) {
  APFloat number(semanticsOf(to));
  number.convertFromAPInt(llvm::APInt(64, bits), isSigned(from), APFloat::rmNearestTiesToEven);
  return number.bitcastToAPInt().getZExtValue();
}

} // namespace

llvm::Expected<Array> Array::make(ElementType type, std::vector<int64_t> shape) {
  uint64_t bytes = byteWidth(type);
  for (int64_t size : shape)
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  if (bytes / sysconf(_SC_PAGESIZE) >= static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)))
    return llvm::createStringError("an array of shape " + formatShape(shape) +
                                   " does not fit in this machine's memory");
  return Array{type, std::move(shape), std::vector<char>(bytes)};
}

uint64_t Array::bitsAt(size_t index) const {
  uint64_t bits = 0;
  int width = byteWidth(type);
  std::memcpy(&bits, &bytes[index * width], width);
  return isSigned(type) ? llvm::SignExtend64(bits, 8 * width) : bits;
}

void Array::setBits(size_t index, uint64_t bits) {
  int width = byteWidth(type);
  std::memcpy(&bytes[index * width], &bits, width);
}

double Array::numberAt(size_t index) const {
  uint64_t bits = bitsAt(index);
  if (type == ElementType::Bool)
    return bits != 0;
  if (isInteger(type))
    return isSigned(type) ? static_cast<double>(static_cast<int64_t>(bits)) : bits;
  if (type == ElementType::F64)
    return std::bit_cast<double>(bits);
  if (type == ElementType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return APFloat(semanticsOf(type), llvm::APInt(8 * byteWidth(type), bits)).convertToDouble();
}

void Array::setNumber(size_t index, double value) {
  setBits(index, isFloat(type)     ? floatBits(value, type)
                 : isInteger(type) ? integerBits(value, type)
                                   : value != 0);
}

llvm::Expected<Array> Array::convertedTo(ElementType to) const {
  if (to == type)
    return *this;
  llvm::Expected<Array> result = make(to, shape);
  for (size_t i = 0, count = size(); result && i < count; ++i) {
    if (isInteger(type) && isInteger(to))
      result->setBits(i, bitsAt(i));
    else if (isInteger(type) && isFloat(to) && byteWidth(to) > 1)
      result->setBits(i, floatBitsOfInteger(bitsAt(i), type, to));
    else
      result->setNumber(i, numberAt(i));
  }
  return result;
}

Array Array::reversedAxes() const {
  Array result{type, {shape.rbegin(), shape.rend()}, std::vector<char>(bytes.size())};
  for (size_t from = 0, count = size(); from < count; ++from) {
    size_t rest = from, to = 0;
    for (int64_t side : result.shape) {
      to = to * side + rest % side;
      rest /= side;
    }
    result.setBits(to, bitsAt(from));
  }
  return result;
}

std::string formatShape(const std::vector<int64_t> &shape) {
  std::string text;
  for (int64_t size : shape)
    text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

} // namespace tric
