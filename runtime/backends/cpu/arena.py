"""The one range of addresses that holds all memory that kernels may store to."""

from _thread import RLock
from itertools import cycle

from runtime import libc
from runtime.libc import PAGE, round_up
from runtime.ranges import Ranges
from runtime.status import Status, require

HUGE_PAGE = 2 << 20
_ALIGNMENT = 512
_LARGE = 1 << 20
"""Allocations of this size have pages of their own; smaller ones share segments."""
_SEGMENT = 8 << 20
_HEAP_BYTES = 4 << 40
_LEADS = [PAGE * pages for pages in (1, 6, 11, 16, 21, 26, 31, 4, 9, 14, 19, 24, 29)]
"""Where large allocations start in their first huge page. If all started alike, the same element
of several arrays would compete for one cache set."""


class Arena:
    """Unused pages fault. As on a GPU, straying a little from an allocation does not."""

    def __init__(self, scratch_bytes: int, capacity: int) -> None:
        self.size = scratch_bytes + _HEAP_BYTES
        self.start = round_up(libc.reserve(self.size + HUGE_PAGE, libc.PROT_NONE), HUGE_PAGE)
        libc.madvise(self.start, self.size, libc.MADV_DONTDUMP)
        self.scratch = self.start + _HEAP_BYTES
        self.free_bytes = self._capacity = capacity
        self._lock = RLock()
        self._unmapped = Ranges()
        self._unmapped.give(self.start + HUGE_PAGE, _HEAP_BYTES - 2 * HUGE_PAGE)
        self._segments = Ranges()
        self._pieces: dict[int, tuple[int, int]] = {}
        self._leads = cycle(_LEADS)
        self._kept: dict[int, int] = {}
        """The starts and sizes of freed large pieces, oldest first. Using one again saves the
        page faults, which cost more than most kernels."""

    def allocate(self, size: int, align: int = 1) -> int:
        size = round_up(size, _ALIGNMENT) + max(align - _ALIGNMENT, 0)
        with self._lock:
            if size < _LARGE:
                require(size <= self.free_bytes, Status.OUT_OF_MEMORY)
                start = address = self._segments.take(size) or self._take_from_new_segment(size)
            else:
                size = round_up(size + max(_LEADS) + PAGE, HUGE_PAGE)
                require(size <= self.free_bytes, Status.OUT_OF_MEMORY)
                start = self._take_kept(size) or self._map(size)
                address = start + next(self._leads)
            address = round_up(address, align)
            self._pieces[address] = start, size
            self.free_bytes -= size
            return address

    def free(self, address: int) -> None:
        with self._lock:
            start, size = self._pieces.pop(address)
            self.free_bytes += size
            if size < _LARGE:
                self._segments.give(start, size)
            else:
                self._kept[start] = size
                self._trim(self._capacity // 16)

    def charge(self, size: int) -> None:
        """Count memory that lies elsewhere as used, or with a negative size as free again."""
        with self._lock:
            require(size <= self.free_bytes, Status.OUT_OF_MEMORY)
            self.free_bytes -= size
            self._trim(self.free_bytes)

    def take_addresses(self, size: int) -> int:
        with self._lock:
            start = self._unmapped.take(size)
        require(start, Status.OUT_OF_MEMORY)
        return start

    def give_addresses(self, start: int, size: int) -> None:
        libc.discard(start, size)
        with self._lock:
            self._unmapped.give(start, size)

    def _take_from_new_segment(self, size: int) -> int:
        self._segments.give(self._map(_SEGMENT) + PAGE, _SEGMENT - 2 * PAGE)
        return self._segments.take(size)

    def _take_kept(self, size: int) -> int:
        start = next((start for start in reversed(self._kept) if self._kept[start] == size), 0)
        self._kept.pop(start, None)
        return start

    def _trim(self, limit: int) -> None:
        while sum(self._kept.values()) > limit:
            start = next(iter(self._kept))
            self.give_addresses(start, self._kept.pop(start))

    def _map(self, size: int) -> int:
        self._trim(max(self.free_bytes - size, 0))
        start = self.take_addresses(size)
        if libc.mprotect(start, size, libc.PROT_READ | libc.PROT_WRITE) != 0:
            self.give_addresses(start, size)
            raise MemoryError
        libc.madvise(start, size, libc.MADV_HUGEPAGE)
        return start
