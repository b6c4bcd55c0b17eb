"""Rules that read and write memory. A program writes only its own elements, but for atomics whose order cannot show."""

import math
from collections.abc import Sequence

import places
from elements import EXACT, FLOATS, INTEGERS, NARROW, Shape, bits
from generator import LEAVES, OPERATIONS, STATEMENTS, Generator, Index, Want, like
from program import Expr, Statement


def input_bound(g: Generator, want: Want) -> int:
    return g.pick([2, 4, 8] if want.element in NARROW else [2, 4, 8, 50])


def read(g: Generator, want: Want, place: places.Place, bound: int, plain: bool = False) -> Expr:
    """Reads `place`, perhaps under another mask and with a value for what is masked off."""
    masks, operands, other = [place.mask] if place.mask else [], [], ""
    if not plain and g.chance(0.15):
        masks.append("$0")
        operands.append(g.typed("bool", g.broadcast_shape(want.shape)))
    if not plain and g.chance(0.08):
        other = f", other=${len(operands)}"
        operands.append(g.bounded(want.with_shape(g.broadcast_shape(want.shape)), bound))
    elif want.element != "bool" and g.chance(0.15):
        other = f", other={g.pick(['-inf', '-0.0', '0.25']) if want.wild else 1}"
    mask = f", mask={' & '.join(masks)}" if masks else ""
    text = f"load({place.text}{mask}{other})" if mask or other or place.is_pointer else place.text
    return Expr(text, want.element, want.shape, tuple(operands), bound if want.whole else None)


def load_at(g: Generator, want: Want, starts: Sequence[Index | None], bound: int) -> Expr:
    axes = places.axes_for(g, want.shape, starts)
    if g.plain_operands:
        text = places.slice_place(g, "", want, axes, bound).text
        return Expr(text, want.element, want.shape, (), bound if want.whole else None)
    return read(g, want, places.place(g, "", want, axes, bound), bound, plain=g.chance(0.8))


@LEAVES.add(5, core=True)
def load(g: Generator, want: Want) -> Expr:
    bound = input_bound(g, want)
    return read(g, want, places.place(g, "", want, places.axes_for(g, want.shape), bound), bound, plain=g.depth < -1)


@OPERATIONS.add(1)
def gather(g: Generator, want: Want) -> Expr | None:
    """Indices from data, on the first axes or on all."""
    if not want.shape:
        return None
    split, size, bound = g.between(1, len(want.shape)), g.between(2, 20), input_bound(g, want)
    rest = [places.axis_at(g, places.offset(g, side), side) for side in want.shape[split:]]
    sizes = places.sizes_of(g, [places.Axis(g.indices[0], None, size), *rest])
    index = g.typed(g.pick(["i32", "i64"]), want.shape[:split])
    name = places.tensor(g, "", want, sizes, bound).name
    text = f"{name}[{', '.join([f'$0 % {size + 2} - 1', *(axis.slice() for axis in rest)])}]"
    return Expr(text, want.element, want.shape, (index,), bound if want.whole else None)


@OPERATIONS.add(0.3)
def float_bits(g: Generator, want: Want) -> Expr | None:
    """Straight from memory, since arithmetic may change the bits of a NaN."""
    if want.element not in INTEGERS:
        return None
    source = Want(g.pick([element for element in FLOATS if bits(element) == bits(want.element)]), want.shape, True)
    text = places.slice_place(g, "", source, places.axes_for(g, want.shape)).text
    return Expr(f"{text}.bitcast({want.element})", want.element, want.shape)


def write(g: Generator, function: str, place: places.Place, value: Expr, shape: Shape, ending: str = "") -> Statement:
    """A `store` or an atomic of `value` to `place`, perhaps under another mask."""
    masks, operands = [place.mask] if place.mask else [], [value]
    if g.chance(0.15):
        masks.append("$1")
        operands.append(g.typed("bool", g.broadcast_shape(shape)))
    if function == "store" and not masks and not place.is_pointer:
        return Statement(f"{place.text} = $0", (value,))
    return Statement(f"{function}({place.text}, $0{', ' * bool(masks)}{' & '.join(masks)}{ending})", tuple(operands))


def output(g: Generator, value: Expr, shape: Shape) -> Statement:
    """Stores `value`, which broadcasts to `shape`, in a new output that is compared."""
    want = like(value).with_element(g.pick(g.types)) if value.element != "bool" and g.chance(0.1) else like(value)
    place = places.place(g, "inout" if g.full and g.chance(0.15) else "out", want, places.own_axes(g, shape))
    place.parameter.signed_zeros = value.bound is None
    return write(g, "store", place, value, shape)


def outputs_of_unseen(g: Generator, known: int) -> list[Statement]:
    """Stores the variables after the first `known` whose values would otherwise be lost."""
    with g.at_depth(0):
        return [output(g, v.expr, v.expr.shape) for v in g.variables[known:] if v.unseen]


@STATEMENTS.add(3, core=True)
def store(g: Generator) -> list[Statement]:
    want = g.want()
    return [output(g, g.value(want.with_shape(g.broadcast_shape(want.shape)) if g.chance(0.2) else want), want.shape)]


# Each takes a multiple of 1/8 from -8 to 8. The relative error is the contract's, and half an ulp for the interpreter.
ULPS = 5 * 2**-23
CORE_MATH = {"exp($0 * 0.125)": 10 * 2**-21, "log(($0 + 65) * 0.125)": ULPS, "rsqrt(($0 + 65) * 0.125)": ULPS}
MATH = CORE_MATH | {"sigmoid($0 * 0.125)": 10 * 2**-21, "log2(($0 + 65) * 0.125)": ULPS, "log1p(($0 + 64) * 0.125)": ULPS,
                    "asin($0 * 0.015625)": ULPS, "acos($0 * 0.015625)": ULPS, "atan2($0, 3)": ULPS, "pow(1.5, $0)": ULPS}
MATH |= {f"{name}($0 * 0.125)": ULPS for name in ["exp2", "expm1", "sin", "cos", "tan", "atan", "tanh", "erf"]}


@STATEMENTS.add(0.7, core=True)
def store_inexact(g: Generator) -> list[Statement]:
    """A result that nothing else may use: an approximation, or a product that an addition could fuse with."""
    want = Want("f64" if g.full and g.chance(0.15) else "f32", g.shape(), g.chance(0.25))
    place = places.place(g, "out", want, places.own_axes(g, want.shape))
    if want.wild:
        value = Expr("$0 * $1", want.element, want.shape, (g.value(want), g.value(want)))
    else:
        template, tolerance = g.pick(list((MATH if g.full else CORE_MATH).items()))
        place.parameter.tolerance = tolerance if want.element == "f32" else tolerance * 2**-29
        value = Expr(template, want.element, want.shape, (g.bounded(want, 64),))
    return [write(g, "store", place, value, want.shape)]


@STATEMENTS.add(0.6)
def scatter(g: Generator) -> list[Statement] | None:
    """Indices that never repeat: a multiple of the position, modulo a number that is prime to the factor."""
    want = g.want()
    if not want.shape:
        return None
    side, rest = want.shape[0], [places.axis_at(g, places.offset(g, side), side) for side in want.shape[1:]]
    modulus = side + g.between(0, 4)
    factor = g.pick([n for n in (-1, 1, 2, 3, 5, 7) if math.gcd(n, modulus) == 1])
    rows = places.Axis(g.indices[0], None, max(modulus - g.between(0, 2), 1))
    parameter = places.tensor(g, "out", want, (math.prod(g.grid), *places.sizes_of(g, [rows, *rest])))
    indices = [f"(arange({side}) * {factor} + {g.pick(g.indices).text}) % {modulus} - 1", *(axis.slice() for axis in rest)]
    place = places.Place(f"{parameter.name}[pid, {', '.join(indices)}]", "", parameter)
    return [write(g, "store", place, g.value(want), want.shape)]


# A program's own writes, read back.


def scratch_for(g: Generator, want: Want) -> Expr:
    fitting = [s for s in g.scratches if len(s.shape) == len(want.shape)]
    if fitting and g.chance(0.85):
        return g.pick(fitting)
    axes = [places.Axis(g.indices[2], None, math.prod(g.grid))]
    sizes = places.sizes_of(g, axes + [places.Axis(g.indices[0], None, side + g.between(0, 3)) for side in want.shape])
    name = places.tensor(g, "inout", want, sizes, 8).name
    g.scratches.append(Expr(name, want.element, sizes[1:], (), 8 if want.whole else None))
    return g.scratches[-1]


def scratch_part(g: Generator, scratch: Expr, shape: Shape) -> Expr:
    starts = [g.pick(g.indices) if g.chance(0.25) else g.number(g.pick([0, 0, 0, 1, -1])) for _ in shape]
    slices = [places.Axis(start, side, 0).slice() for start, side in zip(starts, shape)]
    return Expr(f"{scratch.template}[{', '.join(['pid', *slices])}]", scratch.element, shape, (), scratch.bound)


@LEAVES.add(4)
def read_back(g: Generator, want: Want) -> Expr | None:
    fitting = [scratch for scratch in g.scratches if len(scratch.shape) == len(want.shape)]
    return scratch_part(g, g.pick(fitting), want.shape) if fitting else None


@STATEMENTS.add(1.2)
def write_scratch(g: Generator) -> list[Statement]:
    want = g.want()
    scratch = scratch_for(g, want)
    target = scratch_part(g, scratch, want.shape)
    sign = g.pick(["=", "+=", "^="]) if target.element in INTEGERS else "="
    statement = Statement(f"{target.template} {sign} $0", (g.bounded(like(target), 8),))
    return [statement, g.define(scratch_part(g, scratch, want.shape))[1]] if g.chance(0.5) else [statement]


# Atomics.

ATOMIC_INTEGERS = ["i32", "i64", "u32", "u64"]


def ordering(g: Generator) -> str:
    return f', sem="{g.pick(["relaxed", "acquire", "release", "acq_rel"])}"' if g.chance(0.25) else ""


@STATEMENTS.add(1.2)
def shared_atomic(g: Generator) -> list[Statement] | None:
    """All programs update one tensor with one commutative operation, and drop the old values."""
    want = g.want(elements=[*ATOMIC_INTEGERS, "f16", "bf16", "f32", "f64"])
    kinds = ["add", "max", "min", "and", "or", "xor"] if want.element in INTEGERS else ["max", "min"] if want.wild else ["add"]
    repeats = bool(want.shape) and g.chance(0.3)
    updates = math.prod(g.grid) * g.trips * (math.prod(want.shape) if repeats else 1)
    limit = ({"f16": 2048, "bf16": 256}.get(want.element, EXACT) - 1) // updates
    if limit < 1 or (want.wild and want.element in NARROW):
        return None
    function, access, value = f"atomic_{g.pick(kinds)}", g.pick(["zeroed", "inout"]), g.bounded(want, limit)
    if repeats:
        name = places.tensor(g, access, want, (16,)).name
        return [Statement(f"{function}({name}[$1 % 18 - 1], $0{ordering(g)})", (value, g.typed("i32", want.shape)))]
    return [write(g, function, places.place(g, access, want, places.axes_for(g, want.shape)), value, want.shape, ordering(g))]


@STATEMENTS.add(0.5)
def private_atomic(g: Generator) -> list[Statement]:
    """On a program's own elements, the old values are certain."""
    want = g.want(elements=ATOMIC_INTEGERS)
    place = places.slice_place(g, "inout", want, places.own_axes(g, want.shape)).text
    kind = g.pick(["add", "max", "min", "and", "or", "xor", "xchg", "cas", "load"])
    operands = tuple(g.value(want) for _ in range({"cas": 2, "load": 0}.get(kind, 1)))
    arguments = {"cas": ", $0 % 3, $1", "load": ""}.get(kind, ", $0" + ordering(g))
    return [g.define(Expr(f"atomic_{kind}({place}{arguments})", want.element, want.shape, operands))[1]]


@STATEMENTS.add(0.2)
def under_a_lock(g: Generator) -> list[Statement]:
    want = g.want(elements=INTEGERS)
    lock, name = places.tensor(g, "zeroed", Want("i32", (), False), ()).name, g.name("t")
    total = places.slice_place(g, "zeroed", want, places.axes_for(g, want.shape)).text
    return [Statement(f"{name} = $0\nwhile atomic_cas({lock}[()], 0, 1) != 0:\n    pass\n{total} += {name}\n"
                      f"atomic_xchg({lock}[()], 0)", (g.value(want),))]


@STATEMENTS.add(0.3)
def last_program_sums(g: Generator) -> list[Statement] | None:
    if g.nesting:
        return None
    want, programs = g.want((g.pick(g.sides),), ["i32", "i64"]), math.prod(g.grid)
    side = want.shape[0]
    parts, total = places.tensor(g, "zeroed", want, (programs, side)).name, places.tensor(g, "out", want, (side,)).name
    done = places.tensor(g, "zeroed", Want("i32", (), False), (1,)).name
    return [Statement(f"{parts}[pid, 0:{side}] = $0\nif atomic_add({done}[0], 1) == {programs - 1}:\n"
                      f"    {total}[0:{side}] = sum({parts}[0:{programs}, 0:{side}], axis=0)", (g.value(want),))]
