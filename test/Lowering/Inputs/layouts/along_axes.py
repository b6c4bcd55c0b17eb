"""Scans, sorts and lookups, with the axis in registers, lanes and warps, and with overhang and replicas."""

import numpy as np
from harness import case
from reference import distinct, evaluates, fp8_values, gather, limits, small

# A shape, the axis to work along, and the number of warps.
PLACES = [((1,), 0, 1), ((5,), 0, 4), ((32,), 0, 1), ((100,), 0, 2), ((1024,), 0, 4), ((1500,), 0, 12), ((4096,), 0, 8),
          ((7, 33), 1, 4), ((7, 33), 0, 4), ((64, 8), 0, 8), ((2, 256), 1, 12), ((3, 70, 5), 1, 2), ((2048,), 0, 32)]


def on(warps):
    return dict(options=["--warps", str(warps)])


def order(x, axis, descending):
    """The stable order, with NaN greatest."""
    ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
    return np.argsort(-ranks if descending else ranks, axis, kind="stable")


def awkward_floats(rng, shape):
    return rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf, *rng.integers(-99, 99, 20) / 4], shape)


@case("scans")
def sums_run_both_ways(rng):
    for shape, axis, warps in PLACES:
        x = small(rng, shape, np.int32, 99)
        # After the addition, overhang is not zero.
        yield evaluates(dict(x=x), {
            f"cumsum(x + 1, {axis})": np.cumsum(x + 1, axis, np.int32),
            f"cumsum(x + 1, {axis}, reverse=True)": np.flip(np.cumsum(np.flip(x + 1, axis), axis, np.int32), axis),
        }, **on(warps))


@case("scans")
def a_tuple_keeps_its_order(rng):
    def recurrence(a, b, axis):
        a, b = np.moveaxis(a, axis, 0), np.moveaxis(b, axis, 0).copy()
        for i in range(1, len(b)):
            b[i] += a[i] * b[i - 1]
        return np.moveaxis(b, 0, axis)

    for shape, axis, warps in PLACES:
        a, b = rng.choice([-1, 1], shape).astype(np.int8), small(rng, shape, np.int64, 99)
        yield evaluates(dict(a=a, b=b), {
            f"scan((a, b), {axis}, then)[1]": recurrence(a, b, axis),
            f"scan((a, b), {axis}, then, reverse=True)[1]": np.flip(recurrence(np.flip(a, axis), np.flip(b, axis), axis), axis),
        }, helpers="""
            def then(first, second):
                return first[0] * second[0], first[1] * second[0] + second[1]
        """, **on(warps))


@case("sorts")
def zeros_and_nans_keep_their_order(rng):
    for number, (shape, axis, warps) in enumerate(PLACES):
        x, down = awkward_floats(rng, shape).astype(np.float32), number % 2 == 1
        y, i = x.copy(), order(x, axis, not down)
        yield evaluates(dict(x=x, y=y), {
            f"sort(x, {axis}, {down})": np.take_along_axis(x, order(x, axis, down), axis),
            f"argsort(y, {axis}, {not down})": i,
        }, **on(warps))


@case("sorts")
def a_nan_keeps_its_bits(rng):
    bits = rng.choice([0x7F800001, 0xFFC00000, 0x7FFFFFFF, 0xFF812345, 0x3F800000, 1, 0x80000001], 200).astype(np.uint32)
    x = bits.view(np.float32)
    with np.errstate(invalid="ignore"):
        return evaluates(dict(x=bits), {f"sort(x.bitcast(f32), 0, {down}).bitcast(u32)": bits[order(x, 0, down)]
                                        for down in [False, True]})


@case("sorts")
def every_type_has_its_order(rng):
    shape = (2, 150)
    inputs = {T: rng.choice(np.array([*limits(T), 0, 1, 2, 100, limits(T)[1] - 1], object), shape)
              for T in ["i8", "u8", "i16", "u32", "i32", "i64", "u64"]}
    inputs |= {T: awkward_floats(rng, shape) for T in ["f16", "bf16", "f64"]}
    inputs |= {T: rng.choice([v for v in fp8_values(T) if not np.isinf(v)], shape) for T in ["f8e4m3", "f8e5m2"]}
    for T, x in [*inputs.items(), ("bool", rng.random(shape) < 0.5)]:
        up, down = order(x, 1, False), order(x, 1, True)
        yield evaluates(dict(x=(T, x), y=(T, x)), {
            "sort(x)": (T, np.take_along_axis(x, up, 1)),
            "sort(y, descending=True)": (T, np.take_along_axis(x, down, 1)),
            "argsort(x, descending=True)": down,
        }, **on(4))


@case("sorts")
def the_top_few_are_the_head_of_the_sort(rng):
    for shape, axis, warps in PLACES[1:]:
        x = small(rng, shape, most=200)
        ranking = order(x, axis, True)
        for k in {1, min(5, shape[axis]), shape[axis] // 9 + 2}:
            i = ranking.take(range(k), axis)
            top = np.take_along_axis(x, i, axis)
            yield evaluates(dict(x=x, y=x), {"values": top, "indices": i, f"topk(y, {k}, {axis})[0]": top},
                            setup=f"values, indices = topk(x, {k}, {axis})", **on(warps))


@case("sorts")
def selecting_passes_over_ties_and_overhang(rng):
    for T, shape, k, warps in [("i32", (2000,), 40, 1), ("i32", (1100,), 8, 1), ("f32", (4, 1000), 8, 2),
                               ("f32", (5000,), 50, 4)]:
        # Most elements are the least that there can be, as overhang is.
        x = np.where(rng.random(shape) < 0.004, small(rng, shape), limits("i32")[0] if T == "i32" else -np.inf)
        i = order(x, -1, True)[..., :k]
        yield evaluates(dict(x=(T, x)), {"values": (T, np.take_along_axis(x, i, -1)), "indices": i},
                        setup=f"values, indices = topk(x, {k})", **on(warps))


@case("sorts")
def a_long_sort_takes_several_rounds_of_scratch(rng):
    x = small(rng, (10000,), most=3000)
    return evaluates(dict(x=x), {"sort(x)": x[order(x, 0, False)], "argsort(x, descending=True)": order(x, 0, True)})


@case("sorts")
def the_result_of_a_dot_is_sorted_and_scanned(rng):
    a, b = small(rng, (40, 16), np.int8), small(rng, (16, 56), np.int8)
    c = a.astype(np.int32) @ b
    for warps in [2, 4, 12]:
        yield evaluates(dict(a=a, b=b), {
            "sort(a @ b, 0)": np.sort(c, 0), "argsort(a @ b, 1)": order(c, 1, False),
            "cumsum(a @ b, 0)": np.cumsum(c, 0, np.int32),
            "cumsum(a @ b, 1, reverse=True)": np.cumsum(c[:, ::-1], 1, np.int32)[:, ::-1],
        }, **on(warps))


@case("lookups")
def an_index_outside_reads_zero(rng):
    for size, warps in [(5, 1), (32, 4), (60, 1), (300, 4), (20000, 8)]:
        x, i = distinct(rng, (size,)), np.array([*rng.integers(-2, size + 2, 70), 2**32, -(2**32) + 1])
        yield evaluates(dict(x=x, i=i, n=np.int64(size - 2)), {
            "(x + 1)[i]": gather(x + 1, i), "(x + 1)[n]": x[-2] + 1, "(x + 1)[n + 2]": np.float32(0),
        }, **on(warps))


@case("lookups")
def each_element_is_counted_once(rng):
    for shape, bins, warps in [((3,), 1, 4), ((7, 33), 10, 12), ((2000,), 256, 4), ((500,), 9001, 8)]:
        x = np.append(rng.integers(-2, bins + 2, np.prod(shape) - 1), 2**32).reshape(shape)
        counts = np.bincount(x[(x >= 0) & (x < bins)], minlength=bins).astype(np.int32)
        yield evaluates(dict(x=x), {f"histogram(x, {bins})": counts}, **on(warps))
