"""Programs on which two of the passes that map tiles to the machine meet."""

import numpy as np
from harness import Gives, case
from reference import ANY_ZERO, small


@case("kernels")
def a_load_after_one_loop_places_the_loads_of_the_next(rng):
    source = """
        kernel twice(A: f16[M, K], B: f16[K, 64], I: i32[R, 8], out Y: f32[M, 64]):
            grid(cdiv(M, 64))
            m = program_id(0) * 64
            y = zeros([64, 64])
            for k in range(0, K, 64):
                y += A[m:m + 64, k:k + 64] @ B[k:k + 64, :]
            rows = I[m // 8:m // 8 + 8, :].reshape([64])
            for k in range(0, K, 64):
                y += A[rows, k:k + 64] @ B[k:k + 64, :]
            Y[m:m + 64, :] = y
    """
    a, b = small(rng, (320, 128), np.float16), small(rng, (128, 64), np.float16)
    rows = rng.integers(0, 320, (40, 8)).astype(np.int32)
    return Gives(source, dict(A=a, B=b, I=rows), dict(Y=(a + a[rows.ravel()]).astype(float) @ b), atol=ANY_ZERO)


@case("kernels")
def an_epilogue_has_a_channel_of_its_own_in_a_block_of_two_warps(rng):
    source = """
        @schedule(warps=2, cluster=1)
        kernel narrow(A: f16[M, K], B: f16[K, N], C: f16[M, N], out Y: f32[M, N]):
            grid(cdiv(M, 4))
            m = program_id(0) * 4
            y = C[0:16, 0:16] @ B[0:16, 0:16]
            for k in range(0, K, 16):
                y += A[m:m + 16, k:k + 16] @ B[k:k + 16, 0:16]
            Y[m:m + 4, 0:16] = y[0:4] + C[m:m + 4, 0:16]
    """
    a, b, c = (small(rng, shape, np.float16) for shape in [(256, 64), (64, 16), (256, 16)])
    y = a.astype(float) @ b + c + np.tile(c[:4].astype(float) @ b[:16], (64, 1))
    return Gives(source, dict(A=a, B=b, C=c), dict(Y=y), atol=ANY_ZERO)


@case("kernels")
def an_operand_is_staged_after_a_loops_last_tensor_core_dot(rng):
    source = """
        kernel three(A: f32[128, 64], C: f16[128, 16], D: f16[16, 64], n: int,
                     out Y: f32[128, 64], out Z: f32[128, 64], out W: f32[16, 16]):
            grid(1)
            y, z, w = zeros([128, 64]), zeros([128, 64]), zeros([16, 16])
            a, b, c, d, f = A[:], A[0:64], C[:], D[:], A[0:16, 0:16]
            for k in range(n):
                y = dot(a + k, b + k, y, precision="tf32")
                z += c @ d
                w += (f + k) @ f
            Y[:] = y
            Z[:] = z
            W[:] = w
    """
    a, c, d = small(rng, (128, 64)), small(rng, (128, 16), np.float16), small(rng, (16, 64), np.float16)
    y = sum((a + k) @ (a[:64] + k) for k in range(3))
    w = sum((a[:16, :16] + k) @ a[:16, :16] for k in range(3))
    return Gives(source, dict(A=a, C=c, D=d, n=3), dict(Y=y, Z=3 * c.astype(float) @ d, W=w), atol=ANY_ZERO)


@case("kernels")
def a_division_sees_the_same_math_function_as_the_rest_of_the_kernel(rng):
    source = """
        kernel parts(x: f32, d: i32, out Y: i32[2]):
            grid(1)
            v = exp(x).to(i32)
            Y[0] = v - (v // d * d + v % d)
            w, n = clamp(v, 1, 2**30), program_id(0).to(i32) & 1
            Y[1] = (n + 2**30) % w + (n + 2**30) // w * w - 2**30
    """
    return Gives(source, dict(x=20.3, d=7), dict(Y=np.zeros(2, np.int32)))
