"""Values that both the stub and the programs compute, and loops that only some launches run."""

import numpy as np
from harness import Gives, case
from reference import ANY_ZERO, small


@case("language")
def a_size_with_a_float_product_is_the_same_for_the_programs(rng):
    source = """
        kernel resize(out Y: f32[2, i64(ceil(f32(n) * scale - 2))], n: int, scale: f32):
            grid(2)
            Y[program_id(0), 0:64] = program_id(0) + 1
    """
    # The product rounds down to 9. Fused into the difference, it would give a row of 8.
    return Gives(source, dict(n=30, scale=0.3), dict(Y=np.repeat([[1], [2]], 7, axis=1)))


@case("language")
def a_grid_comes_from_a_loop_in_a_branch_that_also_reads(rng):
    source = """
        kernel rounded(X: f32[64], zeroed Y: f32[64], n: int, flag: int):
            count, x = 3, -1.0
            if flag > 0:
                count = 1
                while count < n:
                    HINT
                    count *= 2
                x = X[program_id(0)]
            grid(count)
            if flag > 0:
                Y[32 + program_id(0)] = 7
            Y[program_id(0)] = x
    """
    x, i = rng.integers(1, 9, 64).astype(np.float32), np.arange(64)
    for hint, options in ("pass", []), ("assume(count > 0)", []), ("assert count > 0", ["--checked"]):
        hinted = source.replace("HINT", hint)
        yield Gives(hinted, dict(X=x, n=20, flag=1), dict(Y=np.where(i < 32, x, 7)), options=options)
        yield Gives(hinted, dict(X=x, n=20, flag=0), dict(Y=np.where(i < 3, -1, 0)), options=options)


@case("language")
def a_checked_build_takes_its_sizes_from_a_loop_with_checks(rng):
    for check in "assert size > 0", "assume(size > 0)", "size = multiple_of(size, 2)":
        source = f"""
            def padded(n):
                size = 2
                while size < n:
                    {check}
                    size *= 2
                return size

            kernel count(out Y: i64[padded(n)], n: int):
                require(padded(n) <= 64)
                grid(padded(n))
                Y[program_id(0)] = program_id(0)
        """
        yield Gives(source, dict(n=11), dict(Y=np.arange(16)), options=["--checked"])


@case("language")
def a_mask_in_a_loop_of_dots_asks_for_a_grid_that_comes_later(rng):
    source = """
        kernel late(A: f16[64, K], B: f16[K, 64], out C: f32[64, 64], n: int):
            acc = zeros([64, 64])
            for k in range(0, K, 64):
                keep = (k + arange(64))[None, :] < num_programs(0) * 100 + arange(64)[:, None]
                acc += where(keep, A[:, k:k + 64] @ B[k:k + 64, :], 0)
            if program_id(0) == 0:
                C[:] = acc
            grid(cdiv(n, 3))
    """
    a, b, i = small(rng, (64, 192)), small(rng, (192, 64)), np.arange(64)
    c = sum(np.where(k + i < 100 + i[:, None], a[:, k:k + 64] @ b[k:k + 64], 0) for k in range(0, 192, 64))
    return Gives(source, dict(A=a, B=b, n=3), dict(C=c), atol=ANY_ZERO)


@case("language")
def the_length_of_a_split_sum_depends_on_the_grid(rng):
    source = """
        kernel trimmed(A: f16[16, K], B: f16[K, 16], out C: f32[G, H, 16, 16]):
            grid(G, 1, H)
            acc = zeros([16, 16])
            for k in range(num_programs(2) * 32, K - num_programs(0) * 32, 32):
                acc += A[:, k:k + 32] @ B[k:k + 32, :]
            C[program_id(0), program_id(2)] = acc
    """
    a, b = small(rng, (16, 8192), most=1), small(rng, (8192, 16), most=1)
    c = a[:, 64:-32].astype(np.float32) @ b[64:-32].astype(np.float32)
    return Gives(source, dict(A=a, B=b, G=1, H=2), dict(C=np.broadcast_to(c, (1, 2, 16, 16))), atol=ANY_ZERO)


@case("language")
def a_long_loop_stays_in_a_loop_that_never_runs(rng):
    source = """
        kernel skipped(a: *f16, out Y: f32[16, 16], m: int, n: int):
            grid(1)
            total = 0
            for i in range(m):
                mixed = 1
                for j in range(n):
                    mixed = mixed * 31 + (mixed >> 7)
                total += mixed ^ i
            x = load(a + 16 * arange(16)[:, None] + arange(16)[None, :])
            Y[:] = x @ x + total
    """
    a = small(rng, (16, 16))
    return Gives(source, dict(a=a, m=0, n=2**60), dict(Y=a @ a), atol=ANY_ZERO)


@case("language")
def a_size_from_a_math_function_is_the_same_for_the_programs(rng):
    # The stub's exp(x) rounds to 10, and the GPU's may be just below.
    for size in "i64(exp(x))", "10 if exp(x) >= 10 else 9", "tens(x)":
        yield Gives(f"""
            def tens(x):
                n = 0
                while n + 1 <= exp(x if n > 0 else 1.0):
                    n += 1
                return n

            kernel k(out Y: f32[2, {size}], x: f32):
                grid(2)
                Y[program_id(0), 0:64] = program_id(0) + 1
        """, dict(x=2.3025851), dict(Y=np.repeat([[1], [2]], 10, axis=1)))


@case("language")
def a_checked_size_from_a_math_function_is_the_same_for_the_programs(rng):
    source = """
        def tens(x):
            n = 0
            while n + 1 <= exp(x if n > 0 else 1.0):
                assert n < 12
                n += 1
            return n

        SCHEDULE
        kernel k(out Y: f32[2, tens(x)], x: f32):
            grid(2)
            Y[program_id(0), 0:64] = program_id(0) + 1
    """
    for schedule in "", "@schedule(persistent=True)":
        yield Gives(source.replace("SCHEDULE", schedule), dict(x=2.3025851), dict(Y=np.repeat([[1], [2]], 10, axis=1)),
                    options=["--checked"])


@case("language")
def no_alignment_is_assumed_of_a_size_from_a_math_function(rng):
    # Whatever exp(x) rounds to, the rows have 256 elements or more, and only some roundings align them.
    source = """
        kernel k(p: *f32, x: f32, c: int, out Y: f32[4, 256]):
            grid(1)
            w = ((exp(x).to(int) >> 6) + c) % 4 + 256
            Y[:] = view(p, [4, w])[0:4, 0:256]
    """
    for c in range(4):
        yield Gives(source, dict(p=np.ones(2048, np.float32), x=20.3, c=c), dict(Y=np.ones((4, 256))))
