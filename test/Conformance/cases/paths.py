"""Values that cross run-time branches, loops and jumps."""

import textwrap

import numpy as np
from harness import Gives, case
from reference import distinct, gather


def as_in_python(helpers: str, inputs: range) -> Gives:
    """Checks the helper `f(n)` on each input against Python running the same text."""
    helpers = textwrap.dedent(helpers)
    python = dict(static_range=range)
    exec(helpers, python)
    kernel = f"kernel each(out Y: i64[N]):\n    grid(N)\n    Y[program_id(0)] = f(program_id(0) + {inputs.start})\n"
    return Gives(helpers + kernel, dict(N=len(inputs)), dict(Y=[python["f"](n) for n in inputs]))


@case("language")
def jumps_leave_unrolled_loops_at_run_time(rng):
    for count in [5, 70]:
        yield as_in_python(f"""
            def f(n):
                total = 0
                for i in static_range({count}):
                    if (n + i) % 3 == 0:
                        continue
                    total += i * n
                    if total > 900:
                        break
                    if total == 77:
                        return -1
                    total += 1
                return total
        """, range(-3, 40))


@case("language")
def jumps_leave_nested_loops_with_their_own_values(rng):
    return as_in_python("""
        def f(n):
            a, b = 1, 0
            for i in range(n, -2, -2):
                j = 0
                while j < i:
                    j += 1
                    if j == 2:
                        a += 10
                        continue
                    for k in (1, 2, 3):
                        if a % 7 == k:
                            b += k
                            break
                        if b > 25:
                            return a * 1000 + k
                    if a > 40 + j:
                        a = -a
                        break
                    a += j
                if a < -60:
                    break
                b += 1
            return a + b * 100
    """, range(-3, 25))


@case("language")
def a_variable_needs_a_value_only_on_the_paths_that_reach_its_use(rng):
    return as_in_python("""
        def f(n):
            if n < 0:
                return 0
            elif n < 5:
                y = n * 2
            else:
                y = n + 100
            while True:
                half = n // 2
                if half < 3:
                    found = half + y
                    break
                n = half
            for i in range(3):
                last = found + i
            return last
    """, range(-2, 30))


@case("language")
def a_while_condition_is_not_evaluated_after_a_jump(rng):
    source = """
        def tested(Calls, n):
            Calls[0] += 1
            return n < 10

        kernel count(stop: int, zeroed Calls: i32[1]):
            grid(1)
            n = 0
            while tested(Calls, n):
                if n == stop:
                    break
                n += 1
    """
    for stop, calls in [(0, 1), (3, 4), (99, 11)]:
        yield Gives(source, dict(stop=stop), dict(Calls=[calls]))


@case("language")
def a_variable_may_change_type_where_no_path_reads_the_old_one(rng):
    source = """
        kernel rebound[FLAG=False](X: f32[4, 8], n: int, out Y: f32[8]):
            grid(1)
            x, width, acc = 0, 8, zeros([8])
            for i in range(n):
                if FLAG:
                    width = 4
                x = X[i, 0:width]
                if i == 2:
                    x = "unused"
                    continue
                acc += x
            Y[:] = acc
    """
    x = distinct(rng, (4, 8))
    return Gives(source, dict(X=x, n=4), dict(Y=x[[0, 1, 3]].sum(0)))


@case("language")
def branches_and_loops_choose_between_tensors(rng):
    source = """
        kernel choose(X: f32[R, 6], Z: strided f32[N], n: int, inout A: f32[8], inout B: f32[8], out Y: f32[3, 8]):
            grid(1)
            chosen = X.at[n, 1:6:2] if n < 3 else Z
            Y[0] = load(chosen[-1:7], other=-1)
            source, target = A, B
            for step in range(n):
                target[:] = source[:] + 1
                source, target = target, source
            Y[1] = source[:]
            rest = Z
            for step in range(n):
                rest = rest.at[2:]
            Y[2] = rest[-1:7]
    """
    x, z, a = distinct(rng, (2, 6)), distinct(rng, 11), distinct(rng, 8)
    at = np.arange(-1, 7)
    for n in [0, 1, 2, 5]:
        chosen = z if n >= 3 else x[n, 1::2] if n < 2 else x[0, :0]
        yield Gives(source, dict(X=x, Z=z, n=n, A=a, B=-a),
                    dict(Y=[gather(chosen, at, other=-1), a + n, gather(z[2 * n:], at)]))


@case("language")
def lists_tuples_and_pointers_are_carried(rng):
    source = """
        kernel carried(p: *f32, q: *f32, n: int, out Y: f32[3, 4]):
            grid(1)
            parts, state = [zeros([4])] * 2, (0.0, p + arange(4))
            for i in range(n):
                total, pointers = state
                parts[0] += load(pointers)
                if i % 2:
                    parts[1][i] = total
                state = (total + 1, q + arange(4) if i == 1 else pointers + 4)
            Y[0] = parts[0]
            Y[1] = parts[1]
            Y[2] = state[0]
    """
    p, q = distinct(rng, (2, 8))
    return Gives(source, dict(p=p, q=q, n=4), dict(Y=[p[:4] + p[4:] + q[:4] + q[4:], [0, 1, 0, 3], [4] * 4]))


@case("language")
def a_constant_that_is_returned_or_chosen_takes_the_other_type(rng):
    source = """
        def positive(x):
            if x < 0:
                return 0.1
            return x

        kernel adapt(X: f64[2], out Y: f64[2, 2]):
            grid(2)
            x = X[program_id(0)]
            Y[0, program_id(0)] = positive(x)
            Y[1, program_id(0)] = x if x > 0 else 0.1
    """
    return Gives(source, dict(X=np.array([-1, 0.3])), dict(Y=[[0.1, 0.3]] * 2))


@case("language")
def the_stub_evaluates_branches_and_follows_an_early_return(rng):
    source = """
        def programs(n):
            if n > 6 and n % 2 == 0:
                return n // 2
            return n if n > 0 else 1

        kernel late(n: int, inout Y: i64[8]):
            if program_id(0) == 1:
                return
            count = programs(n)
            require(count <= 8 and aligned(Y, 8))
            grid(count)
            Y[program_id(0)] = count
    """
    for n, count in [(-1, 1), (5, 5), (12, 6)]:
        yield Gives(source, dict(n=n, Y=np.zeros(8, np.int64)), dict(Y=[count * (i < count and i != 1) for i in range(8)]))


@case("language")
def a_range_spans_the_whole_of_int(rng):
    source = """
        kernel far(lo: int, hi: int, step: int, out Y: i64[2]):
            grid(1)
            trips, last = 0, 0
            for i in range(lo, hi, step):
                trips, last = trips + 1, i
            Y[0] = trips
            Y[1] = last
    """
    for lo, hi, step in [(-2**63, 2**63 - 1, 2**62), (2**63 - 1, -2**63, -2**63), (2**63 - 3, 2**63 - 1, 5)]:
        visited = range(lo, hi, step)
        yield Gives(source, dict(lo=lo, hi=hi, step=step), dict(Y=[len(visited), visited[-1]]))


def random_block(rng, depth: int, in_loop: bool) -> list[str]:
    """Statements over `a`, `b`, `c` and `n` that mean the same in Python, and always end."""
    def name():
        return rng.choice(["a", "b", "c"])

    def condition():
        one = f"({name()} + n) % {rng.integers(2, 5)} == {rng.integers(2)}"
        return rng.choice([one, one, f"{one} and {name()} > 9", f"{one} or 3 < {name()} < n * 9", "1 < 2", "not True"])

    def nested(head, loops=in_loop, first=()):
        return [head, *(f"    {line}" for line in [*first, *random_block(rng, depth - 1, loops)])]

    lines = []
    for _ in range(rng.integers(1, 4)):
        kind, i = rng.integers(10 if depth else 4), f"i{depth}"
        use = [f"{name()} += {i}"]
        if kind < 2:
            lines.append(f"{name()} = " + rng.choice([f"({name()} * 3 + {name()}) % 97", "7", f"n if {condition()} else b"]))
        elif kind < 4:
            jump = rng.choice(["break", "continue"]) if in_loop and rng.integers(4) else f"return {name()} + {rng.integers(999)}"
            lines += [f"if {condition()}:", f"    {name()} += 1", f"    {jump}"] if rng.integers(8) else [jump]
        elif kind < 6:
            lines += nested(f"if {condition()}:")
            for head in [f"elif {condition()}:", "else:"]:
                lines += nested(head) if rng.integers(2) else []
        elif kind < 8:
            lines += nested(f"for {i} in {rng.choice(['range(n % 4)', 'range(3)', 'range(n % 5, 0, -2)', '(1, 2)'])}:", True, use)
        elif kind == 8:
            lines += [f"{i} = 0", *nested(f"while {i} < n % 4:", True, [f"{i} += 1", *use])]
        else:
            lines += [f"{i} = 0", *nested("while True:", True, [f"{i} += 1", f"if {i} > 2:", "    break"])]
    return lines


@case("language")
def generated_control_flow_agrees_with_python(rng):
    for _ in range(6):
        body = ["a, b, c = n, 1, 2", *random_block(rng, 3, False), *random_block(rng, 3, False), "return a + b * 100 + c * 10000"]
        yield as_in_python("def f(n):\n" + "".join(f"    {line}\n" for line in body), range(24))
