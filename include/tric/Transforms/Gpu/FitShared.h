// A second try for a kernel whose pipelines leave too little shared memory.

#ifndef TRIC_TRANSFORMS_GPU_FITSHARED_H
#define TRIC_TRANSFORMS_GPU_FITSHARED_H

#include "mlir/Pass/PassManager.h"

namespace tric::gpu {

/// Runs `usual` on a kernel. If allocation then finds that shared memory overflows, it runs
/// `frugal` on the kernel as it was, and only that try's messages are shown.
std::unique_ptr<mlir::Pass> createFitShared(const mlir::OpPassManager &usual,
                                            const mlir::OpPassManager &frugal);

} // namespace tric::gpu

#endif
