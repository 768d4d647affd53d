"""More kinds of kernel that the CPU's compiler was tuned on, most in sizes that fit no block."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.workloads.parts import Launch, Result, Workloads, covering, floats, integers, square

workload = Workloads()


@workload
def stencil_3d(scale: int) -> list[Launch]:
    nx, ny, nz = 203 * scale, 150 * scale, 101
    cells = floats(1, nz, ny, nx)
    around = sum(np.roll(cells, step, axis) for step in (-1, 1) for axis in range(3))
    out, inner = np.zeros_like(cells), (slice(1, -1),) * 3
    out[inner] = (0.4 * cells + 0.1 * around)[inner]
    return [covering((nx, ny, nz), (8, 8, 4), cells, Result(out), nx, ny, nz)]


@workload
def half_gelu(scale: int) -> list[Launch]:
    rows, columns = 1001 * scale**2, 3072
    values = (8 * floats(1, rows, columns) - 4).astype(np.float16)
    bias = floats(2, columns).astype(np.float16)
    x = values.astype(float) + bias
    out = Result((x / 2 * (1 + np.tanh(0.79788456 * (x + 0.044715 * x**3)))).astype(np.float16))
    return [covering((x.size,), (256,), values, bias, out, columns, x.size)]


@workload
def median(scale: int) -> list[Launch]:
    width, height = 1921 * scale, 1081 * scale
    image = integers(1, 256, np.uint8, height, width)
    windows = sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
    out = Result(np.median(windows, axis=(2, 3)).astype(np.uint8))
    return [covering((width, height), (32, 8), image, out, width, height)]


@workload
def graph_search(scale: int) -> list[Launch]:
    n = 300_007 * scale**2
    degrees = 1 + integers(1, 11, np.int32, n)
    starts = np.concatenate(([0], degrees.cumsum())).astype(np.int32)
    sources, targets = np.repeat(np.arange(n), degrees), integers(2, n, np.int32, starts[-1])
    initial = np.where(np.arange(n), -1, 0).astype(np.int32)
    levels, depth = initial.copy(), 0
    while (reached := targets[levels[sources] == depth]).size:
        depth += 1
        levels[reached[levels[reached] < 0]] = depth
    out = Result(levels, initial)
    return [covering((n,), (256,), starts, targets, out, level, n) for level in range(depth)]


@workload
def particles(scale: int) -> list[Launch]:
    n, step = 1_000_003 * scale**2, 0.125
    before = np.floor(64 * floats(1, n, 6)) / 32 - 1  # Coarse, so that none lands right on 0.
    after = before.copy()
    after[:, 5] -= 9.8 * step
    after[:, :3] += after[:, 3:] * step
    after[after[:, 2] < 0, 5] *= -0.5
    return [covering((n,), (128,), before, Result(after), step, n)]


@workload
def matrix_vector(scale: int) -> list[Launch]:
    n = 2001 * scale
    matrix, x = floats(1, n, n), floats(2, n)
    return [covering((n,), (128,), matrix, x, Result(matrix @ x), n)]


@workload
def blur_tiled(scale: int) -> list[Launch]:
    n = 1500 * scale
    image = floats(1, n, n)
    out = sliding_window_view(np.pad(image, 2), (5, 5)).mean(axis=(2, 3))
    return [square(n, image, Result(out), n)]
