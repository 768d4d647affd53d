"""Copies and fills, on a locked queue. Each function gives a `Result`."""

from runtime import libc
from runtime.backends.commands import Transfer
from runtime.backends.level_zero.api import Call, Result
from runtime.backends.level_zero.staging import stage
from runtime.backends.level_zero.state import Queue, function
from runtime.backends.level_zero.structures import CopyRegion
from runtime.concurrency import Pair
from runtime.native import address, call, i32, inline, local, native, sizeof

_MOST_REGION_BYTES = 2**32 - 1


@native
def copy(queue: Queue, transfer: Transfer) -> i32:
    target, source = transfer.target, transfer.source
    if not source.start:
        staged = stage(queue, transfer.width)
        if not staged:
            return Result.ERROR_OUT_OF_HOST_MEMORY
        libc.memcpy(staged, address(transfer) + sizeof(Transfer), transfer.width)
        return _copy_bytes(queue, target.start, staged, transfer.width)
    for z in range(transfer.depth):
        result = _copy_rows(
            queue,
            target.start + z * target.slice_pitch,
            target.row_pitch,
            source.start + z * source.slice_pitch,
            source.row_pitch,
            transfer.width,
            transfer.height,
        )
        if result:
            return result
    return Result.SUCCESS


@native
def fill(queue: Queue, transfer: Transfer) -> i32:
    for z in range(transfer.depth):
        result = _fill_rows(
            queue, transfer, transfer.target.start + z * transfer.target.slice_pitch
        )
        if result:
            return result
    return Result.SUCCESS


@native
def fill_bytes(queue: Queue, start: int, size: int, pattern: int, pattern_bytes: int) -> i32:
    value = local(Pair)
    value.first = pattern
    append = function(Call.COMMAND_LIST_APPEND_MEMORY_FILL)
    return i32(call(append, queue.list, start, value, pattern_bytes, size, 0, 0, 0))


@inline
def _copy_bytes(queue: Queue, target: int, source: int, size: int) -> i32:
    append = function(Call.COMMAND_LIST_APPEND_MEMORY_COPY)
    return i32(call(append, queue.list, target, source, size, 0, 0, 0))


@native
def _copy_rows(
    queue: Queue,
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    rows: int,
) -> i32:
    region, result = local(CopyRegion), i32(Result.SUCCESS)
    most_rows = max(_MOST_REGION_BYTES // max(max(target_pitch, source_pitch), width), 1)
    append = function(Call.COMMAND_LIST_APPEND_MEMORY_COPY_REGION)
    while rows and not result:
        height = min(rows, most_rows)
        if height == 1:
            result = _copy_bytes(queue, target, source, width)
        else:
            region.width, region.height = width, height
            result = i32(
                call(
                    append,
                    queue.list,
                    target,
                    region,
                    target_pitch,
                    0,
                    source,
                    region,
                    source_pitch,
                    0,
                    0,
                    0,
                    0,
                )
            )
        target += height * target_pitch
        source += height * source_pitch
        rows -= height
    return result


@inline
def _fill_rows(queue: Queue, transfer: Transfer, start: int) -> i32:
    """Level Zero fills one row only. Each copy doubles the rows that are done."""
    width, height, pitch = transfer.width, transfer.height, transfer.target.row_pitch
    if pitch == width:
        width, height = width * height, 1
    result, done = fill_bytes(queue, start, width, transfer.pattern, transfer.pattern_bytes), 1
    while done < height and not result:
        rows = min(done, height - done)
        result = _copy_rows(queue, start + done * pitch, pitch, start, pitch, width, rows)
        done += rows
    return result
