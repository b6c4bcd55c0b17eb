"""Programs at the edges: of shared memory, of the registers, of the integers and of the limits."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import Gives, Rejects, Tric, case
from reference import ANY_ZERO, small

MATMUL = """
    kernel matmul[BM=128, BN=256, BK=64](A: f16[M, K], B: f16[K, N], out C: f16[M, N]):
        grid(cdiv(M, BM), cdiv(N, BN))
        m = program_id(0) * BM
        n = program_id(1) * BN
        acc = zeros([BM, BN], f32)
        for k in range(0, K, BK):
            acc += A[m:m + BM, k:k + BK] @ B[k:k + BK, n:n + BN]
        C[m:m + BM, n:n + BN] = acc
"""


@dataclass
class Assembles:
    """`ptxas` takes the kernel's code, which the simulator alone does not show."""

    source: str

    def fault(self, tric: Tric, folder: Path) -> str | None:
        result = tric.call(folder, self.source, {}, "case.tri", "-o", "case.cubin")
        return f"exit {result.returncode}: {result.stderr.strip()[:300]}" if result.returncode else None


@case("language")
def a_wide_accumulator_compiles_with_many_warps(rng):
    a, b = small(rng, (200, 128), most=2), small(rng, (128, 248), most=2)
    for warps, tile in (12, "BM=192, BN=256"), (16, "BM=256, BN=160"):
        source = f"\n    @schedule(warps={warps})" + MATMUL.replace("BM=128, BN=256", tile)
        yield Gives(source, dict(A=a, B=b), dict(C=a @ b), atol=ANY_ZERO)
        yield Assembles(source)


@case("language")
def pipelines_give_way_when_shared_memory_is_short(rng):
    source = """
        kernel phases(A: f16[128, K], B: f16[K, 128], out C: f32[128, 128]):
            grid(1)
            acc = zeros([128, 128])
            for k in range(0, K, 256):
                acc += A[:, k:k + 256] @ B[k:k + 256, :]
            for k in range(0, K, 224):
                acc += A[:, k:k + 224] @ B[k:k + 224, :]
            C[:] = acc
    """
    a, b = small(rng, (128, 320)), small(rng, (320, 128))
    return Gives(source, dict(A=a, B=b), dict(C=2 * a @ b), atol=ANY_ZERO)


@case("language")
def an_unrolled_chain_of_dots_reuses_its_buffers(rng):
    source = """
        kernel chain(A: f16[128, K], B: f16[K, 128], out C: f32[128, 128]):
            grid(1)
            acc = zeros([128, 128])
            for k in static_range(0, 512, 64):
                acc += A[:, k:k + 64] @ B[k:k + 64, :]
            C[:] = acc
    """
    for depth in 512, 499:
        a, b = small(rng, (128, depth)), small(rng, (depth, 128))
        yield Gives(source, dict(A=a, B=b), dict(C=a @ b), atol=ANY_ZERO)


@case("language")
def a_deep_product_of_vectors_is_cut_into_pieces_that_fit(rng):
    source = """
        kernel inner(A: f32[1, 16384], B: f32[16384, 1], out Y: f32[1, 1]):
            grid(1)
            Y[:] = A[:] @ B[:]
    """
    a, b = small(rng, (1, 16384)), small(rng, (16384, 1))
    return Gives(source, dict(A=a, B=b), dict(Y=a @ b), atol=ANY_ZERO)


@case("language")
def a_product_with_a_long_side_or_batch_is_cut_into_pieces_that_fit(rng):
    for left, right in ([500, 4, 4], [500, 4, 3]), ([8000, 8], [8, 1]), ([1, 16], [16, 7500]):
        a, b = small(rng, left), small(rng, right)
        source = f"""
            kernel long(A: f16{left}, B: f16{right}, out Y: f32{list((a @ b).shape)}):
                grid(1)
                Y[:] = A[:] @ B[:]
        """
        yield Gives(source, dict(A=a, B=b), dict(Y=a @ b), atol=ANY_ZERO)


@case("language")
def ordered_combiners_run_down_the_rows_of_a_large_tile(rng):
    source = """
        def compose(f, g):
            return f[0] * g[0], f[1] * g[0] + g[1]

        @schedule(warps=8)
        kernel recur(A: f64[61, 256], B: f64[61, 256], out Y: f64[61, 256], out Z: f64[256], out W: f64[61, 256]):
            grid(1)
            Y[:] = scan((A[:], B[:]), 0, compose)[1]
            Z[:] = reduce((A[:], B[:]), 0, compose)[1]
            W[:] = cumsum(B[:], axis=0, reverse=True)
    """
    a, b = rng.choice([-1.0, 1.0], (61, 256)), small(rng, (61, 256), np.float64)
    y = b.copy()
    for row in range(1, len(y)):
        y[row] += y[row - 1] * a[row]
    return Gives(source, dict(A=a, B=b), dict(Y=y, Z=y[-1], W=b[::-1].cumsum(0)[::-1]), atol=ANY_ZERO)


@case("language")
def programs_that_wait_for_each_other_share_no_loads(rng):
    source = """
        @schedule(cluster=2)
        kernel in_turn(A: f16[M, K], B: f16[K, 64], out C: f32[M, 64], zeroed Turn: i32[2]):
            grid(cdiv(M, 64))
            m = program_id(0) * 64
            ticket = atomic_add(Turn[0], 1, sem="relaxed")
            while atomic_load(Turn[1], sem="relaxed") != ticket:
                pass
            acc = zeros([64, 64])
            for k in range(0, K, 64):
                acc += A[m:m + 64, k:k + 64] @ B[k:k + 64, :]
            C[m:m + 64, :] = acc
            atomic_add(Turn[1], 1, sem="relaxed")
    """
    a, b = small(rng, (128, 1024)), small(rng, (1024, 64))
    return Gives(source, dict(A=a, B=b), dict(C=a @ b, Turn=[2, 2]), atol=ANY_ZERO)


@case("language")
def every_thread_reads_back_the_write_that_won(rng):
    source = """
        kernel overlap(out y: *f32, out Z: f32[256], stride: int):
            grid(1)
            V = view(y, [256], [stride])
            V[0:256] = arange(256)
            v = V[0:256]
            Z[:] = v - max(v)
    """
    return Gives(source, dict(y=np.zeros(256, np.float32), stride=0), dict(Z=np.zeros(256)))


@case("language")
def a_range_with_a_break_may_end_within_a_step_of_the_greatest_int(rng):
    source = """
        kernel count(first: int, out Y: int[2]):
            grid(1)
            trips, last = 0, 0
            for i in range(first, 2**63 - 1, 4):
                trips, last = trips + 1, i
                if trips == 50:
                    break
            Y[0], Y[1] = trips, last
    """
    for short in 10, 9, 5, 4, 2:
        counters = range(2**63 - short, 2**63 - 1, 4)
        yield Gives(source, dict(first=counters[0]), dict(Y=[len(counters), counters[-1]]))


@case("language")
def f32_atomic_add_flushes_subnormals(rng):
    source = """
        kernel add(X: f32[4], inout Y: f32[4]):
            grid(1)
            atomic_add(Y[:], X[:])
    """
    least = 2.0**-126
    x, y = np.float32([0.5, 1, -1, 1]) * np.float32(least), np.float32([1, 0.5, 1.5, 1]) * np.float32(least)
    return Gives(source, dict(X=x, Y=y), dict(Y=np.array([1, 1, 0, 2]) * least))


@case("language")
def a_kernel_named_like_a_c_keyword_runs(rng):
    source = """
        kernel double(X: f32[8], out Y: f32[8]):
            grid(1)
            Y[:] = X[:] * 2
    """
    x = small(rng, 8)
    return Gives(source, dict(X=x), dict(Y=2 * x))


@case("errors")
def a_thread_has_a_limit_of_instructions(rng):
    source = """
        @schedule(warps=1)
        kernel long(X: f32[131072], out Y: f32[131072]):
            grid(1)
            x = X[:]
            Y[:] = sin(x)  # here
    """
    yield Rejects(source, ["2^18", "instructions"])
    source = """
        kernel unrolled(x: f32, out Y: f32[]):
            grid(1)
            for i in static_range(70000):
                x = x * x * x * x + x  # here
            Y[()] = x
    """
    yield Rejects(source, ["2^18", "instructions"])
