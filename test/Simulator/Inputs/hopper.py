"""Checks nvcc's PTX for the hand-written Hopper kernels against NumPy.

usage: hopper.py LIBRARY KERNEL FILE.ptx [PATTERN REPLACEMENT]

With a pattern, the PTX is changed first, and the launch must fail.
"""

import ctypes as c
import re
import sys
from pathlib import Path

import numpy as np
from device import Device, Failure, from_bf16, to_bf16

random = np.random.default_rng(0)


def matrix_map(device, address, rows, columns, box_rows):
    return device.tensor_map(address, [columns, rows], [2 * columns], [64, box_rows])


def matmul(device, ptx):
    # Ragged in every axis, with more steps than stages and more tiles than blocks.
    m, n, k = 300, 264, 328
    a, b = random.integers(-2, 3, (m, k)), random.integers(-2, 3, (k, n))
    for cluster in [1, 2]:
        out = device.upload(np.full((m, n), 0xFFFF, np.uint16))
        maps = [
            matrix_map(device, device.upload(to_bf16(a)), m, k, 128),
            matrix_map(device, device.upload(to_bf16(b)), k, n, 64),
            matrix_map(device, out, m, n, 64),
        ]
        shared = 1024 + 4 * 49152 + 32768 + 64
        device.launch(ptx, f"ILi{cluster}E", 2, 384, [*maps, m, n, k, 2], shared, cluster)
        np.testing.assert_array_equal(device.download(out, (m, n), np.uint16), to_bf16(a @ b))


def attention(device, ptx):
    heads, length, size, block = 2, 384, 128, 128
    rows = heads * length
    inputs = [to_bf16(random.normal(size=(heads, length, size))) for _ in "qkv"]
    q, k, v = (from_bf16(x).astype(np.float64) for x in inputs)
    maps = [matrix_map(device, device.upload(x), rows, size, block) for x in inputs]
    for causal, ping_pong in [(0, 0), (1, 1)]:
        out = device.upload(np.full((rows, size), 0xFFFF, np.uint16))
        scale = c.c_float(np.log2(np.e) / np.sqrt(size))
        name = f"ILi{block}ELb{causal}ELb{ping_pong}E"
        shared = 1024 + 32768 + 8 * block * 128 + 128
        blocks = 6 if ping_pong else 2
        device.launch(ptx, name, blocks, 384, [*maps, out, heads, length, scale], shared)

        weights = np.exp(q @ k.transpose(0, 2, 1) / np.sqrt(size))
        weights = np.tril(weights) if causal else weights
        weights /= weights.sum(2, keepdims=True)
        result = from_bf16(device.download(out, q.shape, np.uint16))
        # The weights and the result are each rounded to bf16 once.
        assert (abs(result - weights @ v) <= 2 * 2**-8 * (weights @ abs(v))).all()


def conv(device, ptx):
    images, side, channels = 4, 8, 64
    x = random.integers(-2, 3, (images, side, side, channels))
    w = random.integers(-2, 3, (channels, 3, 3, channels))
    out = device.upload(np.full(x.shape, 0xFFFF, np.uint16))

    def image_map(address, rows):
        strides = [2 * channels, 2 * channels * side * side, 2 * channels * side]
        return device.tensor_map(address, [channels, side, images, side], strides, [64, 8, 3, rows])

    patch = 10 * 3 * 8 * 128
    arguments = [
        image_map(device.upload(to_bf16(x)), 10),
        matrix_map(device, device.upload(to_bf16(w)), channels, 9 * channels, 64),
        image_map(out, 8),
        (c.c_int * 10)(images, side, channels, 3, 8, 8, patch, patch, 2, 3),
    ]
    shared = 1024 + 256 + 192 * 128 + 2 * patch + 3 * 8192
    device.launch(ptx, "ILi192ELi1ELb1E", 1, 160, arguments, shared)
    padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
    taps = [(i, j) for i in range(3) for j in range(3)]
    expected = sum(padded[:, i : i + side, j : j + side] @ w[:, i, j].T for i, j in taps)
    np.testing.assert_array_equal(device.download(out, x.shape, np.uint16), to_bf16(expected))


def main(library, kernel, path, pattern=None, replacement=None):
    check = {"matmul": matmul, "attention": attention, "conv": conv}[kernel]
    ptx = Path(path).read_text()
    if pattern is None:
        return check(Device(library), ptx)
    broken, count = re.subn(pattern, replacement, ptx)
    assert count, f"the PTX has no {pattern}"
    try:
        check(Device(library), broken)
    except Failure:
        return None
    sys.exit("the fault was not reported")


if __name__ == "__main__":
    main(*sys.argv[1:])
