"""The language's element types, and random contents for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

SIGNED = ["i8", "i16", "i32", "i64"]
UNSIGNED = ["u8", "u16", "u32", "u64"]
INTEGERS = SIGNED + UNSIGNED
NARROW = ["f8e4m3", "f8e5m2", "f16", "bf16"]
FLOATS = [*NARROW, "f32", "f64"]

# The common types stand more than once, so that they are chosen more often.
CORE_TYPES = ["bool", "i32", "i32", "i64", "f16", "bf16", "f32", "f32", "f32"]
ALL_TYPES = [*CORE_TYPES, *INTEGERS, *FLOATS]

# Whole numbers up to this size stay exact in f32, on tensor cores too.
EXACT = 2**22


def bits(element: str) -> int:
    return 8 if element == "bool" or element.startswith("f8") else int(element.lstrip("iubf"))


def numpy_type(element: str) -> np.dtype[Any]:
    """The type of a `.npy` file for this element type."""
    if element == "bool":
        return np.dtype(np.bool_)
    if element in ("bf16", "f8e4m3", "f8e5m2"):
        return np.dtype(np.float32)
    return np.dtype(f"{element[0]}{bits(element) // 8}")


def whole_numbers(rng: np.random.Generator, element: str, shape: Shape, bound: int) -> Array:
    return np.asarray(rng.integers(0 if element in UNSIGNED else -bound, bound + 1, shape)).astype(numpy_type(element))


def any_values(rng: np.random.Generator, element: str, shape: Shape) -> Array:
    """Values from all over the type, in half of the arrays with its extremes among them."""
    dtype = numpy_type(element)
    if element == "bool":
        return np.asarray(rng.random(shape) < rng.choice([0.1, 0.5, 0.9]))
    if element in INTEGERS:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        wide = rng.random() < 0.4
        values = rng.integers(least, most, shape, dtype, endpoint=True) if wide else whole_numbers(rng, element, shape, 40)
        extremes = np.array([least, least + 1, 0, 1, most // 2 + 1, most], dtype)
    else:
        info = np.finfo(dtype)
        values = np.asarray(rng.standard_normal(shape) * rng.choice([0.01, 1, 5, 1000])).astype(dtype)
        extremes = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, info.max, info.tiny, -info.tiny / 4, 0.5, -2.5], dtype)
    return np.asarray(np.where(rng.random(shape) < rng.choice([0, 0.08]), rng.choice(extremes, shape), values))
