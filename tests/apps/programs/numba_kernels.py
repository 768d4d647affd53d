"""A few kernels of the kinds that Numba's users write. It prints each that numpy contradicts."""

import math
import sys
import warnings

import numpy as np
from numba import cuda, float32

warnings.simplefilter("ignore")  # Of small grids, and of arrays that are copied.
TILE = 8
random = np.random.default_rng(1)


@cuda.jit
def multiply(a, b, product):
    tile_a = cuda.shared.array((TILE, TILE), float32)
    tile_b = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for start in range(0, a.shape[1], TILE):
        tile_a[y, x], tile_b[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += tile_a[y, k] * tile_b[k, x]
        cuda.syncthreads()
    product[row, column] = total


@cuda.jit
def histogram(values, bins):
    for index in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, int(math.sqrt(values[index])), 1)


@cuda.jit
def rotate(values):
    index = cuda.grid(1)
    following = values[(index + 40) % values.size]
    cuda.cg.this_grid().sync()  # Numba links cudadevrt for this.
    values[index] = following


@cuda.jit(debug=True, opt=False)  # This goes to the linker as PTX, and the others as LTO IR.
def divide(values):
    values[0] //= values[1]


def check_product():
    a, b = random.random((2, 2 * TILE, 2 * TILE), np.float32)
    product = np.zeros_like(a)
    multiply[(2, 2), (TILE, TILE)](a, b, product)
    return np.allclose(product, a @ b)


def check_histogram():
    values, bins = random.uniform(0, 64, 300), np.zeros(8, np.int32)
    histogram[2, 32](values, bins)
    return np.array_equal(bins, np.bincount(np.sqrt(values).astype(int)))


def check_grid():
    values = np.arange(64)
    rotate[2, 32](values)
    return np.array_equal(values, np.roll(np.arange(64), -40))


def check_exception():
    try:
        divide[1, 1](np.array([1, 0]))
    except ZeroDivisionError:
        return True
    return False


checks = check_product, check_histogram, check_grid, check_exception
failed = [check.__name__ for check in checks if not check()]
print(f"{len(checks) - len(failed)} of {len(checks)} agree", *failed)
sys.exit(bool(failed))
