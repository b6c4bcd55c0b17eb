"""Compiles sources that are far past each limit, with 1 GB and a minute. Each must be refused in that limit's name."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HEAD = "kernel k(n: int, X: f32[N], out Y: f32[N]):\n    grid(1)\n"
STEPS, INSTRUCTIONS = "2^22 (4194304) compile-time steps", "2^18 instructions"
NESTING, BITS, ELEMENTS = "256 levels of nesting", "4096 bits", "2^17 (131072) elements"
ITEMS = "2^20 (1048576) items"


def kernel(*lines, head=HEAD):
    return head + "".join(f"    {line}\n" for line in lines)


def doubling(start, step):
    return kernel(f"v = {start}", "for i in static_range(200):", f"    v = {step}")


def helpers(levels, body, last, use):
    """Each helper calls the next, as `{0}` in its body."""
    chain = "".join(f"def h{i}(x):\n    return {body.format(f'h{i + 1}')}\n" for i in range(levels))
    return f"{kernel(use)}{chain}def h{levels}(x):\n    return {last}\n"


CASES = {
    "a long file": (HEAD + "#" * 2**25, "16 MiB"),
    "a file of brackets": (kernel("Y[0] = " + "(" * 8_000_000 + "n" + ")" * 8_000_000), NESTING),
    "a file of signs": (kernel("Y[0] = " + "-" * 16_000_000 + "n"), NESTING),
    "a file of terms": (kernel("Y[0] = " + "n+" * 8_000_000 + "n"), "4096 terms"),
    "a file of digits": (kernel("Y[0] = " + "9" * 16_000_000), BITS),
    "a file of items": (kernel("v = [" + "1," * 8_000_000 + "]"), ITEMS),
    "a file of items with no brackets": (kernel("v = " + "1," * 8_000_000), ITEMS),
    "a file of statements": (HEAD + "    n = n * n + 1\n" * 400_000, STEPS),
    "a file of parameters": (f"kernel k({','.join(f'a{i}:int' for i in range(1_000_000))}):\n    grid(1)\n", "4 KiB"),
    "deep helpers": (helpers(100_000, "{0}(x)", "x", "Y[0] = h0(n)"), "256 levels of inlining"),
    "helpers that double a constant": (helpers(60, "{0}(x) + {0}(x)", "x", "Y[0] = h0(0)"), STEPS),
    "helpers that double a scalar": (helpers(60, "{0}(x) * {0}(x + 1)", "x", "Y[0] = h0(n)"), STEPS),
    "helpers that double a tile": (helpers(60, "{0}({0}(x))", "exp(x)", "Y[0:1024] = h0(X[0:1024])"), STEPS),
    "helpers that double a sum": (helpers(60, "{0}({0}(x))", "x - sum(x)", "Y[0:1024] = h0(X[0:1024])"), STEPS),
    "helpers that double a branch": (helpers(60, "{0}(x) if x > 3 else {0}(x + 1)", "x", "Y[0] = h0(n)"), STEPS),
    "a number that is squared": (doubling("3", "v * v"), BITS),
    "a huge power": (kernel("Y[0] = 7 ** 7 ** 7 ** 7"), BITS),
    "a huge shift": (kernel("Y[0] = 1 << 10 ** 15"), BITS),
    "a list that doubles": (doubling("[n]", "v + v"), ITEMS),
    "a tuple that holds itself twice": (doubling("(n, n)", "(v, v)"), ITEMS),
    "a tuple that nests": (kernel("v = n", "for i in static_range(10 ** 6):", "    v = (v,)"), NESTING),
    "a repeated list": (kernel("v = [n] * 10 ** 15"), ITEMS),
    "a string that doubles": (doubling('"ab"', "v + v"), STEPS),
    "a huge unrolled loop": (kernel("for i in static_range(10 ** 18):", "    Y[i] = X[i]"), STEPS),
    "a huge list of lists": (kernel("v = [[n + j for j in range(10 ** 5)] for i in range(10 ** 5)]"), STEPS),
    "a huge tile": (kernel("v = zeros([2 ** 62, 2 ** 62, 4])"), ELEMENTS),
    "a huge slice": (kernel("v = X[0:2 ** 40]"), ELEMENTS),
    "a huge range": (kernel("v = arange(0, 10 ** 12)"), ELEMENTS),
    "a huge broadcast": (kernel("v = arange(0, 2 ** 17)", "w = v[:, None] + v"), ELEMENTS),
    "a tile that doubles": (doubling("X[0:2]", "concat([v, v], 0)"), ELEMENTS),
    "a long thread": (kernel("v = X[0:2 ** 17]", "for i in static_range(2000):", "    v = v * v + i", "Y[0:2 ** 17] = v"),
                      INSTRUCTIONS),
    "many large accesses": (kernel("for i in static_range(5000):", "    Y[i * n:i * n + 2 ** 16] = X[i:i + 2 ** 16]"),
                            INSTRUCTIONS),
    "many sorts": (kernel("v = X[0:4096]", "for i in static_range(3000):", "    v = sort(v * X[i:i + 4096])", "Y[0:4096] = v"),
                   INSTRUCTIONS),
    "many candidates": (f"@tune({', '.join(f'P{i}={list(range(64))}' for i in range(20))})\n"
                        f"kernel k[{', '.join(f'P{i}=1' for i in range(20))}]():\n    grid(1)\n", "4,096 '@tune' candidates"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 61))


def fault(source, limit):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.tri").write_text(source)
        done = subprocess.run(["tric", "k.tri", "-o", "k.ptx"], cwd=folder, capture_output=True, text=True,
                              preexec_fn=cap_resources)
    errors = [line for line in done.stderr.splitlines() if ": error: " in line]
    if done.returncode != 1 or len(errors) != 1 or "limit" not in errors[0] or limit not in errors[0]:
        return f"status {done.returncode}, {done.stderr[:300]!r}"


faults = [f"{name}: {found}" for name, case in CASES.items() if (found := fault(*case))]
sys.exit("\n".join(faults) or None)
