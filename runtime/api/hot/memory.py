"""Shortcuts for small allocations of device memory."""

from runtime.api.hot.common import DECLINED, direct_stream, is_direct, outcome
from runtime.core import blocks
from runtime.core.handles import is_live
from runtime.core.ordering import finish_context
from runtime.core.records import DEVICES, ContextRecord, PoolRecord, Tag
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, inline, native, store, u64
from runtime.status import Status


@native
def cudaMalloc(thread: ThreadRecord, pointer: int, size: u64) -> int:
    if not pointer or not is_direct(thread.context):
        return DECLINED
    return _give(pointer, blocks.take(ContextRecord.at(thread.context), size, 0, 0))


@native
def cudaFree(thread: ThreadRecord, pointer: int) -> int:
    if not is_direct(thread.context):
        return DECLINED
    if not pointer:
        return Status.SUCCESS
    finished = finish_context(ContextRecord.at(thread.context), True)
    if outcome(thread.context, finished) or not blocks.free(thread.context, pointer):
        return DECLINED
    return Status.SUCCESS


@native
def cudaMallocAsync(thread: ThreadRecord, pointer: int, size: u64, handle: int) -> int:
    if not thread.context:
        return DECLINED
    pool = DEVICES.each[ContextRecord.at(thread.context).ordinal].pool
    return cudaMallocFromPoolAsync(thread, pointer, size, PoolRecord.at(pool), handle)


@native
def cudaMallocFromPoolAsync(
    thread: ThreadRecord, pointer: int, size: u64, pool: PoolRecord, handle: int
) -> int:
    stream, context = direct_stream(thread, handle), ContextRecord.at(thread.context)
    if not pointer or not address(stream) or not is_live(address(pool), Tag.POOL):
        return DECLINED
    if pool.ordinal != context.ordinal or 0 < pool.max_bytes < size + pool.used:
        return DECLINED
    return _give(pointer, blocks.take(context, size, address(pool), stream.heap))


@native
def cudaFreeAsync(thread: ThreadRecord, pointer: int, handle: int) -> int:
    stream = direct_stream(thread, handle)
    if not address(stream) or blocks.Heap.at(stream.heap).idle_bytes > blocks.MOST_IN_STREAM:
        return DECLINED
    return Status.SUCCESS if blocks.free_in_order(stream, pointer) else DECLINED


@inline
def _give(pointer: int, start: int) -> int:
    if not start:
        return DECLINED
    store(int, pointer, start)
    return Status.SUCCESS
