"""Large tiles whose scratch must fit the 99 KiB of the smaller GPUs."""

from harness import Gives, case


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
