// Kernels, their launch, and what they assert and assume.
//
// A scalar is *launch-invariant* if it is computed from kernel arguments, constants and
// `tile.num_sms` alone. The stub evaluates such values on the host.

include "mlir/Interfaces/FunctionInterfaces.td"

def Tile_KernelOp : Tile_Op<"kernel", [FunctionOpInterface, IsolatedFromAbove, SingleBlock,
                                       NoTerminator, HasParent<"::mlir::ModuleOp">]> {
  let summary = "an entry point, or one variant of it";
  let description = [{
    Each argument has a `tile.param` attribute. `warps`, `stages`, `cluster` and `persistent` are
    the schedule, where the user gave one. Once variants are made, `entry` names the entry point
    and `variant` this version of it; the stub takes the first one whose `tile.guard`s hold.

    ```mlir
    tile.kernel @nothing(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
      %one = arith.constant 1 : i64
      tile.grid %n, %one, %one
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       OptionalAttr<DictArrayAttr>:$arg_attrs, OptionalAttr<DictArrayAttr>:$res_attrs,
                       OptionalAttr<StrAttr>:$doc, OptionalAttr<I32Attr>:$warps,
                       OptionalAttr<I32Attr>:$stages, OptionalAttr<I32Attr>:$cluster,
                       OptionalAttr<BoolAttr>:$persistent, OptionalAttr<StrAttr>:$entry,
                       OptionalAttr<StrAttr>:$variant);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::TypeRange":$types,
                                 "::llvm::ArrayRef<ParamAttr>":$params)>];
  let extraClassDeclaration = [{
    ParamAttr getParam(unsigned index);
    /// The body.
    ::mlir::Block &getBlock() { return getRegion().front(); }
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return {}; }
    ::mlir::Region *getCallableRegion() { return &getRegion(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

// These say something to the stub or the optimizer. Their effect keeps them alive, and touches no
// memory that another operation can see.
def Tile_Remark : Resource<"::tric::tile::RemarkResource">;
class Tile_RemarkOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [MemoryEffects<[MemWrite<Tile_Remark>]>]>;
class Tile_LaunchOp<string mnemonic> : Tile_RemarkOp<mnemonic, [HasParent<"KernelOp">]>;

def Tile_GridOp : Tile_LaunchOp<"grid"> {
  let summary = "the number of programs on each axis";
  let description = [{ A kernel has exactly one. Its operands are launch-invariant. }];
  let arguments = (ins I64:$x, I64:$y, I64:$z);
  let assemblyFormat = "$x `,` $y `,` $z attr-dict";
}

def Tile_ExtentOp : Tile_LaunchOp<"extent"> {
  let summary = "the declared sizes of a tensor parameter";
  let description = [{
    There is one for each `tensor` and `strided` argument, with launch-invariant sizes. The stub
    checks and clears by them, and `tric run` infers sizes from them.
  }];
  let arguments = (ins Tile_PointerType:$param, Variadic<I64>:$sizes);
  let assemblyFormat = "$param `[` $sizes `]` attr-dict `:` qualified(type($param))";
}

def Tile_RequireOp : Tile_LaunchOp<"require"> {
  let summary = "fails the launch unless a launch-invariant condition holds";
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

def Tile_GuardOp : Tile_LaunchOp<"guard"> {
  let summary = "a launch-invariant condition on which the stub may pick this variant";
  let description = [{ `reason` states the condition, for `TRIC_LOG`. }];
  let arguments = (ins I1:$condition, StrAttr:$reason);
  let assemblyFormat = "$condition `,` $reason attr-dict";
}

class Tile_GridQueryOp<string mnemonic>
    : Tile_Op<mnemonic, [Pure, DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let arguments = (ins ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<2>]>:$axis);
  let results = (outs I64:$result);
  let assemblyFormat = "$axis attr-dict";
}

def Tile_ProgramIdOp : Tile_GridQueryOp<"program_id"> {
  let summary = "this program's place on one axis of the grid";
}

def Tile_NumProgramsOp : Tile_GridQueryOp<"num_programs"> {
  let summary = "the size of one axis of the grid";
}

def Tile_NumSmsOp : Tile_Op<"num_sms", [Pure,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let summary = "the device's number of multiprocessors";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_AssertOp : Tile_RemarkOp<"assert"> {
  let summary = "stops the interpreter, or a checked build, unless a condition holds";
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

def Tile_AssumeOp : Tile_RemarkOp<"assume"> {
  let summary = "a condition that the optimizer may rely on; checked like an assert";
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Tile_MultipleOfOp : Tile_Op<"multiple_of", [NoMemoryEffect, SameOperandsAndResultType, Elementwise,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let summary = "its operand, each element of which is a multiple of `divisor`";
  let description = [{ Checked like an assert. For a pointer, `divisor` counts bytes. }];
  let arguments = (ins AnyTypeOf<[Tile_Integers, Tile_Pointers]>:$source,
                       ConfinedAttr<I64Attr, [IntPositive]>:$divisor);
  let results = (outs AnyTypeOf<[Tile_Integers, Tile_Pointers]>:$result);
  let assemblyFormat = "$source `,` $divisor attr-dict `:` type($result)";
}

def Tile_BoundedOp : Tile_Op<"bounded", [NoMemoryEffect, SameOperandsAndResultType,
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>]> {
  let summary = "its operand, which is known to lie from `least` to `most`, both included";
  let description = [{ Passes make it from guards, requirements and assumptions. }];
  let arguments = (ins AnySignlessInteger:$source, I64Attr:$least, I64Attr:$most);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$source `from` $least `to` $most attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_PrintOp : Tile_RemarkOp<"print"> {
  let summary = "prints one line";
  let description = [{
    The line is `texts[0]`, `values[0]`, `texts[1]` and so on, so there is one more text than there
    are values. `is_unsigned` has one flag for each value.
  }];
  let arguments = (ins StrArrayAttr:$texts, Variadic<Tile_Value>:$values, DenseBoolArrayAttr:$is_unsigned);
  let assemblyFormat = "$texts `unsigned` $is_unsigned attr-dict (`,` $values^ `:` type($values))?";
  let hasVerifier = 1;
}
