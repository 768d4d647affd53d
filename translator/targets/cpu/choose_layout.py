"""Picks the warps that suit a kernel best, of those that it cannot tell from CUDA's."""

from runtime.backends.cpu.grid import ANY_SHAPE, LONG_ROWS, NARROW, PADDED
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
_LONGEST_WIDE = 800
"""Instructions. Twice the lanes hide latency, but take nearly twice as long to compile."""
_MOST_RUNS = 4
"""Each run of a warp's lanes costs scalar work of its own."""


def choose_layout(entry: Function, kind: int, processor: Processor) -> Layout:
    functions = entry.reachable()
    everything = [each for function in functions for each in function.instructions()]
    if kind >= ANY_SHAPE or any(map(_knows_its_warp, everything)):
        return Layout(ANY_SHAPE if kind == PADDED else kind)
    is_short = processor.avx512 and len(everything) <= _LONGEST_WIDE
    width, row = WIDEST if is_short else LANES, Layout(kind).row
    shares = symbols_in(functions, Space.SHARED) or any(each.op in _BARRIERS for each in everything)
    if row and row < width and not shares and len(functions) == 1 and _spans_blocks(entry, row):
        return Layout(kind, width, width // row)
    fills_wide = kind == LONG_ROWS or (kind < NARROW and (row or 0) * _MOST_RUNS >= WIDEST)
    return Layout(kind, width if fills_wide else LANES)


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
