"""Finds the stores that may go past the caches, which spares reading what they overwrite."""

from collections.abc import Container

from translator.ir import Access, Instruction, Op, Order, Space
from translator.targets.cpu.neighbours import Touch

_CACHED_BYTES = 48 << 20
"""A launch that moves more leaves little in any cache that the next could use."""


def find_streaming(
    everything: list[Instruction], moving: Container[Instruction]
) -> dict[Instruction, int]:
    """Each such store among the `moving` accesses, and from how many threads it pays."""
    if any(map(_publishes, everything)):
        return {}
    touches = [Touch.of(each) for each in everything if each in moving]
    read = {touch.base for touch in touches if touch.access.op is not Op.STORE}
    moved = sum(touch.size for touch in touches)
    return {
        touch.access: _CACHED_BYTES // moved
        for touch in touches
        if touch.access.op is Op.STORE and touch.base not in read
    }


def _publishes(instruction: Instruction) -> bool:
    """Such stores are not ordered, so no other thread may be told of them."""
    detail = instruction.attr
    ordered = isinstance(detail, Access) and detail.order is not Order.PLAIN
    return instruction.op is Op.CALL or (ordered and detail.space is not Space.SHARED)
