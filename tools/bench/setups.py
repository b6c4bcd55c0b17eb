"""For each kind of problem: its data, its right answer, and the peers that solve it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
import triton_dense
import triton_rows
import triton_unseen
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

DEVICE = "cuda"
F16, BF16, F32 = torch.float16, torch.bfloat16, torch.float32
Launch = Callable[[], object]


@dataclass
class Setup:
    work: float
    unit: str
    # tric's arguments, by the names of its kernels' parameters.
    arguments: dict[str, Any]
    # What tric and Triton must leave in the arguments with these names.
    expected: dict[str, Tensor]
    libraries: dict[str, Launch]
    triton: Callable[[], list[tuple[str, Launch]]] = field(default=list)
    # The error's norm, relative to the result's. No one element may be off by more than 4 times that of the largest.
    tolerance: float = 1e-2


def rand(dtype: torch.dtype, *shape: int) -> Tensor:
    return torch.randn(*shape, device=DEVICE, dtype=F32).to(dtype)


def integers(end: int, *shape: int, dtype: torch.dtype = torch.int32) -> Tensor:
    return torch.randint(end, shape, device=DEVICE, dtype=dtype)


def sms() -> int:
    return int(torch.cuda.get_device_properties(0).multi_processor_count)


def add(n: int) -> Setup:
    x, y, z, other = (rand(F32, n) for _ in range(4))
    return Setup(12 * n, "GB/s", dict(x=x, y=y, z=z, n=n), dict(z=x + y), {"torch": lambda: torch.add(x, y, out=other)},
                 partial(triton_rows.add, x, y, z), tolerance=0)


def swiglu(n: int) -> Setup:
    gate, up, y = (rand(BF16, n) for _ in range(3))
    return Setup(6 * n, "GB/s", dict(Gate=gate, Up=up, Y=y), dict(Y=F.silu(gate.float()) * up),
                 {"torch": lambda: F.silu(gate) * up}, partial(triton_rows.swiglu, gate, up, y))


def softmax(rows: int, cols: int) -> Setup:
    x, y = rand(F16, rows, cols), rand(F16, rows, cols)
    return Setup(4 * rows * cols, "GB/s", dict(X=x, Y=y), dict(Y=x.float().softmax(1)), {"torch": lambda: x.softmax(1)},
                 partial(triton_rows.softmax, x, y))


def layer_norm(rows: int, cols: int) -> Setup:
    x, y, w, b = rand(BF16, rows, cols), rand(BF16, rows, cols), rand(BF16, cols), rand(BF16, cols)
    library = partial(F.layer_norm, x, (cols,), w, b)
    return Setup(4 * rows * cols, "GB/s", dict(X=x, Weight=w, Bias=b, eps=1e-5, Y=y), dict(Y=library()), {"torch": library},
                 partial(triton_rows.layer_norm, x, w, b, y))


def transpose(rows: int, cols: int) -> Setup:
    x, y = rand(F16, rows, cols), rand(F16, cols, rows)
    return Setup(4 * rows * cols, "GB/s", dict(X=x, Y=y), dict(Y=x.T.contiguous()), {"torch": lambda: x.T.contiguous()},
                 partial(triton_rows.transpose, x, y), tolerance=0)


def matmul(m: int, n: int, k: int) -> Setup:
    a, b, c = rand(F16, m, k), rand(F16, k, n), rand(F16, m, n)
    return Setup(2 * m * n * k, "TFLOP/s", dict(A=a, B=b, C=c, M=m, N=n, K=k), dict(C=a @ b), {"cublas": lambda: a @ b},
                 partial(triton_dense.matmul, a, b, c, sms()), tolerance=2e-3)


# The same problem and peers, for the kernels in pointer_style.tri.
pointer_masked = pointer_wrapped = matmul


def fp8_matmul(m: int, n: int, k: int) -> Setup:
    a, b, c = rand(torch.float8_e4m3fn, m, k), rand(torch.float8_e4m3fn, n, k), rand(BF16, m, n)
    one = torch.ones((), device=DEVICE)
    library = partial(torch._scaled_mm, a, b.T, one, one, out_dtype=BF16, use_fast_accum=True)
    return Setup(2 * m * n * k, "TFLOP/s", dict(A=a, B=b, C=c), dict(C=library()), {"cublas": library},
                 partial(triton_dense.matmul, a, b, c, sms(), b_transposed=True), tolerance=2e-2)


BACKENDS = {"cudnn": SDPBackend.CUDNN_ATTENTION, "torch-flash": SDPBackend.FLASH_ATTENTION}


def sdpa(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    with sdpa_kernel(backend):
        return F.scaled_dot_product_attention(q, k, v, is_causal=causal)


def by_head(**tensors: Tensor) -> dict[str, Any]:
    """tric's kernels have one axis for batches and heads."""
    return {name: x.detach().contiguous().flatten(0, 1) for name, x in tensors.items()}


def attention(batch: int, heads: int, s: int, d: int, causal: bool = False) -> Setup:
    q, k, v, o = (rand(BF16, batch, heads, s, d) for _ in range(4))
    return Setup(4 * batch * heads * s * s * d / (1 + causal), "TFLOP/s", by_head(Q=q, K=k, V=v, O=o) | dict(scale=d**-0.5),
                 by_head(O=sdpa(BACKENDS["torch-flash"], q, k, v, causal)),
                 {name: partial(sdpa, backend, q, k, v, causal) for name, backend in BACKENDS.items()},
                 partial(triton_dense.attention, q, k, v, o, causal))


def attention_causal(batch: int, heads: int, s: int, d: int) -> Setup:
    return attention(batch, heads, s, d, causal=True)


def backward_causal(batch: int, heads: int, s: int, d: int) -> Setup:
    q, k, v = qkv = [rand(BF16, batch, heads, s, d).requires_grad_() for _ in range(3)]
    do, dq, dk, dv = (rand(BF16, batch, heads, s, d) for _ in range(4))
    outputs = {name: sdpa(backend, q, k, v, True) for name, backend in BACKENDS.items()}
    libraries: dict[str, Launch] = {name: partial(torch.autograd.grad, o, qkv, do, retain_graph=True)
                                    for name, o in outputs.items()}
    arguments = by_head(Q=q, K=k, V=v, O=outputs["torch-flash"], dO=do, dQ=dq, dK=dk, dV=dv)
    future = torch.ones(s, s, device=DEVICE, dtype=torch.bool).triu(1)
    lse = torch.stack([(a.float() @ b.float().T * d**-0.5).masked_fill(future, -torch.inf).logsumexp(1)
                       for a, b in zip(arguments["Q"], arguments["K"])])
    arguments |= dict(Lse=lse, Delta=torch.empty_like(lse), Sum=rand(F32, batch * heads, s, d), scale=d**-0.5)
    gradients = torch.autograd.grad(outputs["torch-flash"], qkv, do, retain_graph=True)
    return Setup(5 * batch * heads * s * s * d, "TFLOP/s", arguments, by_head(**dict(zip(["dQ", "dK", "dV"], gradients))),
                 libraries, tolerance=2e-2)


def conv3x3(n: int, size: int, channels: int) -> Setup:
    torch.backends.cudnn.benchmark = True
    x, y, w = rand(F16, n, size, size, channels), rand(F16, n, size, size, channels), rand(F16, channels, 3, 3, channels)

    def library() -> Tensor:
        return F.conv2d(x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2), padding=1).permute(0, 2, 3, 1)

    return Setup(18 * n * size * size * channels**2, "TFLOP/s", dict(X=x, Filters=w, Y=y), dict(Y=library()), {"cudnn": library},
                 partial(triton_dense.conv3x3, x, w, y, sms()), tolerance=5e-3)


def cumsum(rows: int, cols: int) -> Setup:
    x, y = rand(F32, rows, cols), rand(F32, rows, cols)
    return Setup(8 * rows * cols, "GB/s", dict(X=x, Y=y), dict(Y=x.cumsum(1)), {"torch": lambda: x.cumsum(1)},
                 partial(triton_rows.cumsum, x, y), tolerance=1e-5)


def argmax(rows: int, cols: int) -> Setup:
    x, indices = rand(F32, rows, cols), integers(1, rows, dtype=torch.int64)
    return Setup(4 * rows * cols, "GB/s", dict(X=x, Indices=indices), dict(Indices=x.argmax(1)), {"torch": lambda: x.argmax(1)},
                 partial(triton_rows.argmax, x, indices), tolerance=0)


def sort(rows: int, cols: int) -> Setup:
    x, y = rand(F32, rows, cols), rand(F32, rows, cols)
    return Setup(8 * rows * cols, "GB/s", dict(X=x, Y=y), dict(Y=x.sort(1).values), {"torch": lambda: x.sort(1)},
                 partial(triton_rows.sort, x, y), tolerance=0)


def topk(rows: int, cols: int, k: int) -> Setup:
    x, y, indices = rand(F32, rows, cols), rand(F32, rows, k), integers(1, rows, k, dtype=torch.int64)
    order = x.sort(dim=1, descending=True, stable=True)
    return Setup(4 * rows * cols, "GB/s", dict(X=x, Y=y, Indices=indices),
                 dict(Y=order.values[:, :k], Indices=order.indices[:, :k]), {"torch": lambda: x.topk(k, 1)},
                 partial(triton_rows.topk, x, y, indices), tolerance=0)


def histogram(n: int, bins: int) -> Setup:
    x, counts = integers(bins, n), integers(1, bins)
    return Setup(4 * n, "GB/s", dict(X=x, Counts=counts), dict(Counts=torch.bincount(x, minlength=bins).int()),
                 {"torch": lambda: torch.histc(x, bins, 0, bins)}, partial(triton_rows.histogram, x, counts, sms()), tolerance=0)


def philox_word(seed: int, n: int) -> Tensor:
    """Word 0 of Philox4x32-10 for the offsets below n. A product wraps in int64, which keeps both of its halves."""
    low = 0xFFFFFFFF
    c0 = torch.arange(n, device=DEVICE)
    c1 = c2 = c3 = torch.zeros_like(c0)
    k0, k1 = seed & low, seed >> 32
    for _ in range(10):
        a, b = c0 * 0xD2511F53, c2 * 0xCD9E8D57
        c0, c1, c2, c3 = ((b >> 32) & low) ^ c1 ^ k0, b & low, ((a >> 32) & low) ^ c3 ^ k1, a & low
        k0, k1 = (k0 + 0x9E3779B9) & low, (k1 + 0xBB67AE85) & low
    return c0


def dropout(n: int) -> Setup:
    x, y, rate, seed = rand(BF16, n), rand(BF16, n), 0.25, 12345
    kept = (philox_word(seed, n) >> 8) >= int(rate * 2**24)
    return Setup(4 * n, "GB/s", dict(X=x, Y=y, rate=rate, seed=seed), dict(Y=x.float() * kept / (1 - rate)),
                 {"torch": lambda: F.dropout(x, rate)}, partial(triton_rows.dropout, x, y, rate, seed))


def embedding(words: int, d: int, n: int) -> Setup:
    table, ids, y = rand(BF16, words, d), integers(words, n), rand(BF16, n, d)
    return Setup(4 * n * d, "GB/s", dict(Table=table, Ids=ids, Y=y), dict(Y=F.embedding(ids, table)),
                 {"torch": lambda: F.embedding(ids, table)}, partial(triton_rows.embedding, table, ids, y), tolerance=0)


def scatter_add(words: int, d: int, n: int) -> Setup:
    x, ids, y, other = rand(F32, n, d), integers(words, n), rand(F32, words, d), rand(F32, words, d)

    def library() -> Tensor:
        return other.zero_().index_add_(0, ids, x)

    return Setup(4 * n * d, "GB/s", dict(X=x, Ids=ids, Y=y), dict(Y=library().clone()), {"torch": library},
                 partial(triton_rows.scatter_add, x, ids, y), tolerance=1e-5)


def unseen_linear_gelu(m: int, n: int, k: int) -> Setup:
    x, w, bias, y = rand(BF16, m, k), rand(BF16, n, k) * k**-0.5, rand(BF16, n), rand(BF16, m, n)
    return Setup(2 * m * n * k, "TFLOP/s", dict(X=x, W=w, Bias=bias, Y=y), dict(Y=F.gelu(F.linear(x, w, bias).float())),
                 {"torch": lambda: F.gelu(F.linear(x, w, bias))}, partial(triton_unseen.linear_gelu, x, w, bias, y, sms()))


def unseen_experts(tokens: int, experts: int, n: int, k: int) -> Setup:
    top, group = 2, 128
    pairs = tokens * top
    x, w, gates, y = rand(BF16, tokens, k), rand(BF16, experts, n, k), rand(F32, pairs).sigmoid(), rand(BF16, pairs, n)
    choices = rand(F32, tokens, experts).topk(top, 1).indices.flatten()
    expected = torch.empty(pairs, n, device=DEVICE)
    slots, groups = [], []
    for expert in range(experts):
        mine = (choices == expert).nonzero().flatten()
        expected[mine] = (x[mine // top] @ w[expert].T).float() * gates[mine, None]
        slots.append(F.pad(mine, (0, -len(mine) % group), value=pairs))
        groups += [expert] * (len(slots[-1]) // group)
    order, owners = torch.cat(slots).int(), torch.tensor(groups, device=DEVICE, dtype=torch.int32)
    return Setup(2 * pairs * n * k, "TFLOP/s", dict(X=x, W=w, Order=order, Experts=owners, Gates=gates, Y=y), dict(Y=expected),
                 {}, partial(triton_unseen.experts, x, w, order, owners, gates, y))


def unseen_int4(m: int, n: int, k: int) -> Setup:
    group = 128
    x, w, y = rand(F16, m, k), integers(256, n, k // 2, dtype=torch.uint8), rand(F16, m, n)
    scales = rand(F16, n, k // group) * 0.01
    levels = torch.stack([w & 15, w >> 4], -1).view(n, k // group, group)
    weights = ((levels.half() - 8) * scales[:, :, None]).view(n, k)
    return Setup(w.numel() + 2 * scales.numel(), "GB/s", dict(X=x, W=w, Scales=scales, Y=y), dict(Y=x @ weights.T),
                 {"cublas-f16": lambda: x @ weights.T}, partial(triton_unseen.int4, x, w, scales, y), tolerance=2e-3)


def unseen_window(heads: int, s: int, d: int, window: int) -> Setup:
    q, k, v, o = (rand(F16, heads, s, d) for _ in range(4))
    seen = torch.ones(s, s, device=DEVICE, dtype=torch.bool).tril().triu(1 - window)
    expected = torch.stack([(a.float() @ b.float().T * d**-0.5).masked_fill(~seen, -torch.inf).softmax(1) @ c.float()
                            for a, b, c in zip(q, k, v)])
    return Setup(4 * heads * int(seen.sum()) * d, "TFLOP/s", dict(Q=q, K=k, V=v, O=o, scale=d**-0.5, window=window),
                 dict(O=expected), {}, partial(triton_unseen.window, q, k, v, o, window), tolerance=2e-3)


def unseen_add_rms_norm(rows: int, cols: int) -> Setup:
    x, residual, total, y = (rand(BF16, rows, cols) for _ in range(4))
    w, eps, exact = rand(BF16, cols), 1e-5, x.float() + residual
    return Setup(8 * rows * cols, "GB/s", dict(X=x, Residual=residual, Weight=w, eps=eps, Sum=total, Y=y),
                 dict(Sum=exact, Y=F.rms_norm(exact, (cols,), w.float(), eps)),
                 {"torch": lambda: F.rms_norm(x + residual, (cols,), w, eps)},
                 partial(triton_unseen.add_rms_norm, x, residual, w, total, y, eps))


def unseen_cross_entropy(rows: int, cols: int) -> Setup:
    logits, labels, loss = rand(BF16, rows, cols), integers(cols, rows, dtype=torch.int64), rand(F32, rows)
    return Setup(2 * rows * cols, "GB/s", dict(Logits=logits, Labels=labels, Loss=loss),
                 dict(Loss=F.cross_entropy(logits.float(), labels, reduction="none")),
                 {"torch": lambda: F.cross_entropy(logits, labels, reduction="none")},
                 partial(triton_unseen.cross_entropy, logits, labels, loss), tolerance=1e-5)
