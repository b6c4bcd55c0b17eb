"""Comprehensions at the edges of the language, and under each kind of tiling."""

import numpy as np
from harness import Gives, Stops, case
from reference import ANY_ZERO, convolve, distinct, small, softmax


def tiles(*labels: str) -> list[str]:
    return [f"-Dtiles={label}" for label in labels]


@case("comprehension")
def bytes_multiply_in_32_bits(rng):
    source = """
        kernel k(A: i8[M, K], B: u8[N, K], out Y: i32[M, N], out Norm: i32[M], out Wrapped: i32[M, K]):
            Y[m, n] := sum(B[n, k] * A[m, k] for k)
            Norm[m] := sum(A[m, k] * A[m, k] + 1 for k)
            Wrapped[m, k] := A[m, k] * A[m, k]
    """
    a, b = rng.integers(-128, 128, (20, 48)).astype(np.int8), rng.integers(0, 256, (24, 48)).astype(np.uint8)
    wide = a.astype(int)
    return Gives(source, dict(A=a, B=b), dict(Y=wide @ b.astype(int).T, Norm=(wide * wide + 1).sum(1), Wrapped=a * a))


@case("comprehension")
def ranges_depend_on_indices_and_memory(rng):
    source = """
        kernel k(Starts: i32[R + 1], Values: f32[N], out Rows: f32[R], out Running: f32[N]):
            Rows[r] := sum(Values[j] for j in range(Starts[r + 0], Starts[r + 1]))
            Running[i] := max(Values[j] for j in range(i, -1, -2))
    """
    starts, values = np.array([0, 3, 3, 90, 89, 150], np.int32), small(rng, 150, most=50)
    rows = [values[lo:hi].sum() for lo, hi in zip(starts, starts[1:])]
    return Gives(source, dict(Starts=starts, Values=values, R=5),
                 dict(Rows=np.array(rows), Running=np.array([values[i::-2].max() for i in range(150)])), atol=ANY_ZERO)


@case("comprehension")
def helpers_reduce_loop_and_pick_from_tuples(rng):
    source = """
        const TAPS = (1, -2, 5)

        def row_total(X, r):
            return sum(X[r, c] for c)

        def halvings(n):
            count = 0
            while n != 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                count += 1
            return count

        kernel k[SHIFTED=True](X: i32[R, C], out Y: i64[R, C]):
            offset = 2 * C
            if SHIFTED:
                Y[r, c] := halvings(X[r, c]) + row_total(X, r) + sum(TAPS[d] * X[r, c + d] for d in range(3)) + offset
    """

    def halvings(n: int) -> int:
        return 0 if n == 1 else 1 + halvings(n // 2 if n % 2 == 0 else 3 * n + 1)

    # Past the edge a tile holds zeros, for which the loop would never end.
    x = rng.integers(1, 20, (3, 11)).astype(np.int32)
    padded = np.pad(x, [(0, 0), (0, 2)])
    taps = padded[:, :-2] - 2 * padded[:, 1:-1] + 5 * padded[:, 2:]
    return Gives(source, dict(X=x), dict(Y=np.vectorize(halvings)(x) + x.sum(1, keepdims=True) + taps + 22))


@case("comprehension")
def an_update_feeds_its_own_rows_reduction(rng):
    source = """
        kernel k(X: i32[R, C], inout Residual: i32[R, C], out Y: i32[R, C]):
            Residual[r, c] := Residual[r, c] + X[r, c]
            Y[r, c] := Residual[r, c] - max(Residual[r, c] for c)
    """
    for shape, options in [((5, 70), []), ((2, 5000), tiles("Y: c=4096")), ((1, 17000), tiles("Y: c=4096 split"))]:
        x, old = small(rng, shape, np.int32, 99), small(rng, shape, np.int32, 99)
        new = x + old
        yield Gives(source, dict(X=x, Residual=old), dict(Residual=new, Y=new - new.max(1, keepdims=True)), options=options)


@case("comprehension")
def an_updates_neighbours_are_read_after_it(rng):
    source = """
        kernel k(inout X: i32[N], out Y: i32[N]):
            X[i] := 2 * X[i]
            Y[i] := X[i - 1] + X[N - 1 - i]
    """
    x = distinct(rng, 3000, np.int32)
    return Gives(source, dict(X=x), dict(X=2 * x, Y=np.pad(2 * x, (1, 0))[:-1] + 2 * x[::-1]))


@case("comprehension")
def a_temporary_reads_zero_outside_whatever_its_formula(rng):
    source = """
        kernel k(X: f32[N], out Y: f32[N], out Z: f32[N]):
            t[i] := X[i] + 1
            Y[i] := t[i - 1] + t[2 * i]
            Z[i] := load(t[i + 1], other=-7)
    """
    x = distinct(rng, 40)
    padded = np.pad(x + 1, (1, 40))
    return Gives(source, dict(X=x), dict(Y=padded[:40] + padded[1::2], Z=np.append(x[1:] + 1, -7)), atol=ANY_ZERO)


@case("comprehension")
def a_strided_temporary_reads_zero_far_outside(rng):
    source = """
        kernel k(X: i32[4 * N], W: i32[N], Ids: i64[M], out Y: i32[M]):
            T[i] := X[4 * i] + W[i]
            Y[m] := T[Ids[m]]
    """
    ids = np.array([0, -2**63, 1, 2**62 + 1, 3], np.int64)
    return Gives(source, dict(X=np.arange(1, 13, dtype=np.int32), W=np.array([10, 20, 30], np.int32), Ids=ids),
                 dict(Y=np.array([11, 0, 25, 0, 0])))


@case("comprehension")
def a_branch_rules_out_loops_that_are_too_long(rng):
    source = """
        def doubled(x, times):
            if times < 8:
                for i in range(times):
                    x = 2 * x
            return x

        def ramp(x, count):
            return sum(x * j for j in range(count)) if count < 8 else -1

        kernel k(X: i64[N], out Y: i64[N], out Z: i64[N], few: int, many: int):
            Y[i] := doubled(X[i], many) + doubled(X[i], few)
            Z[i] := ramp(X[i], many) + ramp(X[i], few)
    """
    x = small(rng, 5, np.int64)
    return Gives(source, dict(X=x, few=3, many=2**60), dict(Y=9 * x, Z=3 * x - 1))


@case("comprehension")
def a_size_is_fixed_after_its_product_was_required(rng):
    source = """
        kernel k(X: i64[A, B], Z: i64[C, D], out Y: i64[A]):
            require(C * D == A * B)
            require(D == 4)
            Y[i] := A * B + X[i, 0] + Z[0, 0]
    """
    x, z = small(rng, (6, 2), np.int64), small(rng, (3, 4), np.int64)
    return Gives(source, dict(X=x, Z=z), dict(Y=12 + x[:, 0] + z[0, 0]))


@case("comprehension")
def long_reductions_are_shared_among_programs(rng):
    source = """
        kernel k(X: f32[R, C], out Y: f32[R, C]):
            e[r, c] := exp(X[r, c] - max(X[r, c] for c))
            Y[r, c] := e[r, c] / sum(e[r, c] for c)
    """
    x = small(rng, (2, 25001), float, 40) / 8 - 50
    yield Gives(source, dict(X=x.astype(np.float32)), dict(Y=softmax(x)), rtol=1e-4, options=tiles("Y: c=4096 split"))
    source = """
        kernel k(X: i32[R, C], out Y: i32[C]):
            Y[c] := sum(X[r, c] for r)
    """
    x = distinct(rng, (700, 70), np.int32)
    yield Gives(source, dict(X=x), dict(Y=x.sum(0)), options=tiles("Y: r=64 c=64 split"))


@case("comprehension")
def convolutions_with_channels_first_and_with_few(rng):
    for channels in ["C", "3"]:
        source = f"""
            kernel k(X: f16[N, {channels}, H, W], Filters: f16[F, {channels}, 3, 3], out Y: f32[N, F, H, W]):
                Y[n, f, y, x] := sum(Filters[f, c, r, s] * X[n, c, y + r - 1, x + s - 1] for c, r, s)
        """
        count = 16 if channels == "C" else 3
        x, w = small(rng, (2, 6, 7, count), np.float16), small(rng, (3, 3, count, 8), np.float16)
        arguments = dict(X=x.transpose(0, 3, 1, 2).copy(), Filters=w.transpose(3, 2, 0, 1).copy())
        yield Gives(source, arguments, dict(Y=convolve(x, w, 1, 1).transpose(0, 3, 1, 2)), atol=ANY_ZERO)


@case("comprehension")
def a_product_inside_a_reduction_and_an_empty_one_under_a_scale(rng):
    source = """
        kernel k(A: f16[M, K], B: f16[N, K], out Best: f32[M], out Mean: f32[M, N]):
            Best[m] := max(sum(A[m, k] * B[n, k] for k) - 100 for n)
            Mean[m, n] := sum(A[m, k] * B[n, k] * (1 / K) for k)
    """
    for depth in [32, 0]:
        a, b = small(rng, (20, depth), np.float16, 1), small(rng, (150, depth), np.float16, 1)
        product = a.astype(float) @ b.astype(float).T
        yield Gives(source, dict(A=a, B=b), dict(Best=product.max(1) - 100, Mean=product / max(depth, 1)), atol=ANY_ZERO)


@case("comprehension")
def sizes_that_an_index_joins_must_agree(rng):
    source = """
        kernel k(X: f32[N], Other: f32[M], out Y: f32[N]):
            Y[i] := X[i] + Other[i]
    """
    yield Gives(source, dict(X=np.ones(5, np.float32), Other=np.ones(5, np.float32)), dict(Y=np.full(5, 2)))
    yield Stops(source, dict(X=np.ones(5, np.float32), Other=np.ones(6, np.float32)), ["'i'", "Other", "agree"])


@case("comprehension")
def a_row_over_one_divisor_is_correctly_rounded(rng):
    source = """
        kernel k(X: f32[R, 1024], D: f32[R], out Y: f32[R, 1024]):
            Y[r, c] := X[r, c] / D[r]
    """
    hard = np.nextafter(np.float32([2, 2**30, 2**-29]), np.float32(0))
    divisors = np.float32([*hard, 3, -3, 6, 0, np.inf, np.nan, 1e-40, 3e38, *rng.uniform(1, 2, 21)])
    x = (rng.uniform(-2, 2, (32, 1024)) * 2.0 ** rng.integers(-80, 80, (32, 1024))).astype(np.float32)
    x[:, 5::64], x[:, 38::64] = 0, -0.0
    # Each stands among ordinary dividends, with no other near it.
    x[:, ::64] = [0, -0.0, np.inf, -np.inf, np.nan, 3e38, 2**-149, 3 * 2**-149, 2**-126, 1e-36, 2**-90, 2**90, 1e-30, 1e30, 1, -1]
    with np.errstate(all="ignore"):
        return Gives(source, dict(X=x, D=divisors), dict(Y=x / divisors[:, None]))


@case("comprehension")
def extremes_keep_their_type_and_sign(rng):
    for name, dtype in [("u8", np.uint8), ("i16", np.int16), ("u64", np.uint64), ("f16", np.float16), ("bool", np.bool_)]:
        source = f"""
            kernel k(X: {name}[R, C], out Most: {name}[R], out Least: {name}[C]):
                Most[r] := max(X[r, c] for c)
                Least[c] := min(X[r, c] for r)
        """
        x = rng.integers(-100, 100, (7, 5)).astype(dtype)
        if name == "f16":
            x[2, 3] = np.nan
        yield Gives(source, dict(X=x), dict(Most=x.max(1), Least=x.min(0)))


@case("comprehension")
def an_inner_index_is_not_the_outer_one_of_its_size(rng):
    source = """
        kernel k(X: i32[N], out Y: i32[N]):
            Y[i] := sum(X[d] for b in range(i, 3) for d)
    """
    x = distinct(rng, 9, np.int32)
    return Gives(source, dict(X=x), dict(Y=np.maximum(3 - np.arange(9), 0) * x.sum()))


@case("comprehension")
def two_products_that_sum_along_different_indices(rng):
    source = """
        kernel k(A: f16[M, K], B: f16[N, K], P: i8[M, K, J], Q: i8[N, K, J], out Y: f32[M, N]):
            Y[m, n] := sum(A[m, k] * B[n, k] for k) + sum(P[m, k, j + 0] * Q[n, k, j] for k, j)
    """
    a, b = small(rng, (9, 16), np.float16), small(rng, (8, 16), np.float16)
    p, q = small(rng, (9, 16, 5), np.int8), small(rng, (8, 16, 5), np.int8)
    expected = a.astype(float) @ b.astype(float).T + np.einsum("mkj,nkj->mn", p.astype(int), q.astype(int))
    return Gives(source, dict(A=a, B=b, P=p, Q=q), dict(Y=expected), atol=ANY_ZERO)


@case("comprehension")
def bytes_multiply_in_32_bits_under_a_division_and_a_choice(rng):
    source = """
        kernel k(A: i8[8, 32], B: u8[8, 32], out Mean: f32[8, 8], out Some: i32[8, 8]):
            Mean[m, n] := sum(A[m, k] * B[n, k] / 32 for k)
            Some[m, n] := sum(where(k < 5, 0, A[m, k] * B[n, k]) for k)
    """
    a, b = rng.integers(-128, 128, (8, 32)), rng.integers(0, 256, (8, 32))
    return Gives(source, dict(A=a.astype(np.int8), B=b.astype(np.uint8)), dict(Mean=a @ b.T / 32, Some=a[:, 5:] @ b[:, 5:].T))


@case("comprehension")
def a_choice_hides_both_factors_of_a_product(rng):
    source = """
        kernel k(A: f16[9, 24], B: f16[24, 8], length: int, out Y: f32[9, 8]):
            Y[m, n] := sum(A[m, k] * B[k, n] if k < length else 0 for k)
    """
    a, b = small(rng, (9, 24), np.float16), small(rng, (24, 8), np.float16)
    a[:, 19], b[20] = np.inf, np.nan
    return Gives(source, dict(A=a, B=b, length=19), dict(Y=a[:, :19].astype(float) @ b[:19].astype(float)), atol=ANY_ZERO)


@case("comprehension")
def a_sum_of_three_factors_is_taken_apart(rng):
    source = """
        kernel k(A: bool[9, 20], B: f16[20, K], C: f16[K, 8], out Y: f32[9, 8]):
            Y[i, l] := sum(-(A[i, j] * B[j, k] * C[k, l]) / K for k, j)
    """
    for depth in [16, 0]:
        a, b, c = small(rng, (9, 20)) > 0, small(rng, (20, depth), np.float16), small(rng, (depth, 8), np.float16)
        yield Gives(source, dict(A=a, B=b, C=c), dict(Y=-(a @ b.astype(float) @ c) / max(depth, 1)), atol=ANY_ZERO)


@case("comprehension")
def an_index_runs_over_a_part_whose_bounds_are_in_memory(rng):
    source = """
        def product(a, b):
            return sum(a[j] * b[j] for j)

        kernel k(Starts: i32[R + 1], A: i32[N], B: i32[N], out Y: i32[R], out Inline: i32[R], out Running: i32[N]):
            Y[r] := product(A.at[Starts[r + 0]:Starts[r + 1]], B.at[Starts[r + 0]:Starts[r + 1]])
            Inline[r] := 0 if r == 9 else sum(A.at[Starts[r + 0]:Starts[r + 1]][j] * B.at[Starts[r + 0]:Starts[r + 1]][j] for j)
            Running[i] := sum(A.at[:i + 1][j] if j != 2 else 0 for j)
    """
    starts, a, b = np.array([0, 3, 3, 90, 89, 170], np.int32), small(rng, 150, np.int32), small(rng, 150, np.int32)
    y = np.array([a[lo:hi] @ b[lo:hi] for lo, hi in zip(starts, starts[1:])])
    return Gives(source, dict(Starts=starts, A=a, B=b, R=5), dict(Y=y, Inline=y, Running=(a * (np.arange(150) != 2)).cumsum()))


@case("comprehension")
def an_index_that_starts_a_slice_takes_no_range_from_it(rng):
    source = """
        kernel k(X: i32[N + 2], out Y: i32[N]):
            Y[i] := sum(X.at[i:i + 3][j] for j)
    """
    x = small(rng, 42, np.int32)
    return Gives(source, dict(X=x, N=40), dict(Y=x[:-2] + x[1:-1] + x[2:]))


@case("comprehension")
def a_constant_that_a_statement_reads_first_may_be_a_sum(rng):
    source = """
        const SQUARES = sum(i * i for i in range(4))

        kernel k(X: i32[N], out Y: i32[N]):
            Y[i] := X[i] * SQUARES
    """
    x = small(rng, 40, np.int32)
    return Gives(source, dict(X=x), dict(Y=x * 14))


@case("comprehension")
def a_kernel_of_many_launches_takes_rows_of_any_length(rng):
    steps = "".join(f"\n    t{n + 1}[i] := (t{n}[i] + sum(t{n}[j] for j in range(i))) % 11" for n in range(26))
    x = expected = small(rng, 7, np.int32)
    for _ in range(26):
        expected = expected.cumsum() % 11
    return Gives("kernel k(t0: i32[N], out t26: i32[N]):" + steps, dict(t0=x), dict(t26=expected))


@case("comprehension")
def a_kernel_of_many_launches_multiplies_unaligned_rows(rng):
    x, w = small(rng, (5, 19), np.float16), small(rng, (19, 19), np.float16)
    source, expected = "kernel k(t0: f16[R, C], W: f16[C, C], out t26: f16[R, C]):", x.astype(int)
    for n in range(26):
        if n % 13 == 0:
            term, expected = f"sum(t{n}[r, k] * W[c, k] for k)", expected @ w.astype(int).T % 7
        elif n % 2:
            term, expected = f"t{n}[r, c] + sum(t{n}[k, c] for k)", (expected + expected.sum(0)) % 7
        else:
            term, expected = f"t{n}[r, c] + sum(t{n}[r, k] for k)", (expected + expected.sum(1, keepdims=True)) % 7
        source += f"\n    t{n + 1}[r, c] := f16(i32({term}) % 7)"
    return Gives(source, dict(t0=x, W=w), dict(t26=expected))


@case("comprehension")
def only_an_unchanged_index_takes_a_range_through_helpers(rng):
    source = """
        def at(X, i):
            return X[i]

        def window(X, i):
            total = 0
            for d in static_range(3):
                j = i
                j += d
                total += X[j]
            return total

        def element(X, place):
            if place[1] > 100:
                place = (0, place[1])
            return X[place] + X[*place]

        kernel k[STRIDE=1, PAD=0](X: i32[N], A: i32[R, C], out Taps: i32[N - 2], out Head: i32[5], out Rows: i32[R]):
            Taps[i] := sum(at(X, i + d) for d in (0, 1, 2)) + 10 * window(X, i)
            Head[i] := at(X, STRIDE * i - PAD) + at(X, i // STRIDE) + at(X, i ** STRIDE) + at(X, cdiv(i, STRIDE))
            Rows[r] := sum(element(A, (r, c)) for c)
    """
    x, a = small(rng, 40, np.int32), small(rng, (3, 7), np.int32)
    return Gives(source, dict(X=x, A=a), dict(Taps=11 * (x[:-2] + x[1:-1] + x[2:]), Head=4 * x[:5], Rows=2 * a.sum(1)))


@case("comprehension")
def a_helper_sums_over_a_long_constant_range(rng):
    source = """
        def total(X, r):
            triangle = sum(n for n in range(100))
            static_assert(triangle == 4950)
            return sum(X[r, c] for c in range(300000)) + triangle

        kernel k(X: i32[R, C], out Y: i32[R]):
            Y[r] := total(X, r)
    """
    x = small(rng, (2, 500), np.int32)
    return Gives(source, dict(X=x), dict(Y=x.sum(1) + 4950))


@case("comprehension")
def a_constant_range_picks_from_tuples_that_have_no_name(rng):
    source = """
        kernel k(X: i32[R, C], out Y: i64[R], out Same: bool[R]):
            Y[r] := X[r, 0] + prod(X.shape[d] for d in range(2)) + sum([2 * n for n in (1, 5)][d] for d in range(2))
            Same[r] := max(randint4(7, r)[d] for d in range(4)) == max(word for word in randint4(7, r))
    """
    x = small(rng, (3, 7), np.int32)
    return Gives(source, dict(X=x), dict(Y=x[:, 0] + 33, Same=np.ones(3, bool)))
