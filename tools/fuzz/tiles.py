"""Rules that move a tile's elements about, or combine them along an axis."""

import math

from elements import EXACT, FLOATS, INTEGERS, NARROW, Shape, bits
from elementwise import choice_of
from generator import OPERATIONS, Generator, Want
from program import Expr


def resized(shape: Shape, axis: int, side: int) -> Shape:
    return (*shape[:axis], side, *shape[axis + 1:])


def without(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1:]


def on_axis(axis: int, index: str) -> str:
    return ":, " * axis + index


def with_one_more_axis(g: Generator, shape: Shape) -> tuple[Shape, int] | None:
    """A shape that gives `shape` without one axis, and that axis. A variable's shape is preferred."""
    known = [(v.expr.shape, axis) for v in g.variables for axis in range(len(v.expr.shape))
             if without(v.expr.shape, axis) == shape]
    if known and g.chance(0.8):
        return g.pick(known)
    axis = g.between(0, len(shape))
    larger = (*shape[:axis], g.pick(g.sides), *shape[axis:])
    return (larger, axis) if g.fits(larger) else None


# Shapes.


@OPERATIONS.add(1.5, core=True)
def transpose(g: Generator, want: Want) -> Expr | None:
    if len(want.shape) < 2:
        return None
    if not g.full or g.chance(0.5):
        return choice_of("$0.T", want, g.value(want.with_shape(want.shape[:-2] + want.shape[:-3:-1])))
    order = g.random.sample(range(len(want.shape)), len(want.shape))
    source = [want.shape[order.index(axis)] for axis in range(len(order))]
    return choice_of(f"permute($0, {order})", want, g.value(want.with_shape(source)))


@OPERATIONS.add(1.2)
def reshape(g: Generator, want: Want) -> Expr | None:
    if not want.shape:
        return None
    rest, source = math.prod(want.shape), []
    for _ in range(g.between(0, 2)):
        source.append(g.pick([n for n in range(1, min(rest, 256) + 1) if rest % n == 0]))
        rest //= source[-1]
    target = resized(want.shape, g.between(0, len(want.shape) - 1), -1) if g.chance(0.3) else want.shape
    return choice_of(f"reshape($0, {list(target)})", want, g.value(want.with_shape([*source, rest])))


@OPERATIONS.add(1)
def flip_or_broadcast(g: Generator, want: Want) -> Expr | None:
    if not want.shape:
        return None
    axis = g.between(0, len(want.shape) - 1)
    if g.chance(0.6):
        return choice_of(f"flip($0, {axis})", want, g.value(want))
    return choice_of(f"broadcast_to($0, {list(want.shape)})", want, g.value(want.with_shape(resized(want.shape, axis, 1))))


@OPERATIONS.add(1.5)
def tile_slice(g: Generator, want: Want) -> Expr | None:
    if not want.shape:
        return None
    axis, step = g.between(0, len(want.shape) - 1), g.pick([1, 1, 1, 2, 3])
    side = want.shape[axis]
    span = (side - 1) * step + 1
    size = g.pick([n for n in g.sides if n > span] + [2 * side * step, span + g.between(0, 5)])
    source = resized(want.shape, axis, size)
    if not g.fits(source):
        return None
    if g.chance(0.3):
        start = g.pick(g.indices).times(g.pick([1, 1, side])).text
        index = f"{start}:{start} + {side * step}:{step}"
    else:
        first = g.pick([0, size - span, g.between(0, size - span)])
        index = f"{first}:{first + span}:{step}"
    return choice_of(f"$0[{on_axis(axis, index)}]", want, g.value(want.with_shape(source)))


@OPERATIONS.add(1)
def tile_index(g: Generator, want: Want) -> Expr | None:
    if not (found := with_one_more_axis(g, want.shape)):
        return None
    source, axis = found
    value, side = g.value(want.with_shape(source)), source[axis]
    if g.chance(0.5):
        return choice_of(f"$0[{on_axis(axis, str(g.between(-side, side - 1)))}]", want, value)
    return choice_of(f"$0[{on_axis(axis, f'($1 + pid) % {side + 2} - 1')}]", want, value, g.typed("i64"))


@OPERATIONS.add(1)
def tile_gather(g: Generator, want: Want) -> Expr | None:
    if not want.shape:
        return None
    axis, side = g.between(0, len(want.shape) - 1), g.pick(g.sides)
    source = resized(want.shape, axis, side)
    if not g.fits(source):
        return None
    value, index = g.value(want.with_shape(source)), g.pick(["i32", "i64"])
    if g.chance(0.5):
        return choice_of(f"take_along_axis($0, $1 % {side}, {axis})", want, value, g.typed(index, want.shape))
    return choice_of(f"$0[{on_axis(axis, f'$1 % {side + 2} - 1')}]", want, value, g.typed(index, [want.shape[axis]]))


@OPERATIONS.add(1.2)
def join(g: Generator, want: Want) -> Expr | None:
    axes = [axis for axis, side in enumerate(want.shape) if side > 1]
    if not axes:
        return None
    axis = g.pick(axes)
    side = want.shape[axis]
    if side <= 4 and len(want.shape) > 1:
        function, shapes = "stack", [without(want.shape, axis)] * side
    else:
        cut = g.pick([side // 2, g.between(1, side - 1)])
        function, shapes = "concat", [resized(want.shape, axis, part) for part in (cut, side - cut)]
    parts = ", ".join(f"${i}" for i in range(len(shapes)))
    return choice_of(f"{function}([{parts}], axis={axis})", want, *(g.value(want.with_shape(shape)) for shape in shapes))


# Reductions and scans.


def sum_type(element: str) -> str:
    return "f32" if element in NARROW else "i32" if element not in FLOATS and bits(element) < 32 else element


def summed(g: Generator, template: str, want: Want, source: Shape, length: int) -> Expr:
    value = g.bounded(want.with_shape(source), EXACT // length)
    return Expr(template, sum_type(want.element), want.shape, (value,), value.bound and value.bound * length)


def reduced_shape(g: Generator, shape: Shape) -> tuple[Shape, str, int] | None:
    """A shape that reduces to `shape`, the arguments that do it, and the number of elements that make each result."""
    if not shape and g.chance(0.6):
        source = g.shape()
        return (source, "", math.prod(source)) if source else None
    kept = shape.index(1) if g.full and 1 in shape and g.chance(0.7) else None
    if kept is not None:
        source = resized(shape, kept, g.pick(g.sides))
        return (source, f", axis={kept}, keepdims=True", source[kept]) if g.fits(source) else None
    if not (found := with_one_more_axis(g, shape)):
        return None
    source, axis = found
    return source, f", axis={axis}", source[axis]


@OPERATIONS.add(5, core=True)
def reduction(g: Generator, want: Want) -> Expr | None:
    if not (found := reduced_shape(g, want.shape)):
        return None
    source, arguments, length = found
    if want.element == "bool":
        template = f"{g.pick(['any', 'all'])}($0{arguments})"
        return choice_of(template, want, g.typed("bool", source)) if g.full else None
    if g.full and want.element in INTEGERS and g.chance(0.3):
        template = f"{g.pick(['argmax', 'argmin'])}($0{arguments})"
        return Expr(template, "i64", want.shape, (g.value(g.want(source, INTEGERS + FLOATS)),))
    if g.full and want.element in INTEGERS and g.chance(0.15):
        return summed(g, f"prod($0 | 1{arguments})", want, source, length)
    if not want.wild and g.chance(0.6):
        return summed(g, f"sum($0{arguments})", want, source, length)
    return choice_of(f"{g.pick(['max', 'min'])}($0{arguments})", want, g.value(want.with_shape(source)))


@OPERATIONS.add(1.3)
def running_sum(g: Generator, want: Want) -> Expr | None:
    if not want.shape or want.wild:
        return None
    axis = g.between(0, len(want.shape) - 1)
    function = "cumprod($0 | 1" if want.element in INTEGERS and g.chance(0.25) else "cumsum($0"
    return summed(g, f"{function}, {axis}, reverse={g.chance(0.3)})", want, want.shape, want.shape[axis])


@OPERATIONS.add(1.3)
def user_combiner(g: Generator, want: Want) -> Expr | None:
    """Associative combiners, of which most do not commute."""
    if want.element == "bool":
        return None
    if want.shape and g.chance(0.5):
        function, source, ending = "scan", want.shape, f", reverse={g.chance(0.3)}"
        axis = g.between(0, len(source) - 1)
    elif found := with_one_more_axis(g, want.shape):
        function, (source, axis), ending = "reduce", found, ""
    else:
        return None
    value = g.value(want.with_shape(source))
    if want.element in INTEGERS and g.chance(0.5):
        return choice_of(f"{function}(($0 | 1, $1), {axis}, compose{ending})[1]", want, value, g.value(want.with_shape(source)))
    if g.chance(0.3):
        return choice_of(f"{function}(($1, $0), {axis}, last_marked{ending})[1]", want, value, g.typed("bool", source))
    return choice_of(f"{function}($0, {axis}, {g.pick(['earlier', 'later', 'larger', 'last_nonzero'])}{ending})", want, value)


# Orders.


@OPERATIONS.add(1)
def sort(g: Generator, want: Want) -> Expr | None:
    if not want.shape:
        return None
    axis, gives_indices = g.between(0, len(want.shape) - 1), want.element in INTEGERS and g.chance(0.5)
    source, side = want.shape, want.shape[axis]
    if g.chance(0.35):
        source = resized(source, axis, g.pick([n for n in g.sides if n >= side] + [side + 3]))
        template = f"topk($0, {side}, {axis})[{int(gives_indices)}]"
    else:
        template = f"{'argsort' if gives_indices else 'sort'}($0, {axis}, descending={g.chance(0.4)})"
    if math.prod(source) > 1024:
        return None
    if gives_indices:
        return Expr(template, "i64", want.shape, (g.value(g.want(source)),))
    return choice_of(template, want, g.value(want.with_shape(source)))


@OPERATIONS.add(1)
def histogram(g: Generator, want: Want) -> Expr | None:
    source = g.shape()
    if len(want.shape) != 1 or want.element not in INTEGERS or not source:
        return None
    bins = want.shape[0]
    values = f"$0 % {bins + 2} - 1" if bins < 120 and g.chance(0.7) else "$0"
    return Expr(f"histogram({values}, {bins})", "i32", want.shape, (g.typed(g.pick(INTEGERS), source),))
