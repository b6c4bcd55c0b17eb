"""Runs a kernel on arrays in host memory: on copies in the GPU's, or in the interpreter."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _compiler, _native
from ._device_array import DeviceArray
from ._errors import KernelError
from ._parameters import Parameter
from ._program import Program
from ._types import DTYPES


def view(type: str, address: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> NDArray[Any]:
    """The memory of any library's array, which must outlive the result."""
    dtype = DTYPES[type]
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {"version": 3, "data": (address, False), "typestr": f"u{dtype.itemsize}", "shape": shape,
                 "strides": tuple(stride * dtype.itemsize for stride in strides)}
    return np.asarray(SimpleNamespace(__array_interface__=interface)).view(dtype)


def run_on_gpu(kernel: Callable[..., object], parameters: list[Parameter], values: dict[str, Any]) -> None:
    copies = {each.name: DeviceArray.from_numpy(values[each.name]) for each in parameters if each.is_array}
    kernel(**(values | copies))
    for each in parameters:
        if each.is_written:
            values[each.name][...] = copies[each.name].numpy()


def interpret(program: Program, name: str, parameters: list[Parameter], values: dict[str, Any]) -> None:
    written = [each for each in parameters if each.is_written]
    with program.snapshot() as root:
        # The report was printed when the file was loaded.
        options = tuple(word for word in program.source.options if word != "--report")
        source = dataclasses.replace(program.source, kernels=(name,), options=options)
        words = ["run", *source.arguments(root), "--allow-unused-definitions", "--on", "interp"]
        for each in parameters:
            value = values[each.name]
            if each.is_array:
                np.save(file := Path(root, f"{each.index}.npy"), _storable(value, each.type))
                value = file
            words.append(f"{each.name}={value}")
        for each in written:
            words += ["--save", f"{each.name}={root}/{each.index}.out.npy"]
        done = _compiler.run(words, TRIC_SIM_SMS=str(_native.INTERPRETER_SMS))
        lines = done.stdout.splitlines(keepends=True)
        # The kernel's own output is followed by a summary of each written array.
        sys.stdout.writelines(lines if done.returncode else lines[:len(lines) - len(written)])
        if done.returncode:
            raise KernelError(done.stderr.replace(root, "").rstrip())
        with np.errstate(invalid="ignore"):
            for each in written:
                values[each.name][...] = np.load(Path(root, f"{each.index}.out.npy"))


def _storable(array: NDArray[Any], type: str) -> NDArray[Any]:
    """A .npy file has no name for these two types, and float32 holds all their values."""
    with np.errstate(invalid="ignore"):
        return np.asarray(array, np.float32 if type in ("bf16", "f8e4m3") else array.dtype, order="C")
