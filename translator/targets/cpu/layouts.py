"""How a kernel's threads are gathered into warps, and what that says of their indexes."""

from typing import NamedTuple

from runtime.backends.cpu.grid import ANY_SHAPE, HALF_WARP, LINE, LONG_ROWS, NARROW, PADDED, ROWS
from runtime.backends.cpu.warp import SECTION
from runtime.kernel_record import LANES
from translator.analysis.shapes import SPAN, ZEROS, Shape, exact, make
from translator.ir import I32, Special

IN_GRID = "x in the grid"
"""A further attribute of `Op.SPECIAL`: `blockIdx.x * blockDim.x + threadIdx.x`."""


class Layout(NamedTuple):
    kind: int
    """One of the kinds of block in `runtime.backends.cpu.grid`."""
    width: int = LANES
    abreast: bool = False
    """Whether a warp is a piece of a row that runs through the whole grid."""
    transposed: bool = False
    """Whether x and y have changed places."""

    @property
    def row(self) -> int | None:
        """The block's size along x, if it is known."""
        return 1 << self.kind % NARROW if self.kind < LONG_ROWS else None

    @property
    def is_full(self) -> bool:
        """Whether every lane of every warp is a thread."""
        if self.abreast or self.kind > ROWS:
            return False
        return not NARROW <= self.kind < LONG_ROWS or self.row == self.width

    @property
    def likely_run(self) -> int:
        """How many lanes are neighbours along x."""
        if self.abreast or self.kind in (LONG_ROWS, ROWS, LINE):
            return self.width
        return max(self.row or HALF_WARP, SECTION)

    def computes(self, axis: Special) -> bool:
        """Whether that thread index has no shape, and must be worked out for each lane."""
        if self.abreast or self.kind >= ANY_SHAPE:
            return not self.abreast
        ragged = self.kind >= NARROW and (self.row or SECTION) < SECTION
        return ragged and axis is not Special.THREAD_X

    def shapes(self) -> dict[object, Shape]:
        """What is not listed is uniform."""
        width, row, lanes = self.width, self.row, range(self.width)
        shapes: dict[object, Shape] = {Special.LANE: exact(I32, lanes)}
        shapes[IN_GRID] = _counting(SPAN, width)
        if row:
            shapes[Special.BLOCK_SIZE_X] = exact(I32, [row])
        elif self.kind in (LONG_ROWS, ROWS):
            shapes[Special.BLOCK_SIZE_X] = make(I32, SPAN, ZEROS, 5 if self.kind == ROWS else 6)
        if row:
            shapes[Special.THREAD_X] = exact(I32, (lane % row for lane in lanes))
            if self.abreast:
                shapes[Special.BLOCK_X] = _counting(SPAN, width, row)
            elif self.kind < NARROW:
                shapes[Special.THREAD_Y] = _counting(SPAN, width, row)
                shapes[Special.BLOCK_SIZE_Y] = make(I32, SPAN, ZEROS, _log2(SPAN // row))
            elif row < width:
                shapes[Special.THREAD_Y] = shapes[Special.THREAD_Z] = Shape(row)
        elif self.kind == PADDED:
            shapes[Special.THREAD_X] = _counting(HALF_WARP, HALF_WARP)
            shapes[Special.THREAD_Y] = shapes[Special.THREAD_Z] = Shape(HALF_WARP)
        elif self.kind <= LINE:
            shapes[Special.THREAD_X] = _counting(SPAN, width)
        return shapes


def _counting(group: int, period: int, each: int = 1) -> Shape:
    """Counts up every `each` lanes for a period, from a multiple of how far that takes it."""
    steps = [lane // each for lane in range(period)]
    return make(I32, group, steps, _log2(period // each), steps)


def _log2(power: int) -> int:
    return power.bit_length() - 1
