// Says what ptxas found, in terms of the user's source.

#ifndef TRIC_DRIVER_ASSEMBLYMESSAGES_H
#define TRIC_DRIVER_ASSEMBLYMESSAGES_H

#include "tric/Driver/Driver.h"
#include "tric/Emit/Ptxas.h"
#include "tric/Plan/Plan.h"
#include "tric/Support/Diagnostics.h"

#include "mlir/IR/BuiltinOps.h"

namespace tric {

/// Reports a rejection, spills, and what `-v` and `--report` ask for. The image's code is still the
/// PTX of `module`. False after an error.
bool reportAssembly(mlir::ModuleOp module, const plan::Image &image, emit::Assembly &assembly,
                    const CompileOptions &options, llvm::raw_ostream &report, Diagnostics &diags);

/// Reports that LLVM or ptxas refused the module's code: at the `asm` that `ptx` came from if there
/// is one, and as an internal error if not. `ptx` may be empty.
void reportRejection(mlir::ModuleOp module, llvm::StringRef complaint, llvm::StringRef ptx,
                     Diagnostics &diags);

} // namespace tric

#endif
