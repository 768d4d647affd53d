"""Picks the warps that suit a kernel best, of those that it cannot tell from CUDA's."""

from collections.abc import Sequence

from runtime.backends.cpu.grid import (
    ANY_SHAPE,
    CHECKED,
    LINE,
    LONG_ROWS,
    NARROW,
    PADDED,
    ROWS,
    TILES,
)
from runtime.backends.cpu.warp import WIDEST
from runtime.kernel_record import LANES
from translator.analysis.waiting import waiting_loops
from translator.ir import Function, Instruction, Op, Order, Space, Special
from translator.ir.editing import users
from translator.ir.flow import Dominators
from translator.ir.loops import Loops
from translator.targets.cpu.grid_indexes import GridIndexes
from translator.targets.cpu.layouts import Layout
from translator.targets.cpu.processor import Processor
from translator.targets.layout import symbols_in

WHOLE_ROWS = LONG_ROWS, ROWS, TILES + 5, NARROW + 5
"""The kinds of block whose rows are a multiple of 32."""
_MOSTLY_ONE_ROW = LONG_ROWS, ROWS, LINE, NARROW + 5, NARROW
_ALIKE_IN_WARPS = (ROWS, LONG_ROWS), (NARROW + 5, TILES + 5), (ANY_SHAPE, PADDED)
_WARP_OPERATIONS = {Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC, Op.ACTIVE_MASK, Op.SERVICE, Op.NATIVE}
_NEEDS_ITS_BLOCK = {Op.BARRIER, Op.BARRIER_COUNT, Op.CALL}
_SHORT = 800
"""Instructions. A longer kernel is not worth compiling again, or for twice the lanes."""
_MOST_RUNS = 4
"""Each run of a warp's lanes costs scalar work of its own."""


def choose_layout(entry: Function, kind: int, processor: Processor) -> tuple[Layout, Sequence[int]]:
    """The layout, which `entry` is made to suit, and kinds of block that would get the same."""
    everything = [each for function in entry.reachable() for each in function.instructions()]
    is_short, knows_its_warp = len(everything) <= _SHORT, any(map(_knows_its_warp, everything))
    width = WIDEST if is_short and processor.avx512 else LANES
    is_free = kind != CHECKED and not knows_its_warp and _is_free_of_its_block(entry)
    if is_free and (abreast := _run_abreast(entry, kind, width)):
        return abreast
    if kind in WHOLE_ROWS and not is_short:
        return Layout(ROWS), [kind] if is_free else WHOLE_ROWS
    if kind >= ANY_SHAPE or knows_its_warp:
        alike = next((kinds for kinds in _ALIKE_IN_WARPS if kind in kinds), [kind])
        return Layout(alike[0]), alike if knows_its_warp else [kind]
    row = Layout(kind).row or 0
    fills_wide = kind == LONG_ROWS or (kind < NARROW and row * _MOST_RUNS >= WIDEST)
    return Layout(kind, width if fills_wide else LANES), [kind]


def _run_abreast(entry: Function, kind: int, width: int) -> tuple[Layout, Sequence[int]] | None:
    indexes, row = GridIndexes(entry), Layout(kind).row
    prefers_y = indexes.is_flat("Y") and indexes.count_dense("Y") > indexes.count_dense("X")
    if prefers_y and kind not in _MOSTLY_ONE_ROW:
        indexes.flatten("Y")
        return Layout(ANY_SHAPE, width, abreast=True, transposed=True), [kind]
    if indexes.is_flat("X"):
        indexes.flatten("X")
        return Layout(ANY_SHAPE, width, abreast=True), [kind] if prefers_y else range(CHECKED)
    if row and row < width and indexes.rows_continue(row):
        return Layout(kind, width, abreast=True), [kind]
    return None


def _knows_its_warp(instruction: Instruction) -> bool:
    detail = instruction.attr
    is_volatile = instruction.op is Op.LOAD and detail.order is not Order.PLAIN  # As in lock-step.
    return (
        instruction.op in _WARP_OPERATIONS or detail in (Special.LANE, Special.WARP) or is_volatile
    )


def _is_free_of_its_block(entry: Function) -> bool:
    return not (
        any(each.op in _NEEDS_ITS_BLOCK for each in entry.instructions())
        or symbols_in([entry], Space.SHARED)
        or waiting_loops(Loops(Dominators.of(entry)), users(entry))
    )
