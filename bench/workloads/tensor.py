"""Kernels for tensor cores. OpenCL has nothing like those, so they have no twins."""

import numpy as np

from bench.workloads.parts import Array, Launch, Result, Workloads, floats, integers

workload = Workloads()


def _product(a: Array, b: Array, result: type[np.generic]) -> list[Launch]:
    n = len(a)
    c = Result((a.astype(float) @ b.astype(float).T).astype(result))
    return [Launch((n // 16, n // 64), (32, 4), (a, b, c, n))]


@workload
def tensor_half(scale: int) -> list[Launch]:
    a, b = floats(1, 2, 512 * scale, 512 * scale).astype(np.float16)
    return _product(a, b, np.float32)


@workload
def tensor_byte(scale: int) -> list[Launch]:
    a, b = integers(1, 256, np.int8, 2, 512 * scale, 512 * scale)
    return _product(a, b, np.int32)
