"""Measures cuBLAS and cuRAND on the CPU back end, beside numpy on the same cores.

With the argument `cuda` it prints only the libraries' own seconds, for whatever device it finds.
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tests.support.commands import ZLUDA_RUN, assert_passed, run
from tests.support.toolkit import ROOT

Step = Callable[[], Any]

_SECONDS = 0.4
_F32, _F64, _F16, _I8, _I32, _BF16 = 0, 1, 2, 3, 10, 14
_COMPUTE = {_F32: 68, _F64: 70, _I32: 72}
_NUMBERS = {_F32: np.float32, _F64: np.float64, _I32: np.int32, _F16: np.float16, _I8: np.int8}
_LONG = 1 << 24


class Case(NamedTuple):
    title: str
    operations: float
    ours: Callable[[], Step]
    numpy: Callable[[], Step]


@cache
def library(name: str) -> Any:
    return ctypes.CDLL(name)


@cache
def handle() -> ctypes.c_void_p:
    made = ctypes.c_void_p()
    require(library("libcublas.so.13").cublasCreate_v2(ctypes.byref(made)))
    return made


def require(status: int) -> None:
    if status:
        raise RuntimeError(f"a call failed with status {status}")


def sample(element: int, *shape: int) -> NDArray[Any]:
    numbers = np.random.default_rng(1).integers(-3, 4, shape).astype(np.float32)
    if element == _BF16:
        return (numbers.view(np.uint32) >> 16).astype(np.uint16)
    return numbers.astype(_NUMBERS[element])


def on_device(array: NDArray[Any]) -> ctypes.c_void_p:
    runtime, pointer = library("libcudart.so.13"), ctypes.c_void_p()
    require(runtime.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(array.nbytes)))
    require(runtime.cudaMemcpy(pointer, array.ctypes, ctypes.c_size_t(array.nbytes), 1))
    return pointer


def product(title: str, m: int, n: int, k: int, element: int = _F32, batches: int = 1) -> Case:
    """numpy has no quick product of narrow types, so it is given floats instead."""
    scale = {_F64: _F64, _I8: _I32}.get(element, _F32)
    result, peer = _I32 if element == _I8 else element, _F64 if element == _F64 else _F32

    def ours() -> Step:
        a, b = on_device(sample(element, batches, m, k)), on_device(sample(element, batches, n, k))
        c, wide = on_device(sample(result, batches, n, m)), ctypes.c_int64
        one, zero = (np.array(value, _NUMBERS[scale]).ctypes for value in (1, 0))
        return partial(
            library("libcublas.so.13").cublasGemmStridedBatchedEx,
            *(handle(), 1, 0, m, n, k, one, a, element, k, wide(m * k), b, element, k, wide(k * n)),
            *(zero, c, result, m, wide(m * n), batches, _COMPUTE[scale], -1),
        )

    def numpy() -> Step:
        a, b = sample(peer, batches, m, k), sample(peer, batches, n, k)
        return partial(np.matmul, b, a.mT, out=sample(peer, batches, n, m))

    return Case(title, 2 * m * n * k * batches, ours, numpy)


def our_dot() -> Step:
    x, y = on_device(sample(_F32, _LONG)), on_device(sample(_F32, _LONG))
    result = ctypes.byref(ctypes.c_float())
    return partial(library("libcublas.so.13").cublasSdot_v2, handle(), _LONG, x, 1, y, 1, result)


def our_random(distribution: str, *shape: float) -> Step:
    rand, generator = library("libcurand.so.10"), ctypes.c_void_p()
    require(rand.curandCreateGenerator(ctypes.byref(generator), 100))
    output, count = on_device(sample(_F32, _LONG)), ctypes.c_size_t(_LONG)
    function = rand[f"curandGenerate{distribution}"]
    return partial(function, generator, output, count, *map(ctypes.c_float, shape))


def numpy_random(distribution: str) -> Step:
    function = getattr(np.random.default_rng(1), distribution)
    return partial(function, dtype=np.float32, out=sample(_F32, _LONG))


CASES = (
    *(product(f"f32 {side}³", side, side, side) for side in (8, 128, 512, 2048)),
    product("f64 1024³", 1024, 1024, 1024, _F64),
    product("f16 1024³", 1024, 1024, 1024, _F16),
    product("bf16 1024³", 1024, 1024, 1024, _BF16),
    product("int8 1024³", 1024, 1024, 1024, _I8),
    product("f32 64³, 256 batches", 64, 64, 64, batches=256),
    product("f32 4096² by a vector", 4096, 1, 4096),
    product("f16 4096² by a vector", 4096, 1, 4096, _F16),
    Case("f32 dot", 2 * _LONG, our_dot, lambda: partial(np.dot, *sample(_F32, 2, _LONG))),
    Case("uniform f32", _LONG, partial(our_random, "Uniform"), partial(numpy_random, "random")),
    Case(
        "normal f32",
        _LONG,
        partial(our_random, "Normal", 0, 1),
        partial(numpy_random, "standard_normal"),
    ),
)


def best_seconds(step: Step) -> float:
    step()
    best, end = float("inf"), time.perf_counter() + _SECONDS
    while (start := time.perf_counter()) < end:
        step()
        best = min(best, time.perf_counter() - start)
    return best


def to_its_end(call: Step) -> Step:
    wait = library("libcudart.so.13").cudaDeviceSynchronize
    return lambda: require(call() or wait())


def main() -> None:
    if sys.argv[1:] == ["cuda"]:
        print(json.dumps({case.title: best_seconds(to_its_end(case.ours())) for case in CASES}))
        return
    child = run(
        ZLUDA_RUN, "--backend", "cpu", sys.executable, "-m", __spec__.name, "cuda", cwd=ROOT
    )
    assert_passed(child)
    print("| Work | zluda, µs | numpy, µs | zluda, billions a second | Speed beside numpy |")
    print("|---|---|---|---|---|")
    for case, ours in zip(CASES, json.loads(child.stdout).values(), strict=True):
        theirs = best_seconds(case.numpy())
        times = f"{ours * 1e6:,.0f} | {theirs * 1e6:,.0f}"
        print(
            f"| {case.title} | {times} | {case.operations / ours / 1e9:.3g} | {theirs / ours:.2f} |"
        )


if __name__ == "__main__":
    main()
