#include "tric/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

#include <cstdlib>
#include <utility>

namespace tric {
namespace {

constexpr std::string_view names[] = {
#define DIAG(Name) #Name,
#include "tric/Support/Diag.def"
};

/// Past this many messages, the rest would only scroll the first ones away.
constexpr size_t maxMessages = 100;
/// How much of a long line is quoted on each side of the span's start.
constexpr size_t quotedBytes = 120;

/// The source line of `range`, and under it the span.
std::string quote(SourceRange range) {
  std::string_view text = range.file->text();
  std::string_view line = range.file->line(range.file->positionOf(range.begin).line);
  size_t lineBegin = line.data() - text.data(), lineEnd = lineBegin + line.size();
  size_t from = range.begin - std::min(range.begin - lineBegin, quotedBytes);
  size_t to = std::min(lineEnd, range.begin + quotedBytes);

  std::string shown = from > lineBegin ? "..." : "";
  std::string marks(shown.size(), ' ');
  for (size_t at = from; at < to;) {
    auto *bytes = reinterpret_cast<const llvm::UTF8 *>(text.data()) + at;
    size_t length = llvm::getUTF8SequenceSize(bytes, bytes + (lineEnd - at));
    bool printable = length > 1 || (length == 1 && (llvm::isPrint(text[at]) || text[at] == '\t'));
    shown += printable ? text.substr(at, length) : "?";
    if (at < range.begin)
      marks += text[at] == '\t' ? '\t' : ' ';
    else if (at == range.begin || at < range.end)
      marks += at == range.begin ? '^' : '~';
    at += std::max<size_t>(length, 1);
  }
  if (range.begin >= to)
    marks += '^';
  return shown + (to < lineEnd ? "...\n" : "\n") + marks + "\n";
}

SourceRange rangeIn(const SourceFile &file, const FileSpan &span) {
  uint32_t begin = file.offsetOf(span.begin);
  uint32_t end = span.end.line ? file.offsetOf(span.end) : begin;
  std::string_view text = file.text();
  if (end <= begin)
    for (end = begin; end < text.size() && (llvm::isAlnum(text[end]) || text[end] == '_');)
      ++end;
  return {&file, begin, end};
}

} // namespace

Diagnostic::Diagnostic(Diagnostics &owner, Severity severity, std::optional<Diag> name,
                       NoteStart place)
    : owner(&owner), severity(severity), name(name), parts{{"", std::move(place), ""}} {}

Diagnostic::Diagnostic(Diagnostic &&other) noexcept
    : owner(std::exchange(other.owner, nullptr)), severity(other.severity), name(other.name),
      parts(std::move(other.parts)), context(std::move(other.context)) {}

Diagnostic::~Diagnostic() {
  if (owner)
    owner->print(*this);
}

Diagnostic &Diagnostic::operator<<(HintStart) {
  parts.push_back({"hint", {}, ""});
  return *this;
}

Diagnostic &Diagnostic::operator<<(NoteStart start) {
  parts.push_back({"note", std::move(start), ""});
  return *this;
}

void Diagnostic::addContext(SourceRange range, std::string text) {
  context.push_back({"note", note(range), std::move(text)});
}

Diagnostics::Diagnostics(llvm::raw_ostream &out)
    : out(out), showNames(std::getenv("TRIC_DIAGNOSTIC_NAMES") != nullptr) {}

const SourceFile &Diagnostics::addFile(std::string name, std::string_view bytes) {
  return files.emplace_back(std::move(name), bytes);
}

Diagnostic Diagnostics::error(SourceRange range, Diag name) {
  return {*this, Severity::Error, name, note(range)};
}

Diagnostic Diagnostics::warning(SourceRange range, Diag name) {
  return {*this, Severity::Warning, name, note(range)};
}

Diagnostic Diagnostics::report(Severity severity, FileSpan span) {
  return {*this, severity, std::nullopt, note(std::move(span))};
}

std::string Diagnostics::format(const Diagnostic::Part &part) const {
  SourceRange range = part.place.range;
  FileSpan span = part.place.span;
  if (range.file)
    span = {range.file->name(), range.file->positionOf(range.begin), {}};
  else if (span.begin.line)
    for (const SourceFile &file : files)
      if (file.name() == span.file)
        range = rangeIn(file, span);

  std::string text;
  llvm::raw_string_ostream os(text);
  if (!span.file.empty() && span.begin.line)
    os << span.file << ':' << span.begin.line << ':' << span.begin.column << ": ";
  else if (!span.file.empty())
    os << span.file << ": ";
  else if (part.label != "hint" && part.label != "note")
    os << "tric: ";
  os << part.label << ": " << part.text << '\n';
  if (range.file)
    os << quote(range);
  return text;
}

void Diagnostics::print(Diagnostic &diagnostic) {
  Diagnostic::Part &first = diagnostic.parts.front();
  bool promoted = diagnostic.severity == Severity::Warning && warningsAreErrors;
  bool isError = promoted || diagnostic.severity == Severity::Error;
  errors += isError;
  // However many warnings came before it, a failed run says why.
  bool isFirstError = isError && errors == 1;
  if (printed.size() > maxMessages && !isFirstError)
    return;

  first.label = isError ? "error" : diagnostic.severity == Severity::Warning ? "warning" : "remark";
  if (promoted)
    first.text += " [-Werror]";
  if (showNames && diagnostic.name)
    first.text += " [" + std::string(names[static_cast<size_t>(*diagnostic.name)]) + "]";

  // A helper that is inlined twice, or a loop that is unrolled, makes the same mistake again.
  std::string head = format(first);
  if (!printed.insert(head).second)
    return;
  if (printed.size() == maxMessages + 1)
    out << "tric: note: only the first " << maxMessages << " messages are shown\n";
  if (printed.size() > maxMessages && !isFirstError)
    return;
  out << head;
  for (const Diagnostic::Part &part : llvm::drop_begin(diagnostic.parts))
    out << format(part);
  for (const Diagnostic::Part &part : diagnostic.context)
    out << format(part);
}

} // namespace tric
