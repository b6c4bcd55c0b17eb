#include "Pipeline.h"

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Transforms/Gpu/Passes.h"

#include "mlir/Transforms/Passes.h"

namespace tric {

void addTilePasses(mlir::PassManager &pm, bool optimize) {
  pm.addPass(mlir::createCanonicalizerPass());
  pm.addPass(mlir::createCSEPass());
}

void addGpuPasses(mlir::PassManager &pm, bool optimize) {}

} // namespace tric
