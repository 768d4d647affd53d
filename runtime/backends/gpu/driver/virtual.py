"""Virtual memory management over the vendor's library."""

from collections.abc import Callable, Sequence

from runtime.backends.contract import Access
from runtime.backends.gpu import virtual
from runtime.backends.gpu.driver import table
from runtime.backends.gpu.driver.library import Library
from runtime.backends.gpu.driver.table import Call, Grant, MemoryProperties


class VirtualMemory(virtual.VirtualMemory):
    def __init__(self, driver: Callable[[], Library], ordinal: int, peers: Sequence[int]) -> None:
        """The peers get whatever access the device itself does."""
        self._driver = driver
        self._ordinals = ordinal, *peers
        self._properties = MemoryProperties(table.PINNED_ALLOCATION, 0, table.ON_DEVICE, ordinal)
        super().__init__(driver().get(Call.GET_GRANULARITY, self._properties, 0))

    def take_addresses(self, size: int) -> int:
        return self._driver().get(Call.RESERVE_ADDRESSES, size, 0, 0, 0)

    def give_addresses(self, start: int, size: int) -> None:
        self._driver().attempt(Call.FREE_ADDRESSES, start, size)

    def create(self, size: int) -> int:
        return self._driver().get(Call.CREATE_MEMORY, size, self._properties, 0)

    def release(self, backing: int, size: int) -> None:
        self._driver().attempt(Call.RELEASE_MEMORY, backing)

    def map(self, start: int, size: int, backing: int) -> None:
        self._driver().call(Call.MAP, start, size, 0, backing, 0)

    def protect(self, start: int, size: int, access: Access) -> None:
        for ordinal in self._ordinals:
            grant = Grant(table.ON_DEVICE, ordinal, access)
            self._driver().call(Call.SET_ACCESS, start, size, grant, 1)

    def unmap(self, start: int, size: int) -> None:
        self._driver().attempt(Call.UNMAP, start, size)
