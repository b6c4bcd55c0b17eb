"""A comprehension's reductions in helpers' loops, and beside updates in place."""

import numpy as np
from harness import Gives, case
from reference import distinct, small


@case("comprehension")
def a_split_row_is_not_read_while_it_is_updated(rng):
    source = """
        kernel k(inout Y: i32[R, C], out Z: i32[R, C]):
            Y[r, c] := Y[r, c] + 1
            Z[r, c] := Y[r, c] - Y[r, 0] + max(Y[r, j] for j)
    """
    y = distinct(rng, (1, 100000), np.int32)
    yield Gives(source, dict(Y=y), dict(Y=y + 1, Z=y - y[0, 0] + y.max() + 1))
    # Here `c` and `d` become one index, so the two reads see the tensor under different shapes.
    source = """
        kernel k(inout Y: i32[R, C, D], out Z: i32[R, C, D]):
            Y[r, c, d] := Y[r, c, d] + 1
            Z[r, c, d] := Y[r, c, d] - Y[r, 0, 0] + max(Y[r, i, j] for i, j)
    """
    y = y.reshape(1, 100, 1000)
    yield Gives(source, dict(Y=y), dict(Y=y + 1, Z=y - y[0, 0, 0] + y.max() + 1))


@case("comprehension")
def each_loop_of_a_helper_has_its_own_reductions(rng):
    source = """
        def halve(X, r, n):
            a = 1.0
            for t in range(n):
                a = 0.5 * sum(X[r, c] * a for c)
            return a

        def count(X, r, n):
            a, b = 1, 2
            for t in range(n):
                a, b = sum(int(X[r, c] > 0) * b for c), max(int(X[r, c]) + a for c)
            return a + b

        kernel k(X: f32[R, C], n: int, out Y: f32[R]):
            Y[r] := halve(X, r, n) + count(X, r, n)
    """
    x = small(rng, (5, 20))
    a, b = np.full(5, 1), np.full(5, 2)
    for _ in range(3):
        a, b = (x > 0).sum(1) * b, x.max(1) + a
    return Gives(source, dict(X=x, n=3), dict(Y=(0.5 * x.sum(1)) ** 3 + a + b))


@case("comprehension")
def an_empty_constant_range_in_a_helper_gives_the_identity(rng):
    source = """
        def nothing(X, i):
            return min(X[i + r] for r in range(0))

        def triangle(X, i):
            return max(X[i + r + s] for r in range(3) for s in range(r))

        kernel k(X: f32[N], out Least: i32[N], out Most: f32[N - 3], I: i32[N]):
            Least[i] := nothing(I, i)
            Most[i] := triangle(X, i)
    """
    x = -distinct(rng, 12)
    return Gives(source, dict(X=x, I=x.astype(np.int32)),
                 dict(Least=np.full(12, 2 ** 31 - 1), Most=np.max([x[1:-2], x[2:-1], x[3:]], axis=0)))
