"""Runs each variant's optimized IR in the interpreter, which also checks every stated fact.

Usage: same_results.py FILE.tri FOLDER. A line `# TRY: kernel name=1,2 ...` in the file asks for a run
with each combination of the values. Every kernel reads `x` and writes `y`, and must print and write
just what its unoptimized form does.
"""

import itertools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

source, folder = Path(sys.argv[1]), Path(sys.argv[2])
folder.mkdir(exist_ok=True)
# Small integers make every sum exact.
np.save(folder / "x.npy", np.random.default_rng(0).integers(-2, 3, 1 << 14).astype(np.float32))


def tric(*arguments):
    return subprocess.run(["tric", *map(str, arguments)], capture_output=True, text=True, cwd=folder)


def variants_of(kernel):
    """Writes each variant as an entry point whose guards are requirements."""
    dump = tric(source, "--kernel", kernel, "--dump-ir=optimized")
    assert dump.returncode == 0, dump.stderr
    heading = re.search(r"^module .*", dump.stdout, re.M)[0]
    for text in re.findall(r"^  tile\.kernel .*?^  }", dump.stdout, re.M | re.S):
        variant = re.search(r'variant = "(\w+)"', text)[1]
        text = re.sub(r" attributes {entry.*?}", "", text)
        text = re.sub(r'tile\.guard (%\w+), "', r'tile.require \1, "guard: ', text)
        path = folder / f"{kernel}_{variant}.mlir"
        path.write_text(f"{heading}\n{text}\n}}\n")
        yield variant, path


def outcome(path, *arguments):
    run = tric("run", path, "--on", "interp", "x=x.npy", "y=x.npy", "--save", "y=y.npy", *arguments)
    if "guard: " in run.stderr:
        return None
    assert run.returncode == 0, f"{path} {arguments}: {run.stderr}"
    return run.stdout, np.load(folder / "y.npy").tolist()


for kernel, line in re.findall(r"^# TRY: (\w+) (.*)", source.read_text(), re.M):
    variants = dict(variants_of(kernel))
    choices = [[f"{name}={value}" for value in values.split(",")] for name, values in re.findall(r"(\w+)=(\S+)", line)]
    ran = set()
    for arguments in itertools.product(*choices):
        expected = outcome(source, "--kernel", kernel, *arguments)
        for variant, path in variants.items():
            if actual := outcome(path, *arguments):
                assert actual == expected, f"the {variant} variant of {kernel} differs for {arguments}"
                ran.add(variant)
    assert ran == {"fast", "general"}, f"{kernel} ran only as {ran}"
