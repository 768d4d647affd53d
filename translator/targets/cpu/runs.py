"""Finds the short, dense ranges of memory that the lanes of an access fall into."""

from functools import cache
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from translator.analysis.shapes import Shape, Table, repeated

_SHORTEST_RUN = 4
_SPARSEST = 4
"""A run may span this many times the bytes that it needs."""


class Run(NamedTuple):
    """Neighbouring lanes whose bytes lie within one short range of memory."""

    first_lane: int
    start: int
    """Where the range starts, in bytes from the first lane's address."""
    elements: Table
    """For each lane, the index of its first element in the range."""
    grain: int = 1
    """The bytes of an element."""
    each: int = 1
    """How many elements a lane touches."""

    @property
    def is_point(self) -> bool:
        return len(set(self.elements)) == 1

    @property
    def is_dense(self) -> bool:
        return self.elements == tuple(range(0, len(self.elements) * self.each, self.each))

    @property
    def is_orderly(self) -> bool:
        return _apart(self.elements, self.each)

    @property
    def overlaps(self) -> bool:
        return not _apart(tuple(sorted(self.elements)), self.each)

    @property
    def length(self) -> int:
        """Of the range, in elements, rounded up to suit the registers."""
        needed, per_register = max(self.elements) + self.each, max(16, 64 // self.grain)
        return min(-(-needed // per_register) * per_register, 1 << (needed - 1).bit_length())


def row(length: int, step: int) -> Shape:
    """Runs of that many lanes, each so far from the one before."""
    return Shape(length, repeated(lane * step for lane in range(length)))


def _apart(elements: Table, distance: int) -> bool:
    return all(second - first >= distance for first, second in pairwise(elements))


@cache
def find_runs(shape: Shape, width: int, size: int, count: int) -> tuple[Run, ...] | None:
    """Each of `width` lanes touches `count` values of `size` bytes."""
    group = min(shape.group, width)
    while group >= _SHORTEST_RUN:
        offsets = shape.offsets_within(group)
        grain = gcd(size, *offsets)
        runs = []
        for first in range(0, width, group):
            start = min(own := offsets[first : first + group])
            elements = tuple((offset - start) // grain for offset in own)
            runs.append(Run(first, start, elements, grain, count * size // grain))
        if all(
            run.is_point or run.length <= _SPARSEST * run.each * len(set(run.elements))
            for run in runs
        ):
            return tuple(runs)
        group //= 2
    return None
