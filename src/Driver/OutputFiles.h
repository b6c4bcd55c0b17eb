// Writes a command's files all together, or not at all.

#ifndef TRIC_DRIVER_OUTPUTFILES_H
#define TRIC_DRIVER_OUTPUTFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tric {

struct OutputFile {
  /// "-" is standard output.
  std::string path;
  std::string contents;
};

/// Each file is written beside its place, and renamed only once all are whole. None may be one of
/// `inputs`, or another output.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> files, llvm::ArrayRef<std::string> inputs);

} // namespace tric

#endif
