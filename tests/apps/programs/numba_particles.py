"""The pull between 4096 bodies, by one function as Numba's kernel or in its parallel loop."""

import math

import numba
import numpy as np
import steady
from numba import float32

COUNT = 4096
x, y = np.random.default_rng(1).random((2, COUNT), np.float32)


def pull_on(body, x, y):
    total = float32(0)
    for other in range(x.size):
        dx, dy = x[other] - x[body], y[other] - y[body]
        square = dx * dx + dy * dy + float32(0.01)
        total += dx / (square * math.sqrt(square))
    return total


def on_cuda():
    from numba import cuda

    pull, arrays = cuda.jit(pull_on), [cuda.to_device(each) for each in (x, y, x)]

    @cuda.jit
    def kernel(x, y, pulls):
        pulls[cuda.grid(1)] = pull(cuda.grid(1), x, y)

    def step():
        kernel[COUNT // 32, 32](*arrays)
        return arrays[-1].copy_to_host()

    return step


def on_cpu():
    pull = numba.njit(pull_on, error_model="numpy")

    @numba.njit(parallel=True)
    def loop(x, y):
        pulls = np.empty_like(x)
        for body in numba.prange(x.size):
            pulls[body] = pull(body, x, y)
        return pulls

    return lambda: loop(x, y)


step = on_cuda() if steady.ON_CUDA else on_cpu()
steady.report_result(step()[:8])
steady.report_rate(step, COUNT**2 / 1e6, "Mpairs/s")
