"""Keeps a warp from overtaking the others where programs count on a GPU's warps keeping pace.

Two block-wide reductions in a row often share their buffer with no barrier between them. That is
a race, but one that a GPU does not lose: all warps read the buffer straight after the barrier, and
a run of shuffles passes before any writes it again. Here, one warp would do both before the next
had started.
"""

from enum import IntEnum

from translator.ir import VOID, Block, Function, Instruction, Op, Space

_BARRIERS = Op.BARRIER, Op.BARRIER_COUNT


class _Stage(IntEnum):
    """How much of that pattern a thread may have behind it."""

    NONE = 0
    PASSED_BARRIER = 1
    HAS_READ = 2
    HAS_SHUFFLED = 3


def keep_pace(function: Function) -> None:
    """Has a warp give way to the others before it writes."""
    stages = {function.blocks[0]: _Stage.NONE}
    pending, writes = [function.blocks[0]], dict[Instruction, Block]()
    while pending:
        block = pending.pop()
        stage = stages[block]
        for each in block.instructions:
            if each.op in _BARRIERS:
                stage = _Stage.PASSED_BARRIER
            elif stage is _Stage.PASSED_BARRIER and _is_shared(each, Op.LOAD, Op.LOAD_VECTOR):
                stage = _Stage.HAS_READ
            elif stage is _Stage.HAS_READ and each.op is Op.SHUFFLE:
                stage = _Stage.HAS_SHUFFLED
            elif stage is _Stage.HAS_SHUFFLED and _is_shared(each, Op.STORE):
                stage, writes[each] = _Stage.NONE, block
        for successor in block.successors:
            if stage > stages.get(successor, -1):
                stages[successor] = stage
                pending.append(successor)
    for write, block in writes.items():
        block.instructions.insert(
            block.instructions.index(write), Instruction(Op.GIVE_WAY, VOID, [])
        )


def _is_shared(instruction: Instruction, *ops: Op) -> bool:
    return instruction.op in ops and instruction.attr.space is Space.SHARED
