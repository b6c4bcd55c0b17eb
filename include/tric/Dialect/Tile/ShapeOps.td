// Making tiles and moving their elements about.

def Tile_IotaOp : Tile_Op<"iota", [Pure,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let summary = "the integers from 0 up, in a tile of rank 1";
  let results = (outs StaticShapeTensorOf<[I32, I64]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

// Each element of the result is some element of the source.
class Tile_MoveOp<string mnemonic, list<Trait> traits = []> : Tile_Op<mnemonic, traits # [
    Pure, SameOperandsAndResultElementType,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let results = (outs Tile_Tile:$result);
  let hasFolder = 1;
}

def Tile_SplatOp : Tile_MoveOp<"splat", [TypesMatchWith<"source is the element type", "result",
    "source", "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "a tile whose every element is one scalar";
  let arguments = (ins Tile_Element:$source);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def Tile_BroadcastOp : Tile_MoveOp<"broadcast"> {
  let summary = "repeats a tile along its axes of size 1; the rank stays";
  let arguments = (ins Tile_Tile:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_ReshapeOp : Tile_MoveOp<"reshape"> {
  let summary = "the same elements, in row-major order, under another shape";
  let arguments = (ins Tile_Tile:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_PermuteOp : Tile_MoveOp<"permute"> {
  let summary = "reorders axes: axis `i` of the result is the source's `order[i]`";
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$order);
  let assemblyFormat = "$source $order attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_SliceOp : Tile_MoveOp<"slice"> {
  let summary = "a constant part of a tile; the rank stays";
  let description = [{
    Element `i` on an axis is the source's `offset + i * step`, which lies inside. A flip has a step
    of -1.
  }];
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$offsets, DenseI64ArrayAttr:$steps);
  let assemblyFormat = "$source $offsets `steps` $steps attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_ConcatOp : Tile_Op<"concat", [Pure, SameOperandsAndResultElementType]> {
  let summary = "joins tiles along one axis";
  let arguments = (ins Variadic<Tile_Tile>:$sources, I64Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$sources `axis` $axis attr-dict `:` type($sources) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_TakeOp : Tile_Op<"take", [Pure]> {
  let summary = "reads elements of a tile at run-time indices";
  let description = [{
    There is one index for each axis of the source, and each has the result's shape; scalar indices
    give a scalar. An index outside the source reads zero.
  }];
  let arguments = (ins Tile_Tile:$source, Variadic<Tile_Indices>:$indices);
  let results = (outs Tile_Value:$result);
  let assemblyFormat = "$source `[` $indices `]` attr-dict `:` functional-type(operands, $result)";
  let hasVerifier = 1;
}
