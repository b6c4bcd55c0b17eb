"""Checks nvcc's PTX for library.cu.

usage: library.py LIBRARY FILE.ptx
"""

import contextlib
import math
import sys
from pathlib import Path

import numpy as np
from device import Device, Failure

UNARY = [
    np.exp, np.exp2, np.expm1, np.log, np.log2, np.log1p, np.sqrt, lambda x: 1 / np.sqrt(x),
    np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.tanh, np.vectorize(math.erf),
    np.cbrt, np.rint,
]  # fmt: skip
FUNCTIONS = [*UNARY, np.arctan2, np.power, np.fmod, np.hypot, np.divide]
# The largest error that the CUDA programming guide allows any of them.
ULPS = 4


def check_table(device, ptx, dtype):
    random = np.random.default_rng(0)
    special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-40, 2.5, 1e30, -3e9]
    scales = 10.0 ** random.integers(-3, 7, 256 - len(special))
    x = np.concatenate([special, random.normal(size=len(scales)) * scales]).astype(dtype)
    y = np.round(random.normal(size=len(x)) * 8).astype(dtype) / 2
    out = device.upload(np.zeros((len(FUNCTIONS), len(x)), dtype))
    arguments = [device.upload(x), device.upload(y), out]
    device.launch(ptx, dtype.__name__, len(FUNCTIONS), len(x), arguments)

    results = device.download(out, (len(FUNCTIONS), len(x)), dtype)
    for index, (function, result) in enumerate(zip(FUNCTIONS, results, strict=True)):
        operands = [x] if function in UNARY else [x, y]
        expected = function(*(v.astype(np.longdouble) for v in operands)).astype(dtype)
        same = (result == expected) | (np.isnan(result) & np.isnan(expected))
        wrong = ~(same | (abs(result - expected) <= ULPS * np.spacing(abs(expected))))
        assert not wrong.any(), (dtype, index, x[wrong], y[wrong], result[wrong], expected[wrong])


def main(library, path):
    np.seterr(all="ignore")
    device, ptx = Device(library), Path(path).read_text()
    check_table(device, ptx, np.float32)
    check_table(device, ptx, np.float64)
    with contextlib.suppress(Failure):
        device.launch(ptx, "report", 1, 2, [2])


if __name__ == "__main__":
    main(*sys.argv[1:])
