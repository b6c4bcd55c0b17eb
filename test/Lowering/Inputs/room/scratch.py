"""Large tiles whose scratch must fit the 99 KiB of the smaller GPUs."""

import numpy as np
from harness import Gives, case


@case("room")
def a_few_are_picked_from_a_long_row(rng):
    x = np.float32(rng.permutation(32000))
    places = np.argsort(-x)[:4]
    yield Gives("""
        kernel f(X: f32[32000], out Y: f32[4], out Places: i64[4]):
            grid(1)
            values, places = topk(X[:], 4)
            Y[:] = values
            Places[:] = places
        """, dict(X=x), dict(Y=x[places], Places=places))


@case("room")
def a_reshape_of_a_few_long_rows_goes_in_rounds(rng):
    for T, before, after in [("i64", [2, 13000], [26000]), ("i32", [3, 5, 1801], [1801, 15]),
                             ("i16", [1, 2, 3, 6000], [6, 6000])]:
        x = rng.integers(-30000, 30000, before)
        yield Gives(f"""
            kernel f(X: {T}{before}, out Y: {T}{after}):
                grid(1)
                Y[:] = flip(X[:], -1).reshape({after})
            """, dict(X=x), dict(Y=x[..., ::-1].reshape(after)))
