"""Picks the warps that suit a kernel best, of those that it cannot tell from CUDA's."""

from collections.abc import Sequence

from runtime.backends.cpu.grid import ANY_SHAPE, LONG_ROWS, NARROW, PADDED, ROWS, TILES
from runtime.backends.cpu.warp import SECTION, WIDEST
from runtime.kernel_record import LANES
from translator.analysis.waiting import waiting_loops
from translator.ir import I32, Constant, Function, Instruction, Op, Order, Space, Special
from translator.ir.editing import users
from translator.ir.flow import Dominators
from translator.ir.loops import Loops
from translator.targets.cpu.layouts import Layout
from translator.targets.cpu.processor import Processor
from translator.targets.layout import symbols_in

_WARP_OPERATIONS = {Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC, Op.ACTIVE_MASK, Op.SERVICE, Op.NATIVE}
_BARRIERS = {Op.BARRIER, Op.BARRIER_COUNT}
WHOLE_ROWS = LONG_ROWS, ROWS, TILES + 5, NARROW + 5
"""The kinds of block whose rows are a multiple of 32."""
_ALIKE_IN_WARPS = (ROWS, LONG_ROWS), (NARROW + 5, TILES + 5), (ANY_SHAPE, PADDED)
_SHORT = 800
"""Instructions. A longer kernel is not worth compiling again, or for twice the lanes."""
_MOST_RUNS = 4
"""Each run of a warp's lanes costs scalar work of its own."""


def choose_layout(entry: Function, kind: int, processor: Processor) -> tuple[Layout, Sequence[int]]:
    """The layout, and all kinds of block that are sure to get the same."""
    functions = entry.reachable()
    everything = [each for function in functions for each in function.instructions()]
    if kind in WHOLE_ROWS and len(everything) > _SHORT:
        return Layout(ROWS), WHOLE_ROWS
    if kind >= ANY_SHAPE or any(map(_knows_its_warp, everything)):
        alike = next((kinds for kinds in _ALIKE_IN_WARPS if kind in kinds), [kind])
        return Layout(alike[0]), alike
    is_short = processor.avx512 and len(everything) <= _SHORT
    width, row = WIDEST if is_short else LANES, Layout(kind).row
    shares = symbols_in(functions, Space.SHARED) or any(each.op in _BARRIERS for each in everything)
    if row and row < width and not shares and len(functions) == 1 and _spans_blocks(entry, row):
        return Layout(kind, width, width // row), [TILES + kind % NARROW, NARROW + kind % NARROW]
    fills_wide = kind == LONG_ROWS or (kind < NARROW and (row or 0) * _MOST_RUNS >= WIDEST)
    return Layout(kind, width if fills_wide else LANES), [kind]


def _knows_its_warp(instruction: Instruction) -> bool:
    detail = instruction.attr
    is_volatile = instruction.op is Op.LOAD and detail.order is not Order.PLAIN  # As in lock-step.
    return (
        instruction.op in _WARP_OPERATIONS or detail in (Special.LANE, Special.WARP) or is_volatile
    )


def _spans_blocks(entry: Function, row: int) -> bool:
    """Whether the threads of neighbouring blocks continue each other's rows."""
    used_by = users(entry)
    indexes = [each for each in entry.instructions() if each.attr is Special.BLOCK_X]

    def scales_by_row(user: Instruction) -> bool:
        if user.op is Op.SHL:
            return user.args[1] == Constant(I32, row.bit_length() - 1)
        if user.op is Op.ZEXT:
            return all(each.op in (Op.MUL, Op.SHL) for each in used_by.get(user, ()))
        return user.op is Op.MUL and any(
            factor == Constant(I32, row) or getattr(factor, "attr", None) is Special.BLOCK_SIZE_X
            for factor in user.args
        )

    uses = [user for index in indexes for user in used_by.get(index, ())]
    continues = bool(uses) and (row < SECTION or all(map(scales_by_row, uses)))
    return continues and not waiting_loops(Loops(Dominators.of(entry)), used_by)
