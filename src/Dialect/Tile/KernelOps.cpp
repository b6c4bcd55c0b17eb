#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;

namespace tric::tile {

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name, TypeRange types,
                     ArrayRef<ParamAttr> params) {
  SmallVector<Attribute> attributes;
  for (ParamAttr param : params)
    attributes.push_back(builder.getDictionaryAttr(builder.getNamedAttr(paramAttrName, param)));
  state.addAttribute(getSymNameAttrName(state.name), builder.getStringAttr(name));
  state.addAttribute(getFunctionTypeAttrName(state.name),
                     TypeAttr::get(builder.getFunctionType(types, {})));
  state.addAttribute(getArgAttrsAttrName(state.name), builder.getArrayAttr(attributes));
  Block &body = state.addRegion()->emplaceBlock();
  for (Type type : types)
    body.addArgument(type, state.location);
}

ParamAttr KernelOp::getParam(unsigned index) {
  return getArgAttrOfType<ParamAttr>(index, paramAttrName);
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  auto makeType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                     function_interface_impl::VariadicFlag,
                     std::string &) { return builder.getFunctionType(inputs, results); };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, getFunctionTypeAttrName(state.name), makeType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

/// The type that an argument described by `param` must have.
static Type argumentType(ParamAttr param) {
  ElementType element = *parseElementType(param.getType());
  switch (param.getKind()) {
  case ParamKind::Scalar:
    return typeFor(isNarrowFloat(element) ? ElementType::F32 : element, param.getContext());
  case ParamKind::Size:
  case ParamKind::Stride:
    return typeFor(ElementType::I64, param.getContext());
  default:
    return PointerType::get(typeFor(element, param.getContext()));
  }
}

LogicalResult KernelOp::verify() {
  if (getFunctionType().getNumResults())
    return emitOpError("cannot have results");
  for (auto [index, type] : llvm::enumerate(getArgumentTypes())) {
    ParamAttr param = getParam(index);
    if (!param)
      return emitOpError("argument ") << index << " has no 'tile.param'";
    if (type != argumentType(param))
      return emitOpError("argument '") << param.getName() << "' must be " << argumentType(param);
  }
  if (!llvm::hasSingleElement(getBlock().getOps<GridOp>()))
    return emitOpError("needs exactly one 'tile.grid'");
  if (getWarps() && !llvm::is_contained({1, 2, 4, 8, 12, 16, 32}, int(*getWarps())))
    return emitOpError("must have 1, 2, 4, 8, 12, 16 or 32 warps");
  return success();
}

static ConstantIntRanges signedRange(int64_t least, int64_t most, unsigned bits = 64) {
  return ConstantIntRanges::fromSigned(APInt(bits, least, true), APInt(bits, most, true));
}

void ProgramIdOp::inferResultRanges(ArrayRef<ConstantIntRanges>, SetIntRangeFn setRange) {
  setRange(getResult(), signedRange(0, INT32_MAX - 1));
}

void NumProgramsOp::inferResultRanges(ArrayRef<ConstantIntRanges>, SetIntRangeFn setRange) {
  setRange(getResult(), signedRange(1, INT32_MAX));
}

void NumSmsOp::inferResultRanges(ArrayRef<ConstantIntRanges>, SetIntRangeFn setRange) {
  setRange(getResult(), signedRange(1, INT16_MAX));
}

void MultipleOfOp::inferResultRanges(ArrayRef<ConstantIntRanges> ranges, SetIntRangeFn setRange) {
  setRange(getResult(), ranges[0]);
}

LogicalResult BoundedOp::verify() {
  int64_t least = getLeast(), most = getMost();
  unsigned bits = getType().getIntOrFloatBitWidth();
  if (least > most || !llvm::isIntN(bits, least) || !llvm::isIntN(bits, most))
    return emitOpError("needs a range that is not empty and fits its type");
  return success();
}

void BoundedOp::inferResultRanges(ArrayRef<ConstantIntRanges> ranges, SetIntRangeFn setRange) {
  ConstantIntRanges own = signedRange(getLeast(), getMost(), getType().getIntOrFloatBitWidth());
  ConstantIntRanges both = own.intersection(ranges[0]);
  bool empty = both.smin().sgt(both.smax()) || both.umin().ugt(both.umax());
  setRange(getResult(), empty ? own : both);
}

LogicalResult PrintOp::verify() {
  if (getTexts().size() != getValues().size() + 1 || getIsUnsigned().size() != getValues().size())
    return emitOpError("needs one flag for each value, and one text more");
  return success();
}

} // namespace tric::tile
