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
