#include "tric/Support/ElementType.h"

#include <array>

namespace tric {
namespace {

struct Facts {
  std::string_view name;
  int bytes;
};

// In the order of the enumerators.
constexpr std::array<Facts, 15> facts = {{{"bool", 1},
                                          {"i8", 1},
                                          {"i16", 2},
                                          {"i32", 4},
                                          {"i64", 8},
                                          {"u8", 1},
                                          {"u16", 2},
                                          {"u32", 4},
                                          {"u64", 8},
                                          {"f8e4m3", 1},
                                          {"f8e5m2", 1},
                                          {"f16", 2},
                                          {"bf16", 2},
                                          {"f32", 4},
                                          {"f64", 8}}};

} // namespace

std::string_view nameOf(ElementType type) { return facts[static_cast<size_t>(type)].name; }

int byteWidth(ElementType type) { return facts[static_cast<size_t>(type)].bytes; }

std::optional<ElementType> parseElementType(std::string_view name) {
  if (name == "int")
    return ElementType::I64;
  for (size_t i = 0; i < facts.size(); ++i)
    if (facts[i].name == name)
      return static_cast<ElementType>(i);
  return std::nullopt;
}

} // namespace tric
