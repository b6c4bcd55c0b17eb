"""Loops whose loads a producer makes ahead of time, in each way that it can."""

import numpy as np
from harness import Gives, case
from reference import ANY_ZERO, gather, small


@case("kernels")
def gathered_rows_feed_a_dot(rng):
    source = """
        kernel gathered[BM=128, BN=64, BK=32](X: f16[R, K], Rows: i32[M], W: f16[K, N], out Y: f32[M, N]):
            grid(cdiv(M, BM), cdiv(N, BN))
            m, n = program_id(0) * BM, program_id(1) * BN
            rows = load(Rows[m:m + BM], other=-1)
            acc = zeros([BM, BN])
            for k in range(0, K, BK):
                acc += X[rows, k:k + BK] @ W[k:k + BK, n:n + BN]
            Y[m:m + BM, n:n + BN] = acc
    """
    x, w, rows = small(rng, (50, 328), np.float16), small(rng, (328, 200), np.float16), rng.integers(-2, 53, 300).astype(np.int32)
    for options in [[], ["--warps", "4", "--stages", "1"], ["--warps", "12", "--stages", "2"]]:
        yield Gives(source, dict(X=x, Rows=rows, W=w), dict(Y=gather(x, rows).astype(float) @ w), atol=ANY_ZERO, options=options)


@case("kernels")
def wrapped_pointers_feed_a_dot(rng):
    source = """
        kernel wrapped[B=64](a: *f16, b: *f16, out c: *f32, M: int, N: int, K: int):
            grid(cdiv(M, B), cdiv(N, B))
            m, n, k = program_id(0) * B + arange(B)[:, None], program_id(1) * B + arange(B)[None, :], arange(B)
            left, right = a + m % M * K + k[None, :], b + k[:, None] * N + n % N
            acc = zeros([B, B])
            for done in range(0, K, B):
                acc += load(left, k[None, :] < K - done) @ load(right, k[:, None] < K - done)
                left += B
                right += B * N
            store(c + m * N + n, acc, (m < M) & (n < N))
    """
    a, b = small(rng, (100, 208), np.float16), small(rng, (208, 80), np.float16)
    return Gives(source, dict(a=a.ravel(), b=b.ravel(), c=np.zeros(8000, np.float32), M=100, N=80, K=208),
                 dict(c=(a.astype(float) @ b).ravel()), atol=ANY_ZERO)


@case("kernels")
def weights_are_dequantized_between_load_and_dot(rng):
    source = """
        kernel quantized[BM=16, BN=128, BK=64](X: f16[M, K], W: u8[N, K // 2], Scales: f16[K // BK, N], out Y: f32[M, N]):
            grid(cdiv(M, BM), cdiv(N, BN))
            m, n = program_id(0) * BM, program_id(1) * BN
            acc = zeros([BM, BN])
            for step in range(K // BK):
                packed = W[n:n + BN, step * (BK // 2):(step + 1) * (BK // 2)]
                w = stack([packed & 15, packed >> 4], axis=-1).reshape([BN, BK])
                acc += X[m:m + BM, step * BK:(step + 1) * BK] @ ((w.to(f32) - 8) * Scales[step, n:n + BN][:, None]).to(f16).T
            Y[m:m + BM, n:n + BN] = acc
    """
    x, w, scales = small(rng, (20, 384), np.float16), rng.integers(0, 16, (200, 384)), rng.integers(1, 4, (6, 200))
    y = x.astype(float) @ ((w - 8) * np.repeat(scales.T, 64, 1)).T
    return Gives(source, dict(X=x, W=(w[:, ::2] | w[:, 1::2] << 4).astype(np.uint8), Scales=scales.astype(np.float16)),
                 dict(Y=y), atol=ANY_ZERO)


@case("kernels")
def a_segment_of_a_tensor_feeds_a_dot(rng):
    source = """
        kernel segments(X: bf16[R, 64], Starts: i32[G + 1], out Y: f32[G, 64, 64], G: int):
            grid(G)
            g = program_id(0)
            part = X.at[Starts[g]:Starts[g + 1]]
            acc = zeros([64, 64])
            for r in range(0, part.shape[0], 32):
                acc += part[r:r + 32].T @ part[r:r + 32]
            Y[g] = acc
    """
    x, starts = small(rng, (400, 64)), np.array([0, 5, 5, 333, 400], np.int32)
    return Gives(source, dict(X=x, Starts=starts, G=4), dict(Y=[x[a:b].T @ x[a:b] for a, b in zip(starts, starts[1:])]),
                 atol=ANY_ZERO)


@case("kernels")
def paired_programs_share_their_loads(rng):
    source = """
        @schedule(cluster=2)
        kernel paired[BM=64, BN=64, BK=32](A: f16[M, K], B: f16[K, N], out C: f16[M, N]):
            grid(cdiv(M, BM), cdiv(N, BN))
            m, n = program_id(0) * BM, program_id(1) * BN
            acc = zeros([BM, BN])
            for outer in range(0, K, 3 * BK):
                for k in range(outer, min(outer + 3 * BK, K - 40), BK):
                    acc += A[m:m + BM, k:k + BK] @ B[k:k + BK, n:n + BN]
            C[m:m + BM, n:n + BN] = acc
    """
    # An odd number of programs along axis 0 cannot be paired, and more than 16 make two bands.
    for rows in [64 * 18 - 3, 64 * 3]:
        a, b = small(rng, (rows, 200), np.float16, 2), small(rng, (200, 136), np.float16, 2)
        yield Gives(source, dict(A=a, B=b), dict(C=a[:, :160].astype(float) @ b[:160]), atol=ANY_ZERO)


@case("kernels")
def a_chain_of_dots_may_run_any_number_of_trips(rng):
    source = """
        kernel chain(Q: f16[128, 32], K: f16[256, 32], V: f16[256, 64], out Y: f32[5, 128, 64]):
            grid(5)
            q, acc = Q[:], full([128, 64], 1, f32)
            for n in range(0, 64 * program_id(0), 64):
                s = q @ K[n:n + 64].T
                acc = dot(clamp(s, -3, 3).to(f16), V[n:n + 64], acc * (max(s, axis=1) % 2 + 1)[:, None])
            Y[program_id(0)] = acc
    """
    q, k, v = (small(rng, shape, float, 2) for shape in [(128, 32), (256, 32), (256, 64)])
    y = [np.ones((128, 64))]
    for n in range(0, 256, 64):
        s = q @ k[n:n + 64].T
        y.append(s.clip(-3, 3) @ v[n:n + 64] + y[-1] * (s.max(1, keepdims=True) % 2 + 1))
    for options in [[], ["--stages", "1"], ["--warps", "4"], ["--warps", "12"]]:
        yield Gives(source, dict(Q=q, K=k, V=v), dict(Y=y), atol=ANY_ZERO, options=options)


@case("kernels")
def slices_of_a_patch_are_views_of_any_height(rng):
    source = """
        kernel taps[R=5, W=7](X: f16[H, W, 128], F: f16[3, 64, 64], out Y: f32[H, W, 64]):
            grid(cdiv(H, R))
            y = program_id(0) * R
            patch = X[y - 1:y + R + 1]
            acc = zeros([R * W, 64])
            for dy in static_range(3):
                acc += patch[dy:dy + R, :, 64:].reshape([-1, 64]) @ F[dy].T
            Y[y:y + R] = acc.reshape([R, W, 64])
    """
    x, f = small(rng, (13, 7, 128), np.float16), small(rng, (3, 64, 64), np.float16)
    padded = np.pad(x[:, :, 64:].astype(float), [(1, 1), (0, 0), (0, 0)])
    return Gives(source, dict(X=x, F=f), dict(Y=sum(padded[dy:dy + 13] @ f[dy].T for dy in range(3))), atol=ANY_ZERO)


@case("kernels")
def a_column_of_scales_is_read_in_step_with_its_dot(rng):
    source = """
        kernel scaled(A: f16[64, 320], B: f16[320, 64], Scales: f32[64, 5], out Y: f32[6, 64, 64]):
            grid(6)
            acc = zeros([64, 64])
            for g in range(program_id(0)):
                acc += (A[:, g * 64:g * 64 + 64] @ B[g * 64:g * 64 + 64]) * Scales[:, g, None] + Scales[0, 4 - g]
            Y[program_id(0)] = acc
    """
    a, b, scales = small(rng, (64, 320), float), small(rng, (320, 64), float), small(rng, (64, 5), float)
    terms = [a[:, g * 64:g * 64 + 64] @ b[g * 64:g * 64 + 64] * scales[:, g, None] + scales[0, 4 - g] for g in range(5)]
    return Gives(source, dict(A=a, B=b, Scales=scales), dict(Y=np.cumsum([np.zeros((64, 64)), *terms], 0)), atol=ANY_ZERO)


@case("kernels")
def wrapped_rows_are_read_if_they_are_seen(rng):
    source = """
        kernel seen[B=64, KEPT=0, HOW="wrap"](a: *f16, b: f16[K, B], out c: f32[ROWS, B], M: int):
            require(1 <= M <= 2**20)
            grid(cdiv(M, B))
            m = program_id(0) * B + arange(B)
            rows = m % M if HOW == "wrap" else minimum(m, M - 1) if HOW == "clamp" else where(m < M, m, 0)
            acc = zeros([B, B])
            for k in range(0, K, B):
                acc += load(a + rows[:, None] * K + arange(k, k + B)) @ b[k:k + B]
            store(c[m], acc, (m < M + KEPT)[:, None])
    """
    a, b, m = small(rng, (100, 128), np.float16), small(rng, (128, 64), np.float16), np.arange(128)
    for how, rows in dict(wrap=m % 100, clamp=np.minimum(m, 99), choose=np.where(m < 100, m, 0)).items():
        for kept in [0, 1]:
            yield Gives(source, dict(a=a.ravel(), b=b, M=100, ROWS=100 + kept), dict(c=a[rows[:100 + kept]].astype(float) @ b),
                        atol=ANY_ZERO, options=["-D", f"HOW={how}", "-D", f"KEPT={kept}"])


@case("kernels")
def few_programs_share_a_long_sum(rng):
    source = """
        kernel thin[T=f16, S=f32](A: T[G, M, K], B: T[K, N], start: int, inout C: S[G, M, N], out D: S[G, M, N]):
            m, n, g = program_id(0) * 32, program_id(1) * 32, num_programs(2) - 1 - program_id(2)
            acc, twice = C[g, m:m + 32, n:n + 32], zeros([32, 32], S)
            for k in range(start, K, 32):
                a, b = A[g, m:m + 32, k:k + 32], B[k:k + 32, n:n + 32]
                acc += a @ b
                twice = dot(a, b, twice + a @ b)
            C[g, m:m + 32, n:n + 32] = maximum(acc, 0)
            D[g, m:m + 32, n:n + 32] = twice
            grid(cdiv(M, 32), cdiv(N, 32), G)
    """
    for kind, total, names, groups in [(np.float16, np.float32, ("f16", "f32"), 2), (np.int8, np.int32, ("i8", "i32"), 1)]:
        a, b, c = small(rng, (groups, 20, 9008), kind), small(rng, (9008, 16), kind), small(rng, (groups, 20, 16), total)
        product = a[:, :, 64:].astype(float) @ b[64:]
        yield Gives(source, dict(A=a, B=b, start=64, C=c), dict(C=np.maximum(c + product, 0), D=2 * product), atol=ANY_ZERO,
                    options=["-D", f"T={names[0]}", "-D", f"S={names[1]}"])


@case("kernels")
def decoded_weights_feed_a_dot(rng):
    source = """
        kernel decoded[T=f16, BM=16, BN=64, FORM="nibbles"](X: T[M, K], W: i8[N, K], Scales: T[N], out Y: f32[M, N]):
            grid(cdiv(M, BM), cdiv(N, BN))
            m, n = program_id(0) * BM, program_id(1) * BN
            acc = zeros([BM, BN])
            for g in range(cdiv(K, 64)):
                if FORM == "nibbles":
                    packed = W[n:n + BN, g * 32:g * 32 + 32].bitcast(u8)
                    levels = stack([packed & 15, packed >> 4], axis=-1).reshape([BN, 64]).to(T) - 8
                else:
                    levels = W[n:n + BN, g * 64:g * 64 + 64].to(T)
                acc += X[m:m + BM, g * 64:g * 64 + 64] @ (levels * Scales[n:n + BN][:, None]).to(T).T
            Y[m:m + BM, n:n + BN] = acc
    """
    x, w = small(rng, (70, 208), np.float32), rng.integers(-128, 128, (136, 208)).astype(np.int8)
    scales = (2.0 ** rng.integers(-1, 2, 136)).astype(np.float32)
    nibbles = np.stack([w & 15, w >> 4 & 15], axis=-1).reshape(136, -1)[:, :208] - 8
    for form, levels in dict(nibbles=nibbles, bytes=w).items():
        for options in ["-D T=f16", "-D T=bf16", "-D BM=128 -D BN=128"]:
            yield Gives(source, dict(X=x, W=w, Scales=scales), dict(Y=x.astype(float) @ (levels * scales[:, None]).T),
                        atol=ANY_ZERO, options=["-D", f"FORM={form}", *options.split()])


@case("kernels")
def a_dot_follows_a_split_loop(rng):
    source = """
        kernel adapted[BM=128](X: f16[M, K], W: f16[K, N], Down: f16[M, R], Up: f16[R, N], out Y: f32[M, N]):
            grid(cdiv(M, BM), cdiv(N, 64))
            m, n = program_id(0) * BM, program_id(1) * 64
            acc = zeros([BM, 64])
            for k in range(0, K, 64):
                acc += X[m:m + BM, k:k + 64] @ W[k:k + 64, n:n + 64]
            for r in range(0, R, 64):
                acc += Down[m:m + BM, r:r + 64] @ Up[r:r + 64, n:n + 64]
            Y[m:m + BM, n:n + 64] = acc
    """
    x, w, down, up = (small(rng, shape, np.float16) for shape in [(70, 6152), (6152, 40), (70, 72), (72, 40)])
    for rows in [64, 128]:
        yield Gives(source, dict(X=x, W=w, Down=down, Up=up), dict(Y=x.astype(float) @ w + down.astype(float) @ up),
                    atol=ANY_ZERO, options=["-D", f"BM={rows}"])


@case("kernels")
def products_are_added_atomically(rng):
    source = """
        kernel added(A: f16[M, K], B: f16[K, N], zeroed C: f32[M, N]):
            grid(cdiv(M, 128), cdiv(N, 64), 2)
            m, n = program_id(0) * 128, program_id(1) * 64
            for k in range(program_id(2) * 32, K, 64):
                atomic_add(C[m:m + 128, n:n + 64], A[m:m + 128, k:k + 32] @ B[k:k + 32, n:n + 64])
    """
    a, b = small(rng, (150, 200), np.float16), small(rng, (200, 72), np.float16)
    return Gives(source, dict(A=a, B=b), dict(C=a.astype(float) @ b), atol=ANY_ZERO)


@case("kernels")
def an_epilogue_reads_through_the_ring(rng):
    source = """
        kernel residual[BM=128](A: f16[M, K], B: f16[K, N], Residual: f16[M, N], Bias: f16[N], out C: f32[M, N]):
            grid(cdiv(M, BM), cdiv(N, 128))
            m, n = program_id(0) * BM, program_id(1) * 128
            acc = zeros([BM, 128])
            for k in range(0, K, 32):
                acc += A[m:m + BM, k:k + 32] @ B[k:k + 32, n:n + 128]
            C[m:m + BM, n:n + 128] = acc + (Residual[m:m + BM, n:n + 128] if BM > 64 else Bias[n:n + 128])
    """
    a, b, residual, bias = (small(rng, shape, np.float16) for shape in [(500, 104), (104, 136), (500, 136), (136,)])
    for added, options in [(residual, []), (residual, ["--stages", "1"]), (bias, ["-D", "BM=64"])]:
        yield Gives(source, dict(A=a, B=b, Residual=residual, Bias=bias), dict(C=a.astype(float) @ b + added), atol=ANY_ZERO,
                    options=options)
