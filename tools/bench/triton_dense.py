"""Tuned Triton 3.6 kernels for the tensor cores.

Each public function returns (label, launch) candidates for one problem. The caller times all of them and keeps the
fastest, so Triton is always compared at its best.
"""

from collections.abc import Callable
from functools import partial

import triton
import triton.language as tl
from torch import Tensor
from triton.tools.tensor_descriptor import TensorDescriptor

Candidates = list[tuple[str, Callable[[], object]]]


@triton.jit
def _tile_origin(tile: tl.tensor, M: tl.tensor, N: tl.tensor, BM: tl.constexpr, BN: tl.constexpr) -> tuple[tl.tensor, ...]:
    per_band = 8 * tl.cdiv(N, BN)
    top = tile // per_band * 8
    height = tl.minimum(tl.cdiv(M, BM) - top, 8)
    return (top + tile % per_band % height) * BM, tile % per_band // height * BN


@triton.jit
def matmul_pointer_kernel(a: tl.tensor, b: tl.tensor, c: tl.tensor, M: tl.tensor, N: tl.tensor, K: tl.tensor,
                          BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr) -> None:
    m0, n0 = _tile_origin(tl.program_id(0), M, N, BM, BN)
    m = m0 + tl.arange(0, BM)[:, None]
    n = n0 + tl.arange(0, BN)[None, :]
    k = tl.arange(0, BK)
    pa = a + m % M * K + k[None, :]
    pb = b + k[:, None] * N + n % N
    acc = tl.zeros((BM, BN), tl.float32)
    for k0 in range(0, K, BK):
        acc = tl.dot(tl.load(pa, k[None, :] < K - k0, 0.0), tl.load(pb, k[:, None] < K - k0, 0.0), acc)
        pa += BK
        pb += BK * N
    tl.store(c + m * N + n, acc, (m < M) & (n < N))


@triton.jit
def matmul_tma_kernel(a: tl.tensor, b: tl.tensor, c: tl.tensor, M: tl.tensor, N: tl.tensor, K: tl.tensor, BM: tl.constexpr,
                      BN: tl.constexpr, BK: tl.constexpr, SMS: tl.constexpr, B_TRANSPOSED: tl.constexpr) -> None:
    for tile in tl.range(tl.program_id(0), tl.cdiv(M, BM) * tl.cdiv(N, BN), SMS, flatten=True):
        m, n = _tile_origin(tile, M, N, BM, BN)
        acc = tl.zeros((BM, BN), tl.float32)
        for step in range(tl.cdiv(K, BK)):
            k = step * BK
            if B_TRANSPOSED:
                acc = tl.dot(a.load([m, k]), b.load([n, k]).T, acc)
            else:
                acc = tl.dot(a.load([m, k]), b.load([k, n]), acc)
        c.store([m, n], acc.to(c.dtype))


def matmul(a: Tensor, b: Tensor, c: Tensor, sms: int, b_transposed: bool = False) -> Candidates:
    (M, K), N = a.shape, c.shape[1]
    aligned = all(t.stride(0) * t.element_size() % 16 == 0 for t in (a, b, c))
    if M <= 64:
        shapes = [(16, 32, 256, 2, 4), (16, 64, 256, 4, 4), (16, 64, 128, 4, 6)]
    elif not aligned:
        shapes = [(128, 256, 64, 8, 3), (128, 256, 32, 8, 4), (128, 128, 64, 8, 3), (128, 128, 32, 4, 4), (64, 256, 32, 4, 4)]
    else:
        shapes = [(128, 256, 64, 8, 3), (128, 256, 64, 8, 4), (128, 128, 64, 4, 5), (64, 128, 64, 4, 6)]
    found: Candidates = []
    for bm, bn, bk, warps, stages in shapes:
        bk = bk * 2 // a.element_size()
        tiles = triton.cdiv(M, bm) * triton.cdiv(N, bn)
        label = f"{bm}x{bn}x{bk}/w{warps}/s{stages}"
        tuning = dict(BM=bm, BN=bn, BK=bk, num_warps=warps, num_stages=stages)
        if not b_transposed:
            found.append(("pointer " + label, partial(matmul_pointer_kernel[(tiles,)], a, b, c, M, N, K, **tuning)))
        if not aligned:
            continue
        maps = (TensorDescriptor.from_tensor(a, [bm, bk]),
                TensorDescriptor.from_tensor(b, [bn, bk] if b_transposed else [bk, bn]),
                TensorDescriptor.from_tensor(c, [bm, bn]))
        found.append(("tma " + label, partial(matmul_tma_kernel[(min(tiles, sms),)], *maps, M, N, K, SMS=sms,
                                              B_TRANSPOSED=b_transposed, **tuning)))
    return found


@triton.jit
def _attend(q: tl.tensor, k: tl.tensor, v: tl.tensor, acc: tl.tensor, top: tl.tensor, total: tl.tensor, base: tl.tensor,
            m: tl.tensor, lo: tl.tensor, hi: tl.tensor, scale: tl.tensor, BM: tl.constexpr, BN: tl.constexpr,
            MASKED: tl.constexpr) -> tuple[tl.tensor, ...]:
    for n in range(lo, hi, BN):
        s = tl.dot(q, k.load([base + n, 0]).T)
        if MASKED:
            s = tl.where(m + tl.arange(0, BM)[:, None] >= n + tl.arange(0, BN)[None, :], s, float("-inf"))
        new_top = tl.maximum(top, tl.max(s, 1) * scale)
        p = tl.exp2(s * scale - new_top[:, None])
        shrink = tl.exp2(top - new_top)
        total = total * shrink + tl.sum(p, 1)
        acc = tl.dot(p.to(q.dtype), v.load([base + n, 0]), acc * shrink[:, None])
        top = new_top
    return acc, top, total


@triton.jit
def attention_kernel(q: tl.tensor, k: tl.tensor, v: tl.tensor, out: tl.tensor, S: tl.tensor, scale: tl.tensor,
                     D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, CAUSAL: tl.constexpr) -> None:
    m = (tl.num_programs(0) - 1 - tl.program_id(0)) * BM
    base = tl.program_id(1) * S
    rows = q.load([base + m, 0])
    acc = tl.zeros((BM, D), tl.float32)
    top = tl.full((BM,), float("-inf"), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    if CAUSAL:
        acc, top, total = _attend(rows, k, v, acc, top, total, base, m, 0, m, scale, BM, BN, False)
        acc, top, total = _attend(rows, k, v, acc, top, total, base, m, m, m + BM, scale, BM, BN, True)
    else:
        acc, top, total = _attend(rows, k, v, acc, top, total, base, m, 0, S, scale, BM, BN, False)
    tl.store(out + (base + m + tl.arange(0, BM)[:, None]) * D + tl.arange(0, D)[None, :], acc / total[:, None])


def attention(q: Tensor, k: Tensor, v: Tensor, out: Tensor, causal: bool) -> Candidates:
    batch, heads, S, D = q.shape
    found: Candidates = []
    for bm, bn, warps, stages in [(128, 128, 8, 3), (128, 64, 8, 3), (64, 64, 4, 3), (128, 64, 4, 3)]:
        maps = [TensorDescriptor.from_tensor(t.view(-1, D), [r, D]) for t, r in [(q, bm), (k, bn), (v, bn)]]
        found.append((f"{bm}x{bn}/w{warps}/s{stages}",
                      partial(attention_kernel[(S // bm, batch * heads)], *maps, out, S, 1.4426950408889634 * D**-0.5,
                              D=D, CAUSAL=causal, BM=bm, BN=bn, num_warps=warps, num_stages=stages)))
    return found


@triton.jit
def conv3x3_kernel(x: tl.tensor, w: tl.tensor, out: tl.tensor, pixels: tl.tensor, H: tl.tensor, W: tl.tensor, C: tl.tensor,
                   F: tl.tensor, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr) -> None:
    p = tl.program_id(1) * BM + tl.arange(0, BM)[:, None]
    f = tl.program_id(0) * BN + tl.arange(0, BN)[None, :]
    c = tl.arange(0, BK)
    row, col = p // W % H, p % W
    acc = tl.zeros((BM, BN), tl.float32)
    for step in range(9 * (C // BK)):
        tap, c0 = step // (C // BK), step % (C // BK) * BK
        dy, dx = tap // 3 - 1, tap % 3 - 1
        inside = (p < pixels) & (row + dy >= 0) & (row + dy < H) & (col + dx >= 0) & (col + dx < W)
        patch = tl.load(x + (p + dy * W + dx) * C + c0 + c[None, :], inside, 0.0)
        acc = tl.dot(patch, tl.load(w + (f * 9 + tap) * C + c0 + c[:, None]), acc)
    tl.store(out + p * F + f, acc, p < pixels)


@triton.jit
def conv3x3_tma_kernel(x: tl.tensor, w: tl.tensor, out: tl.tensor, N: tl.tensor, H: tl.tensor, W: tl.tensor, C: tl.tensor,
                       F: tl.tensor, IMAGES: tl.constexpr, SIDE: tl.constexpr, BN: tl.constexpr) -> None:
    across, down, filters = tl.cdiv(W, SIDE), tl.cdiv(H, SIDE), F // BN
    for tile in tl.range(tl.program_id(0), tl.cdiv(N, IMAGES) * down * across * filters, tl.num_programs(0), flatten=True):
        f, patch = tile % filters * BN, tile // filters
        n, row, col = patch // (across * down) * IMAGES, patch // across % down * SIDE, patch % across * SIDE
        acc = tl.zeros((IMAGES * SIDE * SIDE, BN), tl.float32)
        for step in range(9 * (C // 64)):
            tap, c = step % 9, step // 9 * 64
            shifted = x.load([n, row + tap // 3 - 1, col + tap % 3 - 1, c])
            acc = tl.dot(shifted.reshape(IMAGES * SIDE * SIDE, 64), w.load([f, tap * C + c]).T, acc)
        out.store([n, row, col, f], acc.to(out.dtype).reshape(IMAGES, SIDE, SIDE, BN))


def conv3x3(x: Tensor, w: Tensor, out: Tensor, sms: int) -> Candidates:
    """x is NHWC, w is F x 3 x 3 x C, out is NHWF; stride 1, padding 1."""
    N, H, W, C = x.shape
    F, pixels = w.shape[0], N * H * W
    found: Candidates = []
    for bm, bn, warps, stages in [(128, 64, 4, 3), (256, 64, 8, 3), (128, 128, 4, 3), (128, 128, 8, 3), (128, 256, 8, 3)]:
        if F % bn == 0:
            found.append((f"gather {bm}x{bn}/w{warps}/s{stages}",
                          partial(conv3x3_kernel[(F // bn, triton.cdiv(pixels, bm))], x, w, out, pixels, H, W, C, F, bm, bn, 64,
                                  num_warps=warps, num_stages=stages)))
    side = min(8, H & -H)
    for bm, bn, warps, stages in [(256, 64, 8, 4), (256, 64, 4, 4), (128, 128, 4, 5), (256, 128, 8, 3), (128, 256, 8, 3)]:
        if F % bn == 0:
            images = bm // side**2
            maps = (TensorDescriptor.from_tensor(x, [images, side, side, 64]),
                    TensorDescriptor.from_tensor(w.view(F, 9 * C), [bn, 64]),
                    TensorDescriptor.from_tensor(out, [images, side, side, bn]))
            found.append((f"tma {bm}x{bn}/w{warps}/s{stages}",
                          partial(conv3x3_tma_kernel[(sms,)], *maps, N, H, W, C, F, IMAGES=images, SIDE=side, BN=bn,
                                  num_warps=warps, num_stages=stages)))
    return found
