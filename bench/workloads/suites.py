"""Algorithms of public GPU benchmarks, on which the compiler was tuned too."""

import hashlib
import math
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.workloads.parts import Launch, Result, Workloads, covering, floats, integers, line

workload = Workloads()

# Rodinia


@workload
def srad(scale: int) -> list[Launch]:
    rows, columns, noise = 1502 * scale, 1458 * scale, 0.05
    image = 1 + floats(1, rows, columns)
    edged = np.pad(image, 1, "edge")
    sides = edged[:-2, 1:-1], edged[2:, 1:-1], edged[1:-1, :-2], edged[1:-1, 2:]
    steps = (np.array(sides) - image) / image
    laplacian = steps.sum(axis=0)
    variation = ((steps**2).sum(axis=0) / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
    out = Result(np.clip(1 / (1 + (variation - noise) / (noise * (1 + noise))), 0, 1))
    return [covering((columns, rows), (16, 16), image, out, noise, rows, columns)]


@workload
def backprop(scale: int) -> list[Launch]:
    n = 16 * 8192 * scale**2
    inputs, weights = floats(1, n + 1), floats(2, n + 1, 17)
    sums = (weights[1:, 1:] * inputs[1:, None]).reshape(-1, 16, 16).sum(axis=1)
    return [Launch((1, n // 16), (16, 16), (inputs, weights, Result(sums)))]


@workload
def pathfinder(scale: int) -> list[Launch]:
    columns, steps = 200_000 * scale**2, 20
    wall, first = integers(1, 10, np.int32, steps, columns), integers(2, 10, np.int32, columns)
    costs = first
    for row in wall:
        costs = sliding_window_view(np.pad(costs, 1, "edge"), 3).min(axis=1) + row
    return [
        line(math.ceil(columns / (256 - 2 * steps)), wall, first, Result(costs), columns, steps)
    ]


@workload
def gaussian(scale: int) -> list[Launch]:
    n, pivots = 512 * scale, range(8)
    initial = floats(1, n, n) + n * np.eye(n, dtype=np.float32)
    matrix, multipliers = initial.copy(), np.zeros_like(initial)
    for k in pivots:
        multipliers[k + 1 :, k] = matrix[k + 1 :, k] / matrix[k, k]
        matrix[k + 1 :, k:] -= np.outer(multipliers[k + 1 :, k], matrix[k, k:])
    out = Result(matrix, initial)
    return [covering((n, n), (4, 4), multipliers, out, n, k) for k in pivots]


# Parboil


@workload
def mri_q(scale: int) -> list[Launch]:
    n, count = 32768 * scale**2, 128
    samples, points = 4 * floats(1, count, 4), floats(2, 3, n)
    q = samples[:, 3] @ np.exp(2j * np.pi * samples[:, :3].astype(float) @ points)
    real, imaginary = (Result(part.astype(np.float32)) for part in (q.real, q.imag))
    return [covering((n,), (256,), samples, *points, real, imaginary, count, n)]


@workload
def lattice_boltzmann(scale: int) -> list[Launch]:
    width, height, rate = 1000 * scale, 500 * scale, 1.25
    f = 1 + floats(1, 9, height, width)
    dy, dx = (axis[:, None, None] - 1 for axis in np.divmod(np.arange(9), 3))
    density = f.sum(axis=0)
    u, v = ((f * axis).sum(axis=0) / density for axis in (dx, dy))
    weight, along = np.where(dx, 1, 4) * np.where(dy, 1, 4) / 36, 3 * (dx * u + dy * v)
    calm = weight * density * (1 + along + along**2 / 2 - 1.5 * (u**2 + v**2))
    moved = [
        np.roll(each, (q // 3 - 1, q % 3 - 1), (0, 1))
        for q, each in enumerate(f + rate * (calm - f))
    ]
    out = Result(np.array(moved, np.float32))
    return [covering((width, height), (128, 1), f, out, rate, width, height)]


@workload
def block_matching(scale: int) -> list[Launch]:
    width, height = 352 * scale, 288 * scale
    frame, reference = integers(1, 256, np.uint8, 2, height + 16, width + 16)
    differences = sliding_window_view(reference, (17, 17)).astype(np.int16)
    differences = np.abs(differences - frame[:height, :width, None, None])
    costs = differences.reshape(height // 4, 4, width // 4, 4, -1).sum(axis=(1, 3), dtype=np.uint16)
    arguments = frame, reference, Result(costs), width + 16
    return [Launch((width // 4, height // 4), (17, 17), arguments)]


# SHOC


@workload
def lennard_jones(scale: int) -> list[Launch]:
    side, count, cutoff = 28 * scale, 128, 200.0
    n = side**3
    positions = np.zeros((n, 4), np.float32)
    positions[:, :3] = np.indices((side,) * 3).reshape(3, n).T  # Whole, so that ties are exact.
    neighbours = (np.arange(n, dtype=np.int32) + 1 + integers(1, 4000, np.int32, count, n)) % n
    offsets = positions[:, :3] - positions[neighbours, :3]
    square = (offsets**2).sum(axis=2, keepdims=True)
    forces = (offsets * (square < cutoff) * (1.5 * square**-7 - 2 * square**-4)).sum(axis=0)
    out = Result(forces.astype(np.float32))
    return [covering((n,), (256,), positions, neighbours, out, cutoff, count, n)]


@workload
def md5(scale: int) -> list[Launch]:
    n = scale**2 << 20
    sines = (np.abs(np.sin(np.arange(1, 65))) * 2**32).astype(np.uint32)
    digests = b"".join(hashlib.md5(key.to_bytes(4, "little")).digest()[:4] for key in range(n))
    return [line(n // 256, sines, Result(np.frombuffer(digests, np.uint32)), n)]


# PolyBench


@workload
def floyd_warshall(scale: int) -> list[Launch]:
    n = 250 * scale
    initial = (1 + integers(1, 200, np.int32, n, n)) * (1 - np.eye(n, dtype=np.int32))
    distances = reduce(lambda d, k: np.minimum(d, d[:, k, None] + d[k]), range(n), initial)
    out = Result(distances, initial)
    return [covering((n, n), (16, 16), out, n, k) for k in range(n)]


@workload
def fdtd(scale: int) -> list[Launch]:
    rows, columns = 1000 * scale, 1200 * scale
    ex, ey, initial = floats(1, 3, rows, columns).astype(float)
    hz = initial.copy()
    hz[:-1, :-1] -= 0.7 * (np.diff(ex, axis=1)[:-1] + np.diff(ey, axis=0)[:, :-1])
    return [covering((columns, rows), (32, 8), ex, ey, Result(hz, initial), rows, columns)]


# HeCBench


@workload
def bilateral(scale: int) -> list[Launch]:
    width, height, spread, contrast = 960 * scale, 540 * scale, 0.125, 8.0
    image = floats(1, height, width)
    windows = sliding_window_view(np.pad(image, 2, "reflect"), (5, 5))
    distances = ((np.indices((5, 5)) - 2) ** 2).sum(axis=0)
    weights = np.exp(-distances * spread - (windows - image[..., None, None]) ** 2 * contrast)
    out = Result(
        ((weights * windows).sum(axis=(2, 3)) / weights.sum(axis=(2, 3))).astype(np.float32)
    )
    return [covering((width, height), (16, 16), image, out, spread, contrast, width, height)]


@workload
def walsh(scale: int) -> list[Launch]:
    blocks = 1024 * scale**2
    signals = floats(1, blocks, 1024) - 0.5
    hadamard = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 10)
    return [line(blocks, signals, Result(signals @ hadamard))]
