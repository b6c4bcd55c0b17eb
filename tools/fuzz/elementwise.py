"""Rules for variables, constants, operators and the other elementwise functions."""

import math

from elements import EXACT, FLOATS, INTEGERS, NARROW, SIGNED, UNSIGNED, any_values, bits, whole_numbers
from generator import LEAVES, OPERATIONS, Generator, Want
from program import Expr, Parameter, constant


def choice_of(template: str, want: Want, *operands: Expr) -> Expr:
    """An expression each of whose elements is one of its operands', or a zero, up to sign."""
    bound = max(operand.bound or 1 for operand in operands) if want.whole else None
    return Expr(template, want.element, want.shape, operands, bound)


def pair(g: Generator, want: Want, narrower: bool = False) -> tuple[Expr, Expr]:
    """Two operands that broadcast to the wanted shape. One may have a `narrower` type, which the other's absorbs."""
    other = want.with_shape(g.broadcast_shape(want.shape))
    if narrower and g.chance(0.2):
        family = FLOATS if want.element in FLOATS else INTEGERS if want.element in SIGNED else UNSIGNED
        other = other.with_element(g.type_among([e for e in family if bits(e) < bits(want.element)] + [want.element]))
    a, b = g.value(want), g.value(other)
    return (a, b) if g.chance(0.6) else (b, a)


@LEAVES.add(12, core=True)
def variable(g: Generator, want: Want) -> Expr | None:
    """A variable with the wanted sides, with axes of size 1 added or its last two swapped."""
    sides = tuple(side for side in want.shape if side != 1)
    spread = f"$0[{', '.join('None' if side == 1 else ':' for side in want.shape)}]"
    forms = {want.shape[:-2] + want.shape[:-3:-1]: "$0.T"} if len(want.shape) >= 2 else {}
    forms |= {sides: spread} if sides else {}
    forms |= {want.shape: ""}
    fitting = [v for v in g.variables if v.expr.shape in forms]
    if not fitting:
        return None
    chosen = g.pick([v for v in fitting if v.unseen] or fitting)
    chosen.unseen = chosen.unseen and g.chance(0.3)
    expr = chosen.expr
    return Expr(forms[expr.shape], expr.element, want.shape, (expr,), expr.bound) if forms[expr.shape] else expr


@LEAVES.add(0.6, core=True)
def literal(g: Generator, want: Want) -> Expr:
    return constant(want.element, want.shape, g.between(0 if want.element in UNSIGNED else -3, 4), want.wild)


@LEAVES.add(2, core=True)
def scalar_parameter(g: Generator, want: Want) -> Expr | None:
    if want.shape:
        return None
    name = g.name("s")
    value = (whole_numbers(g.arrays, want.element, (), 4) if want.whole else any_values(g.arrays, want.element, ())).item()
    g.parameters.append(Parameter(name, f"{name}: {want.element}", value))
    return Expr(name, want.element, (), (), 4 if want.whole else None)


@OPERATIONS.add(2.5, core=True)
def conversion(g: Generator, want: Want) -> Expr:
    return g.value(g.want(want.shape))


@OPERATIONS.add(1.5, core=True)
def where(g: Generator, want: Want) -> Expr:
    return choice_of("where($2, $0, $1)", want, *pair(g, want), g.typed("bool", g.broadcast_shape(want.shape)))


@OPERATIONS.add(1.2, core=True)
def extreme(g: Generator, want: Want) -> Expr | None:
    if want.element == "bool":
        return None
    templates = ["maximum($0, $1)", "minimum($0, $1)"] + ["clamp($0, $1, 3)", "ordered($0, $1)[1]"] * g.full
    expr = choice_of(g.pick(templates), want, *pair(g, want))
    return Expr(expr.template, expr.element, expr.shape, expr.operands, expr.bound and max(expr.bound, 3))


@OPERATIONS.add(0.6, core=True)
def sign_change(g: Generator, want: Want) -> Expr | None:
    if want.element not in SIGNED + FLOATS:
        return None
    return choice_of("abs($0)" if g.full and g.chance(0.5) else "-$0", want, g.value(want))


@OPERATIONS.add(0.7, core=True)
def run_time_choice(g: Generator, want: Want) -> Expr | None:
    if want.element == "bool":
        return None
    templates = ["choose($2 % 2 == 0, $0, $1)", "alternate($0, $1, $2 % 4)"]
    templates += ["$0 if $2 > 0 else $1", "leave_early($0, $1, $2 % 4)"] * g.full
    return choice_of(g.pick(templates), want, g.value(want), g.value(want), g.typed("i64"))


@OPERATIONS.add(6, core=True)
def comparison(g: Generator, want: Want) -> Expr | None:
    if want.element != "bool":
        return None
    operands = g.want(want.shape, INTEGERS + FLOATS)
    if g.full and operands.wild and g.chance(0.3):
        return Expr(g.pick(["isnan($0)", "isinf($0)"]), "bool", want.shape, (g.value(operands),))
    sign = g.pick(["<", "<=", ">", ">=", "==", "!="])
    return Expr(f"{'1 <= ' if g.full and g.chance(0.1) else ''}$0 {sign} $1", "bool", want.shape, pair(g, operands, True))


@OPERATIONS.add(3, core=True)
def logic(g: Generator, want: Want) -> Expr | None:
    if want.element != "bool":
        return None
    templates = ["$0 & $1", "$0 | $1"] + ["$0 ^ $1", "~$0 & $1", "$0 and $1", "$0 or not $1", "$0 == $1"] * g.full
    return Expr(g.pick(templates), "bool", want.shape, pair(g, want))


@OPERATIONS.add(6, core=True)
def integer_arithmetic(g: Generator, want: Want) -> Expr | None:
    if want.element not in INTEGERS:
        return None
    if g.chance(0.35):
        n = g.pick([1, 2, 3, 7, 8, 32, 100]) * (-1 if want.element in SIGNED and g.chance(0.2) else 1)
        templates = [f"$0 + {n}", f"{n} - $0", f"$0 * {n}", f"$0 // {n}", f"$0 % {n}"]
        templates += [f"cdiv($0, {n})", f"$0 & {n}", f"$0 << {n}", f"$0 >> {n}", f"$0 ** {abs(n) % 5}", "~$0"] * g.full
        return Expr(g.pick(templates), want.element, want.shape, (g.value(want),))
    templates = ["$0 + $1", "$0 + $1", "$0 - $1", "$0 * $1", "$0 // ($1 * 2 + 1)", "$0 % ($1 * 2 + 1)"]
    templates += ["$0 & $1", "$0 | $1", "$0 ^ $1", "cdiv($0, $1 | 1)"] * g.full
    return Expr(g.pick(templates), want.element, want.shape, pair(g, want, True))


@OPERATIONS.add(1.5)
def bit_function(g: Generator, want: Want) -> Expr | None:
    if want.element not in INTEGERS:
        return None
    if g.chance(0.5):
        count = g.typed(g.pick(INTEGERS), g.broadcast_shape(want.shape))
        return Expr(g.pick(["$0 << $1", "$0 >> $1", "$0 << $1 % 9", "$0 >> $1 % 70"]), want.element, want.shape,
                    (g.value(want), count))
    if want.element in ("u32", "u64") and g.chance(0.5):
        return Expr("umulhi($0, $1)", want.element, want.shape, pair(g, want))
    function = g.pick(["popcount($0)", "clz($0)", "next_power_of_2($0 % 50 + 1)"])
    return Expr(f"{function}.to({want.element})", want.element, want.shape, (g.value(want),))


@OPERATIONS.add(0.8)
def bitcast(g: Generator, want: Want) -> Expr | None:
    if want.element == "bool" or want.whole:
        return None
    source = g.pick([element for element in INTEGERS if want.shape or bits(element) == bits(want.element)])
    shape = want.shape
    if bits(source) != bits(want.element):
        side, rest = divmod(shape[-1] * bits(want.element), bits(source))
        shape = (*shape[:-1], side)
        if rest or not g.fits(shape):
            return None
    return Expr(f"$0.bitcast({want.element})", want.element, want.shape, (g.typed(source, shape),))


@OPERATIONS.add(0.15)
def random_number(g: Generator, want: Want) -> Expr | None:
    if math.prod(want.shape) > 512:
        return None
    template, element = g.pick([("randint($0, $1)", "u32"), ("randint4($0, $1)[3]", "u32"), ("rand($0, $1)", "f32")])
    return Expr(template, element, want.shape, (g.typed("i64"), g.typed("i64", want.shape)))


@OPERATIONS.add(7, core=True)
def whole_arithmetic(g: Generator, want: Want) -> Expr | None:
    if not want.whole:
        return None
    wide = want.with_element("f32") if want.element in NARROW else want
    a, b = pair(g, wide, True)
    sign = g.pick(["+", "+", "-", "*", "*"])
    limit = math.isqrt(EXACT) if sign == "*" else EXACT // 2
    a, b = g.fit(a, limit), g.fit(b, limit)
    assert a.bound and b.bound
    return Expr(f"$0 {sign} $1", wide.element, want.shape, (a, b), a.bound * b.bound if sign == "*" else a.bound + b.bound)


@OPERATIONS.add(7, core=True)
def wild_arithmetic(g: Generator, want: Want) -> Expr | None:
    """Anything that is correctly rounded, but a product."""
    if not want.wild:
        return None
    wide = want.with_element("f32") if want.element in NARROW else want
    if g.chance(0.3):
        templates = ["sqrt($0)", "$0 + 0.1", "$0 / 3", "1 / $0", "0 - $0"]
        templates += ["floor($0)", "ceil($0)", "round($0)", "trunc($0)", "copysign($0, -1)"] * g.full
        return Expr(g.pick(templates), wide.element, want.shape, (g.value(wide),))
    templates = ["$0 + $1", "$0 + $1", "$0 - $1", "$0 / $1"] + ["fma($0, $1, 0.5)", g.pick(["$0 % $1", "$0 // $1"])] * g.full
    return Expr(g.pick(templates), wide.element, want.shape, pair(g, wide, True))
