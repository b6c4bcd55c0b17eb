"""Runs PTX on libtric-sim.so, as any program would through the CUDA driver's interface."""

import ctypes as c
import re

import numpy as np


class Failure(Exception):
    pass


class Device:
    def __init__(self, library):
        self.driver = c.CDLL(library)
        context = c.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", c.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name, *arguments):
        if status := getattr(self.driver, name)(*arguments):
            raise Failure(f"{name} gave {status}")

    def upload(self, array):
        address, size = c.c_uint64(), c.c_size_t(array.nbytes)
        self.call("cuMemAlloc_v2", c.byref(address), size)
        self.call("cuMemcpyHtoD_v2", address, np.ascontiguousarray(array).tobytes(), size)
        return address

    def download(self, address, shape, dtype):
        array = np.empty(shape, dtype)
        self.call("cuMemcpyDtoH_v2", array.ctypes, address, c.c_size_t(array.nbytes))
        return array

    def tensor_map(self, address, sizes, strides, box):
        """Of bf16, with the 128-byte swizzle. The innermost axis comes first."""
        room = (c.c_char * 192)()
        result = (c.c_char * 128).from_buffer(room, -c.addressof(room) % 64)
        rank = len(sizes)
        self.call(
            "cuTensorMapEncodeTiled", result, 9, rank, address, (c.c_uint64 * rank)(*sizes),
            (c.c_uint64 * rank)(*strides), (c.c_uint32 * rank)(*box),
            (c.c_uint32 * rank)(*[1] * rank), 0, 3, 0, 0,
        )  # fmt: skip
        return result

    def launch(self, ptx, pattern, blocks, threads, arguments, shared=0, cluster=1):
        """Runs the kernel whose name contains `pattern`."""
        library, kernel = c.c_void_p(), c.c_void_p()
        name = re.search(rf"\.entry (\w*{pattern}\w*)", ptx).group(1)
        self.call("cuLibraryLoadData", c.byref(library), ptx.encode(), None, None, 0, None, None, 0)
        self.call("cuLibraryGetKernel", c.byref(kernel), library, name.encode())
        self.call("cuKernelSetAttribute", 8, shared, kernel, 0)
        attribute = (c.c_uint32 * 18)(4, 0, cluster, 1, 1)
        config = Config((blocks, 1, 1, threads, 1, 1, shared), None, c.addressof(attribute), 1)
        values = [c.c_int(x) if isinstance(x, int) else x for x in arguments]
        pointers = (c.c_void_p * len(values))(*map(c.addressof, values))
        self.call("cuLaunchKernelEx", c.byref(config), kernel, pointers, None)
        self.call("cuLibraryUnload", library)


class Config(c.Structure):
    _fields_ = [
        ("shape", c.c_uint32 * 7),
        ("stream", c.c_void_p),
        ("attributes", c.c_void_p),
        ("count", c.c_uint32),
    ]


def to_bf16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bf16(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)
