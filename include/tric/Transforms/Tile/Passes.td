// The passes over tile IR, in the order in which the driver runs them. A pass that changes a kernel
// leaves it simplified. None changes a rounding unless it says so.

include "mlir/Pass/PassBase.td"

class KernelPass<string name> : Pass<name, "::tric::tile::KernelOp">;

def ResolveHints : KernelPass<"tile-resolve-hints"> {
  let summary = "turns what the kernel asserts and assumes into checks or into facts";
  let description = [{
    In a `tile.checked` module, each `tile.assume` and `tile.multiple_of` becomes a `tile.assert`.
    Otherwise asserts are dropped, and an assumption becomes a `tile.bounded` or `tile.multiple_of`
    where it has such a form. Requirements, and that sizes are not negative, become facts in the same
    way. No fact reaches the condition that establishes it. A checked loop that the stub evaluates is
    copied without its checks, and the programs use the copy's results too.

    It must run first, since an unused hint is dead code. Afterwards no fact needs checking.
  }];
  let options = [Option<"stateFacts", "state-facts", "bool", "true",
                        "Keep what is known; otherwise every unchecked hint is dropped">];
}

def Simplify : KernelPass<"tile-simplify"> {
  let summary = "folds constants, applies peepholes, and removes repeated and dead code";
  let description = [{
    Elementwise operations move before splats and broadcasts. Transposes and new axes fold into loads
    and stores. Two rewrites change rounding as the language allows: a sum with a product goes into
    the `tile.dot`, and `exp` of a scaled value becomes `exp2`. The second leaves scalars alone where
    `tile-fuse-products` does.
  }];
}

def VersionLoops : KernelPass<"tile-version-loops"> {
  let summary = "gives a kernel that makes several passes over a row a copy for rows of one tile";
  let description = [{
    It applies in kernels with no `tile.dot`, where two loops from 0 to one launch-invariant size read
    the same slices. The copy has no such loops, so that `tile-reuse-reads` can keep the tile. With
    more than four accesses of tiles, the branch and its condition are marked `tile.fast_only`. Long
    and `tile.brief` kernels get no copy.
  }];
}

def HoistInvariants : KernelPass<"tile-hoist-invariants"> {
  let summary = "moves what a loop does not change out of it";
  let description = [{
    A read moves if the loop has no acquire and no write that may alias it, and if either the loop is
    known to run or the read is a slice of a tensor parameter. An inner loop moves only out of one
    that is known to run.
  }];
}

def ReuseReads : KernelPass<"tile-reuse-reads"> {
  let summary = "replaces a read by an equal one, if no acquire or aliasing write lies between";
}

def RewriteInductions : KernelPass<"tile-rewrite-inductions"> {
  let summary = "computes from the counter what a loop carries only to advance it";
  let description = [{
    A carried tile of integers or pointers that advances by scalars becomes its first value plus a
    carried scalar. A carried scalar that advances by the same amount in each iteration becomes a
    function of the counter.
  }];
}

def MakeVariants : Pass<"tile-make-variants", "::mlir::ModuleOp"> {
  let summary = "turns each kernel into a fast variant with guards, and a general one";
  let description = [{
    The fast variant assumes unit strides, ranges, multiples and alignments of launch-invariant
    values, each as weakly as it can without narrowing an access or widening index arithmetic. It is
    made even if it needs no guard. A step that has `tile.retiling`s gets those as its fast variants.
    The general variant keeps only the second side of a `tile.fast_only` branch. Kernels that are
    variants already stay as they are.
  }];
  let options = [Option<"fast", "fast", "bool", "true", "Make the fast variant too">];
}

def FoldRanges : KernelPass<"tile-fold-ranges"> {
  let summary = "folds the comparisons, clamps, remainders and conversions that ranges decide";
}

def UnwrapIndices : KernelPass<"tile-unwrap-indices"> {
  let summary = "masks the reads whose index is wrapped or clamped only to keep it inside";
  let description = [{
    It applies to fast variants with a `tile.dot`, where every store that depends on such an index
    masks out the elements for which it differs from the plain one.
  }];
}

def RaiseAccesses : KernelPass<"tile-raise-accesses"> {
  let summary = "turns gathers and scatters that are really slices into loads and stores";
  let description = [{
    It applies in kernels with a `tile.dot`, to pointers that are affine in the tile's axes under a
    mask that only bounds those axes. The new tensor is launch-invariant, so it can have a tensor map.
    An atomic keeps its pointers, and only names the slice.
  }];
}

def SplitSums : Pass<"tile-split-sums", "::mlir::ModuleOp"> {
  let summary = "adds a variant in which several programs share one long loop of dots";
  let description = [{
    Its guard holds where the grid leaves most of the GPU idle. Each part goes to scratch memory,
    and the program that finishes last adds them in order, so the bits are the same on every run.
    This reorders the sum.
  }];
}

def SplitLoops : KernelPass<"tile-split-loops"> {
  let summary = "gives the iterations in which a mask lets everything through a loop of their own";
  let description = [{
    It applies to loops with a `tile.dot`, and masks that compare linear functions of the counter.
    The loops that keep their masks are marked `tile.edge`. General variants are left alone, to keep
    them quick to compile.
  }];
}

def SplitIndices : KernelPass<"tile-split-indices"> {
  let summary = "separates the scalar part of addresses and comparisons from the tile part";
  let description = [{
    Pointers become one scalar base plus a tile of offsets. In a comparison whose tile parts are
    small, the scalars move to one side and are clamped, so that the rest fits in 32 bits.
  }];
}

def NarrowIntegers : KernelPass<"tile-narrow-integers"> {
  let summary = "uses 32 bits and cheaper divisions where ranges allow";
}

def SinkScalings : KernelPass<"tile-sink-scalings"> {
  let summary = "takes the maximum of a dot's result before it is scaled, so that the scaling can fuse";
  let description = [{
    The scale must be positive: a constant, or in a fast variant a launch-invariant value, for which
    the pass adds a guard. Once the product is fused, the greatest score less the maximum is the
    product's rounding error instead of zero. Its `exp` can overflow where scaled scores pass about 2^30,
    or 2^27 if it is then converted to `f16`.
  }];
}

def FuseProducts : KernelPass<"tile-fuse-products"> {
  let summary = "fuses a float product with no other use into the sum that takes it";
  let description = [{
    This drops a rounding. It runs late, since other rewrites look for products. Scalars are left
    alone where a size, the grid or a requirement has a float product, so that they match the stub's.
  }];
}

def NarrowFloats : KernelPass<"tile-narrow-floats"> {
  let summary = "adds and multiplies in 16-bit floats where that gives the same bits";
  let description = [{
    It applies in kernels with a `tile.dot`, whose weights may be dequantized in the inner loop.
    Only after it do `arith.addf`, `subf` and `mulf` take `f16` and `bf16`.
  }];
}
