"""Holds CuPy to numpy. Its arguments name the groups of checks, and it prints each that fails."""

import sys

import cupy as cp
import numpy as np

random = np.random.default_rng(1)
INPUTS = {
    "x": random.standard_normal((67, 129), np.float32),
    "y": random.uniform(0.5, 2, (129, 45)),
    "long": random.standard_normal(100_003),
    "whole": random.integers(-1000, 1000, 20_011, np.int32),
    "rows": random.integers(0, 67, 200),
}

# Each is evaluated twice, with `xp` as either library.
EXPRESSIONS = {
    "sample": [
        "xp.exp(x[:3, :40]) * 2",
        "x[:5].sum(axis=1)",
        "x[rows[:9], :8]",
    ],
    "element-wise": [
        "xp.tanh(x) * 2 + xp.sqrt(abs(x))",
        "xp.log(y) ** 2 - xp.arctan2(y, 1 - y) + y ** y",
        "xp.where(x > 0, x, x[0] / 3).T[::2]",
        "(whole // 7 ^ whole % 5 << 3).astype(xp.int8)",
        "(x.astype(xp.float16) * xp.float16(1.5)).astype(xp.float32)",
        "xp.exp(x + 1j * x[::-1]) / (2 - 1j)",
        "xp.clip(xp.rint(long * 100), -50, 50).astype(xp.int64)",
        "xp.linspace(0, 1, 1001) + xp.arange(1001)",
    ],
    "reductions": [
        "long.sum()",
        "xp.stack([long.min(), long.max(), long.std()])",
        "x.sum(axis=0)",
        "x.mean(axis=1)",
        "x.argmax(axis=1)",
        "whole.argmin()",
        "(x > 3).any(axis=0)",
        "xp.cumsum(whole)",
        "xp.cumprod(y, axis=1)",
        "xp.bincount(rows)",
        "xp.histogram(long, 16, (-4, 4))[0]",
        "xp.linalg.norm(x)",
    ],
    "sorting": [
        "xp.sort(long)",
        "xp.argsort(whole, kind='stable')",
        "xp.sort(x, axis=1)",
        "xp.unique(whole)",
        "xp.searchsorted(xp.sort(long), y)",
        "xp.lexsort(xp.stack([whole % 7, whole % 3]))",
        "xp.partition(long, 5)[5]",
        "xp.median(x, axis=0)",
    ],
    "indexing": [
        "x[rows]",
        "x[rows, rows + 5]",
        "long[long > 1]",
        "xp.stack(xp.nonzero(x > 2))",
        "xp.take_along_axis(x, x.argsort(axis=1)[:, :3], 1)",
        "xp.concatenate([x, x[::-1]], axis=1)",
        "xp.pad(xp.roll(x, 3, 1), 2, 'reflect')",
        "xp.triu(xp.tile(x[:9, :9], (2, 3)))",
        "(xp.add.at(x, rows, 1), x)[1]",
        "(x.__setitem__(x < 0, 7), x)[1]",
    ],
    "products": [
        "x @ x.T",
        "x.astype(float) @ y",
        "y.T @ y[:, 0]",
        "xp.dot(long, long)",
        "x.reshape(67, 3, 43) @ x.reshape(67, 43, 3)",
        "(y + 1j).T @ (y - 2j)",
        "whole[:400].reshape(20, 20) @ whole[400:800].reshape(20, 20)",
        "xp.einsum('ij,jk->ki', x, y)",
        "xp.outer(x[0], x[1])",
    ],
}

REVERSE = """
template <class T> __global__ void reverse(T* values) {
    extern __shared__ char bytes[];
    T* tile = (T*)bytes;
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}"""
ROTATE = """
#include <cooperative_groups.h>
extern "C" __global__ void rotate(int* values) {
    auto grid = cooperative_groups::this_grid();
    int next = values[(grid.thread_rank() + 40) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
}"""


def raw_kernels():
    values = cp.arange(96.0)
    module = cp.RawModule(code=REVERSE, name_expressions=["reverse<double>"])
    module.get_function("reverse<double>")((1,), (96,), (values,), shared_mem=values.nbytes)
    yield "a template", values, np.arange(96.0)[::-1]

    values = cp.arange(64, dtype=cp.int32)
    linked = cp.RawKernel(ROTATE, "rotate", ("-rdc=true",), enable_cooperative_groups=True)
    linked((2,), (32,), (values,))
    yield "a kernel linked with cudadevrt", values, np.roll(np.arange(64, dtype=np.int32), -40)

    host = INPUTS["x"]
    x = cp.asarray(host)
    gap = cp.ElementwiseKernel("T a, T b", "T c", "c = (a - b) * (a - b)", "gap")
    yield "ElementwiseKernel", gap(x, x[0]), (host - host[0]) ** 2
    norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "length")
    yield "ReductionKernel", norm(x, axis=1), np.linalg.norm(host, axis=1)
    fused = cp.fuse(kernel_name="fused")(lambda a: cp.sum(a * a + 1))
    yield "fuse", fused(x), np.sum(host * host + 1)


def random_numbers():
    """The two libraries have different sequences, so their distributions are compared."""
    shares = [0.1, 0.3, 0.5, 0.7, 0.9]
    draws = {"uniform": (-1, 1), "standard_normal": (), "exponential": (2.0,), "gamma": (2.5,)}
    for source in (cp.random.RandomState, cp.random.default_rng):
        for name, parameters in draws.items():
            first, again = (getattr(source(7), name)(*parameters, size=50_000) for _ in range(2))
            yield f"{source.__name__}.{name} repeats", first, again.get()
            marks = np.quantile(getattr(random, name)(*parameters, size=500_000), shares)
            below = (first.get()[:, None] < marks).mean(axis=0)
            yield f"{source.__name__}.{name}", cp.asarray(below.round(1)), np.array(shares)
    yield "permutation", cp.sort(cp.random.permutation(1000)), np.arange(1000)


def evaluate(text, xp):
    return eval(text, {"xp": xp, **{name: xp.array(INPUTS[name]) for name in INPUTS}})


def checks(group):
    if group in EXPRESSIONS:
        return ((text, evaluate(text, cp), evaluate(text, np)) for text in EXPRESSIONS[group])
    return {"raw-kernels": raw_kernels, "random": random_numbers}[group]()


def agree(actual, expected):
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    tolerance = 200 * np.finfo(actual.dtype).eps if actual.dtype.kind in "fc" else 0
    return np.allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


if __name__ == "__main__":
    results = [(name, a.get(), b) for group in sys.argv[1:] for name, a, b in checks(group)]
    failures = [result for result in results if not agree(*result[1:])]
    for name, actual, expected in failures:
        print(f"{name}: {actual!r} instead of {expected!r}")
    print(f"{len(results) - len(failures)} of {len(results)} agree")
    sys.exit(bool(failures))
