#!/usr/bin/env python3
"""Times `tric run --on sim` on a matmul and a softmax, compilation included. It needs no GPU.

    simulator.py build/bin/tric -- --warps 8
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = """
kernel matmul[BM=128, BN=256, BK=64](A: f16[M, K], B: f16[K, N], out C: f16[M, N]):
    grid(cdiv(M, BM), cdiv(N, BN))
    m = program_id(0) * BM
    n = program_id(1) * BN
    acc = zeros([BM, BN], f32)
    for k in range(0, K, BK):
        acc += A[m:m + BM, k:k + BK] @ B[k:k + BK, n:n + BN]
    C[m:m + BM, n:n + BN] = acc

kernel softmax[BLOCK=4096](X: f16[R, C], out Y: f16[R, C]):
    require(C <= BLOCK)
    grid(R)
    row = program_id(0)
    x = load(X[row, 0:BLOCK], other=-inf).to(f32)
    e = exp(x - max(x))
    Y[row, 0:BLOCK] = e * (1 / sum(e))
"""

# The kernel, its sizes, and the seconds that it should stay under.
PROBLEMS = [("matmul", ["M=256", "N=256", "K=256"], 2.0), ("softmax", ["R=64", "C=4096"], 0.5)]
REPEATS = 3


def processor_seconds(command: list[str]) -> float:
    """Summed over all threads, so that it is the time on one core."""
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tric")
    tric = parser.parse_args(words[:split]).tric

    missed = False
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "kernels.tri"
        source.write_text(SOURCE)
        for kernel, sizes, target in PROBLEMS:
            command = [tric, "run", str(source), "--kernel", kernel, "--on", "sim", *sizes, *words[split + 1 :]]
            seconds = min(processor_seconds(command) for _ in range(REPEATS))
            print(f"{kernel:8} {' '.join(sizes):20} {seconds:5.2f} s (target {target} s)")
            missed |= seconds >= target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
