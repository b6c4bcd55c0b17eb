// The passes from tile IR to GPU IR. `Passes.td` describes each.

#ifndef TRIC_TRANSFORMS_GPU_PASSES_H
#define TRIC_TRANSFORMS_GPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tric::gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tric/Transforms/Gpu/Passes.h.inc"

} // namespace tric::gpu

#endif
