"""The less common ways to write sources, signatures, indices and compile-time values."""

import numpy as np
from harness import Gives, Rejects, Stops, case
from reference import distinct, evaluates, gather, wrap


@case("language")
def literals_and_line_structure_are_pythons(rng):
    source = r'''
        kernel forms(
                n: int,  # a comment
                out Y: f64[6],
        ):
            """A docstring
        on two lines."""
            grid(1); a = b = 0b11 + 0o17 + 0x_fF + 1_000
            Y[0] = a + \
                b
            Y[1] = 1. + .5 + 1e2 + 2_0.0_1E-1
            if n: Y[2] = 1
            else: Y[2] = 2
            Y[3] = "a\x41\n" 'b' == """aA
        b""" and r"\n" != "\n"
            (c, d), [e] = (1, 2), (3,)
            Y[4] = max(c, d, e,)
            inout, zeroed, strided, export, const = 1, 2, 3, 4, 5
            Y[5] = inout + zeroed + strided + export + const
    '''
    return Gives(source, dict(n=0), dict(Y=[2546, 1. + .5 + 1e2 + 2_0.0_1E-1, 2, 1, 3, 15]))


@case("language")
def tuples_and_strings_are_compile_time_values(rng):
    x = distinct(rng, (4, 6))
    return evaluates(dict(x=x), {
        "zeros(x.shape[::-1] + (2,))": np.zeros((6, 4, 2), np.float32), "zeros([*x.shape, 1])": np.zeros((4, 6, 1), np.float32),
        "stack([x[i] * (i + 1) for i in range(2)])": x[:2] * np.array([[1], [2]], np.float32),
        "sum([row * w for row, w in zip((x[0], x[1]), reversed([1, 2]))])": 2 * x[0] + x[1],
        "x.dtype in (f16, f32) and 'b' not in ('a',) and x is not None": True, "x[..., 1]": x[:, 1], "x[(1, 2)]": x[1, 2],
        "zeros([int(ceil(log2(100))), i32(3) * 2, cdiv(9, 2), min(inf, 2)])": np.zeros((7, 6, 5, 2), np.float32),
        "target.arch >= 80 and target.shared_memory > 65536": True, "sum(x, axis=(0, 1))": x.sum(),
        "x.reshape(2, -1, 3).permute(2, 0, 1)": x.reshape(2, -1, 3).transpose(2, 0, 1), "x.max(1, True)": x.max(1)[:, None],
    })


@case("language")
def a_slice_length_expands_through_variables_and_calls(rng):
    source = """
        kernel lengths(X: f32[N], I: i32[2], a: i32, b: u8, n: int, out Y: f32[7, 4]):
            grid(1)
            end = (n + 2) * (n + 2)
            Y[0] = X[n * n + 4 * n:end]
            Y[1] = X[n // 2:n // 2 + 4]
            Y[2] = X[I[1]:I[1] + 4]
            Y[3] = X[a:a + 4]
            Y[4] = X[b:b + 200:50]
            Y[5] = X[N - 4:]
            Y[6] = X[(program_id(0) + 1) << 2:(program_id(0) + 2) * 4]
    """
    x = distinct(rng, 200)
    return Gives(source, dict(X=x, I=np.array([0, 9], np.int32), a=17, b=3, n=3),
                 dict(Y=[x[21:25], x[1:5], x[9:13], x[17:21], x[3::50], x[-4:], x[4:8]]))


@case("language")
def smaller_tensors_nest_step_and_gather(rng):
    source = """
        kernel nested(X: f32[3, N], row: int, lo: int, hi: int, out Y: f32[3, 8], out Size: i64[2], zeroed Z: i32[N]):
            grid(1)
            part = X.at[:, lo:hi].at[row, 1::2]
            Y[0] = part[-1:7]
            Y[1] = part[6 - arange(8)]
            Y[2] = part.at[2][()]
            Size[0] = part.shape[0]
            Size[1] = len(part.shape)
            atomic_add(Z.at[lo:hi][arange(8) - 2], 1)
    """
    x = distinct(rng, (3, 12))
    for row, lo, hi in [(1, 2, 11), (2, -4, 30), (3, 0, 12), (0, 9, 3)]:
        part = gather(x, row, np.arange(lo, hi))[1::2]
        yield Gives(source, dict(X=x, row=row, lo=lo, hi=hi),
                    dict(Y=[gather(part, np.arange(-1, 7)), gather(part, 6 - np.arange(8)), gather(part, np.full(8, 2))],
                         Size=[len(part), 1], Z=[lo <= i < min(hi, lo + 6) for i in range(12)]))


@case("language")
def a_reshaped_tensor_stays_inside_the_original(rng):
    source = """
        kernel reshaped(X: f32[R, 6], row: int, lo: int, out Row: f32[3, 4], out Rows: f32[4, 4]):
            grid(1)
            Row[:] = X.at[row].reshape([2, -1])[0:3, 0:4]
            Rows[:] = X.at[lo:lo + 2].reshape([3, 4])[0:4, 0:4]
    """
    x = distinct(rng, (3, 6))
    for row, lo in [(1, 0), (3, 2), (-1, -1)]:
        yield Gives(source, dict(X=x, row=row, lo=lo),
                    dict(Row=np.pad(gather(x, np.array([row])).reshape(2, 3), [(0, 1), (0, 1)]),
                         Rows=np.pad(gather(x, lo + np.arange(2)).reshape(3, 4), [(0, 1), (0, 0)])))
    yield Stops("kernel k(X: f32[N], n: int):\n    grid(1)\n    X.reshape([n, 2])\n", dict(X=x[0], n=4), ["total"])
    yield Stops("kernel k(X: f32[N], n: int):\n    grid(1)\n    X.reshape([n, 4])\n", dict(X=x[0, :4], n=2 ** 62 + 1), ["total"])


@case("language")
def parts_of_a_tile_are_assigned_at_any_rank(rng):
    x = distinct(rng, (3, 8, 5))
    y = x.copy()
    y[1, 2:8:3] = x[0, :2]
    y[:, 1:3, None, 4] = x[:, :1, :1]
    y[2][0][1:4] = [7, 8, 9]
    y[0, 5::2, :2] = x[2, :2, :2]
    return evaluates(dict(x=x, n=np.int64(2)), {"y": y}, setup="""
        y = x
        y[1, n:n + 6:3] = x[0, :2]
        y[:, 1:3, None, 4] = x[:, :1, :1]
        y[2][0][1:4] = arange(7, 10)
        y[0, n + 3:n + 9:2, :2] = x[2, :3, :2]
    """)


@case("language")
def constants_follow_the_rules_of_typed_values(rng):
    b = np.array([0, 1, 200], np.uint8)
    return evaluates(dict(b=b, n=np.int32(40)), {
        "1 << n": np.int64(2**40), "b >> 2**70": b * 0, "1 << -1": np.int64(0), "-8 >> -1": np.int64(-1),
        "u8(300)": np.uint8(44), "i32(-1e30)": np.int32(-2**31), "10**400 / 10**399": np.float32(10),
        "2**53 + 1 > 2.0**53": True, "2.0 ** -2 + 0 ** 0": np.float32(1.25), "next_power_of_2(b)": wrap([1, 1, 0], "u8"),
        "cdiv(b, 7)": np.array([0, 1, 29], np.uint8), "-(b > 0)": np.array([0, -1, -1], np.int32),
        "f64(round(2.5) + floor(-0.5))": np.float64(1), "isnan(max(1, nan))": True, "clz(b)": np.array([8, 7, 0], np.uint8),
    })


@case("language")
def any_function_of_two_scalars_combines(rng):
    x = distinct(rng, (4, 9))
    return evaluates(dict(x=x), {
        "reduce(x, 1, maximum)": x.max(1), "x.scan(-1, larger)": np.maximum.accumulate(x, 1),
        "reduce(x.to(f16), 0, add)": x.sum(0).astype(np.float16), "reduce(x, None, add)": x.sum(),
        "argmin(x, keepdims=True)": np.array([[x.argmin()]]),
    }, helpers="""
        def larger(a, b):
            if a > b:
                return a
            return b

        def add(a, b):
            return a + b
    """)


@case("language")
def a_definition_takes_the_kind_of_its_default(rng):
    source = """
        const SHAPE = (1, 1)

        kernel defined[MODE="a", SCALE=1.0, B=1, TWICE=2 * B](out Y: f32[4]):
            grid(1)
            Y[0] = MODE == "f16"
            Y[1] = SCALE / 2
            Y[2] = TWICE
            Y[3] = sum(full(SHAPE, 1))
    """
    return Gives(source, {}, dict(Y=[1, 1.5, 32, 6]),
                 options=["-D", "MODE=f16", "-D", "SCALE=3", "-D", "B=0x10", "-D", "SHAPE=(2, 3)"])


@case("language")
def a_file_keeps_its_own_names(rng):
    library = "const K = 2\n\ndef inner(x):\n    return x * K\n\ndef outer(x):\n    return inner(x) + 1\n"
    source = """
        import "library.tri"
        import "./library.tri"

        def inner(x):
            return -x

        kernel sum(X: f32[max], out Y: f32[2]):
            grid(1)
            Y[0] = outer(sum(X[0:8]))
            Y[1] = inner(max) * K
    """
    yield Gives(source, dict(X=np.ones(5, np.float32)), dict(Y=[11, -10]), files={"library.tri": library})
    yield Rejects('import "library.tri"\nkernel k(X: f32[K]):  # here\n    grid(1)\n', ["K"], files={"library.tri": library})


@case("errors")
def the_interpreter_checks_hints_and_the_stub_checks_alignment(rng):
    head = "kernel k(X: f32[R, C], n: int):\n    grid(1)\n    "
    arguments = dict(X=np.ones((2, 3), np.float32), n=3)
    yield Stops(head + "assume(n > 3)\n", arguments, ["assum"])
    yield Stops(head + "assert n % 2 == 0\n", arguments, ["n % 2 == 0"])
    yield Stops(head + "require(aligned(X, 16))\n", arguments, ["aligned(X, 16)"])
