// The language's element types, as every stage from the parser to the launch plan names them.

#ifndef TRIC_SUPPORT_ELEMENTTYPE_H
#define TRIC_SUPPORT_ELEMENTTYPE_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace tric {

enum class ElementType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F8E4M3,
  F8E5M2,
  F16,
  BF16,
  F32,
  F64,
};

/// The name in `.tri` source, such as "bf16".
std::string_view nameOf(ElementType type);
/// The type that `name` spells. `int` is `i64`.
std::optional<ElementType> parseElementType(std::string_view name);
/// The size in memory. A `bool` takes one byte.
int byteWidth(ElementType type);

inline bool isSigned(ElementType type) {
  return type >= ElementType::I8 && type <= ElementType::I64;
}
inline bool isUnsigned(ElementType type) {
  return type >= ElementType::U8 && type <= ElementType::U64;
}
inline bool isInteger(ElementType type) { return isSigned(type) || isUnsigned(type); }
inline bool isFloat(ElementType type) { return type >= ElementType::F8E4M3; }
/// The floats that are for storage only, and widen to `f32` in arithmetic.
inline bool isNarrowFloat(ElementType type) { return isFloat(type) && type < ElementType::F32; }

} // namespace tric

#endif
