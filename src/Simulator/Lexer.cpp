#include "Lexer.h"

#include <algorithm>
#include <charconv>

namespace tric::sim {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isWordCharacter(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '.' ||
         c == '%' || c == '$';
}

} // namespace

uint64_t Number::as(Type wanted) const {
  if (wanted != type && (wanted == Type::F32 || wanted == Type::F64))
    return encodeFloat(wanted, type == Type::S64 ? double(int64_t(bits)) : decodeFloat(type, bits));
  return bits;
}

Lexer::Lexer(std::string_view text, size_t position) : text(text) { scanFrom(position); }

size_t Lexer::skipComment(size_t at) const {
  if (text[at] != '/' || at + 1 >= text.size())
    return at;
  if (text[at + 1] == '/')
    return std::min(text.find('\n', at), text.size());
  if (text[at + 1] == '*')
    return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  return at;
}

void Lexer::scanFrom(size_t at) {
  while (at < text.size()) {
    size_t after = static_cast<unsigned char>(text[at]) <= ' ' ? at + 1 : skipComment(at);
    if (after == at)
      break;
    at = after;
  }
  if (at >= text.size()) {
    token = text.substr(text.size());
    return;
  }
  size_t end = at + 1;
  if (text[at] == '"') {
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (isWordCharacter(text[at])) {
    for (; end < text.size(); ++end) {
      char c = text[end];
      bool exponentSign = (c == '-' || c == '+') && isDigit(text[at]) &&
                          (text[end - 1] | 0x20) == 'e' &&
                          text.substr(at, end - at).find('.') != text.npos;
      if (c == ':' && text.substr(end, 2) == "::")
        ++end;
      else if (!isWordCharacter(c) && !exponentSign)
        break;
    }
  }
  token = text.substr(at, end - at);
}

bool Lexer::atNumber() const { return !token.empty() && (isDigit(token[0]) || token == "-"); }

std::string_view Lexer::next() {
  std::string_view taken = token;
  if (taken.empty())
    fail("the PTX ends too early");
  scanFrom(position() + token.size());
  return taken;
}

void Lexer::expect(std::string_view wanted) {
  if (!take(wanted))
    fail(concat("expected '", wanted, "', but found '", token, "'"));
}

std::string_view Lexer::name() {
  if (token.empty() || !isWordCharacter(token[0]) || isDigit(token[0]))
    fail(concat("expected a name, but found '", token, "'"));
  return next();
}

Number Lexer::number() {
  bool negative = take("-");
  std::string_view digits = token;
  Number result;
  int base = 10;
  char prefix = digits.size() > 2 && digits[0] == '0' ? digits[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd' || prefix == 'x' || prefix == 'b') {
    result.type = prefix == 'f' ? Type::F32 : prefix == 'd' ? Type::F64 : Type::S64;
    base = prefix == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  } else if (digits.starts_with('0')) {
    base = 8;
  }
  if (digits.ends_with('U'))
    digits.remove_suffix(1);

  const char *end = digits.data() + digits.size();
  std::from_chars_result parsed;
  if (digits.find('.') != digits.npos) {
    double value = 0;
    parsed = std::from_chars(digits.data(), end, value);
    result = {Type::F64, std::bit_cast<uint64_t>(value)};
  } else {
    parsed = std::from_chars(digits.data(), end, result.bits, base);
  }
  if (parsed.ec != std::errc() || parsed.ptr != end)
    fail(concat("expected a number, but found '", token, "'"));
  next();
  if (negative)
    result.bits =
        result.type == Type::S64 ? -result.bits : result.bits ^ 1ull << (bitsOf(result.type) - 1);
  return result;
}

uint64_t Lexer::integer() {
  Number parsed = number();
  if (parsed.type != Type::S64)
    fail("expected an integer");
  return parsed.bits;
}

void Lexer::skipLine() { scanFrom(std::min(text.find('\n', position()), text.size())); }

void Lexer::skipBraces() {
  int depth = 0;
  for (size_t at = position(); at < text.size(); ++at) {
    if (text[at] == '/') {
      at = std::max(at, skipComment(at) - 1);
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      scanFrom(at + 1);
      return;
    }
  }
  fail("this '{' is never closed");
}

Qualifiers Lexer::qualifiers() {
  static constexpr std::pair<std::string_view, Space> spaces[] = {{"global", Space::Global},
                                                                  {"shared", Space::Shared},
                                                                  {"local", Space::Local},
                                                                  {"param", Space::Param},
                                                                  {"const", Space::Const}};
  Qualifiers result;
  uint32_t lanes = 1;
  // What follows `.ptr` describes the memory pointed to.
  bool ofPointee = false;
  while (token.starts_with('.')) {
    std::string_view words = next();
    while (!words.empty()) {
      std::string_view word = words.substr(1, words.find('.', 1) - 1);
      words.remove_prefix(word.size() + 1);
      auto *space = std::ranges::find(spaces, word, &std::pair<std::string_view, Space>::first);
      if (space != std::end(spaces)) {
        result.space = ofPointee ? result.space : space->second;
      } else if (word == "align") {
        uint64_t alignment = integer();
        if (!std::has_single_bit(alignment) || alignment > 1 << 20)
          fail(concat(alignment, " is not an alignment"));
        result.alignment = ofPointee ? result.alignment : alignment;
      } else if (word == "reg") {
        result.isRegister = true;
      } else if (word == "ptr") {
        ofPointee = true;
      } else if ((word == "v2" || word == "v4") && !result.isRegister) {
        lanes = word[1] - '0';
      } else if (std::optional<Type> type = typeNamed(word)) {
        result.type = *type;
      } else {
        fail(concat("the simulator does not know the qualifier '.", word, "'"));
      }
    }
  }
  result.elementBytes = lanes * std::max(bytesOf(result.type), 1u);
  result.alignment = std::max(result.alignment, result.elementBytes);
  return result;
}

uint64_t Lexer::dimensions() {
  uint64_t count = 1;
  while (take("[")) {
    uint64_t size = token == "]" ? 0 : integer();
    if (size > 1 << 26 || (count *= size) > 1 << 26)
      fail("the array is too large");
    expect("]");
  }
  return count;
}

void Lexer::fail(const std::string &message) const {
  throw Fault{Status::InvalidPtx, concat(ptxLocation(text, position()), ": error: ", message,
                                         "\n  ", ptxLine(text, position()), "\n")};
}

std::string ptxLocation(std::string_view text, size_t position) {
  return concat("ptx:", 1 + std::ranges::count(text.substr(0, position), '\n'));
}

std::string_view ptxLine(std::string_view text, size_t position) {
  constexpr size_t longest = 160;
  size_t begin = text.substr(0, position).rfind('\n') + 1;
  begin = std::min(text.find_first_not_of(" \t", begin), position);
  return text.substr(begin, std::min(text.find('\n', position) - begin, longest));
}

} // namespace tric::sim
