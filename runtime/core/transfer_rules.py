"""Checks a copy or a fill, and decides whether its caller waits."""

from enum import IntEnum

from runtime import libc
from runtime.backends.commands import MAX_PAYLOAD, Box, Kind, Transfer
from runtime.backends.contract import Access
from runtime.core.address_map import Place, locate
from runtime.core.ordering import finish_stream
from runtime.core.records import StreamRecord
from runtime.native import address, i32, inline, native, sizeof, u64
from runtime.status import Status

EMPTY = -1
"""From `prepare`: there is nothing to move."""

_ADDRESS_BITS = 56


class Way(IntEnum):
    """`cudaMemcpyKind`. A side that it calls the device's must be memory that CUDA knows."""

    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4


class Manner(IntEnum):
    BLOCKING = 0
    """For the calls that have no `Async` in their name."""
    ASYNCHRONOUS = 1
    """Pageable memory is the caller's again when the call returns, all the same."""
    KEPT = 2
    """In a graph, which keeps the addresses."""


@native
def prepare(transfer: Transfer, way: int, manner: int, stream: StreamRecord) -> i32:
    """Complete the command and give a `Status`. Room for a small copy's data must follow it."""
    if not transfer.width or not transfer.height or not transfer.depth:
        return EMPTY
    target = _place(transfer, transfer.target, way & Way.HOST_TO_DEVICE, Access.READ_WRITE)
    source = int(Place.DEVICE)
    if transfer.head.kind == Kind.COPY:
        source = _place(transfer, transfer.source, way & Way.DEVICE_TO_HOST, Access.READ)
    if Place.INVALID in (target, source):
        return Status.INVALID_VALUE
    transfer.head.size, transfer.head.awaited = sizeof(Transfer), False
    if manner == Manner.BLOCKING:
        # CUDA does not wait for work within the device, but ends it so soon that programs use the
        # result in non-blocking streams. Waiting cannot deadlock while the stream is idle.
        transfer.head.awaited = min(target, source) < Place.DEVICE or finish_stream(stream, False)
    elif manner == Manner.ASYNCHRONOUS and Place.PAGEABLE in (target, source):
        transfer.head.awaited = target == Place.PAGEABLE or not _stage(transfer)
    return Status.SUCCESS


@inline
def _place(transfer: Transfer, box: Box, on_device: int, access: int) -> int:
    end = _advance(box.start, 1, transfer.width)
    end = _advance(end, transfer.height - 1, box.row_pitch)
    end = _advance(end, transfer.depth - 1, box.slice_pitch)
    if not box.start or end >> _ADDRESS_BITS:
        return Place.INVALID
    place = locate(box.start, end, access)
    return Place.INVALID if on_device and place == Place.PAGEABLE else place


@inline
def _advance(start: u64, count: u64, step: u64) -> u64:
    """Saturates, since the application's sizes may be anything."""
    beyond = u64(1 << _ADDRESS_BITS)
    overflows = start > beyond or (count != 0 and step > beyond // count)
    return beyond if overflows else start + count * step


@inline
def _stage(transfer: Transfer) -> bool:
    if transfer.width > MAX_PAYLOAD or transfer.height > 1 or transfer.depth > 1:
        return False
    libc.memcpy(address(transfer) + sizeof(Transfer), transfer.source.start, transfer.width)
    transfer.source.start = 0
    transfer.head.size += transfer.width
    return True
