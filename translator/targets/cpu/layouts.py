"""What each way of forming warps from a block says of the thread indexes."""

from runtime.backends.cpu.grid import ANY_SHAPE, HALF_WARP, LINE, PADDED, ROWS
from runtime.kernel_record import LANES
from translator.analysis.shapes import ZEROS, Shape, exact, make
from translator.ir import I32, Function, Instruction, Op, Order, Special

_WARP_OPERATIONS = {Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC, Op.ACTIVE_MASK, Op.SERVICE}


def settle_layout(entry: Function, layout: int) -> int:
    """Padding puts other threads in a warp than CUDA does."""
    everything = (each for function in entry.reachable() for each in function.instructions())
    return ANY_SHAPE if layout == PADDED and any(map(_knows_its_warp, everything)) else layout


def _knows_its_warp(instruction: Instruction) -> bool:
    detail = instruction.attr
    is_volatile = instruction.op is Op.LOAD and detail.order is not Order.PLAIN  # As in lock-step.
    return (
        instruction.op in _WARP_OPERATIONS or detail in (Special.LANE, Special.WARP) or is_volatile
    )


def special_shapes(layout: int) -> dict[object, Shape]:
    """What is not listed is uniform. With `ANY_SHAPE`, thread indexes are computed instead."""
    shapes: dict[object, Shape] = {Special.LANE: exact(I32, range(LANES))}
    if layout in (ROWS, LINE):
        shapes[Special.THREAD_X] = make(I32, LANES, range(LANES), 5, range(LANES))
    if layout == ROWS:
        shapes[Special.BLOCK_SIZE_X] = make(I32, LANES, ZEROS, 5)
    if layout == PADDED:
        columns = [lane % HALF_WARP for lane in range(LANES)]
        shapes[Special.THREAD_X] = make(I32, HALF_WARP, columns, 4, columns)
        shapes[Special.THREAD_Y] = shapes[Special.THREAD_Z] = Shape(HALF_WARP)
    if layout < ROWS:
        width = 1 << layout
        rows = [lane // width for lane in range(LANES)]
        shapes[Special.THREAD_X] = exact(I32, (lane % width for lane in range(LANES)))
        shapes[Special.THREAD_Y] = make(I32, LANES, rows, 5 - layout, rows)
        shapes[Special.BLOCK_SIZE_X] = exact(I32, [width] * LANES)
        shapes[Special.BLOCK_SIZE_Y] = make(I32, LANES, ZEROS, 5 - layout)
    return shapes
