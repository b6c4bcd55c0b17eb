// Errors, warnings and remarks about the user's source.
//
//   diags.error(range, Diag::UnknownName) << "unknown name '" << name << "'"
//                                         << hint << "did you mean 'scale'?"
//                                         << note(call) << "in the call to 'affine'";
//
// prints, at the end of the statement,
//
//   k.tri:4:9: error: unknown name 'scael'
//       y = x * scael
//               ^~~~~
//   hint: did you mean 'scale'?
//   k.tri:9:5: note: in the call to 'affine'
//   ...

#ifndef TRIC_SUPPORT_DIAGNOSTICS_H
#define TRIC_SUPPORT_DIAGNOSTICS_H

#include "tric/Support/SourceFile.h"

#include "llvm/Support/raw_ostream.h"

#include <deque>
#include <optional>
#include <set>

namespace tric {

/// The name of a diagnostic. `Diag.h` lists them.
enum class Diag : uint16_t;

enum class Severity : uint8_t { Error, Warning, Remark };

/// A span as an MLIR location gives it: `end` is one past the last character, or all zeros to
/// underline the word at `begin`. An empty `file` means no place.
struct FileSpan {
  std::string file;
  LineColumn begin;
  LineColumn end;
};

/// In a diagnostic's stream, `hint` starts a hint, and `note(place)` starts a note.
struct HintStart {};
inline constexpr HintStart hint;
struct NoteStart {
  SourceRange range;
  FileSpan span;
};
inline NoteStart note(SourceRange range = {}) { return {range, {}}; }
inline NoteStart note(FileSpan span) { return {{}, std::move(span)}; }

class Diagnostics;

/// A message that is being written. It is printed when it is destroyed.
class Diagnostic {
public:
  Diagnostic(Diagnostic &&other) noexcept;
  ~Diagnostic();

  Diagnostic &operator<<(HintStart);
  Diagnostic &operator<<(NoteStart start);
  template <typename T>
  Diagnostic &operator<<(const T &value) {
    llvm::raw_string_ostream(parts.back().text) << value;
    return *this;
  }

  /// Adds a note that is printed after all the others, such as a link of the call chain.
  void addContext(SourceRange range, std::string text);

private:
  friend class Diagnostics;
  struct Part {
    std::string_view label;
    NoteStart place;
    std::string text;
  };

  Diagnostic(Diagnostics &owner, Severity severity, std::optional<Diag> name, NoteStart place);

  Diagnostics *owner;
  Severity severity;
  std::optional<Diag> name;
  std::vector<Part> parts;
  std::vector<Part> context;
};

/// Owns the source files, prints each distinct message once, and counts the errors.
/// With `TRIC_DIAGNOSTIC_NAMES` in the environment, a message ends with its name in brackets.
class Diagnostics {
public:
  explicit Diagnostics(llvm::raw_ostream &out = llvm::errs());

  /// `-Werror`
  void setWarningsAreErrors(bool value) { warningsAreErrors = value; }
  unsigned errorCount() const { return errors; }
  bool hasErrors() const { return errors != 0; }

  /// The file lives as long as this object.
  const SourceFile &addFile(std::string name, std::string_view bytes);

  Diagnostic error(SourceRange range, Diag name);
  Diagnostic warning(SourceRange range, Diag name);

  /// For the stages after the front end. The line is quoted if the file is one that was added.
  /// With no span, the message reads `tric: error: text`.
  Diagnostic report(Severity severity, FileSpan span = {});

private:
  friend class Diagnostic;
  void print(Diagnostic &diagnostic);
  std::string format(const Diagnostic::Part &part) const;

  llvm::raw_ostream &out;
  std::deque<SourceFile> files;
  std::set<std::string> printed;
  unsigned errors = 0;
  bool warningsAreErrors = false;
  bool showNames;
};

} // namespace tric

#endif
