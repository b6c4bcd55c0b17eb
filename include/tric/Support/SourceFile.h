// The text of a source file, and spans of it.

#ifndef TRIC_SUPPORT_SOURCEFILE_H
#define TRIC_SUPPORT_SOURCEFILE_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tric {

/// Both count from 1. Columns count characters, not bytes.
struct LineColumn {
  unsigned line = 0;
  unsigned column = 0;
};

class SourceFile {
public:
  static constexpr size_t maxBytes = size_t{16} << 20;

  /// Drops a UTF-8 byte-order mark, and turns CRLF and CR into LF.
  SourceFile(std::string name, std::string_view bytes);

  /// The path as the user spelled it.
  const std::string &name() const { return fileName; }
  std::string_view text() const { return contents; }

  LineColumn positionOf(uint32_t offset) const;
  /// The inverse of `positionOf`. A position past its line, or past the file, means that end.
  uint32_t offsetOf(LineColumn position) const;
  /// The text of a line, without its end.
  std::string_view line(unsigned number) const;

private:
  std::string fileName;
  std::string contents;
  std::vector<uint32_t> lineStarts;
  /// The offset of each UTF-8 continuation byte, so that finding a column need not walk its line.
  std::vector<uint32_t> continuations;
};

/// The bytes from `begin` up to `end`. A range with no file stands for the command line.
struct SourceRange {
  const SourceFile *file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  /// From the start of this range to the end of `last`.
  SourceRange to(SourceRange last) const { return {file, begin, last.end}; }
  std::string_view text() const { return file ? file->text().substr(begin, end - begin) : ""; }
};

} // namespace tric

#endif
