"""The state of a program that is being generated, and the tables of rules that extend it.

Each rule may decline by giving None, and another is drawn. The modules that `generate.py` imports fill the tables.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from elements import ALL_TYPES, CORE_TYPES, EXACT, FLOATS, Shape, bits
from program import Expr, Parameter, Statement

T = TypeVar("T")


@dataclass(frozen=True)
class Want:
    """The sort of expression that a rule is asked for. It may give another element type, which is then converted."""

    element: str
    shape: Shape
    wild: bool

    @property
    def whole(self) -> bool:
        return self.element in FLOATS and not self.wild

    def with_shape(self, shape: Sequence[int]) -> Want:
        return replace(self, shape=tuple(shape))

    def with_element(self, element: str) -> Want:
        return replace(self, element=element, wild=self.wild and element in FLOATS)


def like(expr: Expr) -> Want:
    return Want(expr.element, expr.shape, expr.wild)


@dataclass(frozen=True)
class Index:
    """An `int` scalar whose range is known, for offsets and loop bounds. Its values are multiples of `unit`."""

    text: str
    least: int
    most: int
    unit: int = 1

    def times(self, factor: int) -> Index:
        if factor == 1:
            return self
        return Index(f"{self.text} * {factor}", self.least * factor, self.most * factor, self.unit * factor)

    def plus(self, other: Index) -> Index:
        if other.text == "0":
            return self
        literals = self.text.lstrip("-").isdigit() and other.text.lstrip("-").isdigit()
        text = str(int(self.text) + int(other.text)) if literals else f"{self.text} + {other.text}"
        return Index(text, self.least + other.least, self.most + other.most)


def fixed(number: int) -> Index:
    return Index(str(number), number, number)


@dataclass
class Variable:
    expr: Expr
    # How many times its definition can run in one program.
    trips: int
    # For a whole float: the bound on what is assigned, and what additions may still add to that.
    base: int = 0
    room: int = 0
    # Whether it may hold a value that nothing has read.
    unseen: bool = True


class Rules(Generic[T]):
    def __init__(self) -> None:
        self.entries: list[tuple[T, float, bool]] = []

    def add(self, weight: float, core: bool = False) -> Callable[[T], T]:
        """Registers a rule. Only those marked `core` are drawn in the profile of that name."""

        def register(rule: T) -> T:
            self.entries.append((rule, weight, core))
            return rule

        return register

    def draw(self, g: Generator) -> T:
        weights = [weight if core or g.full else 0 for _, weight, core in self.entries]
        return g.random.choices(self.entries, weights)[0][0]


LEAVES: Rules[Callable[[Generator, Want], Expr | None]] = Rules()
OPERATIONS: Rules[Callable[[Generator, Want], Expr | None]] = Rules()
STATEMENTS: Rules[Callable[[Generator], list[Statement] | None]] = Rules()


class Generator:
    def __init__(self, seed: int, profile: str) -> None:
        self.random = random.Random(f"{profile} {seed}")
        self.arrays = np.random.default_rng(self.random.getrandbits(64))
        self.full = profile != "core"
        self.types = ALL_TYPES if self.full else CORE_TYPES
        # One unaligned row sends the whole kernel to its general variant, so this is decided once.
        self.aligned = self.chance(0.6)
        # Whether the operands of a loop's dots are mostly bare slices, which is what TMA can load.
        self.plain_operands = False
        self.grid = (1, 1)
        # Shapes are made of a few sides, so that values fit each other.
        self.sides = [1]
        self.tile_limit = 1024
        self.largest_tile = 1
        self.parameters: list[Parameter] = []
        self.variables: list[Variable] = []
        self.indices: list[Index] = []
        # Tensors with a part for each program, which reads and writes it. The shapes are those of one part.
        self.scratches: list[Expr] = []
        # For an offset that sweeps a range, by its text, the end of that range.
        self.extents: dict[str, int] = {}
        self.trips = 1
        self.nesting = 0
        self.in_loop = False
        self.depth = 2
        # Counts down, to keep programs small.
        self.budget = 0
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def between(self, least: int, most: int) -> int:
        return self.random.randint(least, most)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def type_among(self, elements: Sequence[str]) -> str:
        return self.pick([element for element in self.types if element in elements])

    def fits(self, shape: Sequence[int]) -> bool:
        return len(shape) <= 5 and math.prod(shape) <= self.tile_limit

    def shape(self) -> Shape:
        if self.variables and self.chance(0.5):
            return self.pick(self.variables).expr.shape
        shape = [self.pick(self.sides) for _ in range(self.pick([0, 1, 1, 2, 2, 2, 2, 3]))]
        while not self.fits(shape):
            shape.pop()
        return tuple(shape)

    def want(self, shape: Shape | None = None, elements: Sequence[str] = ALL_TYPES) -> Want:
        element = self.type_among(elements)
        return Want(element, self.shape() if shape is None else shape, element in FLOATS and self.chance(0.3))

    def number(self, value: int) -> Index:
        """`value` as a literal or a parameter. Sharing one lets the compiler relate sizes, masks and loop bounds."""
        same = [p.name for p in self.parameters if p.declaration.endswith(": int") and p.value == value]
        if same and self.chance(0.8):
            return Index(same[0], value, value)
        if self.chance(0.35):
            return fixed(value)
        name = self.name("n")
        self.parameters.append(Parameter(name, f"{name}: int", value))
        return Index(name, value, value)

    def value(self, want: Want) -> Expr:
        self.largest_tile = max(self.largest_tile, math.prod(want.shape))
        rules = OPERATIONS if self.depth > 0 and self.budget > 0 and self.chance(0.8) else LEAVES
        self.budget -= 1
        with self.at_depth(self.depth - 1):
            while (expr := rules.draw(self)(self, want)) is None:
                pass
        assert expr.shape == want.shape, f"{expr.template} has shape {expr.shape}, not {want.shape}"
        return self.convert(expr, want)

    def typed(self, element: str, shape: Sequence[int] = ()) -> Expr:
        return self.value(Want(element, tuple(shape), False))

    def bounded(self, want: Want, limit: int) -> Expr:
        return self.fit(self.value(want), limit)

    def broadcast_shape(self, shape: Shape) -> Shape:
        """A shape that broadcasts to `shape`."""
        if self.chance(0.55):
            return shape
        smaller = tuple(side if self.chance(0.5) else 1 for side in shape)
        return smaller[self.between(0, len(shape)):] if self.chance(0.6) else smaller

    def convert(self, expr: Expr, want: Want) -> Expr:
        element = want.element
        if like(expr) == want.with_shape(expr.shape):
            return expr
        if element == "bool":
            template = self.pick(["$0 > 0", "$0 <= 1", "$0 != 0", "$0.to(bool)"])
            return Expr(template, element, expr.shape, (expr,))
        if not want.whole:
            # What is done to a sum may be regrouped with it, unless an integer stands between them.
            through = ".to(i32)" if want.wild and expr.bound is not None else ""
            return Expr(f"$0{through}.to({element})", element, expr.shape, (expr,))
        if expr.element == "bool":
            return Expr(f"$0.to({element})", element, expr.shape, (expr,), 1)
        if expr.bound is None or (element == "f16" and expr.bound > 2**15):
            return self.wrapped(expr, element, 8)
        rounded = expr.bound if bits(element) >= 32 else 1 << (expr.bound - 1).bit_length()
        return Expr(f"$0.to({element})", element, expr.shape, (expr,), rounded)

    def wrapped(self, expr: Expr, element: str, limit: int) -> Expr:
        """A small whole float that depends on all of `expr`, as a clamped one would not."""
        bound = min(limit, self.pick([2, 3, 5, 8]))
        integer = "$0" if expr.element == "i32" else "$0.to(i32)"
        return Expr(f"({integer} % {2 * bound + 1} - {bound}).to({element})", element, expr.shape, (expr,), bound)

    def fit(self, expr: Expr, limit: int = EXACT) -> Expr:
        assert limit >= 1
        return expr if expr.bound is None or expr.bound <= limit else self.wrapped(expr, expr.element, limit)

    def define(self, expr: Expr, room: int = 0) -> tuple[Variable, Statement]:
        name, base = self.name("v"), max(expr.bound or 0, 8)
        room = 0 if expr.bound is None else min(room, EXACT - base)
        bound = None if expr.bound is None else base + room
        variable = Variable(Expr(name, expr.element, expr.shape, (), bound), self.trips, base, room)
        self.variables.append(variable)
        return variable, Statement(f"{name} = $0", (expr,))

    def statements(self, count: int) -> list[Statement]:
        block: list[Statement] = []
        for _ in range(count):
            while (more := STATEMENTS.draw(self)(self)) is None:
                pass
            block += more
        return block

    @contextmanager
    def at_depth(self, depth: int) -> Iterator[None]:
        outer, self.depth = self.depth, depth
        yield
        self.depth = outer

    @contextmanager
    def scope(self, trips: int | None = None, counter: Index | None = None) -> Iterator[None]:
        """The body of a branch, or of a loop that runs at most `trips` times."""
        outer = list(self.variables), list(self.indices), self.trips, self.nesting, self.in_loop
        self.indices += [counter] if counter else []
        self.trips *= max(trips or 1, 1)
        self.nesting += 1
        self.in_loop |= trips is not None
        yield
        self.variables, self.indices, self.trips, self.nesting, self.in_loop = outer
