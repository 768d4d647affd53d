"""Finds the short, dense ranges of memory that the lanes of an access fall into."""

from functools import cache
from typing import NamedTuple

from runtime.kernel_record import LANES
from translator.analysis.shapes import Shape, Table

_SHORTEST_RUN = 4
_SPARSEST = 4
"""A run may span this many times the elements that it needs."""


class Run(NamedTuple):
    """Neighbouring lanes whose elements lie within one short range of memory."""

    first_lane: int
    start: int
    """Where the range starts, in bytes from the first lane's address."""
    elements: Table
    """For each lane, the index of its first element in the range."""
    length: int
    """Of the range, in elements."""

    @property
    def is_point(self) -> bool:
        return len(set(self.elements)) == 1


@cache
def find_runs(shape: Shape, size: int, count: int, overlap: bool) -> tuple[Run, ...] | None:
    """Each lane touches `count` elements of `size` bytes. With `overlap`, lanes may share some."""
    group = shape.group
    while group >= _SHORTEST_RUN:
        offsets = shape.offsets_within(group)
        runs = [_run(at, offsets[at : at + group], size, count) for at in range(0, LANES, group)]
        if all(offset % (size * count) == 0 for offset in offsets) and all(
            run.is_point
            or (
                run.length <= _SPARSEST * count * len(set(run.elements))
                and (overlap or len(set(run.elements)) == group)
            )
            for run in runs
        ):
            return tuple(runs)
        group //= 2
    return None


def _run(first_lane: int, offsets: Table, size: int, count: int) -> Run:
    start = min(offsets)
    elements = tuple((offset - start) // size for offset in offsets)
    needed = max(elements) + count
    per_register = max(16, 64 // size)
    whole_registers = -(-needed // per_register) * per_register
    return Run(first_lane, start, elements, min(whole_registers, 1 << (needed - 1).bit_length()))
