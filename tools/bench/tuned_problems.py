"""The problems that the kernel library is tuned on. A stub picks the nearest of them, so a few for each kernel suffice.

They are no larger than it takes to fill the GPU, because `tric tune` compares each candidate's outputs on the CPU.
"""

from typing import Any

import numpy as np

# Numbers, lists of them with commas, or arrays. A tensor that is not named is random.
Arguments = dict[str, Any]

rng = np.random.default_rng(0)


def integers(end: int, *shape: int) -> Any:
    return rng.integers(0, end, shape, np.int32)


def starts_of(lengths: Any) -> Any:
    return np.concatenate([[0], lengths.cumsum()]).astype(np.int32)


def each(kernels: str, **arguments: Any) -> list[tuple[str, Arguments]]:
    return [(kernel, arguments) for kernel in kernels.split()]


def products(kernels: str, *sizes: tuple[int, int, int]) -> list[tuple[str, Arguments]]:
    return [(kernel, dict(M=m, N=n, K=k)) for kernel in kernels.split() for m, n, k in sizes]


def images(kernels: str, count: int, side: int, channels: int, **more: int) -> list[tuple[str, Arguments]]:
    return each(kernels, N=count, H=side, W=side, C=channels, **more)


def sparse_rows(rows: int, mean_length: int) -> list[tuple[str, Arguments]]:
    lengths = integers(2 * mean_length + 1, rows)
    columns = np.arange(rows, dtype=np.int32).repeat(lengths) + integers(4096, lengths.sum())
    return each("sparse_matvec", Columns=columns, Starts=starts_of(lengths), R=rows, C=rows + 4096)


def sparse_blocks() -> list[tuple[str, Arguments]]:
    present = integers(4, 32, 64) == 0
    return each("block_sparse_matmul", Columns=present.nonzero()[1], Starts=starts_of(present.sum(1)), M=4096, K=8192, N=4096)


def segments(count: int, longest: int) -> tuple[Any, int]:
    starts = starts_of(integers(longest, count))
    return starts, int(starts[-1])


def boxes(n: int) -> Any:
    corners = rng.uniform(0, 1000, (2, n))
    return np.vstack([corners, corners + rng.uniform(20, 200, (2, n))])


LARGE, SMALL, THIN = (4096, 4096, 4096), (1024, 1024, 1024), (16, 8192, 8192)
GROUPS, GROUPED_ROWS = segments(8, 2048)
SEQUENCES, TOKENS = segments(8, 4096)

# For each file of the library: its kernels, each as often as it has sets of arguments.
TUNED: dict[str, list[tuple[str, Arguments]]] = {
    "elementwise": [
        *each("add gelu gelu_backward swiglu swiglu_backward", N=1 << 24),
        *each("dropout", N=1 << 24, rate=0.25, seed=1),
        *each("adamw", Square=np.ones(1 << 22, np.float32), rate=0.1, beta1=0.9, beta2=0.95, eps=1e-8, decay=0.1, step=1),
        *each("rotary", N=4096, H=32, P=4096),
        *each("transpose", R=4096, C=4096),
    ],
    "normalization": [
        *each("softmax softmax_backward", R=4096, C="1000,4096"),
        *each("softmax", R=528, C="32768,50257"),
        *each("layer_norm rms_norm layer_norm_backward rms_norm_backward", R=4096, C="1024,4096,5120", eps=1e-5),
        *each("cross_entropy cross_entropy_backward", R=1024, C=32000),
    ],
    "rows": [
        *each("row_cumsum row_argmax", R=4096, C="1024,4096"),
        *each("row_sort row_topk", R=8192, C=1024),
        *each("sample_top_k", R=256, C=128256, temperature=0.8, seed=1),
    ],
    "indexing": [
        *each("count_values", X=integers(256, 1 << 24)),
        *each("embedding", Ids=integers(16384, 16384), V=16384, D=1024),
        *each("scatter_add", Ids=integers(16384, 65536), V=16384, D=256),
    ],
    "reductions": each("total", N=1 << 25) + each("prefix_sum", X=integers(3, 1 << 25).astype(np.float32) - 1),
    "linear": [
        *products("matmul", SMALL, (2048, 2048, 2048), LARGE, THIN),
        *products("linear", SMALL, LARGE, THIN),
        *products("transposed_matmul linear_bias linear_relu linear_gelu linear_residual gated_linear", SMALL, LARGE),
        *products("linear_fp8 scaled_linear scaled_linear_int8", LARGE),
        *products("linear_int4", (16, 28672, 4096)),
        *each("batched_matmul", L=16, M=1024, N=1024, K=1024),
        *each("grouped_linear", Starts=GROUPS, G=8, M=GROUPED_ROWS, N=2048, K=2048),
    ],
    "attention": [
        *each("attention attention_causal attention_64", H=32, S=4096, scale=0.1),
        *each("attention_delta", H=32, S=4096),
        *each("attention_backward attention_finish", H=32, S=4096, scale=0.1),
        *each("grouped_attention", B=1, H=32, G=8, S=4096, L=4096, scale=0.1),
        *each("varlen_attention", Starts=SEQUENCES, N=TOKENS, H=8, G=8, scale=0.1),
        *each("paged_attention", Pages=rng.permutation(64 * 64).reshape(64, 64), Lengths=np.full(64, 1024), P=64 * 64, H=32, G=8,
              scale=0.1),
    ],
    "convolution": [
        *(problem for side, channels in [(56, 64), (28, 128), (14, 256)]
          for problem in images("conv3x3", 128, side, channels, F=channels)),
        *images("conv2d", 32, 32, 256, F=256, R=3, S=3, padding=2, dilation=2),
        *images("conv2d_stride2", 128, 56, 128, F=128, R=3, S=3, padding=1, dilation=1),
        *images("depthwise_conv", 48, 56, 128),
        *images("max_pool average_pool", 48, 112, 64),
    ],
    "sparse": sparse_rows(1 << 20, 4) + sparse_rows(1 << 19, 32) + sparse_blocks(),
    "detection": each("sort_boxes", N=10000) + each("suppress_boxes", Sorted=boxes(10000), limit=0.5),
    "physics": each("n_body_step", N="8192,65536", dt=0.001, softening=0.1) + each("heat_step", H=4096, W=8192, rate=0.125),
}
