// The two parts of the CUDA toolkit that tric uses.

#ifndef TRIC_EMIT_TOOLKIT_H
#define TRIC_EMIT_TOOLKIT_H

#include "llvm/Support/Error.h"

#include <string>

namespace tric::emit {

/// Looks in the folder that `--cuda-path` named, if any. Otherwise it looks in CUDA_PATH and
/// CUDA_HOME, beside the `ptxas` on the PATH, and in the toolkit that tric was built with.
class Toolkit {
public:
  explicit Toolkit(std::string cudaPath) : cudaPath(std::move(cudaPath)) {}

  llvm::Expected<std::string> findPtxas() const;
  llvm::Expected<std::string> findLibdevice() const;

private:
  std::string cudaPath;
};

} // namespace tric::emit

#endif
