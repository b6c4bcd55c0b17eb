// The dialect's registration, and its types and attributes.

#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tric;
using namespace tric::tile;

#include "tric/Dialect/Tile/TileDialect.cpp.inc"
#include "tric/Dialect/Tile/TileEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tric/Dialect/Tile/TileTypes.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "tric/Dialect/Tile/TileAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "tric/Dialect/Tile/TileOps.cpp.inc"

void TileDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tric/Dialect/Tile/TileTypes.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tric/Dialect/Tile/TileAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tric/Dialect/Tile/TileOps.cpp.inc"
      >();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                            Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult ParamAttr::verify(function_ref<InFlightDiagnostic()> emitError, StringRef name,
                                Access access, ParamKind kind, StringRef type) {
  if (!parseElementType(type))
    return emitError() << "'" << type << "' is not an element type";
  return success();
}
