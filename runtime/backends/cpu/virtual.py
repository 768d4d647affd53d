"""Virtual memory management on the CPU. Memory is shared pages that the arena maps again."""

from runtime import libc
from runtime.backends import contract
from runtime.backends.contract import Access
from runtime.backends.cpu.arena import HUGE_PAGE, Arena
from runtime.status import Status, require

_MAP_SHARED_MEMORY = libc.MAP_SHARED | libc.MAP_ANONYMOUS | libc.MAP_NORESERVE
_MREMAP_TO = 0x3  # MREMAP_MAYMOVE | MREMAP_FIXED
_PROTECTIONS = {
    Access.NONE: libc.PROT_NONE,
    Access.READ: libc.PROT_READ,
    Access.READ_WRITE: libc.PROT_READ | libc.PROT_WRITE,
}


class VirtualMemory(contract.VirtualMemory):
    granularity = HUGE_PAGE

    def __init__(self, arena: Arena) -> None:
        self._arena = arena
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
        self._arena.charge(size)
        backing = libc.mmap(0, size, libc.PROT_NONE, _MAP_SHARED_MEMORY, -1, 0)
        if backing == libc.MAP_FAILED:
            self._arena.charge(-size)
            raise MemoryError
        return backing

    def release(self, backing: int, size: int) -> None:
        libc.munmap(backing, size)
        self._arena.charge(-size)

    def map(self, start: int, size: int, backing: int) -> None:
        # An old size of 0 asks for a second mapping of the same pages, with no file descriptor.
        require(libc.mremap(backing, 0, size, _MREMAP_TO, start) == start, Status.OUT_OF_MEMORY)

    def protect(self, start: int, size: int, access: Access) -> None:
        require(libc.mprotect(start, size, _PROTECTIONS[access]) == 0, Status.OUT_OF_MEMORY)

    def unmap(self, start: int, size: int) -> None:
        libc.discard(start, size)
