"""Tensors and pointers, and the ways to name a tile's worth of their elements."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from elements import Array, Shape, any_values, whole_numbers
from generator import Generator, Index, Want, fixed
from program import Parameter

# The least value that is recorded for an index which may be far outside on either side.
FAR = -2**62
MOST_ELEMENTS = 2**18


@dataclass(frozen=True)
class Axis:
    """One axis of a tensor, and the part of it that is accessed. With no `side`, the index is a scalar."""

    offset: Index
    side: int | None
    size: int
    step: int = 1

    def span(self) -> int:
        return ((self.side or 1) - 1) * self.step + 1

    def slice(self) -> str:
        if self.side is None:
            return self.offset.text
        end = self.offset.plus(fixed(self.side * self.step))
        return f"{self.offset.text}:{end.text}" + (f":{self.step}" if self.step > 1 else "")


@dataclass(frozen=True)
class Place:
    """The first argument of `load`, `store` or an atomic, and the mask that keeps it in bounds."""

    text: str
    mask: str
    parameter: Parameter
    is_pointer: bool = False


def offset(g: Generator, side: int) -> Index:
    """Mostly a multiple of `side`, by the grid or a loop."""
    start = fixed(0)
    if g.chance(0.6):
        near = [index for index in g.indices if index.most <= 8 * side] or [start]
        index = near[-1] if g.chance(0.5) else g.pick(near)
        start = index if index.unit > 1 or index.most > 4 or g.chance(0.15) else index.times(side)
    if g.chance(0.01):
        # Outside every tensor, but not once it has been cut to 32 bits.
        return start.plus(Index(g.number(g.pick([2**31, 2**32, -2**32, 2**40])).text, FAR, 0))
    if g.chance(0.2):
        shift = g.number(g.pick([-16, 8, 16]) if g.aligned and side > 16 and g.chance(0.7) else g.between(-2, 3))
        return shift if start.text == "0" else start.plus(shift)
    return start


def axis_at(g: Generator, start: Index, side: int | None, step: int = 1) -> Axis:
    """An axis that ends about where the accesses do."""
    if g.extents.get(start.text) and g.chance(0.6):
        return Axis(start, side, g.extents[start.text], step)
    end = start.most + Axis(start, side, 0, step).span()
    ragged = g.between(-((side or 1) // 2), 3) if g.chance(0.5) else 0
    return Axis(start, side, max(end + ragged, 1), step)


def axes_for(g: Generator, shape: Shape, starts: Sequence[Index | None] = ()) -> list[Axis]:
    """Axes for a tile of `shape`, at the offsets that `starts` gives for the first of them, and any for the rest."""
    axes = []
    for position, side in enumerate(shape):
        start = starts[position] if position < len(starts) else None
        step = g.pick([2, 3]) if g.full and start is None and g.chance(0.06) else 1
        axes.append(axis_at(g, start or offset(g, side), side, step))
    if len(axes) < 4 and (not axes or g.chance(0.2)):
        axes.insert(0 if g.chance(0.8) else g.between(0, len(axes)), axis_at(g, offset(g, 1), None))
    return axes


def own_axes(g: Generator, shape: Shape) -> list[Axis]:
    """Axes whose accessed part is different for each program."""
    x, y, program = g.indices[:3]
    if len(shape) >= 2 and g.chance(0.5):
        return axes_for(g, shape, [x.times(shape[0]), y.times(shape[1])])
    if shape and g.chance(0.4):
        return axes_for(g, shape, [program.times(shape[0])])
    return [Axis(program, None, program.most + 1), *(axes_for(g, shape) if shape or g.chance(0.5) else [])]


def sizes_of(g: Generator, axes: Sequence[Axis]) -> Shape:
    sizes = [axis.size for axis in axes]
    while math.prod(sizes) > MOST_ELEMENTS:
        sizes[sizes.index(max(sizes))] = max(sizes) * 2 // 3
    *outer, row = sizes
    return (*outer, -(-row // 16) * 16 if g.aligned else row)


def contents(g: Generator, want: Want, sizes: Shape, bound: int) -> Array:
    return whole_numbers(g.arrays, want.element, sizes, bound) if want.whole else any_values(g.arrays, want.element, sizes)


def tensor(g: Generator, access: str, want: Want, sizes: Shape, bound: int = 1) -> Parameter:
    """Declares a tensor. `access` is empty for an input, and `bound` is that of whole floats."""
    name = g.name("Y" if access else "X")
    declared = [g.name("S") if g.chance(0.25) else g.number(size).text for size in sizes]
    strided = "strided " if g.full and access != "zeroed" and g.chance(0.08) else ""
    parameter = Parameter(name, f"{access} {name}: {strided}{want.element}[{', '.join(declared)}]".lstrip(), None,
                          written=bool(access), signed_zeros=not want.whole)
    if access in ("", "inout"):
        parameter.value = contents(g, want, sizes, bound)
    else:
        parameter.sizes = {text: size for text, size in zip(declared, sizes) if text.startswith("S")}
    g.parameters.append(parameter)
    return parameter


def pointer(g: Generator, access: str, want: Want, size: int, bound: int = 1) -> Parameter:
    name = g.name("q" if access else "p")
    parameter = Parameter(name, f"{access} {name}: *{want.element}".lstrip(), contents(g, want, (size,), bound),
                          written=bool(access), signed_zeros=not want.whole)
    g.parameters.append(parameter)
    return parameter


def index_tiles(axes: Sequence[Axis]) -> list[str]:
    """For each axis, its indices, shaped to broadcast against the others."""
    rank = sum(axis.side is not None for axis in axes)
    texts, position = [], 0
    for axis in axes:
        if axis.side is None:
            texts.append(f"({axis.offset.text})")
            continue
        run = f"arange(0, {axis.side})" + (f" * {axis.step}" if axis.step > 1 else "")
        spread = f"[{', '.join(':' if i == position else 'None' for i in range(rank))}]" if rank > 1 else ""
        texts.append(f"({run if axis.offset.text == '0' else f'{axis.offset.text} + {run}'}){spread}")
        position += 1
    return texts


def pointer_place(g: Generator, access: str, want: Want, axes: Sequence[Axis], bound: int = 1) -> Place:
    sizes = sizes_of(g, axes)
    parameter = pointer(g, access, want, math.prod(sizes), bound)
    terms, conditions = [], []
    for position, (axis, size, index) in enumerate(zip(axes, sizes, index_tiles(axes))):
        stride = math.prod(sizes[position + 1:])
        narrowed = f"{index}.to(i32)" if axis.side and g.chance(0.08) else index
        terms.append(narrowed if position == len(axes) - 1 else f"{narrowed} * {g.number(stride).text}")
        if axis.offset.least < 0:
            conditions.append(f"({index} >= 0)")
        if axis.offset.most + axis.span() > size or axis.offset.least < FAR // 2 or g.chance(0.4):
            conditions.append(f"({index} < {g.number(size).text})")
    total = " + ".join(terms)
    return Place(f"{parameter.name} + {total if g.chance(0.6) else f'({total})'}", " & ".join(conditions), parameter, True)


def slice_place(g: Generator, access: str, want: Want, axes: Sequence[Axis], bound: int = 1) -> Place:
    parameter = tensor(g, access, want, sizes_of(g, axes), bound)
    return Place(f"{parameter.name}[{', '.join(axis.slice() for axis in axes)}]", "", parameter)


def derived_place(g: Generator, access: str, want: Want, axes: Sequence[Axis], bound: int = 1) -> Place:
    """The same elements as `slice_place` names, or fewer, through index tiles or through another tensor."""
    sizes, slices = sizes_of(g, axes), [axis.slice() for axis in axes]
    shape = ", ".join(g.number(size).text for size in sizes)
    form = g.pick(["indices", "indices", "at", "reshape", "view"])
    if form == "view" and access != "zeroed":
        parameter = pointer(g, access, want, math.prod(sizes), bound)
        base = f"({parameter.name}.to(u64) + 0).to(*{want.element})" if g.chance(0.3) else parameter.name
        return Place(f"view({base}, [{shape}])[{', '.join(slices)}]", "", parameter)
    parameter = tensor(g, access, want, (math.prod(sizes),) if form == "reshape" else sizes, bound)
    if form == "reshape":
        parameter.declaration = parameter.declaration.replace("strided ", "")
        return Place(f"{parameter.name}.reshape([{shape}])[{', '.join(slices)}]", "", parameter)
    if form == "at":
        start = g.between(-1, 2)
        end = g.number(sizes[0] + g.between(-1, 1)).text
        return Place(f"{parameter.name}.at[{g.number(start).text}:{end}][{', '.join(slices)}]", "", parameter)
    return Place(f"{parameter.name}[{', '.join(index_tiles(axes))}]", "", parameter)


def place(g: Generator, access: str, want: Want, axes: Sequence[Axis], bound: int = 1) -> Place:
    if access != "zeroed" and g.chance(0.22):
        return pointer_place(g, access, want, axes, bound)
    return (derived_place if g.full and g.chance(0.15) else slice_place)(g, access, want, axes, bound)
