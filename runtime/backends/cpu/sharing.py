"""Shares device memory with other processes, by moving its pages into a file when asked.

Until then they are private, since only private memory gets huge pages on most systems.
"""

import ctypes
import os
import struct
from functools import cached_property

from runtime import libc
from runtime.backends.cpu.arena import HUGE_PAGE, Arena
from runtime.backends.cpu.queues import hold_queues, release_queues
from runtime.backends.cpu.session import queue_lock
from runtime.libc import PAGE, round_up
from runtime.shared_file import NAME, SharedFile, map_shared, opened

_HANDLE = struct.Struct(f"{NAME.size}sqq")
"""The file, and the allocation's position and size. The file is laid out like the arena."""
_MADV_REMOVE = 9
_STEP = 16 << 20
"""So much is in memory twice while it moves."""


class Sharing:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._shared: dict[int, int] = {}
        self._opened: dict[int, tuple[int, int]] = {}

    @cached_property
    def _file(self) -> SharedFile:
        return SharedFile("zluda device memory")

    def share(self, start: int, size: int) -> bytes:
        first, end = _pages(start, size)
        with queue_lock:
            self._file.grow(end - self._arena.start)
            hold_queues()  # A store between the copy and the mapping would be lost.
            try:
                for part in range(first, end, _STEP):
                    self._move(part, min(_STEP, end - part))
            finally:
                release_queues()
        self._shared[start] = size
        return _HANDLE.pack(self._file.name, start - self._arena.start, size)

    def withdraw(self, start: int) -> None:
        """Make a freed allocation private again, but for pages that its neighbours are in."""
        if size := self._shared.pop(start, 0):
            first, end = round_up(start, PAGE), (start + size) & -PAGE
            if first < end:
                libc.madvise(first, end - first, _MADV_REMOVE)
                libc.discard(first, end - first)
                libc.mprotect(first, end - first, libc.PROT_READ | libc.PROT_WRITE)
                libc.madvise(first, end - first, libc.MADV_HUGEPAGE)

    def open(self, handle: bytes) -> int:
        name, position, size = _HANDLE.unpack(handle)
        first, end = _pages(position, size)
        room = round_up(end - first, HUGE_PAGE)
        with opened(name) as descriptor:
            base = map_shared(descriptor, first, end - first, self._arena.take_addresses(room))
        start: int = base + position - first
        self._opened[start] = base, room
        return start

    def close(self, start: int) -> None:
        self._arena.give_addresses(*self._opened.pop(start))

    def _move(self, start: int, size: int) -> None:
        descriptor, position = self._file.descriptor, start - self._arena.start
        if os.pwrite(descriptor, (ctypes.c_char * size).from_address(start), position) < size:
            raise MemoryError
        map_shared(descriptor, position, size, start)


def _pages(start: int, size: int) -> tuple[int, int]:
    return start & -PAGE, round_up(start + size, PAGE)
