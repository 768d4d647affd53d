"""Finds the kernels whose warps must run in lock-step, and keeps them fit for it.

Code that counts on a warp's lock-step does not say so, but its threads need memory to talk by.
"""

from collections.abc import Iterator

from translator.ir import (
    I32,
    VOID,
    Access,
    Block,
    Constant,
    Function,
    Instruction,
    Op,
    Order,
    Space,
    Special,
)
from translator.ir.flow import Dominators, reverse_postorder
from translator.ir.loops import Loops

_ON_WARPS = {Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC, Op.ACTIVE_MASK, Op.WAVE_ANY}
_MOVES = {Op.LOAD, Op.LOAD_VECTOR, Op.STORE}


def needs_whole_warps(entry: Function) -> bool:
    return any(_shows_warps(each) or _is_shared(each) for each in _all(entry.reachable()))


def needs_lane_order(entry: Function) -> bool:
    """Whether it also matters which threads make up each warp."""
    functions = entry.reachable()
    return (
        any(map(_shows_warps, _all(functions)))
        or any(map(_is_shared, _all(functions[1:])))
        or _talks_between_barriers(entry)
    )


def pin_dispatchers(function: Function) -> None:
    """Keeps a compiler from jumping past the head of a loop that picks one of several ways in.

    The loop would have several entries again, which Intel's CPU runtime cannot run in lock-step.
    A block that synchronises is never copied.
    """
    for loop in Loops(Dominators.of(function)):
        head = loop.header
        if all(target in loop.blocks for target in head.successors) and _dispatches(head):
            head.instructions.insert(-1, Instruction(Op.WARP_SYNC, VOID, [Constant(I32, -1)]))


def _dispatches(block: Block) -> bool:
    """Whether it branches on a phi that only chooses between numbers."""
    tests = [each for each in block.terminator.args if isinstance(each, Instruction)]
    tested = [*tests, *(operand for test in tests for operand in test.args)]
    return any(
        all(isinstance(each, Constant) or each.op in (Op.PHI, Op.SELECT) for each in phi.args)
        for phi in block.phis()
        if phi in tested
    )


def _all(functions: list[Function]) -> Iterator[Instruction]:
    return (each for function in functions for each in function.instructions())


def _shows_warps(each: Instruction) -> bool:
    volatile = each.op in _MOVES and each.attr.order is not Order.PLAIN
    return volatile or each.op in _ON_WARPS or each.attr in (Special.LANE, Special.WARP)


def _is_shared(each: Instruction) -> bool:
    return isinstance(each.attr, Access) and each.attr.space is Space.SHARED


def _talks_between_barriers(entry: Function) -> bool:
    """Whether shared memory may be both read and written with no barrier between."""
    since_barrier: dict[Block, set[Op]] = {block: set() for block in reverse_postorder(entry)}
    pending = list(since_barrier)
    while pending:
        block = pending.pop()
        seen = set(since_barrier[block])
        for each in block.instructions:
            if each.op is Op.BARRIER:
                seen.clear()
            elif _is_shared(each):
                seen.add(Op.LOAD if each.op is Op.LOAD_VECTOR else each.op)
                if len(seen) > 1:
                    return True
        for target in block.successors:
            if not seen <= since_barrier[target]:
                since_barrier[target] |= seen
                pending.append(target)
    return False
