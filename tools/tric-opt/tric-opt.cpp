// Runs single passes on printed IR, for tests and for debugging the compiler.

#include "ShowAnalyses.h"

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Transforms/Tile/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  tric::tile::registerTilePasses();
  tric::registerShowAnalyses();

  mlir::DialectRegistry registry;
  registry.insert<tric::tile::TileDialect, mlir::arith::ArithDialect, mlir::math::MathDialect,
                  mlir::scf::SCFDialect>();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "tric's pass runner\n", registry));
}
