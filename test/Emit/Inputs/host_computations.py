"""Each expression is the grid of one kernel, and the output of another. A grid's value shows in the stub's refusal of it."""

import ctypes
import itertools
import re
import subprocess
from pathlib import Path

import numpy as np

HELPERS = """
def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
        if steps == 50:
            break
    return steps

def fibonacci(n, step):
    a, b, unused = 0, 1, 0
    for i in range(n, 20, step):
        if i == 7:
            continue
        a, b = b, a + b * i
        unused += 1
    return a

def pick(a, b):
    if a < b:
        return a * 3
    elif a == b:
        return -1
    return b - a

def bits(x):
    return where(isnan(x), -1, x.to(f64).bitcast(i64))
"""

INTEGER = ["a + b", "a - b * b", "a // b", "a % b", "cdiv(a, b)", "a << b", "a >> b", "~a & b | a ^ 5", "max(a, b) - min(a, 3)",
           "abs(a)", "umulhi(a, b)", "clz(a) + popcount(b)", "(a < b) + 2 * (a >= b) + 4 * (a != b)", "bits(a.to(f32))",
           "bits(a.to(bf16))"]
FLOAT = ["bits(a + b * 0.5)", "bits(a / b)", "bits(a % b)", "bits(a // b)", "bits(sqrt(a))", "bits(fma(a, b, a))",
         "bits(maximum(a, -b))", "bits(floor(a) - ceil(b) + round(a) + trunc(b))", "bits(copysign(abs(a), b))",
         "a.to(i32)", "a.to(u8)", "a.to(i64)", "bits(a.to(f16))", "bits(-a.to(f8e4m3))",
         "(a < b) + 2 * (a >= b) + 4 * (a != b) + 8 * isinf(a)", "round(log2(abs(a)) * 16).to(i32)"]
CONTROL = ["collatz(a % 1000)", "fibonacci(a % 40, b % 7 - 3)", "pick(a, b)", "next_power_of_2(a % 5000)",
           "a > 0 and b // a > 2"]
FLOATS = [0, -0.0, 1, -2.5, 3.3, 1e-40, 70000, -1e30, np.inf, np.nan]
TYPES = {"i64": np.int64, "i32": np.int32, "u32": np.uint32, "u64": np.uint64, "f32": np.float32, "f64": np.float64}


def samples(dtype):
    if np.issubdtype(dtype, np.floating):
        return FLOATS
    limits = np.iinfo(dtype)
    return [0, 1, 2, 7, 33, 123456789, limits.max, limits.max - 1] + ([-1, -7, limits.min] if limits.min else [])


def run(*words):
    return subprocess.run(words, capture_output=True, text=True)


def grid_in(message):
    return int(re.search(r"the grid \((-?\d+), -1, 1\)", message).group(1))


def check(name, dtype):
    expressions = FLOAT if name[0] == "f" else INTEGER + CONTROL * (name == "i64")
    source = HELPERS + f"kernel all(A: {name}[N], B: {name}[N], out Y: i64[{len(expressions)}, N]):\n"
    source += "    grid(N)\n    a, b = A[program_id(0)], B[program_id(0)]\n"
    source += "".join(f"    Y[{i}, program_id(0)] = {each}\n" for i, each in enumerate(expressions))
    source += "".join(f"kernel k{i}(a: {name}, b: {name}):\n    grid(int({each}), -1)\n" for i, each in enumerate(expressions))
    Path("k.tri").write_text(source)
    pairs = np.array(list(itertools.product(samples(dtype), repeat=2)), dtype)
    np.save("a.npy", pairs[:, 0])
    np.save("b.npy", pairs[:, 1])
    kernels = ",".join(f"k{i}" for i in range(len(expressions)))
    for command in ["tric run k.tri --on interp --kernel all A=a.npy B=b.npy --save Y=y.npy",
                    f"tric k.tri -O0 --kernel {kernels} --emit-c k.c",
                    f"gcc -std=c99 -Wall -Wextra -pedantic -Werror -O1 -shared -fPIC k.c -ldl -o {name}.so"]:
        done = run(*command.split())
        assert done.returncode == 0, done.stderr

    library, c_type = ctypes.CDLL(f"./{name}.so"), np.ctypeslib.as_ctypes_type(dtype)
    message = (ctypes.c_char * 1024).in_dll(library, "tric_error_text")
    for i, (expression, expected) in enumerate(zip(expressions, np.load("y.npy"))):
        for (a, b), value in zip(pairs.tolist(), expected):
            assert library[f"k{i}"](None, c_type(a), c_type(b)) == 1
            assert grid_in(message.value.decode()) == value, (name, expression, a, b, value, message.value)
        at = (37 * i + 41) % len(pairs)
        done = run("tric", "run", "k.tri", "--on", "interp", "--kernel", f"k{i}", f"a={pairs[at, 0]}", f"b={pairs[at, 1]}")
        assert grid_in(done.stderr) == expected[at], (name, expression, pairs[at], expected[at], done.stderr)


for name, dtype in TYPES.items():
    check(name, dtype)
