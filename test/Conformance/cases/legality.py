"""Programs that come close to what a pass looks for, but that it would break."""

import numpy as np
from harness import Gives, case
from reference import ANY_ZERO, small


@case("kernels")
def the_stub_runs_no_loop_that_the_programs_skip(rng):
    source = """
        kernel odd_part(out Y: i64[1], n: int, d: int):
            grid(1)
            Y[0] = -1
            if n > 0:
                m = n
                while m % 2 == 0:
                    m //= 2
                Y[0] = m // d
    """
    for n, y in [(0, -1), (120, 5)]:
        yield Gives(source, dict(n=n, d=3), dict(Y=np.array([y])))


@case("kernels")
def a_kernel_may_itself_ask_whether_its_row_is_short(rng):
    source = """
        kernel passes(X: f32[C], A: f32[C], B: f32[C], D: f32[C], inout Y: f32[C]):
            grid(1)
            short, total = (C > 0) & (C <= 64), 0.0
            for c in range(0, C, 64):
                total += sum(X[c:c + 64] * A[c:c + 64])
            for c in range(0, C, 64):
                y = X[c:c + 64] * total + B[c:c + 64] + D[c:c + 64]
                if short:
                    Y[c:c + 64] = y
                else:
                    OTHERWISE
    """
    for length in [61, 64, 131]:
        x, a, b, d = small(rng, (4, length), np.float32)
        y = x * (x @ a) + b + d
        for otherwise, other in [("Y[c:c + 64] = -y", -y), ("pass", 0 * y)]:
            yield Gives(source.replace("OTHERWISE", otherwise), dict(X=x, A=a, B=b, D=d, Y=0 * x),
                        dict(Y=y if length <= 64 else other), atol=ANY_ZERO)


@case("kernels")
def overlapping_windows_are_read_before_they_are_written(rng):
    source = """
        kernel windows(A: f16[16, 16], inout Y: f32[128], out C: f32[16, 16]):
            grid(1)
            C[:] = A[:] @ A[:]
            i = arange(32)[:, None] + arange(32)[None, :]
            Y[i] = Y[i] + 1
    """
    y = small(rng, 128, np.float32)
    return Gives(source, dict(A=small(rng, (16, 16), np.float16), Y=y), dict(Y=y + (np.arange(128) < 63)), atol=ANY_ZERO)


@case("kernels")
def an_outer_loop_moves_a_tile_between_inner_loops_of_dots(rng):
    source = """
        kernel nest(A: f16[128, 64], W: f16[64, 64], out C: f32[128, 64], n: int):
            grid(1)
            a, w, acc = A[:], W[:].to(f32), zeros([128, 64])
            for i in range(n):
                flipped = flip(w * i, 0)
                for k in range(n):
                    b = (flipped + k).to(f16)
                    acc += a @ b
                    acc += a @ b
            C[:] = acc
    """
    a, w = small(rng, (128, 64), np.float16), small(rng, (64, 64), np.float16)
    c = sum(2 * a.astype(float) @ (w[::-1].astype(float) * i + k) for i in range(3) for k in range(3))
    return Gives(source, dict(A=a, W=w, n=3), dict(C=c), atol=ANY_ZERO)
