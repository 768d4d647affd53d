"""What virtual memory management has in common on GPUs."""

from abc import abstractmethod

from runtime import libc
from runtime.backends import contract

LARGE_PAGE = 2 << 20


class VirtualMemory(contract.VirtualMemory):
    """Drivers may align a reservation to no more than their smallest page."""

    def __init__(self, page: int) -> None:
        self.granularity = max(page, LARGE_PAGE)
        self._reserved: dict[int, tuple[int, int]] = {}

    @abstractmethod
    def take_addresses(self, size: int) -> int: ...

    @abstractmethod
    def give_addresses(self, start: int, size: int) -> None: ...

    def reserve(self, size: int, align: int) -> int:
        first = self.take_addresses(size + align)
        start = libc.round_up(first, align)
        self._reserved[start] = first, size + align
        return start

    def unreserve(self, start: int) -> None:
        self.give_addresses(*self._reserved.pop(start))
