"""Hands out the blocks of slabs, in native code, so that small allocations cost no Python.

A context has a heap of free blocks. So has each stream, for those that were freed in its order:
only its own later work may use them, until `runtime.core.slabs` finds that it has got there.
"""

from typing import Annotated

from runtime.core.address_map import Block, Slab, holding, lock, new_identity, unlock
from runtime.core.ordering import take_turn
from runtime.core.records import ContextRecord, PoolRecord, StreamRecord
from runtime.native import Array, Record, address, inline, native, record, u64

LARGEST = 896 << 10
LARGEST_IN_POOL = 32 << 20
"""Programs expect a pool to be quick at any size, and to hold more than they have asked for."""
MOST_IN_STREAM = 128 << 20
"""When a stream has freed more than this, Python looks whether some can be given back."""
_UNIT = 512
_CLASSES = 61
"""Sizes go up by a unit at first, and then in four steps to each doubling."""


@record
class Heap(Record):
    idle_bytes: int
    """Of a stream's, the size of its blocks. Of a context's, that of its wholly free slabs."""
    lists: Annotated[Array[int], _CLASSES]


@native
def serves(size: u64, pool: int) -> bool:
    return 0 < size <= (LARGEST_IN_POOL if pool else LARGEST)


@native
def shape(slab: Slab, size: int) -> None:
    """Set what a slab needs to hold blocks of at least that size."""
    slab.size_class = _class_of(size)
    shift = _coarseness(size)
    slab.block_bytes = (slab.size_class - 4 * shift) * _UNIT << shift


@native
def stock(context: ContextRecord, slab: Slab, start: int) -> None:
    """Put a new slab's blocks on the heap. Its first has been filled in as a model."""
    model, slab.taken = slab.blocks[0].range, slab.count
    lock()
    for index in range(slab.count - 1, -1, -1):
        each = slab.blocks[index].range
        each.start = each.end = start + index * slab.block_bytes
        each.slab, each.context = address(slab), address(context)
        each.place, each.access = model.place, model.access
        _give(slab.blocks[index])
    unlock()


@native
def take(context: ContextRecord, size: u64, pool: int, stream_heap: int) -> int:
    """The start of a block, or 0 if none is free. The last two may be 0."""
    if not serves(size, pool):
        return 0
    size_class, start = _class_of(size), 0
    lock()
    block = _take(Heap.at(context.heap), Heap.at(stream_heap), size_class)
    if address(block):
        taken = block.range
        start, taken.end, taken.pool = taken.start, taken.start + size, pool
        taken.identity, taken.synchronous = new_identity(), False
        _count(pool, size)
    unlock()
    return start


@native
def free(context: int, start: int) -> bool:
    """False unless a block of that context starts there. No work may be using it."""
    lock()
    block = _end_use(context, start)
    if address(block):
        _give(block)
    unlock()
    return address(block) != 0


@native
def free_in_order(stream: StreamRecord, start: int) -> bool:
    take_turn(stream)
    lock()
    block, heap = _end_use(stream.context, start), Heap.at(stream.heap)
    if address(block):
        _push(heap, block)
        heap.idle_bytes += Slab.at(block.range.slab).block_bytes
    unlock()
    return address(block) != 0


@native
def detach(heap: Heap) -> int:
    """Empty a stream's heap into one chain, for `give_chain`."""
    chain = 0
    lock()
    for size_class in range(_CLASSES):
        while heap.lists[size_class]:
            block = _pop(heap, size_class)
            block.next, chain = chain, address(block)
    heap.idle_bytes = 0
    unlock()
    return chain


@native
def give_chain(chain: int) -> None:
    lock()
    while chain:
        block = Block.at(chain)
        chain = block.next
        _give(block)
    unlock()


@native
def sweep(heap: Heap) -> None:
    """Take the wholly free slabs off a context's heap, and mark them."""
    lock()
    for size_class in range(_CLASSES):
        link, heap.lists[size_class] = heap.lists[size_class], 0
        while link:
            block = Block.at(link)
            link, slab = block.next, Slab.at(block.range.slab)
            if slab.taken:
                _push(heap, block)
            else:
                slab.swept = True
    heap.idle_bytes = 0
    unlock()


@native
def charge(pool: int, size: int) -> None:
    """Count memory that is no block as the pool's, or with a negative size as freed."""
    lock()
    _count(pool, size)
    unlock()


@inline
def _coarseness(size: int) -> int:
    shift = 0
    while (size - 1) // _UNIT >> shift >= 8:
        shift += 1
    return shift


@inline
def _class_of(size: int) -> int:
    shift = _coarseness(size)
    return 4 * shift + ((size - 1) // _UNIT >> shift) + 1


@inline
def _count(handle: int, size: int) -> None:
    if handle:
        pool = PoolRecord.at(handle)
        pool.used += size
        pool.most_used, pool.kept = max(pool.most_used, pool.used), max(pool.kept, pool.used)


@inline
def _take(heap: Heap, stream_heap: Heap, size_class: int) -> Block:
    if address(stream_heap) and stream_heap.lists[size_class]:
        block = _pop(stream_heap, size_class)
        stream_heap.idle_bytes -= Slab.at(block.range.slab).block_bytes
        return block
    if not heap.lists[size_class]:
        return Block.at(0)
    block = _pop(heap, size_class)
    slab = Slab.at(block.range.slab)
    if not slab.taken:
        heap.idle_bytes -= slab.count * slab.block_bytes
    slab.taken += 1
    return block


@inline
def _end_use(context: int, start: int) -> Block:
    found = holding(start)
    if not address(found) or not found.slab or found.start != start or found.context != context:
        return Block.at(0)
    _count(found.pool, start - found.end)
    found.end = start
    return Block.at(address(found))


@inline
def _give(block: Block) -> None:
    slab, heap = Slab.at(block.range.slab), Heap.at(ContextRecord.at(block.range.context).heap)
    _push(heap, block)
    slab.taken -= 1
    if not slab.taken:
        heap.idle_bytes += slab.count * slab.block_bytes


@inline
def _push(heap: Heap, block: Block) -> None:
    size_class = Slab.at(block.range.slab).size_class
    block.next, heap.lists[size_class] = heap.lists[size_class], address(block)


@inline
def _pop(heap: Heap, size_class: int) -> Block:
    block = Block.at(heap.lists[size_class])
    heap.lists[size_class] = block.next
    return block
