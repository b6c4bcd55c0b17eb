// The order of the passes.

#ifndef TRIC_DRIVER_PIPELINE_H
#define TRIC_DRIVER_PIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace tric {

/// From the front end's tile IR to optimized variants. Without `optimize`, only what must run.
void addTilePasses(mlir::PassManager &pm, bool optimize);

/// From tile IR to the GPU IR that lowering takes.
void addGpuPasses(mlir::PassManager &pm, bool optimize);

} // namespace tric

#endif
