"""Memory pools: allocating and freeing in a stream's order."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory
from runtime.core import blocks, memory
from runtime.core.events import Event
from runtime.core.graph_resources import GraphAllocation
from runtime.core.handles import Handled
from runtime.core.memory import Allocation
from runtime.core.records import PoolRecord, Tag
from runtime.core.sharing import Import
from runtime.core.slabs import Block
from runtime.core.streams import Stream
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context
    from runtime.core.devices import Device

_REUSE_CANDIDATES = 32
ON_DEVICE, ON_HOST = 1, 2
"""Kinds of `CUmemLocation`."""
_LOCATIONS = {Memory.DEVICE: ON_DEVICE, Memory.MANAGED: ON_DEVICE, Memory.PINNED: ON_HOST}
_lock = RLock()


class Pool(Handled):
    """Its smaller allocations are blocks, and the context keeps those that have been freed."""

    invalid = Status.INVALID_VALUE

    def __init__(self, pools: Pools, kind: Memory, max_bytes: int = 0) -> None:
        super().__init__()
        self.device = pools.device
        self.kind = kind
        self.location = _LOCATIONS[kind], self.device.ordinal
        """Where the application has asked for its memory to be."""
        self.shareable = self.imported = False
        self.release_threshold = 0
        """How much it may hold on to, used or not."""
        self.most_reserved = self.released_bytes = 0
        self.policies: dict[int, int] = {}
        """The ways of reuse that the application has switched. They only ever permit."""
        self.granted = {} if kind is Memory.PINNED else {self.device: Access.READ_WRITE}
        self.released: dict[Released, None] = {}
        self.record = PoolRecord.at(self.handle)
        self.record.ordinal, self.record.max_bytes = self.device.ordinal, max_bytes
        self.record.tag = Tag.POOL if kind is Memory.DEVICE else 0
        pools.every.add(self)

    @property
    def reserved(self) -> int:
        return max(self.record.kept, self.record.used + self.released_bytes)

    def allocate(self, stream: Stream, size: int) -> int:
        context = stream.context
        require(not self.imported)
        if stream.capture:
            return stream.capture.allocate(stream, size)
        most = self.record.max_bytes or self.device.description.memory_bytes
        require(self.record.used + size <= most, Status.OUT_OF_MEMORY)
        stream_heap = stream.record.heap
        if self.kind is Memory.DEVICE and context.device is not self.device:
            context, stream_heap = self.device.primary, 0
            context.activate()
        if self.kind is Memory.DEVICE and context.slabs.serves(size, self.handle):
            return context.slabs.allocate(size, self.handle, stream_heap)
        with _lock:
            start = next(self._reusable(stream, size), 0)
            self.trim(self.release_threshold)
        start = start or memory.with_room(context, size, self.kind)
        return PoolAllocation(self, context, start, size).start

    def trim(self, keep: int, wait: bool = False) -> None:
        """Give back freed memory that no work needs any more, the oldest first."""
        with _lock:
            record = self.record
            self.most_reserved = max(self.most_reserved, self.reserved)
            record.kept = min(record.kept, keep)
            while self.released and record.used + self.released_bytes > keep:
                oldest = next(iter(self.released))
                may_free = wait or self.device.can_free_at_once()
                if not may_free or not oldest.event.is_reached(wait):
                    return
                oldest.destroy()

    def destroy(self) -> None:
        """What is still allocated from it stays valid, and keeps its record."""
        self.device.pools.forget(self)
        self.record.tag = self.release_threshold = 0
        self.trim(0)
        if self.record.used or self.released:
            self.withdraw()
        else:
            self.device.pools.every.discard(self)
            super().destroy()

    def _reusable(self, stream: Stream, size: int) -> Iterator[int]:
        for released in islice(reversed(self.released), _REUSE_CANDIDATES):
            fits = released.size == size and released.event.context is stream.context
            if fits and (released.stream is stream or released.event.is_reached()):
                yield released.take()


class Pools:
    """Those of a device. The first device also has those of the host's memory."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.every: set[Pool] = set()
        self.default = {kind: Pool(self, kind) for kind in _LOCATIONS}
        self.current = dict(self.default)
        self.choose(self.default[Memory.DEVICE])

    def choose(self, pool: Pool) -> None:
        require(pool.device is self.device and not pool.imported)
        self.current[pool.kind] = pool
        self.device.record.pool = self.current[Memory.DEVICE].handle

    def forget(self, pool: Pool) -> None:
        require(pool is not self.default[pool.kind])
        if pool is self.current[pool.kind]:
            self.choose(self.default[pool.kind])


class PoolAllocation(Allocation):
    def __init__(self, source: Pool, context: Context, start: int, size: int) -> None:
        self.source, self.pool = source, source.handle
        super().__init__(context, start, size, source.kind)
        blocks.charge(self.pool, size)

    def forget(self) -> None:
        super().forget()
        blocks.charge(self.pool, -self.size)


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
            pool.released_bytes += self.size

    def take(self) -> int:
        del self._pool.released[self], self.event.context.possessions[self]
        self._pool.released_bytes -= self.size
        self.event.destroy()
        return self._start

    def destroy(self) -> None:
        self._backend.free(self.take())


def free_in_order(start: int, stream: Stream) -> None:
    allocation = memory.freeable_at(start, (Memory.DEVICE, Memory.MANAGED, Memory.PINNED))
    require(allocation.pool or allocation.kind is not Memory.MANAGED, Status.NOT_SUPPORTED)
    require(allocation.pool or allocation.kind is not Memory.PINNED)
    if stream.capture:
        if not isinstance(allocation, GraphAllocation):
            raise CudaError(Status.INVALID_VALUE)
        stream.capture.free(stream, allocation)
    elif allocation.outlives_free():
        return
    elif isinstance(allocation, Block) and allocation.context is stream.context:
        stream.context.slabs.free_in_order(start, stream.record)
    elif isinstance(allocation, Block | Import):  # They are not the stream's to use again.
        stream.finish()
        allocation.destroy()
    else:
        allocation.forget()
        pool = allocation.context.device.pools.default[allocation.kind]
        if isinstance(allocation, PoolAllocation) and allocation.source.alive:
            pool = allocation.source
        Released(pool, allocation, stream)
        pool.trim(pool.release_threshold)
