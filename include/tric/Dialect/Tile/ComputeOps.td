// The arithmetic that `arith` and `math` lack, and operations along an axis.

def Tile_ConvertOp : Tile_Op<"convert", [Pure, Elementwise]> {
  let summary = "converts to or from a float, as the language does";
  let description = [{
    To a float: one rounding to nearest even, with overflow to infinity, except that the 8-bit
    floats clamp to their largest finite value and keep NaN. To an integer: truncation, clamped to
    the range, with NaN giving 0. `unsigned` describes the integer side, which is never `i1`.
  }];
  let arguments = (ins Tile_Numbers:$source, UnitAttr:$is_unsigned);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = "(`unsigned` $is_unsigned^)? $source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

class Tile_FloorOp<string mnemonic> : Tile_Op<mnemonic, [Pure, Elementwise, SameOperandsAndResultType,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let description = [{
    Signed, rounding toward minus infinity, and wrapping. A divisor of zero counts as one.
  }];
  let arguments = (ins Tile_Integers:$lhs, Tile_Integers:$rhs);
  let results = (outs Tile_Integers:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Tile_FloorDivOp : Tile_FloorOp<"floordiv"> { let summary = "Python's `//`"; }
def Tile_FloorModOp : Tile_FloorOp<"floormod"> { let summary = "Python's `%`"; }

def Tile_ApproxOp : Tile_Op<"approx", [Pure, Elementwise, SameOperandsAndResultType]> {
  let summary = "the hardware's approximation of a function; `div` takes two operands";
  let arguments = (ins Tile_ApproxKind:$kind, Variadic<Tile_Like<F32>>:$sources);
  let results = (outs Tile_Like<F32>:$result);
  let assemblyFormat = "$kind $sources attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_AsmOp : Tile_RemarkOp<"asm", [Elementwise]> {
  let summary = "inline PTX for each element, with LLVM's operands and constraints";
  let arguments = (ins StrAttr:$text, StrAttr:$constraints, Variadic<Tile_Value>:$sources);
  let results = (outs Tile_Numbers:$result);
  let assemblyFormat = "$text `,` $constraints `(` $sources `)` attr-dict `:` functional-type($sources, $result)";
}

def Tile_DotOp : Tile_Op<"dot", [Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "`acc + lhs @ rhs`";
  let description = [{
    The operands are `[M, K]` and `[K, N]`, or all have one leading batch axis. `acc` is `f64` for
    `f64`, `i32` for `i8`, and `f32` for the other floats. Only the 8-bit floats may mix.
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Tile_Tile:$acc,
                       DefaultValuedAttr<Tile_Precision, "Precision::Standard">:$precision,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    (`unsigned` $lhs_unsigned^)? $lhs `,` (`unsigned` $rhs_unsigned^)? $rhs `,` $acc
    (`precision` $precision^)? attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_ReduceOp : Tile_Op<"reduce", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "combines the elements along some axes, which are dropped";
  let description = [{
    The sources have one shape. The region takes one scalar for each source from the earlier
    element, then the same from the later one, and yields their combination. It is associative,
    writes no memory, and may use scalars from outside. Only a `commutative` one may have several
    `axes`, which ascend. With no axis left, the results are scalars.

    ```mlir
    %sum = tile.reduce commutative %x axes [1] : (tensor<8x64xf32>) -> tensor<8xf32> {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$sources, DenseI64ArrayAttr:$axes, UnitAttr:$commutative);
  let results = (outs Variadic<Tile_Value>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    (`commutative` $commutative^)? $sources `axes` $axes attr-dict `:`
    functional-type($sources, $results) $combiner
  }];
  let hasRegionVerifier = 1;
}

def Tile_ScanOp : Tile_Op<"scan", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "the inclusive running combination along one axis";
  let description = [{ The region is as for `tile.reduce`. `reverse` is flip, scan, flip. }];
  let arguments = (ins Variadic<Tile_Tile>:$sources, I64Attr:$axis, UnitAttr:$reverse);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    (`reverse` $reverse^)? $sources `axis` $axis attr-dict `:` functional-type($sources, $results) $combiner
  }];
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "ends a combiner";
  let arguments = (ins Variadic<Tile_Element>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Tile_SortOp : Tile_Op<"sort", [Pure, AllTypesMatch<["source", "values"]>,
    TypesMatchWith<"indices have the source's shape", "source", "indices",
                   "::tric::tile::withElement($_self, ::mlir::IntegerType::get($_self.getContext(), 64))">]> {
  let summary = "sorts along one axis, and says where each element came from";
  let description = [{
    Stable in both directions. NaN is the largest value, the two zeros are equal, and `i1` is
    unsigned.
  }];
  let arguments = (ins Tile_Tile:$source, I64Attr:$axis, UnitAttr:$descending, UnitAttr:$is_unsigned);
  let results = (outs Tile_Tile:$values, Tile_Tile:$indices);
  let assemblyFormat = [{
    (`descending` $descending^)? (`unsigned` $is_unsigned^)? $source `axis` $axis attr-dict `:` type($source)
  }];
  let hasVerifier = 1;
}

def Tile_HistogramOp : Tile_Op<"histogram", [Pure]> {
  let summary = "counts each of the integers from 0 up to the result's size, and ignores others";
  let arguments = (ins StaticShapeTensorOf<[I32, I64]>:$source);
  let results = (outs StaticShapeTensorOf<[I32]>:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}
