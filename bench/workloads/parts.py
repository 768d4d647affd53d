"""What a workload is made of: a kernel's data, its launches and its expected result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(eq=False)
class Result:
    """A buffer that a kernel writes, and what NumPy says that it should then hold."""

    expected: Array
    initial: Array | None = None  # For a kernel that also reads it.
    wrong_share: float = 0  # Of elements, for a result that is chaotic in its last bits.

    def matches(self, actual: Array) -> bool:
        expected = self.expected.ravel()
        exact = expected.dtype.kind != "f"
        precision = 0 if exact else max(1e-4, float(np.finfo(expected.dtype).eps))
        tolerance = precision and precision * np.abs(expected).max()
        return bool((~(np.abs(actual - expected) <= tolerance)).mean() <= self.wrong_share)


@dataclass
class Launch:
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: tuple[Array | Result | int | float, ...]


Workload = Callable[[int], list[Launch]]
"""Takes a scale, of which 1 suits a CPU. It multiplies the side of a square."""


class Workloads(dict[str, Workload]):
    """A decorator that collects them. Each is named after its sources, bench/twins/NAME.*."""

    def __call__(self, function: Workload) -> Workload:
        self[function.__name__] = function
        return function


def line(blocks: int, *arguments: Array | Result | int | float, threads: int = 256) -> Launch:
    return Launch((blocks, 1), (threads, 1), arguments)


def square(side: int, *arguments: Array | Result | int | float) -> Launch:
    return covering((side, side), (16, 16), *arguments)


def covering(
    size: tuple[int, ...], block: tuple[int, ...], *arguments: Array | Result | int | float
) -> Launch:
    """Enough blocks for a thread at each point."""
    return Launch(
        tuple(-(-n // step) for n, step in zip(size, block, strict=True)), block, arguments
    )


def floats(seed: int, *shape: int) -> Array:
    return np.random.default_rng(seed).random(shape, np.float32)


def integers(seed: int, limit: int, dtype: type[np.integer[Any]], *shape: int) -> Array:
    return np.random.default_rng(seed).integers(0, limit, shape).astype(dtype)
