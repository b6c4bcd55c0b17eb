#include "TileIrSubset.h"

#include "tric/Analysis/Roots.h"
#include "tric/Dialect/Tile/AsmText.h"
#include "tric/Dialect/Tile/Brevity.h"
#include "tric/Dialect/Tile/Searches.h"
#include "tric/Dialect/Tile/Steps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tric {
namespace {

constexpr int64_t mostAxes = 6, mostElements = 1 << 17, mostArgumentBytes = 4096;

constexpr StringRef onAnyType =
    "scf.for scf.while scf.if scf.condition scf.yield arith.constant arith.select arith.cmpi "
    "arith.bitcast arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.maxsi "
    "arith.maxui arith.minsi arith.minui arith.extsi arith.extui arith.trunci arith.mului_extended "
    "arith.shli arith.shrsi arith.shrui arith.divui arith.remui math.absi math.ctpop math.ctlz "
    "arith.negf arith.maximumf arith.minimumf math.absf";
constexpr StringRef onWideFloats =
    "arith.cmpf arith.addf arith.subf arith.mulf arith.divf arith.remf math.exp math.exp2 "
    "math.expm1 math.log math.log2 math.log1p math.sqrt math.rsqrt math.sin math.cos math.tan "
    "math.asin math.acos math.atan math.atan2 math.tanh math.erf math.powf math.fma math.floor "
    "math.ceil math.roundeven math.trunc math.copysign";

bool isNumber(Type type) {
  if (type.isSignlessInteger())
    return llvm::is_contained({1u, 8u, 16u, 32u, 64u}, type.getIntOrFloatBitWidth());
  return isa<Float8E4M3FNType, Float8E5M2Type, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

bool isScalar(Type type) {
  auto pointer = dyn_cast<tile::PointerType>(type);
  return isNumber(pointer ? pointer.getPointee() : type);
}

LogicalResult checkType(Operation *op, Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  auto memory = dyn_cast<tile::MemoryType>(type);
  bool known = memory ? isNumber(memory.getElementType()) && uint64_t(memory.getRank()) <= mostAxes
               : tile ? isScalar(tile.getElementType()) && !tile.getEncoding()
                      : isScalar(type);
  if (!known)
    return op->emitError("tile IR has no type ") << type;
  if (memory && !isa<tile::TensorOp>(op))
    return op->emitError(
        "only 'tile.tensor' gives a tensor; pass on its pointer, sizes and strides");
  if (!tile)
    return success();
  int64_t elements = 1;
  for (int64_t side : tile.getShape())
    elements =
        std::min(elements * std::clamp<int64_t>(side, 0, mostElements + 1), mostElements + 1);
  if (tile.getRank() < 1 || tile.getRank() > mostAxes || elements < 1 || elements > mostElements)
    return op->emitError("a tile has 1 to 6 axes and 1 to 2^17 elements, unlike ") << type;
  return success();
}

bool isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

/// The rule that it breaks, if any.
StringRef objectionTo(tile::ParamAttr parameter) {
  using enum tile::ParamKind;
  tile::ParamKind kind = parameter.getKind();
  bool counts = kind == Size || kind == Stride;
  if (!isIdentifier(parameter.getName()))
    return "its name must be an identifier";
  if ((counts || kind == Scalar) && parameter.getAccess() != tile::Access::In)
    return "what is passed by value must be 'in'";
  if (counts && parameter.getType() != "i64")
    return "a size or a stride must be \"i64\"";
  if (parameter.getAccess() == tile::Access::Zeroed && kind != Tensor)
    return "only a 'tensor' can be 'zeroed'";
  return "";
}

LogicalResult checkKernel(tile::KernelOp kernel) {
  if (!isIdentifier(kernel.getSymName()))
    return kernel.emitError("a kernel's name must be an identifier");
  if (int32_t(kernel.getStages().value_or(1)) < 1 || int32_t(kernel.getCluster().value_or(1)) < 1)
    return kernel.emitError("a kernel's 'stages' and 'cluster' must be positive");
  llvm::StringSet<> names;
  int64_t bytes = 0;
  for (BlockArgument argument : kernel.getBlock().getArguments()) {
    tile::ParamAttr parameter = kernel.getParam(argument.getArgNumber());
    if (StringRef objection = objectionTo(parameter); !objection.empty())
      return kernel.emitError("the parameter '")
             << parameter.getName() << "' is wrong: " << objection;
    if (parameter.getKind() != tile::ParamKind::Stride && !names.insert(parameter.getName()).second)
      return kernel.emitError("two parameters are named '") << parameter.getName() << "'";
    int64_t size = tile::byteWidthOf(argument.getType());
    if (!tile::isScratch(argument))
      bytes = llvm::alignTo(bytes, size) + size;
  }
  if (bytes > mostArgumentBytes)
    return kernel.emitError("this is past the limit of 4 KiB in a kernel's arguments");
  return success();
}

/// Each thread runs a combiner on its own elements, so nothing in it may need the other threads.
LogicalResult checkCombiner(Region &combiner) {
  WalkResult result = combiner.walk([](Operation *op) -> WalkResult {
    if (memoryOf(op) || isa<tile::PrintOp>(op) || llvm::any_of(op->getOperands(), tile::isTile))
      return op->emitError("a combiner computes on scalars only: it cannot use tiles, memory or "
                           "'tile.print'");
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

LogicalResult checkLoop(scf::ForOp loop) {
  Type counter = loop.getInductionVar().getType();
  if ((!counter.isInteger(32) && !counter.isInteger(64)) ||
      getConstantIntValue(loop.getStep()).value_or(1) < 1)
    return loop.emitError("'scf.for' needs a counter of i32 or i64, and a positive step");
  if (loop.getUnsignedCmp())
    return loop.emitError("tile IR has no unsigned 'scf.for'; count in i64, or use 'scf.while'");
  return success();
}

LogicalResult checkAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs())
    if (StringRef name = attribute.getName(); name.starts_with("tilegpu.") ||
                                              name.starts_with("formula.") ||
                                              name == tile::fastOnlyAttrName)
      return op->emitError("tile IR has no attribute ") << attribute.getName();
  auto search = dyn_cast<tile::ReduceOp>(op);
  if (search && op->hasAttr(tile::findsGreatestAttrName) &&
      (search.getAxes().size() != 1 || op->getNumResults() != 2 ||
       !getElementTypeOrSelf(op->getResult(1)).isInteger(32)))
    return op->emitError("'") << tile::findsGreatestAttrName
                              << "' needs one axis, values, and their positions in i32";
  return success();
}

bool writes(Operation *op) {
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  return atomic ? atomic.getKind() != tile::AtomicKind::Load
                : isa<tile::StoreOp, tile::ScatterOp>(op);
}

LogicalResult checkOperation(Operation *op) {
  for (Type type : op->getResultTypes())
    if (failed(checkType(op, type)))
      return failure();
  for (Region &region : op->getRegions())
    for (Type type : region.getArgumentTypes())
      if (failed(checkType(op, type)))
        return failure();
  if (failed(checkAttributes(op)))
    return failure();
  if (auto kernel = dyn_cast<tile::KernelOp>(op))
    return checkKernel(kernel);
  if (isa<tile::ReduceOp, tile::ScanOp>(op))
    return checkCombiner(op->getRegion(0));
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return checkLoop(loop);
  if (auto code = dyn_cast<tile::AsmOp>(op);
      code && !tile::namesOnlyOperands(code.getText(), op->getNumOperands() + 1))
    return op->emitError("each '$' must be doubled, or name an operand from $0, the result, to $")
           << op->getNumOperands();
  // Passes assume that an input never changes.
  if (writes(op) && isReadOnly(memoryOf(op)))
    return op->emitError("this writes to an 'in' parameter; make it 'out' or 'inout'");
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && tile::isTile(constant) && !isa<SplatElementsAttr>(constant.getValue()))
    return op->emitError("a constant tile must have one value for all its elements");

  StringRef name = op->getName().getStringRef();
  auto listedIn = [&](StringRef list) { return llvm::is_contained(llvm::split(list, ' '), name); };
  if (!llvm::is_contained({"arith", "math", "scf", "builtin", "ub", "tilegpu"},
                          op->getName().getDialectNamespace()) ||
      listedIn(onAnyType))
    return success();
  if (!listedIn(onWideFloats))
    return op->emitError("tile IR has no operation '") << name << "'";
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (element.isF32() || element.isF64())
    return success();
  return op->emitError("tile IR has '")
         << name << "' only on f32 and f64; widen with 'tile.convert'";
}

} // namespace

LogicalResult checkSubset(ModuleOp module) {
  WalkResult result = module.getBody()->walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(checkOperation(op)); });
  return failure(result.wasInterrupted());
}

} // namespace tric
