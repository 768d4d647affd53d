"""Copies and fills: checks them, and decides whether the caller waits."""

from __future__ import annotations

import ctypes
from typing import NamedTuple

from runtime.backends.commands import MAX_PAYLOAD, Command, Kind, Transfer, with_payload
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.streams import Stream
from runtime.native import sizeof
from runtime.status import CudaError, Status, require

_SIZE = sizeof(Transfer)
_ADDRESSES = 1 << 56

Extent = tuple[int, int, int]
"""The width in bytes, the height and the depth."""


class Region(NamedTuple):
    """One side of a transfer."""

    start: int
    on_device: bool = False
    """The caller says so. Otherwise it may also be pageable memory, which CUDA does not know."""
    row_pitch: int = 0
    slice_pitch: int = 0


class Movement:
    """A transfer that has been checked."""

    def __init__(self, transfer: Transfer, target: Memory | None, source: Memory | None) -> None:
        """Takes the kinds of memory on its two sides, where None is pageable."""
        self.transfer = transfer
        self._target = target
        self._source = source

    @property
    def command(self) -> Command | None:
        """None if there is nothing to move."""
        transfer = self.transfer
        return transfer.head if transfer.width and transfer.height and transfer.depth else None

    def run(self, stream: Stream) -> None:
        """For the calls that have no `Async` in their name."""
        if command := self.command:
            # CUDA does not wait for work within the device, but ends it so soon that programs use
            # the result in non-blocking streams. Waiting cannot deadlock if the stream is idle.
            within_device = self._target is self._source is Memory.DEVICE
            command.awaited = not stream.capture and (not within_device or stream.is_idle())
            stream.submit(command)

    def start(self, stream: Stream) -> None:
        """Pageable memory is the caller's again on return, unless a graph keeps its address."""
        if not (command := self.command):
            return
        transfer = self.transfer
        if stream.capture or (self._target and self._source):
            stream.submit(command)
        elif (
            self._target
            and transfer.width <= MAX_PAYLOAD
            and transfer.height == transfer.depth == 1
        ):
            data = ctypes.string_at(transfer.source.start, transfer.width)
            transfer.source.start = 0
            stream.submit(with_payload(transfer, data).head)
        else:
            command.awaited = True
            stream.submit(command)


class Copy(Movement):
    def __init__(self, target: Region, source: Region, extent: Extent) -> None:
        transfer = Transfer((Kind.COPY, False, _SIZE), *extent, _box(target), _box(source))
        super().__init__(transfer, _kind_of(target, extent, True), _kind_of(source, extent, False))


class Fill(Movement):
    def __init__(self, target: Region, pattern: int, pattern_bytes: int, extent: Extent) -> None:
        require(target.start % pattern_bytes == 0 and target.row_pitch % pattern_bytes == 0)
        transfer = Transfer((Kind.FILL, False, _SIZE), *extent, _box(target))
        transfer.pattern, transfer.pattern_bytes = pattern, pattern_bytes
        super().__init__(transfer, _kind_of(target, extent, True), Memory.DEVICE)


def _box(region: Region) -> tuple[int, int, int]:
    return region.start, region.row_pitch, region.slice_pitch


def _kind_of(region: Region, extent: Extent, writing: bool) -> Memory | None:
    if 0 in extent:
        return None
    start, on_device, row_pitch, slice_pitch = region
    width, height, depth = extent
    end = start + width + (height - 1) * row_pitch + (depth - 1) * slice_pitch
    allocation = memory.containing(start)
    if allocation is None:
        require(start and not on_device and end < _ADDRESSES)
        return None
    if not allocation.reaches(end, writing):
        raise CudaError(Status.INVALID_VALUE)
    return allocation.kind
