"""Memory pools: allocating and freeing in a stream's order."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.events import Event
from runtime.core.graph_resources import GraphAllocation
from runtime.core.graphs import NodeKind, Work
from runtime.core.handles import Handled
from runtime.core.memory import Allocation
from runtime.core.streams import Stream
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context
    from runtime.core.devices import Device

_REUSE_CANDIDATES = 32
_lock = RLock()


class Pool(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, device: Device, max_bytes: int = 0) -> None:
        super().__init__()
        self.device = device
        self.release_threshold = 0
        """How much it may hold on to, used or not."""
        self.used = self.most_used = self.reserved = self.most_reserved = 0
        self.policies: dict[int, int] = {}
        """The ways of reuse that the application has switched. They only ever permit."""
        self.released: dict[Released, None] = {}
        self._max_bytes = max_bytes

    def allocate(self, stream: Stream, size: int) -> int:
        context = stream.context
        if capture := stream.capture:
            start = GraphAllocation(context, size, capture.graph).start
            capture.add_work(stream, Work(NodeKind.MEM_ALLOC))
            return start
        require(not self._max_bytes or self.used + size <= self._max_bytes, Status.OUT_OF_MEMORY)
        with _lock:
            self.trim(self.release_threshold)
            start = next(self._reusable(stream, size), 0)
        if not start:
            start = memory.with_room(context, size, Memory.DEVICE)
        with _lock:
            self.used += size
            self.reserved += size
            self.most_used = max(self.most_used, self.used)
            self.most_reserved = max(self.most_reserved, self.reserved)
        return PoolAllocation(self, context, start, size).start

    def trim(self, keep: int, wait: bool = False) -> None:
        """Give back freed memory that no work needs any more, the oldest first."""
        with _lock:
            while self.reserved > keep and self.released:
                oldest = next(iter(self.released))
                if not oldest.event.is_reached(wait):
                    return
                oldest.destroy()

    def destroy(self) -> None:
        """What is still allocated from it stays valid."""
        require(self is not self.device.default_pool)
        super().destroy()
        self.release_threshold = 0
        self.trim(0)
        if self.device.pool is self:
            self.device.pool = self.device.default_pool

    def _reusable(self, stream: Stream, size: int) -> Iterator[int]:
        for released in islice(reversed(self.released), _REUSE_CANDIDATES):
            fits = released.size == size and released.event.context is stream.context
            if fits and (released.stream is stream or released.event.is_reached()):
                yield released.take()


class PoolAllocation(Allocation):
    def __init__(self, pool: Pool, context: Context, start: int, size: int) -> None:
        super().__init__(context, start, size, Memory.DEVICE)
        self.pool = pool

    def forget(self) -> None:
        super().forget()
        with _lock:
            self.pool.used -= self.size
            self.pool.reserved -= self.size


class Released:
    """Freed memory that its stream's earlier work may still be using."""

    def __init__(self, pool: Pool, allocation: Allocation, stream: Stream) -> None:
        self.stream = stream
        self.size = allocation.size
        self.event = Event(stream.context, timed=False)
        self.event.record_in(stream)
        self._pool = pool
        self._start = allocation.start
        self._backend = allocation.context.backend
        stream.context.possessions[self] = None
        with _lock:
            pool.released[self] = None
            pool.reserved += self.size

    def take(self) -> int:
        del self._pool.released[self], self.event.context.possessions[self]
        self._pool.reserved -= self.size
        self.event.destroy()
        return self._start

    def destroy(self) -> None:
        self._backend.free(self.take())


def free_in_order(start: int, stream: Stream) -> None:
    allocation = memory.freeable_at(start, (Memory.DEVICE,))
    if stream.capture:
        if not isinstance(allocation, GraphAllocation):
            raise CudaError(Status.INVALID_VALUE)
        stream.capture.add_work(stream, allocation.freeing_work(stream.capture.graph))
    elif not allocation.outlives_free():
        allocation.forget()
        own = allocation.pool if isinstance(allocation, PoolAllocation) else None
        pool = own if own and own.alive else allocation.context.device.default_pool
        Released(pool, allocation, stream)
        pool.trim(pool.release_threshold)
