"""Tuned Triton 3.6 kernels that are bound by memory or work along rows.

Each public function returns (label, launch) candidates for one problem. The caller times all of them and keeps the
fastest, so Triton is always compared at its best.
"""

from collections.abc import Callable
from functools import partial

import triton
import triton.language as tl
from torch import Tensor

Candidates = list[tuple[str, Callable[[], object]]]


@triton.jit
def add_kernel(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def add(x: Tensor, y: Tensor, out: Tensor) -> Candidates:
    n = x.numel()
    return [(f"{b}/w{w}", partial(add_kernel[(triton.cdiv(n, b),)], x, y, out, n, b, num_warps=w))
            for b, w in [(512, 4), (1024, 4), (1024, 8), (4096, 8)]]


@triton.jit
def swiglu_kernel(gate: tl.tensor, up: tl.tensor, out: tl.tensor, n: tl.tensor, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + i, i < n).to(tl.float32)
    tl.store(out + i, g * tl.sigmoid(g) * tl.load(up + i, i < n).to(tl.float32), i < n)


def swiglu(gate: Tensor, up: Tensor, out: Tensor) -> Candidates:
    n = gate.numel()
    return [(f"{b}/w{w}", partial(swiglu_kernel[(triton.cdiv(n, b),)], gate, up, out, n, b, num_warps=w))
            for b, w in [(1024, 4), (2048, 4), (4096, 8)]]


def by_row(kernel: triton.JITFunction, x: Tensor, *arguments: object, label: str = "", least: int = 8) -> Candidates:
    """One program for each row of x, with each number of warps that gives a thread from `least` to 128 elements."""
    rows, cols = x.shape
    block = triton.next_power_of_2(cols)
    return [(f"{label}w{w}", partial(kernel[(rows,)], x, *arguments, BLOCK=block, num_warps=w))
            for w in (1, 2, 4, 8, 16, 32) if least <= block // (32 * w) <= 128]


@triton.jit
def softmax_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + c
    v = tl.load(x + at, c < cols, float("-inf")).to(tl.float32)
    e = tl.exp(v - tl.max(v, 0))
    tl.store(out + at, e * (1.0 / tl.sum(e, 0)), c < cols)


@triton.jit
def softmax_two_pass_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    start = tl.program_id(0).to(tl.int64) * cols
    top, total = float("-inf"), 0.0
    for c0 in range(0, cols, BLOCK):
        c = c0 + tl.arange(0, BLOCK)
        v = tl.load(x + start + c, c < cols, float("-inf")).to(tl.float32)
        new_top = tl.maximum(top, tl.max(v, 0))
        total = total * tl.exp(top - new_top) + tl.sum(tl.exp(v - new_top), 0)
        top = new_top
    for c0 in range(0, cols, BLOCK):
        c = c0 + tl.arange(0, BLOCK)
        v = tl.load(x + start + c, c < cols).to(tl.float32)
        tl.store(out + start + c, tl.exp(v - top) * (1.0 / total), c < cols)


def softmax(x: Tensor, out: Tensor) -> Candidates:
    rows, cols = x.shape
    found = by_row(softmax_kernel, x, out, cols)
    for b, w in [(4096, 8), (8192, 16), (8192, 32), (16384, 32)]:
        if b < cols:
            found.append((f"two-pass {b}/w{w}", partial(softmax_two_pass_kernel[(rows,)], x, out, cols, b, num_warps=w)))
    return found


@triton.jit
def layer_norm_kernel(x: tl.tensor, weight: tl.tensor, bias: tl.tensor, out: tl.tensor, cols: tl.tensor, eps: tl.tensor,
                      BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + c
    v = tl.load(x + at, c < cols, 0.0).to(tl.float32)
    d = tl.where(c < cols, v - tl.sum(v, 0) / cols, 0.0)
    y = d * tl.rsqrt(tl.sum(d * d, 0) / cols + eps)
    tl.store(out + at, y * tl.load(weight + c, c < cols) + tl.load(bias + c, c < cols), c < cols)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor, out: Tensor) -> Candidates:
    return by_row(layer_norm_kernel, x, weight, bias, out, x.shape[1], 1e-5)


@triton.jit
def transpose_kernel(x: tl.tensor, out: tl.tensor, rows: tl.tensor, cols: tl.tensor, B: tl.constexpr) -> None:
    r = tl.program_id(1) * B + tl.arange(0, B)[:, None]
    c = tl.program_id(0) * B + tl.arange(0, B)[None, :]
    inside = (r < rows) & (c < cols)
    tl.store(out + c * rows + r, tl.load(x + r * cols + c, inside), inside)


def transpose(x: Tensor, out: Tensor) -> Candidates:
    rows, cols = x.shape
    return [(f"{b}/w{w}",
             partial(transpose_kernel[(triton.cdiv(cols, b), triton.cdiv(rows, b))], x, out, rows, cols, b, num_warps=w))
            for b, w in [(32, 4), (64, 4), (64, 8), (128, 8)]]


@triton.jit
def cumsum_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + c
    tl.store(out + at, tl.cumsum(tl.load(x + at, c < cols, 0.0), 0), c < cols)


def cumsum(x: Tensor, out: Tensor) -> Candidates:
    return by_row(cumsum_kernel, x, out, x.shape[1], least=4)


@triton.jit
def argmax_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    row = tl.program_id(0).to(tl.int64)
    tl.store(out + row, tl.argmax(tl.load(x + row * cols + c, c < cols, float("-inf")), 0))


def argmax(x: Tensor, out: Tensor) -> Candidates:
    return by_row(argmax_kernel, x, out, x.shape[1])


@triton.jit
def sort_kernel(x: tl.tensor, out: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + c
    tl.store(out + at, tl.sort(tl.load(x + at, c < cols, float("inf"))), c < cols)


def sort(x: Tensor, out: Tensor) -> Candidates:
    return by_row(sort_kernel, x, out, x.shape[1], least=4)


@triton.jit
def topk_network_kernel(x: tl.tensor, values: tl.tensor, indices: tl.tensor, cols: tl.tensor, K: tl.constexpr,
                        BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    row = tl.program_id(0).to(tl.int64)
    bits = tl.load(x + row * cols + c, c < cols, float("-inf")).to(tl.int32, bitcast=True)
    # tl.topk gives no indices, so each rides below a key that orders as its float does.
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).to(tl.int64) << 32 | (BLOCK - 1 - c)
    best = tl.topk(keys, K)
    high = (best >> 32).to(tl.int32)
    tl.store(values + row * K + tl.arange(0, K), (high ^ ((high >> 31) & 0x7FFFFFFF)).to(tl.float32, bitcast=True))
    tl.store(indices + row * K + tl.arange(0, K), BLOCK - 1 - (best & (BLOCK - 1)))


@triton.jit
def topk_repeated_kernel(x: tl.tensor, values: tl.tensor, indices: tl.tensor, cols: tl.tensor, K: tl.constexpr,
                         BLOCK: tl.constexpr) -> None:
    c = tl.arange(0, BLOCK)
    row = tl.program_id(0).to(tl.int64)
    v = tl.load(x + row * cols + c, c < cols, float("-inf"))
    for k in tl.static_range(K):
        top = tl.max(v, 0)
        place = tl.min(tl.where(v == top, c, BLOCK), 0)
        tl.store(values + row * K + k, top)
        tl.store(indices + row * K + k, place)
        v = tl.where(c == place, float("-inf"), v)


def topk(x: Tensor, values: Tensor, indices: Tensor) -> Candidates:
    arguments = values, indices, x.shape[1], values.shape[1]
    return (by_row(topk_network_kernel, x, *arguments, label="network ")
            + by_row(topk_repeated_kernel, x, *arguments, label="repeated "))


@triton.jit
def histogram_kernel(x: tl.tensor, out: tl.tensor, n: tl.tensor, BINS: tl.constexpr, BLOCK: tl.constexpr) -> None:
    counts = tl.zeros((BINS,), tl.int32)
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        counts += tl.histogram(tl.load(x + i, i < n, 0), BINS, i < n)
    tl.atomic_add(out + tl.arange(0, BINS), counts, sem="relaxed")


def cleared(out: Tensor, launch: Callable[[], object]) -> Callable[[], object]:
    """Clearing the target of atomics is part of the job, as it is for tric's stubs."""
    return lambda: (out.zero_(), launch())


def histogram(x: Tensor, out: Tensor, sms: int) -> Candidates:
    return [(f"{b}/w{w}/{per_sm} per SM",
             cleared(out, partial(histogram_kernel[(sms * per_sm,)], x, out, x.numel(), out.numel(), b, num_warps=w)))
            for b, w, per_sm in [(1024, 4, 16), (2048, 4, 8), (2048, 4, 16), (4096, 8, 4), (4096, 8, 8), (8192, 16, 4)]]


@triton.jit
def dropout_kernel(x: tl.tensor, out: tl.tensor, n: tl.tensor, rate: tl.tensor, seed: tl.tensor,
                   BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    # The same Philox word as tl.rand, made into a float as tric does it, so that the results compare.
    uniform = (tl.randint(seed, i).to(tl.uint32, bitcast=True) >> 8).to(tl.float32) * (1.0 / 16777216)
    tl.store(out + i, tl.where(uniform >= rate, tl.load(x + i, i < n).to(tl.float32) * (1.0 / (1.0 - rate)), 0.0), i < n)


def dropout(x: Tensor, out: Tensor, rate: float, seed: int) -> Candidates:
    n = x.numel()
    return [(f"{b}/w{w}", partial(dropout_kernel[(triton.cdiv(n, b),)], x, out, n, rate, seed, b, num_warps=w))
            for b, w in [(1024, 4), (2048, 4), (2048, 8), (4096, 8)]]


@triton.jit
def embedding_kernel(table: tl.tensor, ids: tl.tensor, out: tl.tensor, n: tl.tensor, d: tl.tensor, ROWS: tl.constexpr,
                     BLOCK: tl.constexpr) -> None:
    r = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    c = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inside = (r < n) & (c < d)
    row = tl.load(ids + r, r < n, 0).to(tl.int64)
    tl.store(out + r.to(tl.int64) * d + c, tl.load(table + row * d + c, inside), inside)


def by_rows(kernel: triton.JITFunction, n: int, d: int, shapes: list[tuple[int, int]], *tensors: Tensor) -> Candidates:
    block = min(triton.next_power_of_2(d), 1024)
    return [(f"{rows} rows/w{w}",
             partial(kernel[(triton.cdiv(n, rows), triton.cdiv(d, block))], *tensors, n, d, rows, block, num_warps=w))
            for rows, w in shapes]


def embedding(table: Tensor, ids: Tensor, out: Tensor) -> Candidates:
    return by_rows(embedding_kernel, out.shape[0], out.shape[1], [(1, 4), (2, 4), (4, 4), (8, 4), (8, 8)], table, ids, out)


@triton.jit
def scatter_add_kernel(x: tl.tensor, ids: tl.tensor, out: tl.tensor, n: tl.tensor, d: tl.tensor, ROWS: tl.constexpr,
                       BLOCK: tl.constexpr) -> None:
    r = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    c = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inside = (r < n) & (c < d)
    row = tl.load(ids + r, r < n, 0).to(tl.int64)
    tl.atomic_add(out + row * d + c, tl.load(x + r.to(tl.int64) * d + c, inside), inside, sem="relaxed")


def scatter_add(x: Tensor, ids: Tensor, out: Tensor) -> Candidates:
    found = by_rows(scatter_add_kernel, x.shape[0], x.shape[1], [(2, 4), (4, 4), (8, 4), (16, 4), (16, 8)], x, ids, out)
    return [(label, cleared(out, launch)) for label, launch in found]
