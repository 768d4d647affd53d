"""An element-wise chain or reductions on 16 million floats, with CuPy or with numpy."""

import sys

import numpy as np
import steady

if steady.ON_CUDA:
    import cupy as xp
else:
    xp = np

COUNT = 1 << 24
x, y = xp.asarray(np.random.default_rng(1).random((2, COUNT), np.float32))


def chain():
    return [float((xp.sqrt(x * x + y * y) * xp.exp(-x) + 1)[-1])]


def reductions():
    table = x.reshape(4096, -1)
    totals = x.sum(), x.max(), table.sum(axis=0)[-1], table.max(axis=1)[-1]
    return list(map(float, totals))


step = reductions if "reductions" in sys.argv else chain
steady.report_result(step())
steady.report_rate(step, COUNT / 1e6, "Melements/s")
