"""Shortcuts for copies and fills."""

from runtime import libc
from runtime.api.hot.common import DECLINED, UNSETTLED, direct_stream, outcome
from runtime.backends.commands import Kind, Transfer
from runtime.core.ordering import enqueue
from runtime.core.thread_record import ThreadRecord
from runtime.core.transfer_rules import Manner, Way, prepare
from runtime.native import address, inline, native, sizeof, u8, u32, u64
from runtime.status import Status


@native
def cudaMemcpy(thread: ThreadRecord, target: int, source: int, size: int, way: u32) -> int:
    return _copy(thread, target, source, size, way, Manner.BLOCKING, 0)


@native
def cudaMemcpyAsync(
    thread: ThreadRecord, target: int, source: int, size: int, way: u32, stream: int
) -> int:
    return _copy(thread, target, source, size, way, Manner.ASYNCHRONOUS, stream)


@native
def cuMemcpy(thread: ThreadRecord, target: int, source: int, size: int) -> int:
    return _copy(thread, target, source, size, Way.DEFAULT, Manner.BLOCKING, 0)


@native
def cuMemcpyAsync(thread: ThreadRecord, target: int, source: int, size: int, stream: int) -> int:
    return _copy(thread, target, source, size, Way.DEFAULT, Manner.ASYNCHRONOUS, stream)


@native
def cuMemcpyHtoD_v2(thread: ThreadRecord, target: int, source: int, size: int) -> int:
    return _copy(thread, target, source, size, Way.HOST_TO_DEVICE, Manner.BLOCKING, 0)


@native
def cuMemcpyHtoDAsync_v2(
    thread: ThreadRecord, target: int, source: int, size: int, stream: int
) -> int:
    return _copy(thread, target, source, size, Way.HOST_TO_DEVICE, Manner.ASYNCHRONOUS, stream)


@native
def cuMemcpyDtoH_v2(thread: ThreadRecord, target: int, source: int, size: int) -> int:
    return _copy(thread, target, source, size, Way.DEVICE_TO_HOST, Manner.BLOCKING, 0)


@native
def cuMemcpyDtoHAsync_v2(
    thread: ThreadRecord, target: int, source: int, size: int, stream: int
) -> int:
    return _copy(thread, target, source, size, Way.DEVICE_TO_HOST, Manner.ASYNCHRONOUS, stream)


@native
def cuMemcpyDtoD_v2(thread: ThreadRecord, target: int, source: int, size: int) -> int:
    return _copy(thread, target, source, size, Way.DEVICE_TO_DEVICE, Manner.BLOCKING, 0)


@native
def cuMemcpyDtoDAsync_v2(
    thread: ThreadRecord, target: int, source: int, size: int, stream: int
) -> int:
    return _copy(thread, target, source, size, Way.DEVICE_TO_DEVICE, Manner.ASYNCHRONOUS, stream)


@native
def cudaMemset(thread: ThreadRecord, target: int, value: u8, size: int) -> int:
    return _fill(thread, target, value, 1, size, Manner.BLOCKING, 0)


@native
def cudaMemsetAsync(thread: ThreadRecord, target: int, value: u8, size: int, stream: int) -> int:
    return _fill(thread, target, value, 1, size, Manner.ASYNCHRONOUS, stream)


@native
def cuMemsetD32_v2(thread: ThreadRecord, target: int, value: u32, count: u64) -> int:
    return _fill(thread, target, value, 4, count, Manner.BLOCKING, 0)


@native
def cuMemsetD32Async(thread: ThreadRecord, target: int, value: u32, count: u64, stream: int) -> int:
    return _fill(thread, target, value, 4, count, Manner.ASYNCHRONOUS, stream)


@native
def cudaMemcpy2DAsync(
    thread: ThreadRecord,
    target: int,
    target_pitch: u64,
    source: int,
    source_pitch: u64,
    width: u64,
    height: u64,
    way: u32,
    stream: int,
) -> int:
    if way > Way.DEFAULT or width > min(target_pitch, source_pitch):
        return DECLINED
    transfer = _begin(thread, Kind.COPY, target, width)
    transfer.source.start, transfer.height = source, height
    transfer.target.row_pitch, transfer.source.row_pitch = target_pitch, source_pitch
    return _submit(thread, transfer, way, Manner.ASYNCHRONOUS, stream)


@native
def _copy(
    thread: ThreadRecord, target: int, source: int, size: int, way: int, manner: int, stream: int
) -> int:
    transfer = _begin(thread, Kind.COPY, target, size)
    transfer.source.start = source
    return _submit(thread, transfer, way, manner, stream) if way <= Way.DEFAULT else DECLINED


@native
def _fill(
    thread: ThreadRecord,
    target: int,
    value: u32,
    element: u64,
    count: u64,
    manner: int,
    stream: int,
) -> int:
    if target % element or count * element // element != count:
        return DECLINED
    transfer = _begin(thread, Kind.FILL, target, count * element)
    transfer.pattern, transfer.pattern_bytes = value, element
    return _submit(thread, transfer, Way.HOST_TO_DEVICE, manner, stream)


@inline
def _begin(thread: ThreadRecord, kind: int, target: int, size: int) -> Transfer:
    transfer = Transfer.at(libc.memset(thread.transfer, 0, sizeof(Transfer)))
    transfer.head.kind, transfer.target.start = kind, target
    transfer.width, transfer.height, transfer.depth = size, 1, 1
    return transfer


@inline
def _submit(thread: ThreadRecord, transfer: Transfer, way: int, manner: int, handle: int) -> int:
    stream = direct_stream(thread, handle)
    if not address(stream) or prepare(transfer, way, manner, stream):
        return DECLINED
    if enqueue(stream, transfer.head):
        return DECLINED
    settled = not transfer.head.awaited or outcome(stream.context, True) != DECLINED
    return Status.SUCCESS if settled else UNSETTLED
