"""The benchmark's problems, and the tric configurations that are tried on each."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARE = HERE.parents[1] / "share" / "tric"


@dataclass(frozen=True)
class Config:
    """One build. Several kernels, separated by commas, are launched in order and timed together."""

    source: Path
    kernels: str
    options: str = ""

    @property
    def label(self) -> str:
        return f"{self.kernels} {self.options}".strip()


@dataclass(frozen=True)
class Problem:
    """`kind` names the function in setups.py that takes `size`."""

    kind: str
    size: tuple[int, ...]
    configs: list[Config]

    @property
    def name(self) -> str:
        return f"{self.kind}-{'x'.join(map(str, self.size))}"


def example(kernel: str, *options: str) -> list[Config]:
    """The language reference's opening kernels. With empty options, exactly as they are written."""
    return [Config(SHARE / "examples" / "kernels.tri", kernel, each) for each in options]


def library(file: str, kernels: str, *options: str) -> list[Config]:
    return [Config(SHARE / "kernels" / f"{file}.tri", kernels, each) for each in options]


def pointer_style(kernel: str, *options: str) -> list[Config]:
    return [Config(HERE / "pointer_style.tri", kernel, each) for each in options]


def unseen(name: str, size: tuple[int, ...], *options: str) -> Problem:
    """The kernel as it is written, and with each of the options."""
    return Problem(f"unseen_{name}", size, [Config(HERE / "unseen.tri", f"unseen_{name}", each) for each in ("", *options)])


def online_softmax() -> list[Config]:
    return library("normalization", "online_softmax", "--warps 16", "-D BLOCK=16384 --warps 32")


def attention(options: str, *variations: str) -> list[Config]:
    return library("attention", "attention", options, *(f"{options} {each}".strip() for each in variations))


def conv(*patches: tuple[int, int, int, int]) -> list[Config]:
    options = ["-D IMAGES={} -D ROWS={} -D COLUMNS={} -D BF={}".format(*patch) for patch in patches]
    return library("convolution", "conv3x3", *options)


PROBLEMS = [
    Problem("add", (1 << 28,), example("add", "", "-D BLOCK=512", "-D BLOCK=4096")),
    Problem("swiglu", (1 << 28,), library("elementwise", "swiglu", "", "-D BLOCK=2048")),
    Problem("softmax", (65536, 1000), example("softmax", "-D BLOCK=1024", "-D BLOCK=1024 --warps 1", "-D BLOCK=1024 --warps 2")),
    Problem("softmax", (32768, 4096), example("softmax", "", "--warps 4", "--warps 8")),
    Problem("softmax", (4096, 32768), example("softmax", "-D BLOCK=32768", "-D BLOCK=32768 --warps 16") + online_softmax()),
    Problem("softmax", (4096, 50257), example("softmax", "-D BLOCK=53248 --warps 16") + online_softmax()),
    Problem("layer_norm", (32768, 4096), library("normalization", "layer_norm", "", "--warps 2")),
    Problem("layer_norm", (32768, 5120), library("normalization", "layer_norm", "-D BLOCK=5120", "-D BLOCK=5120 --warps 4")),
    Problem("transpose", (16384, 8192), library("elementwise", "transpose", "", "--warps 8")),
    Problem("matmul", (1024, 1024, 1024), example("matmul", "", "-D BM=64 -D BN=128", "-D BM=128 -D BN=64")),
    Problem("matmul", (2048, 2048, 2048), example("matmul", "")),
    Problem("matmul", (4096, 4096, 4096), example("matmul", "")),
    Problem("matmul", (8192, 8192, 8192), example("matmul", "")),
    Problem("matmul", (4096, 14336, 4096), example("matmul", "")),
    Problem("matmul", (4000, 4040, 4008), example("matmul", "")),
    Problem("matmul", (16, 8192, 8192), example("matmul", "-D BM=64 -D BN=64 -D BK=128", "-D BM=16 -D BN=64 -D BK=256")),
    Problem("matmul", (4096, 4096, 4099), example("matmul", "", "-D BN=128")),
    Problem("pointer_masked", (4096, 4096, 4096), pointer_style("matmul_masked", "", "-D BN=128")),
    Problem("pointer_wrapped", (4096, 4096, 4096), pointer_style("matmul_wrapped", "", "-D BN=128")),
    Problem("fp8_matmul", (8192, 8192, 8192), library("linear", "linear_fp8", "")),
    Problem("attention", (4, 32, 4096, 128), attention("")),
    Problem("attention", (4, 32, 4096, 64), attention("-D D=64 -D BM=192")),
    Problem("attention_causal", (4, 32, 4096, 128), attention("-D CAUSAL=True")),
    Problem("attention_causal", (1, 16, 16384, 128), attention("-D CAUSAL=True")),
    Problem("backward_causal", (4, 32, 4096, 128),
            library("attention", "attention_delta,attention_backward,attention_finish", "-D CAUSAL=True")),
    Problem("conv3x3", (128, 56, 64), conv((8, 8, 8, 64), (4, 8, 8, 64))),
    Problem("conv3x3", (128, 28, 128), conv((8, 4, 4, 128), (16, 4, 4, 128))),
    Problem("conv3x3", (128, 14, 256), conv((1, 14, 14, 128))),
    Problem("cumsum", (32768, 4096), library("rows", "row_cumsum", "", "--warps 4", "--warps 8")),
    Problem("argmax", (32768, 4096), library("rows", "row_argmax", "", "--warps 2", "--warps 8")),
    Problem("sort", (65536, 1024), library("rows", "row_sort", "", "--warps 1", "--warps 2")),
    Problem("topk", (65536, 1024, 8), library("rows", "row_topk", "", "--warps 1", "--warps 2")),
    Problem("histogram", (1 << 26, 256), library("indexing", "count_values", "", "-D BLOCK=8192 --warps 8")),
    Problem("dropout", (1 << 26,), library("elementwise", "dropout", "", "-D BLOCK=2048")),
    Problem("embedding", (65536, 1024, 262144), library("indexing", "embedding", "", "-D ROWS=1", "-D ROWS=8")),
    Problem("scatter_add", (16384, 256, 262144), library("indexing", "scatter_add", "", "-D ROWS=2", "-D ROWS=16")),
    unseen("linear_gelu", (8192, 8192, 2048), "-D BN=128", "-D BM=256 -D BN=128"),
    unseen("experts", (8192, 8, 4096, 2048), "-D BN=128", "-D BM=64"),
    unseen("int4", (16, 28672, 8192), "-D BN=32", "-D BN=128"),
    unseen("window", (64, 8192, 64, 1024), "-D BN=64", "-D BM=64 -D BN=64"),
    unseen("add_rms_norm", (32768, 4096), "--warps 8", "--warps 16"),
    unseen("cross_entropy", (8192, 32000), "-D BLOCK=8192", "-D BLOCK=32768"),
]
