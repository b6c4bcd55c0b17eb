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
