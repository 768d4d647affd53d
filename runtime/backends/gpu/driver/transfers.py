"""Copies and fills, in native code. Each function gives the driver's error code."""

from runtime import libc
from runtime.backends.commands import MAX_PAYLOAD, Box, Transfer
from runtime.backends.gpu.driver.state import DRIVER, Queue, function
from runtime.backends.gpu.driver.table import PORTABLE_AND_MAPPED, UNTIMED_EVENT, Call, RowCopy
from runtime.native import address, call, i32, inline, load, local, native, sizeof, u32, u64
from runtime.status import Status

_HALF = 8 * MAX_PAYLOAD


@native
def copy_bytes(stream: int, target: int, source: int, size: int) -> i32:
    if DRIVER.copy_direction:
        return i32(call(function(Call.COPY), target, source, size, DRIVER.copy_direction, stream))
    return i32(call(function(Call.COPY), target, source, size, stream))


@native
def copy(queue: Queue, transfer: Transfer) -> i32:
    if transfer.pattern_bytes and not _write_word(queue.stream, transfer):
        return Status.SUCCESS
    if not transfer.source.start:
        libc.pthread_mutex_lock(queue.staging.lock)
        error = _copy_payload(queue, transfer)
        libc.pthread_mutex_unlock(queue.staging.lock)
        return error
    for z in range(transfer.depth):
        error = _copy_slice(queue.stream, transfer, z)
        if error:
            return error
    return Status.SUCCESS


@native
def fill(queue: Queue, transfer: Transfer) -> i32:
    for z in range(transfer.depth):
        error = _fill_slice(queue.stream, transfer, z)
        if error:
            return error
    return Status.SUCCESS


@inline
def _row(box: Box, y: int, z: int) -> int:
    return box.start + y * box.row_pitch + z * box.slice_pitch


@native
def _copy_slice(stream: int, transfer: Transfer, z: int) -> i32:
    target, source = transfer.target, transfer.source
    if transfer.height > 1:
        rows = local(RowCopy)
        rows.source.memory_type = rows.target.memory_type = DRIVER.unified_memory
        rows.source.start, rows.source.pitch = _row(source, 0, z), source.row_pitch
        rows.target.start, rows.target.pitch = _row(target, 0, z), target.row_pitch
        rows.width, rows.height = transfer.width, transfer.height
        error = i32(call(function(Call.COPY_ROWS), rows, stream))
        if error not in (Status.INVALID_VALUE, Status.INVALID_PITCH):
            return error
    # A driver may refuse a pitch that it did not choose itself.
    for y in range(transfer.height):
        error = copy_bytes(stream, _row(target, y, z), _row(source, y, z), transfer.width)
        if error:
            return error
    return Status.SUCCESS


@inline
def _fill_slice(stream: int, transfer: Transfer, z: int) -> i32:
    """HIP's own fill of rows takes only bytes, and on pinned memory it stops after the first row.
    So this fills one row, and doubles what is filled by copying."""
    box, width, height = transfer.target, transfer.width, transfer.height
    if box.row_pitch == width:
        width, height = width * height, 1
    size, start = transfer.pattern_bytes, _row(box, 0, z)
    one_row = function(Call.FILL_8 if size == 1 else Call.FILL_16 if size == 2 else Call.FILL_32)
    error, filled = i32(call(one_row, start, transfer.pattern, width // size, stream)), 1
    doubling = local(Transfer)
    doubling.width, doubling.source.start = width, start
    doubling.source.row_pitch = doubling.target.row_pitch = box.row_pitch
    while not error and filled < height:
        doubling.target.start, doubling.height = _row(box, filled, z), min(filled, height - filled)
        error = _copy_slice(stream, doubling, 0)
        filled *= 2
    return error


@inline
def _write_word(stream: int, transfer: Transfer) -> i32:
    """A copy to the host's memory would wait for the stream. Managed memory may refuse this."""
    payload, target = address(transfer) + sizeof(Transfer), transfer.target.start
    if transfer.width == sizeof(u32):
        return i32(call(function(Call.WRITE_32), stream, target, load(u32, payload), 0))
    return i32(call(function(Call.WRITE_64), stream, target, load(u64, payload), 0))


@inline
def _copy_payload(queue: Queue, transfer: Transfer) -> i32:
    """Given pageable memory, HIP would wait for the stream, where CUDA does not."""
    staging, half = queue.staging, queue.staging.used // _HALF
    error = i32(0) if staging.start else _start_staging(queue)
    if not error and staging.used + transfer.width >= (half + 1) * _HALF:
        call(function(Call.RECORD_EVENT), staging.drained[half], queue.stream)
        error = i32(call(function(Call.SYNCHRONIZE_EVENT), staging.drained[1 - half]))
        staging.used = (1 - half) * _HALF
    if error:
        return error
    source = staging.start + staging.used
    libc.memcpy(source, address(transfer) + sizeof(Transfer), transfer.width)
    staging.used += transfer.width
    return copy_bytes(queue.stream, transfer.target.start, source, transfer.width)


@inline
def _start_staging(queue: Queue) -> i32:
    staging = queue.staging
    for half in range(2):
        call(function(Call.CREATE_EVENT), address(staging.drained[half]), UNTIMED_EVENT)
    allocate = function(Call.ALLOCATE_PINNED)
    return i32(call(allocate, address(staging.start), 2 * _HALF, PORTABLE_AND_MAPPED))
