// What the stub computes for a variant. The PTX parameters are the kernel's arguments, then one for
// each `tilegpu.host` and `tilegpu.tensor_map`, in walk order.

def TileGpu_LaunchOp : TileGpu_Op<"launch", [HasParent<"::tric::tile::KernelOp">]> {
  let summary = "the shape of the launch";
  let description = [{
    The grid is `blocks` blocks along x, in clusters of `cluster`, where 1 means no clusters. Both
    are launch-invariant. `resident` is the number of blocks that must fit on one SM, or 0.
  }];
  let arguments = (ins I64:$blocks, I64:$cluster, I64Attr:$threads,
                       DefaultValuedAttr<I64Attr, "0">:$shared_bytes,
                       DefaultValuedAttr<I64Attr, "0">:$resident);
  let assemblyFormat = "`blocks` $blocks `cluster` $cluster `threads` $threads attr-dict";
}

def TileGpu_HostOp : TileGpu_Op<"host", [Pure, SameOperandsAndResultType]> {
  let summary = "a launch-invariant integer that the stub computes and passes";
  let arguments = (ins AnyTypeOf<[I32, I64]>:$source);
  let results = (outs AnyTypeOf<[I32, I64]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def TileGpu_TensorMapOp : TileGpu_Op<"tensor_map", [Pure]> {
  let summary = "a TMA descriptor that the stub encodes and passes";
  let description = [{
    The tensor is launch-invariant. `axes` lists all of its axes in the map's order, innermost
    first, and `box` gives their sizes in one copy. `swizzle` is 32, 64 or 128 bytes. Element steps
    are 1, there is no interleaving, and what is outside reads as zero.
  }];
  let arguments = (ins Tile_MemoryType:$tensor, DenseI64ArrayAttr:$axes, DenseI64ArrayAttr:$box,
                       I64Attr:$swizzle);
  let results = (outs TileGpu_MapType:$result);
  let assemblyFormat = [{
    $tensor `axes` $axes `box` $box `swizzle` $swizzle attr-dict `:` qualified(type($tensor))
  }];
  let hasVerifier = 1;
}

def TileGpu_BlockIdOp : TileGpu_Op<"block_id", [Pure]> {
  let summary = "this block's place in the launch";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}
