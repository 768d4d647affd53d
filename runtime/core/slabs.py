"""Supplies `runtime.core.blocks` with memory, and takes back what it no longer needs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory
from runtime.core import address_map, blocks, memory
from runtime.core.address_map import SLAB_BLOCKS, Place, Range
from runtime.core.blocks import Heap
from runtime.core.memory import Allocation
from runtime.core.ordering import mark_quietly, reach_marker
from runtime.core.records import StreamRecord
from runtime.libc import PAGE, round_up
from runtime.native import address
from runtime.status import require

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_MOST_IDLE_BYTES = 32 << 20


class Slab(Allocation):
    """It is whole pages, so that sharing it with another process shares nothing else."""

    def __init__(self, context: Context, size: int) -> None:
        record = self.record = address_map.Slab()
        blocks.shape(record, size)
        record.count = min(max(blocks.LARGEST // record.block_bytes, 1), SLAB_BLOCKS)
        model = record.blocks[0].range
        model.place, model.access = Place.DEVICE, Access.READ_WRITE
        whole = round_up(record.count * record.block_bytes, PAGE)
        start = memory.with_room(context, whole, Memory.DEVICE, PAGE)
        super().__init__(context, start, whole, Memory.DEVICE)

    def describe(self) -> Range:
        whole = super().describe()
        whole.slab = address(self.record)
        return whole

    def part_at(self, pointer: int) -> Allocation | None:
        found = Range()
        return Block(self, found) if address_map.find(pointer, found) else None

    def destroy(self) -> None:
        if self.record.taken:
            for index in range(self.record.count):  # Their pools outlive the context.
                blocks.free(self.context.handle, self.start + index * self.record.block_bytes)
        super().destroy()


class Block(Allocation):
    """A passing view of one: native code makes and ends them without telling Python."""

    def __init__(self, slab: Slab, found: Range) -> None:
        self.context, self.kind, self.flags, self.shift = slab.context, slab.kind, 0, 0
        self.start, self.size = found.start, found.end - found.start
        self.freeable, self.pool = True, found.pool
        self._slab = slab

    @property
    def whole(self) -> Allocation:
        return self._slab

    def destroy(self) -> None:
        require(blocks.free(self.context.handle, self.start))


class Slabs:
    """Those of one context."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._heap = Heap()
        self._slabs: set[Slab] = set()
        self._waiting: dict[int, int] = {}
        """Chains of blocks that were freed in order, by the marker after which they are free."""
        context.record.heap = address(self._heap)

    def serves(self, size: int, pool: int = 0) -> bool:
        return self._context.backend.packs_allocations and blocks.serves(min(size, 1 << 62), pool)

    def allocate(self, size: int, pool: int = 0, stream_heap: int = 0) -> int:
        context = self._context
        if not (start := blocks.take(context.record, size, pool, stream_heap)):
            self.reclaim()
        if not (start := start or blocks.take(context.record, size, pool, stream_heap)):
            slab = Slab(context, size)
            with context.lock:
                self._slabs.add(slab)
                blocks.stock(context.record, slab.record, slab.start)
            return self.allocate(size, pool, stream_heap)
        return start

    def free_in_order(self, start: int, stream: StreamRecord) -> None:
        require(blocks.free_in_order(stream, start))
        if Heap.at(stream.heap).idle_bytes > blocks.MOST_IN_STREAM:
            self.reclaim()
            self.trim()

    def reclaim(self, wait: bool = False) -> None:
        """Let every stream use what has been freed in the order of one that has got there."""
        context = self._context
        with context.lock:
            for handle, heap in context.streams.heaps.items():
                if heap.idle_bytes:
                    chain, marker = blocks.detach(heap), context.backend.create_marker(timed=False)
                    mark_quietly(StreamRecord.at(handle), marker)
                    self._waiting[marker] = chain
            for marker in list(self._waiting):
                if reach_marker(context.record, marker, wait):
                    blocks.give_chain(self._waiting.pop(marker))
                    context.backend.destroy_marker(marker)

    def trim(self, wholly: bool = False, wait: bool = False) -> None:
        """Give the free slabs back, unless they are few or the device's pool may keep them."""
        pool = self._context.device.pools.current[Memory.DEVICE]
        keep = 0 if wholly else max(pool.release_threshold, _MOST_IDLE_BYTES)
        if self._heap.idle_bytes > keep and (wait or self._context.device.can_free_at_once()):
            with self._context.lock:
                blocks.sweep(self._heap)
                for slab in [slab for slab in self._slabs if slab.record.swept]:
                    self._slabs.remove(slab)
                    slab.destroy()
