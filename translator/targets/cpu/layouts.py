"""What each way of forming warps from a block says of the thread indexes."""

from runtime.backends.cpu.grid import ANY_SHAPE, LINE, ROWS
from runtime.kernel_record import LANES
from translator.analysis.shapes import ZEROS, Shape, exact, make
from translator.ir import I32, Special


def special_shapes(layout: int) -> dict[object, Shape]:
    """What is not listed is uniform. With `ANY_SHAPE`, thread indexes are computed instead."""
    shapes: dict[object, Shape] = {Special.LANE: exact(I32, range(LANES))}
    if layout in (ROWS, LINE):
        shapes[Special.THREAD_X] = make(I32, LANES, range(LANES), 5, range(LANES))
    if layout == ROWS:
        shapes[Special.BLOCK_SIZE_X] = make(I32, LANES, ZEROS, 5)
    if layout not in (ROWS, LINE, ANY_SHAPE):
        width = 1 << layout
        rows = [lane // width for lane in range(LANES)]
        shapes[Special.THREAD_X] = exact(I32, (lane % width for lane in range(LANES)))
        shapes[Special.THREAD_Y] = make(I32, LANES, rows, 5 - layout, rows)
        shapes[Special.BLOCK_SIZE_X] = exact(I32, [width] * LANES)
        shapes[Special.BLOCK_SIZE_Y] = make(I32, LANES, ZEROS, 5 - layout)
    return shapes
