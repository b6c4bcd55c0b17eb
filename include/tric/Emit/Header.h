// The C interface of a compiled file.

#ifndef TRIC_EMIT_HEADER_H
#define TRIC_EMIT_HEADER_H

#include "tric/Plan/Plan.h"

namespace tric::emit {

struct HeaderOptions {
  /// The source's file name, for the first comment.
  std::string sourceName;
  std::string prefix;
  /// Makes the header declare the entry points, and a C file define them.
  bool separateDefinitions = false;
};

struct CFiles {
  std::string header;
  /// Only with `separateDefinitions`. It compiles as C or C++, and does not need the header.
  std::string definitions;
};

/// Why `name` cannot be an entry point's C name beside `allNames`, as in "it is a C keyword".
std::optional<std::string> objectionToCName(const std::string &name,
                                            const std::vector<std::string> &allNames);

/// The images have the same entry points and parameters. The stub prefers earlier ones.
CFiles printHeader(std::span<const plan::Image> images, const HeaderOptions &options);

} // namespace tric::emit

#endif
