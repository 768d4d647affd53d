"""Virtual memory management on the CPU. Memory is shared pages that the arena maps again."""

import os
from collections.abc import Callable
from contextlib import ExitStack

from runtime import libc
from runtime.backends import contract
from runtime.backends.contract import Access
from runtime.backends.cpu.arena import HUGE_PAGE, Arena
from runtime.shared_file import has_title
from runtime.status import Status, require

_MAP_SHARED_MEMORY = libc.MAP_SHARED | libc.MAP_ANONYMOUS | libc.MAP_NORESERVE
_TITLE = "zluda shareable memory"
_MREMAP_TO = 0x3  # MREMAP_MAYMOVE | MREMAP_FIXED
_PROTECTIONS = {
    Access.NONE: libc.PROT_NONE,
    Access.READ: libc.PROT_READ,
    Access.READ_WRITE: libc.PROT_READ | libc.PROT_WRITE,
}


class VirtualMemory(contract.VirtualMemory):
    granularity = HUGE_PAGE

    def __init__(self, arena: Arena, charge_device: Callable[[int], None]) -> None:
        self._arena = arena
        self._charge_device = charge_device
        self._charged: set[int] = set()
        self._descriptors: dict[int, int] = {}
        self._reserved: dict[int, tuple[int, int]] = {}

    def reserve(self, size: int, align: int) -> int:
        padded = size + align - HUGE_PAGE
        first = self._arena.take_addresses(padded)
        start = libc.round_up(first, align)
        self._reserved[start] = first, padded
        return start

    def unreserve(self, start: int) -> None:
        self._arena.give_addresses(*self._reserved.pop(start))

    def create(self, size: int) -> int:
        return self._charged_for(_map_backing(size), size)

    def create_shareable(self, size: int) -> int:
        require(size <= self._arena.free_bytes, Status.OUT_OF_MEMORY)
        descriptor = os.memfd_create(_TITLE)
        try:
            os.ftruncate(descriptor, size)
            return self._charged_for(*self.adopt(descriptor))
        finally:
            os.close(descriptor)

    def export(self, backing: int) -> int:
        return os.dup(self._descriptors[backing])

    def adopt(self, descriptor: int) -> tuple[int, int]:
        require(has_title(descriptor, _TITLE))
        size = os.fstat(descriptor).st_size
        backing = _map_backing(size, descriptor)
        self._descriptors[backing] = os.dup(descriptor)
        return backing, size

    def release(self, backing: int, size: int) -> None:
        if backing in self._descriptors:
            os.close(self._descriptors.pop(backing))
        if backing in self._charged:
            self._charged.remove(backing)
            self._charge_device(-size)
            self._arena.charge(-size)
        libc.munmap(backing, size)

    def map(self, start: int, size: int, backing: int) -> None:
        # An old size of 0 asks for a second mapping of the same pages, with no file descriptor.
        require(libc.mremap(backing, 0, size, _MREMAP_TO, start) == start, Status.OUT_OF_MEMORY)

    def protect(self, start: int, size: int, access: Access) -> None:
        require(libc.mprotect(start, size, _PROTECTIONS[access]) == 0, Status.OUT_OF_MEMORY)

    def unmap(self, start: int, size: int) -> None:
        libc.discard(start, size)

    def _charged_for(self, backing: int, size: int) -> int:
        with ExitStack() as undo:
            undo.callback(self.release, backing, size)
            self._arena.charge(size)
            undo.callback(self._arena.charge, -size)
            self._charge_device(size)
            undo.pop_all()
        self._charged.add(backing)
        return backing


def _map_backing(size: int, descriptor: int = -1) -> int:
    flags = _MAP_SHARED_MEMORY if descriptor < 0 else libc.MAP_SHARED
    backing = libc.mmap(0, size, libc.PROT_NONE, flags, descriptor, 0)
    require(backing != libc.MAP_FAILED, Status.OUT_OF_MEMORY)
    return backing
