"""Finds the loops that may be waiting for another thread, and so must let others run."""

from typing import cast

from translator.ir import I32, Access, Block, Constant, Function, Instruction, Op, Order, Value
from translator.ir.loops import Loop, Loops
from translator.ir.opcodes import Effect

SYNCHRONISING = {Op.BARRIER, Op.BARRIER_COUNT, Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC}
_DECIDING = {Op.BRANCH, Op.STORE, Op.CALL}
"""A value that reaches one of these can end the loop, if only by way of memory."""
_JUMPS_FOLLOWED = 8


def _observes_others(instruction: Instruction) -> bool:
    detail = instruction.attr
    if instruction.op is Op.CALL:
        return any(_observes_others(each) for f in detail.reachable() for each in _leaves(f))
    if instruction.op in (Op.ATOMIC, Op.COMPARE_EXCHANGE):
        return True
    return (
        instruction.op in (Op.LOAD, Op.LOAD_VECTOR)
        and isinstance(detail, Access)
        and detail.order is not Order.PLAIN
    ) or _announces_waiting(instruction)


def _leaves(function: Function) -> list[Instruction]:
    return [each for each in function.instructions() if each.op is not Op.CALL]


def _announces_waiting(instruction: Instruction) -> bool:
    """Older code polls with plain loads, and keeps them in the loop with a fence."""
    return instruction.op in (Op.SLEEP, Op.FENCE)


def may_wait_for_lanes(function: Function) -> bool:
    """A first, cheap look: if not, neither it nor its callees ever wait for another thread."""
    return any(
        each.op in SYNCHRONISING or _observes_others(each)
        for reached in function.reachable()
        for each in _leaves(reached)
    )


def waiting_loops(loops: Loops, used_by: dict[Value, list[Instruction]]) -> list[Loop]:
    return [loop for loop in loops if _may_wait(loop, used_by)]


def _may_wait(loop: Loop, used_by: dict[Value, list[Instruction]]) -> bool:
    inside = {each for block in loop.blocks for each in block.instructions}
    pending = [each for each in inside if _observes_others(each)]
    if len(pending) == 1 and _only_retries(loop, pending[0]):
        return False
    seen = set(pending)
    while pending:
        instruction = pending.pop()
        if instruction.op in _DECIDING or _announces_waiting(instruction):
            return True
        fresh = inside.intersection(used_by.get(instruction, ())) - seen
        seen |= fresh
        pending += fresh
    return False


def _only_retries(loop: Loop, exchange: Instruction) -> bool:
    """Whether the loop repeats only because another thread changed the word, and so got on."""
    if exchange.op is not Op.COMPARE_EXCHANGE:
        return False
    expected = _bits(exchange.args[1])
    follows = isinstance(expected, Instruction) and expected in loop.header.phis()
    if not follows or exchange not in map(_bits, cast(Instruction, expected).args):
        return False
    for block in loop.blocks:
        test = block.terminator.args[0] if block.terminator.args else None
        if isinstance(test, Instruction) and test.op in (Op.EQ, Op.NE):
            on_success = block.successors[test.op is Op.NE]
            if set(map(_bits, test.args)) == {exchange, expected}:
                return on_success not in loop.blocks
    return False


def _bits(value: Value) -> Value:
    return value.args[0] if isinstance(value, Instruction) and value.op is Op.BITCAST else value


def begins_by_waiting_for_all(block: Block) -> bool:
    """Whether lanes at this block can do nothing of use until the whole warp is there."""
    for _ in range(_JUMPS_FOLLOWED):
        first = next(
            each
            for each in block.instructions
            if each.op.effect >= Effect.ACTS and each.op is not Op.FENCE
        )
        if first.op in (Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC):
            return first.args[-1] == Constant(I32, -1)
        if first.op is not Op.JUMP:
            return first.op in (Op.BARRIER, Op.BARRIER_COUNT)
        (block,) = first.blocks
    return False
