// PTX's tokens, and the two small grammars that both modules and function bodies use.

#ifndef TRIC_SIMULATOR_LEXER_H
#define TRIC_SIMULATOR_LEXER_H

#include "Fault.h"
#include "Types.h"

namespace tric::sim {

struct Number {
  /// `S64` for an integer, else `F32` or `F64`.
  Type type = Type::S64;
  uint64_t bits = 0;

  /// The bits that this literal has as an operand of type `wanted`.
  uint64_t as(Type wanted) const;
};

/// What stands before the name in `.shared .align 16 .b8 name[128]`.
struct Qualifiers {
  Space space = Space::Generic;
  bool isRegister = false;
  Type type = Type::B8;
  uint32_t elementBytes = 1;
  uint32_t alignment = 0;
};

/// A token is a piece of the text: a word (dots and `::` included), a string or one character.
class Lexer {
public:
  Lexer(std::string_view text, size_t position = 0);

  /// Empty at the end of the text.
  std::string_view peek() const { return token; }
  uint32_t position() const { return token.data() - text.data(); }
  bool atNumber() const;

  std::string_view next();
  bool take(std::string_view wanted) { return token == wanted && !next().empty(); }
  void expect(std::string_view wanted);
  std::string_view name();
  Number number();
  uint64_t integer();

  void skipLine();
  /// Skips from a `{` to after its `}`.
  void skipBraces();

  // qualifiers := (space | '.reg' | '.align' integer | '.ptr' | '.v2' | '.v4' | type)+
  Qualifiers qualifiers();
  // dimensions := ('[' integer? ']')*, giving the number of elements, or 0 for `[]`
  uint64_t dimensions();

  [[noreturn]] void fail(const std::string &message) const;

private:
  void scanFrom(size_t at);
  size_t skipComment(size_t at) const;

  std::string_view text, token;
};

/// `ptx:12`, and the text of that line.
std::string ptxLocation(std::string_view text, size_t position);
std::string_view ptxLine(std::string_view text, size_t position);

} // namespace tric::sim

#endif
