#include "Fault.h"

#include <charconv>

namespace tric::sim {

void appendTo(std::string &text, std::string_view piece) { text += piece; }

void appendTo(std::string &text, int64_t number) { text += std::to_string(number); }

void appendTo(std::string &text, Hex number) {
  char digits[16];
  text += "0x";
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number.value, 16).ptr);
}

void refuse(Status status, const std::string &message) {
  throw Fault{status, "error: " + message + "\n"};
}

} // namespace tric::sim
