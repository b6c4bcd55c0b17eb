// The tilegpu dialect. `TileGpuDialect.td` describes GPU IR as a whole.

#ifndef TRIC_DIALECT_TILEGPU_TILEGPU_H
#define TRIC_DIALECT_TILEGPU_TILEGPU_H

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Layout/Families.h"
#include "tric/Layout/Panels.h"

#include "tric/Dialect/TileGpu/TileGpuDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tric/Dialect/TileGpu/TileGpuTypes.h.inc"
#define GET_ATTRDEF_CLASSES
#include "tric/Dialect/TileGpu/TileGpuAttrs.h.inc"
#define GET_OP_CLASSES
#include "tric/Dialect/TileGpu/TileGpuOps.h.inc"

namespace tric::gpu {

inline constexpr llvm::StringLiteral accessAttrName = "tilegpu.access";
inline constexpr llvm::StringLiteral runAttrName = "tilegpu.run";
inline constexpr llvm::StringLiteral offsetAttrName = "tilegpu.offset";
inline constexpr llvm::StringLiteral barriersAttrName = "tilegpu.barriers";
inline constexpr llvm::StringLiteral programsAttrName = "tilegpu.programs";

/// The longest axis of a tensor that TMA is used for.
inline constexpr int64_t mostTmaSize = int64_t(1) << 30;

/// The number of computing warps of the kernel around `op`, or of producing ones in a producer.
int64_t warpsOf(mlir::Operation *op);
int64_t warpsHolding(mlir::Value value);
/// Whether the kernel loads by `cp.async`, which takes a whole warpgroup of producers.
bool hasCopies(tile::KernelOp kernel);
bool isInProducer(mlir::Region *region);
/// The kernel's `tilegpu.launch`, or null before the grid is mapped.
LaunchOp launchOf(tile::KernelOp kernel);

/// The registers that each thread starts with, when an SM holds `threads` of them.
int64_t registersPerThread(int64_t threads);
/// The registers of a computing thread, in a kernel that has a producer.
int64_t consumerRegisters(LaunchOp launch);

/// The layout of a tile that has one, or of a scalar.
Layout layoutOf(mlir::Value value);
mlir::RankedTensorType withLayout(mlir::Type tile, const Layout &layout);

/// What is known of a global memory access. Without its attribute, nothing is.
AccessAttr accessOf(mlir::Operation *op);
/// What a global memory access reads or writes.
mlir::Value dataOf(mlir::Operation *access);
/// The buffer that `shared` is a view of, or is.
mlir::Value bufferOf(mlir::Value shared);

} // namespace tric::gpu

#endif
