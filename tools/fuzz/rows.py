"""The shapes of memory-bound kernels: a stencil's taps, and several passes over a row of any length."""

import control
import memory
import places
from elements import EXACT
from generator import Generator, Index, Want, fixed
from program import Expr, Parameter, Statement


def stencil(g: Generator, rows: int, columns: int) -> list[Statement]:
    """Slices of one tensor, each a constant distance from the program's tile."""
    want = g.want(g.pick([(columns,), (rows, columns)]))
    g.largest_tile = max(g.largest_tile, rows * columns)
    corner = [g.indices[0].times(rows), g.indices[1].times(columns)]
    sides = [rows if len(want.shape) == 2 else None, columns]
    axes = [places.axis_at(g, start, side) for start, side in zip(corner, sides)]
    bound = memory.input_bound(g, want)
    source = places.tensor(g, "", want, places.sizes_of(g, axes), bound)

    def tap(down: int, across: int) -> Statement:
        moved = [places.Axis(axis.offset.plus(fixed(shift)), axis.side, axis.size) for axis, shift in zip(axes, (down, across))]
        place = places.Place(f"{source.name}[{', '.join(axis.slice() for axis in moved)}]", "", source)
        return g.define(memory.read(g, want, place, bound))[1]

    # The tap in the middle is what makes the fast variant assume aligned rows.
    return [tap(0, 0), *(tap(g.between(-1, 1), g.between(-17, 17)) for _ in range(g.between(1, 3)))]


def passes_over_rows(g: Generator, columns: int) -> list[Statement]:
    """A sum over each row, and then a result for each of its elements. The first pass may change the row, and a
    tile may gather all of a program's rows."""
    want = Want(g.type_among(["f32", "f64", "i32", "i64"]), (columns,), False)
    stored = want.with_element(g.type_among(["f16", "bf16", "i8", want.element]))
    g.largest_tile = max(g.largest_tile, columns)
    count, changes = g.between(1, 3), g.full and g.chance(0.25)
    length = g.pick([0, 1, columns // 2, columns - 1, columns, columns, columns + 1, 2 * columns + 3])
    sizes = places.sizes_of(g, [places.Axis(g.indices[2], None, size) for size in (g.indices[2].most + 1, count, length or 1)])
    source, target = places.tensor(g, "inout" * changes, stored, sizes, 4).name, places.tensor(g, "out", want, sizes).name
    size, total, held = g.name("n"), g.name("v"), g.name("v")
    g.parameters.append(Parameter(size, f"{size}: int", length))
    row = Index(g.name("k"), 0, count - 1) if count > 1 else fixed(0)

    def over_row(make: str, operands: tuple[Expr, ...] = ()) -> Statement:
        start = g.name("k")
        where = f"[pid, {row.text}, {start}:{start} + {columns}]"
        text = make.format(place=source + where, piece=f"{source}{where}.to({want.element})", result=target + where)
        return Statement(f"for {start} in range(0, {size}, {columns}):", (), (Statement(text, operands),),
                         preamble=f"{start} = pid * 0")

    with g.scope(count if count > 1 else None):
        weights = g.bounded(want.with_shape(g.broadcast_shape(want.shape)), 4)
        first = over_row(f"{total} += sum({{piece}} * $0)" + "\n{place} = 1 - {piece}" * changes, (weights,))
        second = over_row(f"{{result}} = {{piece}} - {total}\n{held} += {{piece}}")
        body = (Statement(f"{total} = {want.element}(0)"), first, *control.block(g, int(g.chance(0.2))), second)
    if count > 1:
        body = (Statement(f"for {row.text} in range({g.number(count).text}):", (), body, preamble=f"{row.text} = pid * 0"),)
    gathered = Expr(held, want.element, want.shape, (), EXACT // 16 if want.whole else None)
    return [Statement(f"{held} = zeros([{columns}], {want.element})"), *body, g.define(gathered)[1]]
