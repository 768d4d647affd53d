"""How a kernel's threads are gathered into warps, and what that says of their indexes."""

from typing import NamedTuple

from runtime.backends.cpu.grid import ANY_SHAPE, HALF_WARP, LINE, LONG_ROWS, NARROW, PADDED, ROWS
from runtime.backends.cpu.warp import SECTION
from runtime.kernel_record import LANES
from translator.analysis.shapes import SPAN, ZEROS, Shape, exact, make
from translator.ir import I32, Special


class Layout(NamedTuple):
    kind: int
    """One of the kinds of block in `runtime.backends.cpu.grid`."""
    width: int = LANES
    abreast: int = 0
    """If not 0, a warp is one row from each of so many neighbouring blocks."""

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
        """How many lanes tend to be neighbours in memory, where nothing is known."""
        return SECTION if self.row == SECTION and not self.abreast else HALF_WARP

    def computes(self, axis: Special) -> bool:
        """Whether that thread index has no shape, and must be worked out for each lane."""
        if self.kind >= ANY_SHAPE:
            return True
        ragged = self.kind >= NARROW and (self.row or SECTION) < SECTION and not self.abreast
        return ragged and axis is not Special.THREAD_X

    def shapes(self) -> dict[object, Shape]:
        """What is not listed is uniform."""
        width, row, lanes = self.width, self.row, range(self.width)
        shapes: dict[object, Shape] = {Special.LANE: exact(I32, lanes)}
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
