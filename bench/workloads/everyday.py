"""The kernels that every benchmark runs, on the CPU and on GPUs."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.workloads.parts import Launch, Result, Workloads, floats, integers, line, square

workload = Workloads()


@workload
def saxpy(scale: int) -> list[Launch]:
    n = scale**2 << 23
    x, y = floats(1, n), floats(2, n)
    return [line(n // 256, x, y, Result(2.5 * x + y), 2.5, n)]


@workload
def grayscale(scale: int) -> list[Launch]:
    n = 2048 * scale
    rgb = integers(1, 256, np.uint8, n, n, 3)
    gray = (rgb @ np.array([77, 150, 29]) >> 8).astype(np.uint8)
    return [square(n, rgb, Result(gray), n, n)]


@workload
def matmul_naive(scale: int) -> list[Launch]:
    n = 576 * scale
    a, b = floats(1, n, n), floats(2, n, n)
    return [square(n, a, b, Result(a @ b), n)]


@workload
def matmul_tiled(scale: int) -> list[Launch]:
    return matmul_naive(scale)


@workload
def transpose(scale: int) -> list[Launch]:
    n = 2560 * scale
    matrix = floats(1, n, n)
    return [Launch((n // 32, n // 32), (32, 8), (matrix, Result(matrix.T), n))]


@workload
def stencil(scale: int) -> list[Launch]:
    n = 2048 * scale
    grid, out = floats(1, n, n), np.zeros((n, n), np.float32)
    sides = grid[1:-1, :-2] + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1]
    out[1:-1, 1:-1] = 0.2 * (grid[1:-1, 1:-1] + sides)
    return [square(n, grid, Result(out), n)]


@workload
def convolution(scale: int) -> list[Launch]:
    n = 1024 * scale
    image, weights = floats(1, n, n), floats(2, 7, 7)
    out = np.einsum("yxij,ij->yx", sliding_window_view(np.pad(image, 3), (7, 7)), weights)
    return [square(n, image, weights, Result(out), n)]


@workload
def reduction(scale: int) -> list[Launch]:
    blocks = scale**2 << 14
    values = floats(1, blocks, 512)
    return [line(blocks, values, Result(values.sum(axis=1)), values.size)]


@workload
def dot_product(scale: int) -> list[Launch]:
    blocks = 1000 * scale**2
    x, y = floats(1, 32, blocks, 256), floats(2, 32, blocks, 256)
    return [line(blocks, x, y, Result((x * y).sum(axis=(0, 2))), x.size)]


@workload
def scan(scale: int) -> list[Launch]:
    blocks = scale**2 << 13
    values = integers(1, 1000, np.int32, blocks, 256)
    return [line(blocks, values, Result(values.cumsum(axis=1, dtype=np.int32)))]


@workload
def histogram(scale: int) -> list[Launch]:
    values = integers(1, 256, np.uint8, scale**2 << 22)
    bins = np.bincount(values).astype(np.uint32)
    return [line(120 * scale**2, values, Result(bins, initial=np.zeros_like(bins)), values.size)]


@workload
def nbody(scale: int) -> list[Launch]:
    n = 4096 * scale
    bodies = floats(1, n, 4)
    accelerations = np.empty((n, 3), np.float32)
    for i, position in enumerate(bodies[:, :3].astype(float)):
        offsets = bodies[:, :3] - position
        accelerations[i] = bodies[:, 3] * ((offsets**2).sum(axis=1) + 0.01) ** -1.5 @ offsets
    return [line(n // 256, bodies, Result(accelerations), n)]


@workload
def black_scholes(scale: int) -> list[Launch]:
    n, rate, volatility = scale**2 << 21, 0.02, 0.3
    spot, strike, years = 5 + 25 * floats(1, n), 1 + 99 * floats(2, n), 0.25 + 9 * floats(3, n)
    normal_cdf = np.vectorize(lambda d: math.erfc(-d / math.sqrt(2)) / 2)
    spread = volatility * np.sqrt(years)
    d = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    call = spot * normal_cdf(d) - strike * np.exp(-rate * years) * normal_cdf(d - spread)
    prices = Result(call.astype(np.float32))
    return [line(n // 256, spot, strike, years, prices, rate, volatility, n)]


@workload
def mandelbrot(scale: int) -> list[Launch]:
    n, limit = 1024 * scale, 256
    axis = np.arange(n) * 3 / n
    c = ((axis - 2) + 1j * (axis[:, None] - 1.5)).ravel()
    z, inside, counts = np.zeros_like(c), np.arange(n * n), np.zeros(n * n, np.int32)
    for _ in range(limit):
        counts[inside] += 1
        z = z * z + c[inside]
        stays = np.abs(z) <= 2
        z, inside = z[stays], inside[stays]
    return [square(n, Result(counts, wrong_share=0.002), n, limit)]


@workload
def spmv(scale: int) -> list[Launch]:
    rows = scale**2 << 18
    lengths = 1 + integers(1, 31, np.int32, rows)
    starts = np.concatenate(([0], lengths.cumsum())).astype(np.int32)
    near_diagonal = np.repeat(np.arange(rows), lengths) + integers(2, 4096, np.int32, starts[-1])
    columns = (near_diagonal % rows).astype(np.int32)
    values, x = floats(3, starts[-1]), floats(4, rows)
    y = np.add.reduceat(values * x[columns], starts[:-1])
    return [line(rows // 256, starts, columns, values, x, Result(y), rows)]


@workload
def bitonic_sort(scale: int) -> list[Launch]:
    levels = 18 + 2 * (scale - 1).bit_length()
    keys = integers(1, 1 << 32, np.uint32, 1 << levels)
    result = Result(np.sort(keys), initial=keys)
    return [
        line(keys.size // 256, result, 2 << level, 1 << step)
        for level in range(levels)
        for step in range(level, -1, -1)
    ]


@workload
def hashing(scale: int) -> list[Launch]:
    n, rounds = scale**2 << 20, 64
    keys = hashes = integers(1, 1 << 32, np.uint32, n)
    for number in range(rounds):
        hashes = (hashes ^ hashes >> 16) * 0x85EBCA6B
        hashes = (hashes << 13 | hashes >> 19) * 5 + number
    return [line(n // 256, keys, Result(hashes), rounds, n)]


@workload
def softmax(scale: int) -> list[Launch]:
    rows, columns = 4096 * scale**2, 1000
    logits = 8 * floats(1, rows, columns)
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    result = Result(powers / powers.sum(axis=1, keepdims=True))
    return [line(rows, logits, result, columns, threads=128)]


@workload
def kmeans(scale: int) -> list[Launch]:
    n, clusters, features = 100_000 * scale**2, 32, 16
    # Whole numbers keep the distances exact, and so the ties.
    points = np.floor(256 * floats(1, features, n))
    centres = np.floor(256 * floats(2, clusters, features))
    distances = [((points - centre[:, None]) ** 2).sum(axis=0) for centre in centres]
    nearest = Result(np.argmin(distances, axis=0).astype(np.int32))
    return [line(math.ceil(n / 256), points, centres, nearest, n, clusters, features)]
