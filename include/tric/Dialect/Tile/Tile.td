#ifndef TRIC_TILE_TD
#define TRIC_TILE_TD

include "tric/Dialect/Tile/TileDialect.td"
include "tric/Dialect/Tile/KernelOps.td"
include "tric/Dialect/Tile/MemoryOps.td"
include "tric/Dialect/Tile/ShapeOps.td"
include "tric/Dialect/Tile/ComputeOps.td"

#endif
