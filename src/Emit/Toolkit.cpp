#include "tric/Emit/Toolkit.h"

#include "tric/Config.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

namespace fs = llvm::sys::fs;
using llvm::StringRef;

namespace tric::emit {
namespace {

/// `fromPath` turns the `ptxas` on the PATH into a candidate.
llvm::Expected<std::string> find(const std::string &cudaPath, StringRef what, StringRef relative,
                                 llvm::function_ref<std::string(StringRef)> fromPath) {
  auto under = [&](StringRef root) { return (root + "/" + relative).str(); };
  if (!cudaPath.empty()) {
    if (fs::is_regular_file(under(cudaPath)))
      return under(cudaPath);
    return llvm::createStringError("cannot find " + what + ": there is no '" + under(cudaPath) +
                                   "'; --cuda-path must name the top folder of a CUDA toolkit");
  }
  for (const char *variable : {"CUDA_PATH", "CUDA_HOME"})
    if (const char *root = std::getenv(variable); root && *root && fs::is_regular_file(under(root)))
      return under(root);
  if (llvm::ErrorOr<std::string> ptxas = llvm::sys::findProgramByName("ptxas"))
    if (std::string candidate = fromPath(*ptxas); fs::is_regular_file(candidate))
      return candidate;
  if (StringRef built = config::cudaRoot; !built.empty() && fs::is_regular_file(under(built)))
    return under(built);
  return llvm::createStringError("cannot find " + what +
                                 "; install the CUDA toolkit, or name its "
                                 "folder with --cuda-path or CUDA_PATH");
}

} // namespace

llvm::Expected<std::string> Toolkit::findPtxas() const {
  return find(cudaPath, "ptxas", "bin/ptxas", [](StringRef ptxas) { return ptxas.str(); });
}

llvm::Expected<std::string> Toolkit::findLibdevice() const {
  constexpr StringRef relative = "nvvm/libdevice/libdevice.10.bc";
  return find(cudaPath, "libdevice", relative, [&](StringRef ptxas) {
    llvm::SmallString<128> real;
    if (fs::real_path(ptxas, real))
      real = ptxas;
    return (llvm::sys::path::parent_path(real) + "/../" + relative).str();
  });
}

} // namespace tric::emit
