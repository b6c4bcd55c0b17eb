"""Programs that were once compiled wrongly."""

import numpy as np
from harness import Gives, case
from reference import ANY_ZERO, gather, small


@case("language")
def an_accumulator_shares_no_register_with_an_equal_operand(rng):
    # In the rows past the third, the second dot's left operand and its accumulator are both zero.
    source = """
        kernel chain(Q: f16[3, 32], K: f16[32, 32], V: f16[32, 1], out Y: f32[3, 1]):
            grid(1)
            s = Q[:] @ K[:]
            top = max(s, axis=1)
            p = ((s - top[:, None]).to(i32) & 3).to(f32) - 1
            Y[:] = zeros([3, 1]) * where(top > 0, 1.0, -1.0)[:, None] + p.to(f16) @ V[:]
    """
    q, k, v = small(rng, (3, 32), most=2), small(rng, (32, 32), most=2), small(rng, (32, 1))
    s = q @ k
    p = ((s - s.max(1, keepdims=True)).astype(int) & 3) - 1
    return Gives(source, dict(Q=q, K=k, V=v), dict(Y=p @ v), atol=ANY_ZERO)


@case("language")
def a_padded_operand_reads_nothing_beyond_its_pointers(rng):
    # Tensor cores take more rows and columns than these tiles have, and no mask says where the memory ends.
    source = """
        kernel padded(a: *f16, b: *f16, stride: int, out Y: f32[2, 40, 8]):
            grid(2)
            n = program_id(0) * 8
            left = load(a + arange(40)[:, None] * 64 + arange(64))
            Y[program_id(0)] = left @ load(b + arange(64)[:, None] * stride + (n + arange(8)))
    """
    a, b = small(rng, (40, 64)), small(rng, (64, 16))
    return Gives(source, dict(a=a.ravel(), b=b.ravel(), stride=16), dict(Y=[a @ b[:, :8], a @ b[:, 8:]]), atol=ANY_ZERO)


@case("language")
def a_carried_integer_is_not_bounded_like_the_counter(rng):
    source = """
        kernel carried(X: i32[N], out Y: i64[N, 3]):
            grid(1)
            v = 1
            for k in range(N):
                Y[k, 0] = v % 17
                Y[k, 1] = v < N
                Y[k, 2] = X[v]
                v = v * -3
    """
    x, v = np.arange(1, 7, dtype=np.int32), (-3) ** np.arange(6)
    return Gives(source, dict(X=x), dict(Y=np.stack([v % 17, v < 6, gather(x, v)], 1)))


@case("language")
def a_delayed_dot_keeps_its_left_operand_until_its_wait(rng):
    source = """
        kernel delayed(X: f8e4m3[R, 3], W: f16[17, 3], out Y: f32[17, 3]):
            grid(1)
            acc = zeros([17, 3])
            for k in range(0, R, 17):
                acc += (full([17, 3], 1, f8e4m3) @ X[k:k + 17].T).to(f16) @ W[:]
            Y[:] = acc
    """
    x, w = small(rng, (51, 3)), small(rng, (17, 3))
    return Gives(source, dict(X=x, W=w), dict(Y=np.tile(x.sum(1).reshape(3, 17).sum(0) @ w, (17, 1))), atol=ANY_ZERO)


@case("language")
def a_dot_in_flight_keeps_its_buffer_after_its_loop(rng):
    source = """
        kernel late(X: f16[K, 65], out Y: f32[16, 65]):
            grid(1)
            acc = zeros([16, 65])
            for k in range(0, K, 17):
                acc += full([16, 17], 4, f16) @ X[k:k + 17]
            Y[:] = acc
    """
    x = small(rng, (51, 65))
    for seed in range(4):
        yield Gives(source, dict(X=x), dict(Y=np.tile(4 * x.sum(0), (16, 1))), atol=ANY_ZERO,
                    options=["--warps", "8", "-O0", "--seed", str(seed)])


@case("language")
def rows_in_threes_are_not_tensor_core_fragments(rng):
    source = """
        kernel threes(X: f32[128, 16], out Y: f32[128, 16]):
            grid(1)
            Y[:] = X[:] @ full([16, 16], 1, f32)
    """
    x = small(rng, (128, 16))
    return Gives(source, dict(X=x), dict(Y=x @ np.ones((16, 16))), atol=ANY_ZERO, options=["--warps", "12"])


@case("language")
def the_first_extreme_is_found_among_odd_floats(rng):
    source = """
        kernel search(X: f32[R, 256], out Low: i64[R], out High: i64[R]):
            grid(cdiv(R, 4))
            r = program_id(0) * 4
            Low[r:r + 4], High[r:r + 4] = X[r:r + 4].argmin(1), X[r:r + 4].argmax(1)
    """
    tiny, huge = np.finfo(np.float32).smallest_subnormal, np.finfo(np.float32).max
    values = np.array([np.nan, -np.inf, -huge, -1, -tiny, -0.0, 0, tiny, 1, huge, np.inf], np.float32)
    x = np.array([rng.choice([a, b], 256, p=[0.9, 0.1]) for a in values for b in values], np.float32)
    return Gives(source, dict(X=x), dict(Low=x.argmin(1), High=x.argmax(1)), options=["--warps", "2"])


@case("language")
def a_slice_may_have_a_step_of_any_length(rng):
    for step in (2**31 - 1, 2**31, 2**52):
        source = f"""
            kernel leap(X: f32[N], start: int, out Y: f32[1024], inout Z: f32[N]):
                grid(1)
                Y[:] = X[start:start + 1024 * {step}:{step}]
                Z[start:start + 1024 * {step}:{step}] = arange(0, 1024)
        """
        x = np.arange(1, 6, dtype=np.float32)
        yield Gives(source, dict(X=x, start=3 - 7 * step, Z=x), dict(Y=(np.arange(1024) == 7) * 4.0, Z=np.where(x == 4, 7, x)))


@case("language")
def a_padded_operand_in_registers_outlasts_the_next_operand_s_loop(rng):
    # The zeros that pad K = 65 shared a register with the counter of the loop that clears the next operand's buffer.
    return Gives("""
        kernel f(out Y: f32[40, 24]):
            grid(1)
            first = (full([40, 16], 1, bf16) @ full([16, 65], 1, bf16)).to(f16).to(i32) % 11 - 4
            sums = first.to(f16) @ full([65, 24], 1, f16)
            Y[:] = sums + full([40, 65], 1, f16) @ full([65, 24], 1, f16)
        """, {}, dict(Y=np.full((40, 24), 130)))
