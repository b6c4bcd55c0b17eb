"""Rules for arithmetic on positions, which the optimizer narrows, splits and vectorizes by what it can prove of them."""

import control
import memory
import places
from elements import INTEGERS, Shape
from generator import LEAVES, STATEMENTS, Generator, Index, Want
from program import Expr, Statement

SMALL = [0, 1, 2, 3, 4, 7, 8, 16, 16, 32, 64, 100, -1, -4, -16]
EDGES = [2**15, 2**16 - 1, 2**30, 2**31 - 16, 2**31 - 1, 2**31, 2**32 - 8, 2**32, -2**31, -2**31 + 16, 2**62, 2**63 - 16]


def scalar(g: Generator) -> Expr:
    variables = [v.expr for v in g.variables if v.expr.element == "i64" and not v.expr.shape]
    if variables and g.chance(0.5):
        return g.pick(variables)
    if g.chance(0.5):
        index = g.indices[-1] if g.chance(0.5) else g.pick(g.indices)
        return Expr(index.times(g.pick([1, 1, 4, 16, g.pick(g.sides)])).text, "i64", ())
    return Expr(f"int({g.number(g.pick(EDGES if g.chance(0.15) else SMALL)).text})", "i64", ())


def run_along(g: Generator, shape: Shape, axis: int) -> Expr:
    spread = ", ".join(":" if i == axis else "None" for i in range(len(shape)))
    sides = tuple(side if i == axis else 1 for i, side in enumerate(shape))
    return Expr(f"$0 + arange(0, {shape[axis]})[{spread}]", "i64", sides, (scalar(g),))


def transformed(g: Generator, index: Expr) -> Expr:
    n = g.pick([2, 3, 4, 8, 8, 16, 24, 32])
    divisor = g.number(n).text
    templates = ["$0 + $1", "$0 - $1", "$1 - $0", "$0 * $1", f"$0 * {n}", f"$0 // {divisor}", f"$0 % {divisor}",
                 f"$0 // {divisor} * $1 + $0 % {divisor}", f"($0 + $1) % {divisor}", "minimum($0, $1)", "maximum($0, $1)",
                 f"where($0 < $1, $0, $0 - {n})", "$0.to(i32).to(i64)", f"($0.to(i32) * {n} + $1.to(i32)).to(i64)"]
    templates += [f"$0 << {n % 5}", f"$0 >> {n % 5}", f"$0 & {n - 1}", f"$0 & -{n}", f"$0 ^ {n}", f"$0 | {n}", "abs($0 - $1)",
                  f"cdiv($0, {divisor})", f"$0 // -{n}", f"$0.to({g.pick(INTEGERS)}).to(i64)"] * g.full
    template = g.pick(templates)
    return Expr(template, "i64", index.shape, (index, scalar(g)) if "$1" in template else (index,))


def index_tile(g: Generator, shape: Shape) -> Expr:
    def perhaps_transformed(index: Expr) -> Expr:
        return perhaps_transformed(transformed(g, index)) if g.chance(0.4) else index

    index = perhaps_transformed(run_along(g, shape, 0) if shape else scalar(g))
    for axis in range(1, len(shape)):
        stride = g.number(g.pick([shape[axis], shape[axis], 1, 0, 16, 33])).text
        operands = index, perhaps_transformed(run_along(g, shape, axis))
        index = Expr(f"$0 * {stride} + $1", "i64", shape[:axis + 1] + (1,) * (len(shape) - axis - 1), operands)
    return perhaps_transformed(index)


@LEAVES.add(2.5, core=True)
def position(g: Generator, want: Want) -> Expr | None:
    if want.element == "bool":
        sign = g.pick(["<", "<", "<=", ">", ">=", "=="])
        return Expr(f"$0 {sign} $1", "bool", want.shape, (index_tile(g, want.shape), scalar(g)))
    return index_tile(g, want.shape) if want.element in INTEGERS or g.chance(0.3) else None


@LEAVES.add(2, core=True)
def loop_mask(g: Generator, want: Want) -> Expr | None:
    """True in the first iterations of a loop and false in the last, or the reverse."""
    if want.element != "bool" or not g.in_loop or not want.shape:
        return None
    counter, last = g.indices[-1], len(want.shape) - 1
    limit = g.number(g.extents.get(counter.text) or g.between(0, counter.most + want.shape[last])).text
    rows = "".join(f" + arange(0, {side})[:{', None' * (last - axis)}] * {g.pick([0, 1])}"
                   for axis, side in enumerate(want.shape[:last]))
    sign = g.pick(["<", "<", "<=", ">", ">="])
    return Expr(f"{counter.text} + arange(0, {want.shape[last]}) {sign} {limit}{rows}", "bool", want.shape)


@LEAVES.add(1.2, core=True)
def load_at_positions(g: Generator, want: Want) -> Expr:
    size = g.pick([64, 256, 1024, 4096]) + (0 if g.aligned else g.between(0, 15))
    if g.full and g.chance(0.4):
        template = f"{places.tensor(g, '', want, (size,), 8).name}[$0]"
    else:
        name, end = places.pointer(g, "", want, size, 8).name, g.number(size).text
        template = g.pick([f"load({name} + $0, ($0 >= 0) & ($0 < {end}))", f"load({name} + $0 % {end})"])
    return Expr(template, want.element, want.shape, (index_tile(g, want.shape),), 8 if want.whole else None)


@STATEMENTS.add(0.8, core=True)
def define_position(g: Generator) -> list[Statement]:
    return [g.define(index_tile(g, g.shape()))[1]]


@STATEMENTS.add(2, core=True)
def advance(g: Generator) -> list[Statement] | None:
    """What makes a variable an induction variable of its loop."""
    integers = [variable for variable in g.variables if variable.expr.element in INTEGERS]
    if not integers or not g.in_loop:
        return None
    variable = g.pick(integers)
    variable.unseen = True
    return [Statement(f"{variable.expr.template} {g.pick(['+=', '+=', '-='])} $0.to({variable.expr.element})", (scalar(g),))]


@STATEMENTS.add(1, core=True)
def wandering_position(g: Generator) -> list[Statement] | None:
    """A loop that carries a scalar with no simple range, and uses it as a position."""
    if not control.may_nest(g):
        return None
    variable, start = g.define(scalar(g))

    def body(counter: Index) -> control.Block:
        shape = g.shape()
        value = g.pick([position, load_at_positions])(g, g.want(shape, ["bool", "i64"]))
        assert value
        seen = memory.output(g, transformed(g, variable.expr), ()), memory.output(g, value, shape)
        return (*seen, Statement(f"{variable.expr.template} = $0 - $1", (transformed(g, variable.expr), scalar(g))))

    return [start, control.loop(g, g.between(2, 4), g.pick([1, 4, 16]), body)]
