"""Algorithms of public GPU benchmarks, written when the compiler's tuning was over."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.workloads.parts import Launch, Result, Workloads, covering, floats, integers, line

workload = Workloads()

# Rodinia


@workload
def hotspot(scale: int) -> list[Launch]:
    n = 1024 * scale
    heat, power = floats(1, 2, n, n)
    edged = np.pad(heat, 1, "edge")
    around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    out = Result(heat + 0.1 * (power + around - 4 * heat + 0.01 * (80 - heat)))
    return [Launch((math.ceil(n / 14),) * 2, (16, 16), (heat, power, out, n))]


@workload
def needleman_wunsch(scale: int) -> list[Launch]:
    tiles = 32 * scale
    n = 32 * tiles + 1
    matches, gaps = integers(1, 15, np.int32, n, n) - 7, 10 * np.arange(n, dtype=np.int32)
    initial = np.zeros((n, n), np.int32)
    initial[0] = initial[:, 0] = -gaps
    scores = initial.copy()
    for above, row, gains in zip(scores, scores[1:], matches[1:], strict=False):
        row[1:] = np.maximum(above[:-1] + gains[1:], above[1:] - 10)
        row[:] = np.maximum.accumulate(row + gaps) - gaps
    out, firsts = Result(scores, initial), [max(0, d - tiles + 1) for d in range(2 * tiles - 1)]
    return [
        line(diagonal + 1 - 2 * first, matches, out, n, diagonal, first, threads=32)
        for diagonal, first in enumerate(firsts)
    ]


@workload
def nearest_neighbour(scale: int) -> list[Launch]:
    n = 2_000_000 * scale**2
    places = 90 * floats(1, n, 2)
    out = Result(np.hypot(30 - places[:, 0], 60 - places[:, 1]))
    return [covering((n,), (1024,), places, out, 30.0, 60.0, n)]


@workload
def lu_update(scale: int) -> list[Launch]:
    n = 1536 * scale
    initial = floats(1, n, n)
    matrix = initial.copy()
    matrix[16:, 16:] -= initial[16:, :16] @ initial[:16, 16:]
    return [covering((n - 16, n - 16), (16, 16), Result(matrix, initial), n)]


@workload
def euler_flux(scale: int) -> list[Launch]:
    n = 193_536 * scale**2
    neighbours = np.arange(n, dtype=np.int32) + integers(1, 2000, np.int32, 4, n) - 1000
    neighbours[(neighbours >= n) | (floats(2, 4, n) < 0.02)] = -1
    normals, state = floats(3, 4, n), 1 + floats(4, 3, n)
    (density, momentum, energy), inside = state, neighbours >= 0
    pace = momentum / density + np.sqrt(energy / density)
    smoothing = -0.1 * normals * (pace + pace[neighbours])
    mass = (
        smoothing * (density - density[neighbours])
        + normals * (momentum + momentum[neighbours]) / 2
    )
    force = np.where(inside, smoothing * (momentum - momentum[neighbours]), normals * energy)
    flux = Result(np.array([mass * inside, force]).sum(axis=1))
    return [covering((n,), (192,), neighbours, normals, state, flux, n)]


# Parboil


@workload
def cutoff_potential(scale: int) -> list[Launch]:
    side, cutoff = 48 * scale, 144.0
    atoms = np.floor(side * floats(1, 128, 4)) + 0.5
    z, y, x = np.indices((side,) * 3, np.float32)
    potentials = np.zeros_like(x)
    for atom in atoms:
        square = (atom[0] - x) ** 2 + (atom[1] - y) ** 2 + (atom[2] - z) ** 2
        potentials += atom[3] / np.sqrt(square) * np.maximum(1 - square / cutoff, 0) ** 2
    return [covering((side,) * 3, (8, 8, 2), atoms, Result(potentials), cutoff, side)]


@workload
def angular_correlation(scale: int) -> list[Launch]:
    n = 1024 * scale
    points = np.floor(64 * floats(1, 3, n)) / 64  # Coarse, so that the products are exact.
    edges = np.linspace(0, 1.5, 20, dtype=np.float32) ** 2
    bins = np.searchsorted(edges, points.T @ points, "right").reshape(n // 256, -1) - 1
    counts = np.array([np.bincount(block, minlength=20) for block in bins], np.int32)
    return [line(n // 256, points, edges, Result(counts), n)]


# SHOC


@workload
def ellpack(scale: int) -> list[Launch]:
    rows, longest = 100_000 * scale**2, 32
    lengths = 16 + integers(1, 17, np.int32, rows)
    columns = (np.arange(rows, dtype=np.int32) + integers(2, 4096, np.int32, longest, rows)) % rows
    values, x = floats(3, longest, rows), floats(4, rows)
    y = (values * x[columns] * (np.arange(longest)[:, None] < lengths)).sum(axis=0)
    return [covering((rows,), (128,), values, columns, lengths, x, Result(y), rows)]


@workload
def radix_count(scale: int) -> list[Launch]:
    blocks, each = 64 * scale**2, 32768
    keys = integers(1, 1 << 32, np.uint32, blocks, each)
    totals = np.array([np.bincount(block >> 8 & 15) for block in keys], np.int32)
    return [line(blocks, keys, Result(totals), 8, each)]


@workload
def fft_pass(scale: int) -> list[Launch]:
    pairs, span = scale**2 << 19, 256
    signal = floats(1, 2, pairs // span, span, 2)
    a, b = signal.view(np.complex64)[..., 0]
    turned = b * np.exp(-1j * np.pi * np.arange(span) / span)
    out = np.stack([a + turned, a - turned], axis=1).astype(np.complex64).view(np.float32)
    return [line(pairs // 256, signal, Result(out), span, pairs)]


# PolyBench


@workload
def covariance(scale: int) -> list[Launch]:
    features, samples = 1024 * scale, 64
    data = floats(1, samples, features) - 0.5
    return [covering((features,), (256,), data, Result(data.T @ data), features, samples)]


@workload
def atax(scale: int) -> list[Launch]:
    rows, columns = 1900 * scale, 2100 * scale
    matrix, x = floats(1, rows, columns), floats(2, rows)
    return [covering((columns,), (256,), matrix, x, Result(x @ matrix), rows, columns)]


@workload
def rank_update(scale: int) -> list[Launch]:
    n = 2000 * scale
    (u, v), initial = floats(1, 2, 2, n), floats(2, n, n)
    return [covering((n, n), (32, 8), u, v, Result(initial + u.T @ v, initial), n)]


# HeCBench


@workload
def binomial(scale: int) -> list[Launch]:
    options, steps, strike, rise, up, down = 256 * scale**2, 255, 20.0, 0.02, 0.499, 0.5
    spots, rises = 5 + 25 * floats(1, options), np.arange(steps + 1)
    payoffs = np.maximum(np.outer(spots, np.exp(rise * (2 * rises - steps))) - strike, 0)
    weights = [math.comb(steps, k) * up**k * down ** (steps - k) for k in range(steps + 1)]
    prices = Result((payoffs @ weights).astype(np.float32))
    return [line(options, spots, prices, strike, rise, up, down)]


@workload
def dct(scale: int) -> list[Launch]:
    n = 1024 * scale
    basis = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8).astype(np.float32) / 2
    image = floats(1, n // 8, 8, n // 8, 8)
    out = np.einsum("ui,aibj,vj->aubv", basis, image, basis, optimize=True)
    return [covering((n, n), (8, 8), image, basis, Result(out), n)]


@workload
def haar(scale: int) -> list[Launch]:
    signals = floats(1, 4096 * scale**2, 512)
    out, root = signals.copy(), math.sqrt(0.5)
    for count in (256 >> level for level in range(9)):
        even, odd = out[:, : 2 * count : 2], out[:, 1 : 2 * count : 2]
        out[:, : 2 * count] = np.hstack([(even + odd) * root, (even - odd) * root])
    return [line(len(signals), signals, Result(out))]


@workload
def layer_norm(scale: int) -> list[Launch]:
    rows, columns = 4096 * scale**2, 768
    values, gains = floats(1, rows, columns), floats(2, columns)
    centred = values - values.mean(axis=1, keepdims=True)
    out = Result(centred / np.sqrt(values.var(axis=1, keepdims=True) + 1e-5) * gains)
    return [line(rows, values, gains, out, columns)]


@workload
def adam(scale: int) -> list[Launch]:
    n, rate = 2_000_000 * scale**2, 0.01
    gradients, weights, means, squares = 0.1 + floats(1, 4, n)
    mean, square = 0.9 * means + 0.1 * gradients, 0.999 * squares + 0.001 * gradients**2
    stepped = Result(weights - rate * mean / (np.sqrt(square) + 1e-8), weights)
    return [line(1024, gradients, stepped, Result(mean, means), Result(square, squares), rate, n)]


@workload
def sobel(scale: int) -> list[Launch]:
    width, height = 3840 * scale, 2160 * scale
    image, out = integers(1, 256, np.uint8, height, width), np.zeros((height, width), np.uint8)
    windows, weights = sliding_window_view(image, (3, 3)), np.outer([1, 2, 1], [-1, 0, 1])
    slopes = (np.abs(np.einsum("yxij,ij->yx", windows, each)) for each in (weights, weights.T))
    out[1:-1, 1:-1] = np.minimum(255, sum(slopes) // 4)
    return [covering((width, height), (16, 16), image, Result(out), width, height)]


@workload
def max_pool(scale: int) -> list[Launch]:
    planes, side, pooled = 256 * scale**2, 112, 56
    values = floats(1, planes, side, side)
    windows = sliding_window_view(np.pad(values, ((0, 0), (0, 1), (0, 1))), (3, 3), (1, 2))
    out = windows[:, ::2, ::2].max(axis=(3, 4))
    return [covering((out.size,), (512,), values, Result(out), side, pooled, out.size)]
