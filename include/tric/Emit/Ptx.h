// From LLVM IR to PTX.

#ifndef TRIC_EMIT_PTX_H
#define TRIC_EMIT_PTX_H

#include "tric/Emit/Toolkit.h"
#include "tric/Target/Target.h"

#include "llvm/IR/Module.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace tric::emit {

/// LLVM's NVPTX back end, set up for one target. It fuses no float operations but those that the
/// IR marks `contract`, keeps subnormals, and uses 32-bit pointers to shared memory.
class PtxBackEnd {
public:
  /// The passes that `optimize` runs by default, in the syntax of LLVM's `opt`.
  static const char *const standardPasses;

  explicit PtxBackEnd(const Target &target);
  ~PtxBackEnd();

  llvm::DataLayout dataLayout() const;
  /// Links the functions of libdevice that the module calls, if any, and optimizes it.
  llvm::Error optimize(llvm::Module &module, const Toolkit &toolkit, llvm::StringRef passes);
  llvm::Expected<std::string> emit(llvm::Module &module);

private:
  std::unique_ptr<llvm::TargetMachine> machine;
};

} // namespace tric::emit

#endif
