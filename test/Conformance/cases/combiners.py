"""Combiners that are safe only on the tile's own values."""

import numpy as np
from harness import Gives, case


@case("language")
def a_combiner_with_a_loop_sees_only_the_elements_of_its_tile(rng):
    # The tiles overhang on the combined axis, on the other one, and on both. The overhang holds 0s and 6s.
    for rows, columns in [(1, 100), (3, 256), (5, 3), (1, 600)]:
        source = f"""
            def gcd(a, b):
                while a != b:  # This never ends if just one of them is 0.
                    a, b = min(a, b), abs(a - b)
                return a

            kernel divisors(X: i32[R, C], out Y: i32[{rows}], out Z: i32[2, R, C]):
                grid(1)
                x = X[0:{rows}, 0:{columns}] + 6 * (arange({columns}) % 2).to(i32)
                Y[:] = reduce(x, 1, gcd)
                Z[0, 0:{rows}, 0:{columns}] = scan(x, 1, gcd)
                Z[1, 0:{rows}, 0:{columns}] = scan(x, 1, gcd, reverse=True)
        """
        x = np.full((rows, columns), 60, np.int32)
        for factor in [30, 12, 18]:
            x[np.arange(rows), rng.integers(0, columns, rows)] = factor
        yield Gives(source, dict(X=(x - 6 * (np.arange(columns) % 2)).astype(np.int32)),
                    dict(Y=np.gcd.reduce(x, 1),
                         Z=np.stack([np.gcd.accumulate(x, 1), np.gcd.accumulate(x[:, ::-1], 1)[:, ::-1]])))
