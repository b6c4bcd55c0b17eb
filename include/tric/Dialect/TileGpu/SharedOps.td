// Layout conversion, shared buffers, and what orders accesses to them.

def TileGpu_ConvertOp : TileGpu_Op<"convert", [Pure, SameOperandsAndResultShape,
                                               SameOperandsAndResultElementType]> {
  let summary = "the same tile in another layout";
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def TileGpu_ToSharedOp : TileGpu_Op<"to_shared", [MemoryEffects<[MemAlloc]>]> {
  let summary = "writes a tile to a new shared buffer";
  let description = [{
    The buffer may be larger than the tile. The rest of it is zero with `zero_fill`, and garbage
    without. It is free again after its last use.
  }];
  let arguments = (ins Tile_Tile:$source, UnitAttr:$zero_fill);
  let results = (outs TileGpu_SharedType:$result);
  let assemblyFormat = [{
    (`zero_fill` $zero_fill^)? $source attr-dict `:` type($source) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def TileGpu_FromSharedOp : TileGpu_Op<"from_shared", [MemoryEffects<[MemRead]>]> {
  let summary = "reads a tile from the start of a shared buffer";
  let arguments = (ins TileGpu_SharedType:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source)) `->` type($result)";
  let hasVerifier = 1;
}

def TileGpu_ViewOp : TileGpu_Op<"view", [Pure]> {
  let summary = "a transposed, reshaped or sliced buffer";
  let description = [{ `offset` counts bytes, before the swizzle, which depends on the address alone. }];
  let arguments = (ins TileGpu_SharedType:$source, I64Attr:$offset);
  let results = (outs TileGpu_SharedType:$result);
  let assemblyFormat = [{
    $source `+` $offset attr-dict `:` qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def TileGpu_BarrierOp : TileGpu_Op<"barrier"> {
  let summary = "waits for all the computing threads, and orders their memory accesses";
  let assemblyFormat = "attr-dict";
}

def TileGpu_ProxyFenceOp : TileGpu_Op<"proxy_fence"> {
  let summary = "orders a thread's shared accesses before those of wgmma and TMA";
  let assemblyFormat = "attr-dict";
}
