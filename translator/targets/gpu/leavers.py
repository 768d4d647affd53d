"""Finds lanes that turn away for good from a place where others wait, but still have work to do.

Where they share a wave with those that wait, a compiler may put that work off to the end.
"""

from collections.abc import Iterable, Iterator

from translator.analysis.uniformity import Uniformity
from translator.ir import Block, Op, Space
from translator.ir.flow import depth_first

BARRIERS = (Op.BARRIER, Op.BARRIER_COUNT)
_WRITES = (Op.STORE, Op.ATOMIC, Op.COMPARE_EXCHANGE)


def write_instead_of_barrier(lanes: Uniformity) -> bool:
    """A barrier waits for them to exit, so what they write is seen behind it."""
    order = lanes.schedule.dominators.order
    barriers = [block for block in order if any(i.op in BARRIERS for i in block.instructions)]
    # A trap is an exit with a fault, after which nothing matters.
    ends = (b for b in order if b.terminator.op is Op.EXIT and b.terminator.attr is None)
    healthy = _leading_to(lanes, ends) if barriers else set()
    return any(
        block in healthy and _writes(block)
        for first in _turnings(lanes, barriers)
        for block in onward(first)
    )


def write_instead_of_waiting(lanes: Uniformity) -> bool:
    """Of those that the schedule runs before a waiting loop. It knows of the later ones itself."""
    position = lanes.schedule.position
    return any(
        any(map(_writes, onward(first)))
        for loop in lanes.schedule.waiting_loops
        for first in _turnings(lanes, [loop.header])
        if position.get(first, 0) < position[loop.header]
    )


def _turnings(lanes: Uniformity, goals: list[Block]) -> Iterator[Block]:
    """Where only some of the lanes go, and from where no way leads to the goals."""
    ahead = _leading_to(lanes, goals)
    for fork in (block for block in ahead if not ahead.isdisjoint(block.successors)):
        if fork in lanes.divergent or lanes.schedule.waiting.get(fork):
            yield from (target for target in fork.successors if target not in ahead)


def _leading_to(lanes: Uniformity, goals: Iterable[Block]) -> set[Block]:
    end = Block()
    sources = {**lanes.schedule.dominators.sources, end: list(goals)}
    return set(depth_first(end, sources.__getitem__)[1:])


def onward(first: Block) -> list[Block]:
    return depth_first(first, lambda block: block.successors)


def _writes(block: Block) -> bool:
    return any(
        each.op is Op.CALL or (each.op in _WRITES and each.attr.space is not Space.LOCAL)
        for each in block.instructions
    )
