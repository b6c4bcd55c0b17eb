"""Atomics under replicas, and the conversions and operators that no single instruction does."""

import numpy as np
from harness import Gives, case
from reference import evaluates, fp8_values, rounded, small


@case("atomics")
def each_element_is_added_once_and_every_copy_learns_the_old_value(rng):
    for T in ["i64", "f16", "bf16", "f32", "f64"]:
        for size, warps in [(3, 1), (40, 4), (1024, 4)]:
            source = f"""
                kernel add(X: {T}[{size}], inout Y: {T}[2, {size}], out Old: {T}[9, {size}]):
                    grid(1)
                    Old[:] = atomic_add(Y[0], X[:])[None, :]
                    atomic_add(Y[1], X[:])
            """
            x, y = small(rng, size, np.int64), small(rng, (2, size), np.int64)
            yield Gives(source, dict(X=x, Y=y), dict(Y=y + x, Old=np.tile(y[0], (9, 1))), options=["--warps", str(warps)])


@case("atomics")
def a_nan_of_either_sign_wins_and_zeros_are_ordered(rng):
    values = np.array([np.nan, -np.nan, 0.0, -0.0, 1, -1, np.inf, -np.inf])
    x, y = np.repeat(values, 8), np.tile(values, 8)
    zeros = (x == 0) & (y == 0)
    most = np.where(zeros, np.where(np.signbit(x), y, x), np.maximum(x, y))
    least = np.where(zeros, np.where(np.signbit(x), x, y), np.minimum(x, y))
    for T, dtype in [("f32", np.float32), ("f64", np.float64)]:
        source = f"""
            kernel extremes(X: {T}[64], inout Most: {T}[64], inout Least: {T}[64], out Old: {T}[64]):
                grid(1)
                Old[:] = atomic_max(Most[:], X[:])
                atomic_min(Least[:], X[:])
        """
        yield Gives(source, dict(X=x.astype(dtype), Most=y.astype(dtype), Least=y.astype(dtype)),
                    dict(Most=most, Least=least, Old=y))


@case("elements")
def wide_numbers_round_once_to_narrow_floats(rng):
    # Just beyond a tie, by less than f32 can hold.
    for T, digits in [("bf16", 8), ("f16", 11), ("f8e4m3", 4), ("f8e5m2", 3)]:
        x = np.array([sign * (1 + odd * 2.0**-digits + nudge) for sign in [1, -1] for odd in [1, 3]
                      for nudge in [2**-40, 0, -2**-40]])
        yield evaluates(dict(x=x), {f"x.to({T})": (T, rounded(x, T))})
    for T, top in [("i32", 30), ("u32", 31), ("i64", 62), ("u64", 63)]:
        x = np.array([2**top + odd * 2 ** (top - 8) + nudge for odd in [1, 3] for nudge in [1, 0, -1]], object)
        yield evaluates(dict(x=(T, x)), {"x.to(bf16)": ("bf16", rounded(x, "bf16"))})


@case("elements")
def every_byte_becomes_its_float(rng):
    for x in [rng.permutation(256).astype(np.uint8), rng.permutation(256).astype(np.int8)]:
        yield evaluates(dict(x=x), {f"x.to({T})": (T, rounded(x, T)) for T in ["f8e4m3", "f16", "bf16", "f32", "f64"]},
                        options=["--warps", "1"])


@case("elements")
def extremes_of_8_bit_floats_keep_infinity_and_nan(rng):
    codes = rng.integers(0, 256, (2, 512)).astype(np.uint8)
    codes[:, :4] = [[0x7C, 0xFC, 0x7F, 1], [1, 0x81, 0x7C, 0xFF]]
    for T in ["f8e4m3", "f8e5m2"]:
        a, b = fp8_values(T)[codes]
        yield evaluates(dict(x=codes), {"maximum(a, b).to(f32)": ("f32", np.maximum(a, b)),
                                        "minimum(a, b).to(f32)": ("f32", np.minimum(a, b))},
                        setup=f"a, b = x[0].bitcast({T}), x[1].bitcast({T})", atol=1e-30)
