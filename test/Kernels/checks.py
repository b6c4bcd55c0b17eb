"""What a check of a library kernel is, and data to make one from."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "share" / "tric" / "kernels"
sys.path.append(str(ROOT / "test" / "Conformance"))

# The most that rounding to each type costs, as a share of the value. For f32 it covers a few operations.
ROUNDING = dict(bf16=2**-8, f16=2**-11, f32=2**-18, f64=2**-45)


def generator(*sizes: int) -> np.random.Generator:
    return np.random.default_rng([2026, *sizes])


def whole(rng: np.random.Generator, *shape: int, most: int = 1) -> np.ndarray:
    """Whole numbers from -most to most, whose sums of products are exact in any order."""
    return rng.integers(-most, most + 1, shape).astype(float)


def reals(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Numbers from -4 to 4 that every 16-bit float holds exactly."""
    return whole(rng, *shape, most=128) / 32


def starts_of(lengths: list[int]) -> np.ndarray:
    return np.cumsum([0, *lengths])


@dataclass
class Check:
    """An output must be exact, unless `rounded` names the type that it is rounded to.

    It may then be off by that rounding, and by `slack` times the mean size of the output, for the errors of a sum's terms.
    """

    kernel: str
    definitions: str
    arguments: dict
    expected: dict[str, np.ndarray]
    rounded: str | dict[str, str] = ""
    slack: float = 2**-16

    def describe(self) -> str:
        sizes = " ".join(f"{name}={list(value.shape) if isinstance(value, np.ndarray) else value}"
                         for name, value in self.arguments.items())
        return f"{self.kernel} {self.definitions} {sizes}"

    def difference(self, name: str, got: np.ndarray) -> str | None:
        right = np.asarray(self.expected[name], float)
        if got.shape != right.shape:
            return f"{name} has shape {got.shape}, not {right.shape}"
        rounded = self.rounded.get(name) if isinstance(self.rounded, dict) else self.rounded
        finite = abs(right[np.isfinite(right)])
        share, floor = (ROUNDING[rounded], self.slack * finite.mean()) if rounded and finite.size else (0, 0)
        if rounded == "f16":
            floor += 2**-25  # Its subnormals.
        wrong = ~np.isclose(got.astype(float), right, share, floor, equal_nan=True)
        if not wrong.any():
            return None
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        return f"{name}{list(at)} is {got[at]}, not {right[at]} ({wrong.sum()} of {wrong.size} differ)"

    def fault(self, command: list[str]) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            words = [*command, "--kernel", self.kernel, *(f"-D{each}" for each in self.definitions.split())]
            for name, value in self.arguments.items():
                if isinstance(value, np.ndarray):
                    np.save(f"{folder}/{name}.npy", value)
                    value = f"{folder}/{name}.npy"
                words.append(f"{name}={value}")
            words += [f"--save={name}={folder}/{name}.out.npy" for name in self.expected]
            try:
                done = subprocess.run(words, capture_output=True, text=True, timeout=120)
            except subprocess.TimeoutExpired:
                return "it did not end"
            if done.returncode != 0:
                return (done.stdout[:1000] + done.stderr[-1000:]).strip() or f"exit status {done.returncode}"
            differences = [self.difference(name, np.load(f"{folder}/{name}.out.npy")) for name in self.expected]
            return "; ".join(filter(None, differences))
