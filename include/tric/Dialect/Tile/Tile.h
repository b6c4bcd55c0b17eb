// The tile dialect. `TileDialect.td` describes the IR as a whole.

#ifndef TRIC_DIALECT_TILE_TILE_H
#define TRIC_DIALECT_TILE_TILE_H

#include "tric/Support/ElementType.h"
#include "tric/Target/Target.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

#include "tric/Dialect/Tile/TileDialect.h.inc"
#include "tric/Dialect/Tile/TileEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tric/Dialect/Tile/TileTypes.h.inc"
#define GET_ATTRDEF_CLASSES
#include "tric/Dialect/Tile/TileAttrs.h.inc"

namespace tric::tile {

/// The version of the printed IR, which a module states in `tile.version`.
inline constexpr int formatVersion = 1;
inline constexpr llvm::StringLiteral versionAttrName = "tile.version";
inline constexpr llvm::StringLiteral targetAttrName = "tile.target";
inline constexpr llvm::StringLiteral checkedAttrName = "tile.checked";
inline constexpr llvm::StringLiteral paramAttrName = "tile.param";

/// The target of the module around `op`, or the default one.
const Target &targetOf(mlir::Operation *op);
/// Whether the module around `op` checks asserts and hints at run time.
bool isChecked(mlir::Operation *op);

/// The IR's type for one of the language's.
mlir::Type typeFor(ElementType type, mlir::MLIRContext *context);
/// The size in memory of an element, or of a tile's elements.
int64_t byteWidthOf(mlir::Type type);
/// A tile's shape; a scalar's is empty.
llvm::ArrayRef<int64_t> shapeOf(mlir::Type type);
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value value) { return shapeOf(value.getType()); }
inline bool isTile(mlir::Value value) { return llvm::isa<mlir::RankedTensorType>(value.getType()); }
/// A tile of `shape`, or the scalar if that is empty.
mlir::Type tileOrScalar(llvm::ArrayRef<int64_t> shape, mlir::Type element);
/// The same scalar or tile, layout included, with another element type.
mlir::Type withElement(mlir::Type type, mlir::Type element);
/// What a pointer, or a tile of them, loads.
mlir::Type pointeesOf(mlir::Type pointers);

/// `tile.convert` on constants.
llvm::APFloat convertFloat(llvm::APFloat value, const llvm::fltSemantics &to);
llvm::APFloat convertToFloat(const llvm::APInt &value, bool isUnsigned,
                             const llvm::fltSemantics &to);
llvm::APInt convertToInteger(const llvm::APFloat &value, unsigned bits, bool isUnsigned);

/// What launch operations, asserts and prints write: nothing that a load can read.
struct RemarkResource : mlir::SideEffects::Resource::Base<RemarkResource> {
  llvm::StringRef getName() final { return "remark"; }
};

} // namespace tric::tile

#define GET_OP_CLASSES
#include "tric/Dialect/Tile/TileOps.h.inc"

#endif
