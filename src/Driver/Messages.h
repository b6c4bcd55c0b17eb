// Brings what the stages after the front end have to say to the user's source.

#ifndef TRIC_DRIVER_MESSAGES_H
#define TRIC_DRIVER_MESSAGES_H

#include "tric/Support/Diagnostics.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace tric {

/// The innermost place in the source that a location names.
FileSpan spanOf(mlir::Location location);

/// Reports `text` at a location, with a note for each call of a helper that led there.
Diagnostic reportAt(Diagnostics &diags, Severity severity, mlir::Location location,
                    const llvm::Twine &text);

void forward(Diagnostics &diags, mlir::Diagnostic &diagnostic);

/// Reports an error that has no place in the source. Returns false, for a command to pass on.
bool fail(Diagnostics &diags, const llvm::Twine &text);
bool fail(Diagnostics &diags, llvm::Error error);

} // namespace tric

#endif
