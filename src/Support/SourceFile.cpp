#include "tric/Support/SourceFile.h"

#include <algorithm>

namespace tric {

static bool isContinuation(char byte) { return (byte & 0xC0) == 0x80; }

SourceFile::SourceFile(std::string name, std::string_view bytes) : fileName(std::move(name)) {
  if (bytes.starts_with("\xEF\xBB\xBF"))
    bytes.remove_prefix(3);
  contents.reserve(bytes.size());
  lineStarts.push_back(0);
  for (size_t i = 0; i < bytes.size(); ++i) {
    char byte = bytes[i];
    if (byte == '\r') {
      byte = '\n';
      i += i + 1 < bytes.size() && bytes[i + 1] == '\n';
    }
    if (isContinuation(byte))
      continuations.push_back(contents.size());
    contents.push_back(byte);
    if (byte == '\n')
      lineStarts.push_back(contents.size());
  }
}

LineColumn SourceFile::positionOf(uint32_t offset) const {
  auto next = std::ranges::upper_bound(lineStarts, offset);
  uint32_t start = next[-1];
  unsigned skipped = std::ranges::lower_bound(continuations, offset) -
                     std::ranges::lower_bound(continuations, start);
  return {static_cast<unsigned>(next - lineStarts.begin()), offset - start - skipped + 1};
}

uint32_t SourceFile::offsetOf(LineColumn position) const {
  if (position.line == 0 || position.line > lineStarts.size())
    return contents.size();
  std::string_view text = line(position.line);
  size_t offset = 0;
  for (unsigned column = 1; column < position.column && offset < text.size(); ++column)
    for (++offset; offset < text.size() && isContinuation(text[offset]);)
      ++offset;
  return lineStarts[position.line - 1] + offset;
}

std::string_view SourceFile::line(unsigned number) const {
  size_t start = lineStarts[number - 1];
  size_t end = number < lineStarts.size() ? lineStarts[number] - 1 : contents.size();
  return text().substr(start, end - start);
}

} // namespace tric
