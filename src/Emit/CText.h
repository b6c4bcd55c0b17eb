// Names and text that are safe in C and C++.

#ifndef TRIC_EMIT_CTEXT_H
#define TRIC_EMIT_CTEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace tric::emit {

/// Whether a parameter or field may not have this name: a keyword, a type, a well-known macro.
bool isReservedInC(llvm::StringRef name);

/// A string literal. Text that would not fit the runtime's message is cut short.
std::string stringLiteral(llvm::StringRef text);

/// A block comment, ending in a newline.
std::string comment(llvm::StringRef text);

} // namespace tric::emit

#endif
