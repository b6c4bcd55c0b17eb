#include "HostSlice.h"
#include "tric/Emit/BuildPlan.h"

using namespace mlir;

namespace tric::emit {
namespace {

using Kind = plan::Parameter::Kind;

plan::Parameter describe(tile::ParamAttr param) {
  // In the order of the dialect's enumerators.
  constexpr Kind kinds[] = {Kind::Scalar, Kind::Size,    Kind::Pointer,
                            Kind::Tensor, Kind::Strided, Kind::Stride};
  constexpr plan::Access accesses[] = {plan::Access::In, plan::Access::Out, plan::Access::InOut,
                                       plan::Access::Zeroed};
  return {param.getName().str(), kinds[static_cast<size_t>(param.getKind())],
          accesses[static_cast<size_t>(param.getAccess())], *parseElementType(param.getType())};
}

std::optional<unsigned> parameterAlone(Value size) {
  while (isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp>(size.getDefiningOp()))
    size = size.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(size);
  return argument ? std::optional(argument.getArgNumber()) : std::nullopt;
}

LogicalResult addSizes(tile::KernelOp kernel, std::vector<plan::Parameter> &parameters) {
  std::vector<bool> sized(parameters.size());
  for (tile::ExtentOp extent : kernel.getBlock().getOps<tile::ExtentOp>()) {
    auto argument = dyn_cast<BlockArgument>(extent.getParam());
    if (!argument || !parameters[argument.getArgNumber()].isTensor() ||
        sized[argument.getArgNumber()])
      return extent.emitOpError("must be the only one for a tensor parameter");
    sized[argument.getArgNumber()] = true;
    for (Value size : extent.getSizes()) {
      FailureOr<plan::Computation> value = sliceForHost(kernel, size);
      if (failed(value))
        return failure();
      parameters[argument.getArgNumber()].sizes.push_back(
          {std::move(*value), parameterAlone(size)});
    }
  }
  size_t stridesDue = 0;
  for (auto [parameter, hasSizes] : llvm::zip_equal(parameters, sized)) {
    if (parameter.isTensor() && !hasSizes)
      return kernel.emitOpError("has no 'tile.extent' for '") << parameter.name << "'";
    if ((parameter.kind == Kind::Stride) != (stridesDue > 0))
      return kernel.emitOpError("needs one stride for each axis after a strided tensor");
    stridesDue =
        parameter.kind == Kind::Strided ? parameter.sizes.size() : stridesDue - (stridesDue > 0);
  }
  if (stridesDue)
    return kernel.emitOpError("needs one stride for each axis after a strided tensor");
  return success();
}

} // namespace

FailureOr<plan::EntryPoint> planEntryPoint(tile::KernelOp kernel) {
  plan::EntryPoint entry{kernel.getSymName().str(), kernel.getDoc().value_or("").str()};
  for (unsigned i = 0; i < kernel.getNumArguments(); ++i)
    entry.parameters.push_back(describe(kernel.getParam(i)));
  if (failed(addSizes(kernel, entry.parameters)))
    return failure();

  for (tile::RequireOp require : kernel.getBlock().getOps<tile::RequireOp>()) {
    FailureOr<plan::Computation> holds = sliceForHost(kernel, require.getCondition());
    if (failed(holds))
      return failure();
    entry.requirements.push_back({std::move(*holds), require.getMessage().str()});
  }

  tile::GridOp grid = *kernel.getBlock().getOps<tile::GridOp>().begin();
  FailureOr<plan::Computation> sizes = sliceForHost(kernel, grid.getOperands());
  if (failed(sizes))
    return failure();
  entry.grid = std::move(*sizes);
  return entry;
}

} // namespace tric::emit
