// Runs NVIDIA's assembler, and reads what it says.

#ifndef TRIC_EMIT_PTXAS_H
#define TRIC_EMIT_PTXAS_H

#include "tric/Emit/Toolkit.h"
#include "tric/Target/Target.h"

#include <map>
#include <vector>

namespace tric::emit {

/// What one kernel needs in each thread.
struct KernelUsage {
  unsigned registers = 0;
  unsigned stackBytes = 0;
  unsigned spillStoreBytes = 0;
  unsigned spillLoadBytes = 0;
  /// Numbered remarks, such as C7510 for serialized wgmma, and warnings.
  std::vector<std::string> notes;
};

struct Assembly {
  /// Empty if the PTX was rejected.
  std::string cubin;
  /// By the kernel's symbol.
  std::map<std::string, KernelUsage> usage;
  /// The first complaint about the PTX, and its line there, or 0.
  std::string rejection;
  unsigned rejectedLine = 0;
};

/// An error is a fault in the environment, such as a missing or outdated `ptxas`.
llvm::Expected<Assembly> assemble(llvm::StringRef ptx, const Target &target, const Toolkit &toolkit,
                                  bool lineInfo);

} // namespace tric::emit

#endif
