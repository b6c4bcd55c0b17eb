#ifndef TRIC_TILE_DIALECT_TD
#define TRIC_TILE_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tric::tile";
  let summary = "Single-threaded programs over tiles";
  let description = [{
    A value is a scalar or a *tile*, written as a ranked `tensor` of static shape. Elements are
    `i1`, `i8`, `i16`, `i32`, `i64`, `f8E4M3FN`, `f8E5M2`, `f16`, `bf16`, `f32`, `f64` or
    `!tile.ptr`. Integers are signless: the operation says how it reads them. Indices are `i64`.
    The operands of an elementwise operation have one shape, so broadcasting is explicit.

    A module carries `tile.version` (the format version), `tile.target` (a name that `--arch`
    takes) and, where asserts and hints are checked at run time, `tile.checked`.

    Beside its own operations, tile IR uses these, on scalars and tiles alike:

    - `scf.for` (over `i64` or `i32`, with a positive step), `scf.while` and `scf.if`.
    - `arith.constant` (a tile constant is a splat), `select`, `cmpi`, `cmpf`, and `bitcast`.
    - On integers, `arith.addi subi muli andi ori xori maxsi maxui minsi minui extsi extui trunci
      mului_extended`; `shli shrsi shrui` with a count below the width; `divui remui` with a
      divisor that is not zero; and `math.absi ctpop ctlz`.
    - On `f32` and `f64`, `arith.addf subf mulf divf remf` and `math.exp exp2 expm1 log log2 log1p
      sqrt rsqrt sin cos tan asin acos atan atan2 tanh erf powf fma floor ceil roundeven trunc
      copysign`. Their accuracy is the language's.
    - On every float, `arith.negf maximumf minimumf` and `math.absf`. `cmpf` takes only `f32` and
      `f64`.

    Every conversion to or from a float is `tile.convert`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"
  ];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

// Types.

def Tile_PointerType : TypeDef<Tile_Dialect, "Pointer"> {
  let mnemonic = "ptr";
  let summary = "a pointer into global memory";
  let description = [{ An `i1` takes one byte in memory; any byte but zero reads as true. }];
  let parameters = (ins "::mlir::Type":$pointee);
  let builders = [TypeBuilderWithInferredContext<(ins "::mlir::Type":$pointee), [{
    return $_get(pointee.getContext(), pointee);
  }]>];
  let assemblyFormat = "`<` $pointee `>`";
}

def Tile_MemoryType : TypeDef<Tile_Dialect, "Memory"> {
  let mnemonic = "tensor";
  let summary = "a tensor in global memory";
  let description = [{
    A pointer with run-time sizes and strides. Such a value is always the result of `tile.tensor`:
    control flow carries the parts instead.
  }];
  let parameters = (ins "int64_t":$rank, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $rank `,` $elementType `>`";
}

def Tile_Element : AnyTypeOf<[AnySignlessInteger, AnyFloat, Tile_PointerType]>;
def Tile_Tile : StaticShapeTensorOf<[Tile_Element]>;
def Tile_Value : AnyTypeOf<[Tile_Element, Tile_Tile]>;
class Tile_Like<Type element> : AnyTypeOf<[element, StaticShapeTensorOf<[element]>]>;
def Tile_Pointers : Tile_Like<Tile_PointerType>;
def Tile_Integers : Tile_Like<AnySignlessInteger>;
def Tile_Indices : Tile_Like<I64>;
def Tile_Mask : Tile_Like<I1>;
def Tile_Numbers : Tile_Like<AnyTypeOf<[AnySignlessInteger, AnyFloat]>>;

// Attributes.

class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::tric::tile";
}

def Tile_ParamKind : Tile_Enum<"ParamKind", "what a kernel argument is", [
  I32EnumAttrCase<"Scalar", 0, "scalar">, I32EnumAttrCase<"Size", 1, "size">,
  I32EnumAttrCase<"Pointer", 2, "pointer">, I32EnumAttrCase<"Tensor", 3, "tensor">,
  I32EnumAttrCase<"Strided", 4, "strided">, I32EnumAttrCase<"Stride", 5, "stride">]>;

def Tile_Access : Tile_Enum<"Access", "what a kernel may do with an argument", [
  I32EnumAttrCase<"In", 0, "in">, I32EnumAttrCase<"Out", 1, "out">,
  I32EnumAttrCase<"InOut", 2, "inout">, I32EnumAttrCase<"Zeroed", 3, "zeroed">]>;

def Tile_AtomicKind : Tile_Enum<"AtomicKind", "an atomic operation", [
  I32EnumAttrCase<"Add", 0, "add">, I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">, I32EnumAttrCase<"UMax", 3, "umax">,
  I32EnumAttrCase<"UMin", 4, "umin">, I32EnumAttrCase<"And", 5, "and">,
  I32EnumAttrCase<"Or", 6, "or">, I32EnumAttrCase<"Xor", 7, "xor">,
  I32EnumAttrCase<"Exchange", 8, "xchg">, I32EnumAttrCase<"CompareExchange", 9, "cas">,
  I32EnumAttrCase<"Load", 10, "load">]>;

def Tile_Ordering : Tile_Enum<"Ordering", "a memory ordering", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">, I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">, I32EnumAttrCase<"AcquireRelease", 3, "acq_rel">]>;

def Tile_Precision : Tile_Enum<"Precision", "how a dot multiplies", [
  I32EnumAttrCase<"Standard", 0, "standard">, I32EnumAttrCase<"Fast", 1, "fast">,
  I32EnumAttrCase<"Tf32", 2, "tf32">, I32EnumAttrCase<"Tf32x3", 3, "tf32x3">]>;

def Tile_ApproxKind : Tile_Enum<"ApproxKind", "a function that the hardware approximates", [
  I32EnumAttrCase<"Div", 0, "div">, I32EnumAttrCase<"Tanh", 1, "tanh">,
  I32EnumAttrCase<"Log2", 2, "log2">, I32EnumAttrCase<"Sin", 3, "sin">,
  I32EnumAttrCase<"Cos", 4, "cos">]>;

def Tile_ParamAttr : AttrDef<Tile_Dialect, "Param"> {
  let mnemonic = "param";
  let summary = "how a kernel argument appears to the caller";
  let description = [{
    `type` is the language's name of the element type, which keeps the signedness. Arguments stand
    in the order of the C stub. A `strided` tensor is followed by one `i64` `stride` for each axis,
    and `size`s come last. A scalar of a narrow float type arrives as `f32`, as C passes it.
  }];
  let parameters = (ins StringRefParameter<>:$name, EnumParameter<Tile_Access>:$access,
                        EnumParameter<Tile_ParamKind>:$kind, StringRefParameter<>:$type);
  let assemblyFormat = "`<` $name `,` $access $kind $type `>`";
  let genVerifyDecl = 1;
}

#endif
