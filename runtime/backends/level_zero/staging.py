"""Pinned memory for what a command brings along: a small copy's data, or many parameters."""

from runtime.backends.commands import MAX_PAYLOAD
from runtime.backends.level_zero.api import Result
from runtime.backends.level_zero.points import allocate_pinned, await_point, drop, hold, set_point
from runtime.backends.level_zero.state import Queue
from runtime.concurrency import Pair
from runtime.native import Record, address, inline, local, native, record

_CHUNK_BYTES = 8 * MAX_PAYLOAD
_GRAIN = 64


@record
class Chunk(Record):
    """The head of a chunk. A queue has a ring of them, which grows rather than make anyone wait."""

    next: int
    used: int
    drained: int
    """A point that follows the last command to use it."""


@native
def stage(queue: Queue, size: int) -> int:
    """Room that lasts until the locked queue's next command has ended. 0 if memory is short."""
    full = not queue.chunk or Chunk.at(queue.chunk).used + size > _CHUNK_BYTES
    if full and not _advance(queue):
        return 0
    chunk = Chunk.at(queue.chunk)
    start = address(chunk) + chunk.used
    chunk.used += (size + _GRAIN - 1) // _GRAIN * _GRAIN
    return start


@inline
def _advance(queue: Queue) -> bool:
    current = Chunk.at(queue.chunk)
    if queue.chunk:
        drop(current.drained)
        current.drained = hold(set_point(queue, False, 0))
    if queue.chunk and await_point(Chunk.at(current.next).drained, 0) == Result.SUCCESS:
        queue.chunk = current.next
    else:
        found = local(Pair)
        if allocate_pinned(_CHUNK_BYTES, found):
            return False
        fresh = Chunk.at(found.first)
        fresh.next, fresh.drained = found.first, 0
        if queue.chunk:
            fresh.next, current.next = current.next, found.first
        queue.chunk = found.first
    Chunk.at(queue.chunk).used = _GRAIN
    return True
