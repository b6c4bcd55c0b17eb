// Tile IR as input, as `--dump-ir=tile` prints it.

#ifndef TRIC_DRIVER_TILEIRINPUT_H
#define TRIC_DRIVER_TILEIRINPUT_H

#include "tric/Frontend/Frontend.h"

namespace tric {

/// A file says so by its name, and standard input by its first word.
bool isTileIr(const SourceInput &input);

/// Stands in for the front end, and honours the options that still apply.
FrontendResult parseTileIr(mlir::MLIRContext &context, const SourceInput &input,
                           const FrontendOptions &options, Diagnostics &diags);

} // namespace tric

#endif
