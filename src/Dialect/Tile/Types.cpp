// Small questions about types and modules that every pass asks.

#include "tric/Dialect/Tile/Tile.h"

using namespace mlir;

namespace tric::tile {

static ModuleOp moduleAround(Operation *op) {
  auto module = dyn_cast<ModuleOp>(op);
  return module ? module : op->getParentOfType<ModuleOp>();
}

const Target &targetOf(Operation *op) {
  if (auto name = moduleAround(op)->getAttrOfType<StringAttr>(targetAttrName))
    if (const Target *target = Target::find(name.getValue()))
      return *target;
  return Target::standard();
}

bool isChecked(Operation *op) { return moduleAround(op)->hasAttr(checkedAttrName); }

Type typeFor(ElementType type, MLIRContext *context) {
  switch (type) {
  case ElementType::Bool:
    return IntegerType::get(context, 1);
  case ElementType::F8E4M3:
    return Float8E4M3FNType::get(context);
  case ElementType::F8E5M2:
    return Float8E5M2Type::get(context);
  case ElementType::F16:
    return Float16Type::get(context);
  case ElementType::BF16:
    return BFloat16Type::get(context);
  case ElementType::F32:
    return Float32Type::get(context);
  case ElementType::F64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, 8 * byteWidth(type));
  }
}

int64_t byteWidthOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<PointerType>(element) ? 8 : (element.getIntOrFloatBitWidth() + 7) / 8;
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? tile.getShape() : ArrayRef<int64_t>();
}

Type tileOrScalar(ArrayRef<int64_t> shape, Type element) {
  return shape.empty() ? element : RankedTensorType::get(shape, element);
}

Type withElement(Type type, Type element) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile ? RankedTensorType::get(tile.getShape(), element, tile.getEncoding()) : element;
}

Type pointeesOf(Type pointers) {
  auto pointer = dyn_cast<PointerType>(getElementTypeOrSelf(pointers));
  return pointer ? withElement(pointers, pointer.getPointee()) : pointers;
}

} // namespace tric::tile
