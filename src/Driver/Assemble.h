// Runs ptxas, and says what it found in terms of the user's source.

#ifndef TRIC_DRIVER_ASSEMBLE_H
#define TRIC_DRIVER_ASSEMBLE_H

#include "tric/Driver/Driver.h"
#include "tric/Plan/Plan.h"
#include "tric/Support/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"

namespace tric {

/// The cubin of an image whose code is still the PTX of `module`.
std::optional<std::string> assembleImage(mlir::ModuleOp module, const plan::Image &image,
                                         const CompileOptions &options, Diagnostics &diags);

/// Reports that LLVM or ptxas refused the module's code: at the `asm` that `ptx` came from if there
/// is one, and as an internal error if not. `ptx` may be empty.
void reportRejection(mlir::ModuleOp module, llvm::StringRef complaint, llvm::StringRef ptx,
                     Diagnostics &diags);

} // namespace tric

#endif
