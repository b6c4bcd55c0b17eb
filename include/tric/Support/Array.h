// A dense array in host memory.

#ifndef TRIC_SUPPORT_ARRAY_H
#define TRIC_SUPPORT_ARRAY_H

#include "tric/Support/ElementType.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tric {

struct Array {
  ElementType type = ElementType::F32;
  std::vector<int64_t> shape;
  /// The elements, in row-major order.
  std::vector<char> bytes;

  /// An array of zeros. It fails if that would not fit in this machine's memory.
  static llvm::Expected<Array> make(ElementType type, std::vector<int64_t> shape);

  size_t size() const { return bytes.size() / byteWidth(type); }
  /// An element's bits, extended to 64 by the sign if the type is a signed integer.
  uint64_t bitsAt(size_t index) const;
  void setBits(size_t index, uint64_t bits);
  double numberAt(size_t index) const;
  /// Converts as the language does.
  void setNumber(size_t index, double value);

  /// The same elements, converted as the language does.
  llvm::Expected<Array> convertedTo(ElementType to) const;
  /// The transpose: the axes in reverse order.
  Array reversedAxes() const;
};

/// Such as "[3, 4]".
std::string formatShape(const std::vector<int64_t> &shape);

} // namespace tric

#endif
