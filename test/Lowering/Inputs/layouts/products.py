"""Dots that warps compute on their own, and dots that are expanded first."""

import numpy as np
from harness import case
from reference import ANY_ZERO, evaluates, small


@case("dots")
def either_axis_of_an_operand_may_be_contiguous(rng):
    for T, sums in [("f16", "f32"), ("f32", "f32"), ("f64", "f64"), ("i8", "i32"), ("f8e5m2", "f32")]:
        for batch, (m, k, n), warps in [((), (32, 64, 24), 1), ((), (17, 600, 9), 2), ((5,), (20, 40, 33), 12)]:
            a, b = small(rng, (*batch, m, k), float, 3), small(rng, (*batch, k, n), float, 3)
            inputs = dict(a=(T, a), b=(T, b), at=(T, a.swapaxes(-1, -2)), bt=(T, b.swapaxes(-1, -2)))
            yield evaluates(inputs, {"a @ b": (sums, a @ b), "at.T @ bt.T": (sums, a @ b)}, atol=ANY_ZERO,
                            options=["--warps", str(warps)])


@case("dots")
def three_part_products_keep_infinities(rng):
    a = np.float32(rng.uniform(1, 2, (16, 8)))
    a[0, 0], a[1, 1], a[2, 2], a[3] = np.inf, -np.inf, np.nan, [np.finfo(np.float32).max] + [0] * 7
    b, c = np.float32(rng.uniform(0.25, 0.5, (8, 8))), np.float32(rng.uniform(1, 2, (16, 8)))
    for warps in ["1", "4"]:
        yield evaluates(dict(a=a, b=b, c=c), {'dot(a, b, c, precision="tf32x3")': ("f32", a.astype(float) @ b + c)},
                        rtol=2**-19, options=["--warps", warps])


@case("dots")
def operands_too_large_for_shared_memory_go_in_pieces(rng):
    a, b = small(rng, (32, 1000)), small(rng, (32, 1000))
    for product, expected in [("a @ b.T", a @ b.T), ("(a + 1) @ b.T", (a + 1) @ b.T)]:
        yield evaluates(dict(a=a, b=b), {product: expected}, atol=ANY_ZERO, options=["--warps", "8"])
