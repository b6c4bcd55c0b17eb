#include "tric/Transforms/Gpu/FitShared.h"

#include "tric/Dialect/TileGpu/TileGpu.h"

#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace tric::gpu {
namespace {

bool overflows(tile::KernelOp kernel) {
  return llvm::any_of(kernel.getBlock().getOps<LaunchOp>(), [&](LaunchOp launch) {
    return int64_t(launch.getSharedBytes()) > tile::targetOf(kernel).sharedBytesPerBlock;
  });
}

class FitShared : public PassWrapper<FitShared, OperationPass<tile::KernelOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FitShared)

  FitShared(const OpPassManager &usual, const OpPassManager &frugal)
      : usual(usual), frugal(frugal) {}

  StringRef getName() const override { return "FitShared"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    usual.getDependentDialects(registry);
  }

  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    OwningOpRef<tile::KernelOp> original = kernel.clone();
    std::vector<mlir::Diagnostic> messages;
    LogicalResult result = runQuietly(usual, messages);
    if (failed(result) && overflows(kernel)) {
      messages.clear();
      kernel->getRegion(0).takeBody((*original)->getRegion(0));
      kernel->setAttrs((*original)->getAttrDictionary());
      result = runQuietly(frugal, messages);
      if (succeeded(result))
        emitRemark(kernel.getLoc(), "loads are not pipelined, since shared memory has no room "
                                    "for that; smaller tiles would be faster");
    }
    for (mlir::Diagnostic &message : messages)
      getContext().getDiagEngine().emit(std::move(message));
    if (failed(result))
      signalPassFailure();
  }

private:
  LogicalResult runQuietly(OpPassManager &passes, std::vector<mlir::Diagnostic> &messages) {
    ScopedDiagnosticHandler keep(
        &getContext(), [&](mlir::Diagnostic &message) { messages.push_back(std::move(message)); });
    return runPipeline(passes, getOperation());
  }

  OpPassManager usual, frugal;
};

} // namespace

std::unique_ptr<Pass> createFitShared(const OpPassManager &usual, const OpPassManager &frugal) {
  return std::make_unique<FitShared>(usual, frugal);
}

} // namespace tric::gpu
