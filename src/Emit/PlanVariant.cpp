#include "HostSlice.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Emit/BuildPlan.h"

using namespace mlir;

namespace tric::emit {
namespace {

FailureOr<plan::ExtraArgument> planScalar(tile::KernelOp kernel, gpu::HostOp op) {
  FailureOr<plan::Computation> value = sliceForHost(kernel, op.getSource());
  if (failed(value))
    return failure();
  return plan::ExtraArgument{std::move(*value), std::nullopt};
}

FailureOr<plan::ExtraArgument> planTensorMap(tile::KernelOp kernel, gpu::TensorMapOp op) {
  auto tensor = op.getTensor().getDefiningOp<tile::TensorOp>();
  ArrayRef<int64_t> axes = op.getAxes();
  SmallVector<Value> parts = {tensor.getBase()};
  for (int64_t axis : axes)
    parts.push_back(tensor.getSizes()[axis]);
  for (int64_t axis : axes.drop_front())
    parts.push_back(tensor.getStrides()[axis]);
  FailureOr<plan::Computation> values = sliceForHost(kernel, parts);
  if (failed(values))
    return failure();

  unsigned elementBytes = tile::byteWidthOf(op.getTensor().getType().getElementType());
  for (plan::Operand &stride : llvm::drop_begin(values->results, 1 + axes.size()))
    stride = values->append(plan::HostOp::Mul, stride, plan::Operand::constant(elementBytes));
  plan::TensorMap map{elementBytes,
                      static_cast<unsigned>(op.getSwizzle()),
                      {op.getBox().begin(), op.getBox().end()}};
  return plan::ExtraArgument{std::move(*values), std::move(map)};
}

} // namespace

FailureOr<plan::Variant> planVariant(tile::KernelOp kernel) {
  plan::Variant variant{kernel.getVariant().value_or("general").str(), kernel.getSymName().str()};
  for (tile::GuardOp guard : kernel.getBlock().getOps<tile::GuardOp>()) {
    FailureOr<plan::Computation> holds = sliceForHost(kernel, guard.getCondition());
    if (failed(holds))
      return failure();
    variant.guards.push_back({std::move(*holds), guard.getReason().str()});
  }

  WalkResult walked = kernel.walk([&](Operation *op) {
    if (!isa<gpu::HostOp, gpu::TensorMapOp>(op))
      return WalkResult::advance();
    FailureOr<plan::ExtraArgument> extra = isa<gpu::HostOp>(op)
                                               ? planScalar(kernel, cast<gpu::HostOp>(op))
                                               : planTensorMap(kernel, cast<gpu::TensorMapOp>(op));
    if (failed(extra))
      return WalkResult::interrupt();
    variant.extras.push_back(std::move(*extra));
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();

  auto launches = kernel.getBlock().getOps<gpu::LaunchOp>();
  if (!llvm::hasSingleElement(launches))
    return kernel.emitOpError("needs exactly one 'tilegpu.launch'");
  gpu::LaunchOp launch = *launches.begin();
  FailureOr<plan::Computation> blocks =
      sliceForHost(kernel, {launch.getBlocks(), launch.getCluster()});
  if (failed(blocks))
    return failure();
  variant.blocks = std::move(*blocks);
  variant.threads = launch.getThreads();
  variant.sharedBytes = launch.getSharedBytes();
  return variant;
}

} // namespace tric::emit
