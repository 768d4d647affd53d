"""Virtual memory management."""

from runtime.backends.contract import Access
from runtime.backends.gpu import virtual
from runtime.backends.level_zero import api
from runtime.backends.level_zero.api import Call, StructureType
from runtime.backends.level_zero.loader import Loader
from runtime.backends.level_zero.memory import Allocator
from runtime.backends.level_zero.structures import PhysicalMemDesc


class VirtualMemory(virtual.VirtualMemory):
    def __init__(self, loader: Loader, context: int, device: int, allocator: Allocator) -> None:
        self._loader = loader
        self._context = context
        self._device = device
        self._allocator = allocator
        query = Call.VIRTUAL_MEM_QUERY_PAGE_SIZE
        super().__init__(loader.get(query, context, device, virtual.LARGE_PAGE))

    def take_addresses(self, size: int) -> int:
        return self._loader.get(Call.VIRTUAL_MEM_RESERVE, self._context, 0, size)

    def give_addresses(self, start: int, size: int) -> None:
        self._loader.attempt(Call.VIRTUAL_MEM_FREE, self._context, start, size)

    def create(self, size: int) -> int:
        wish = PhysicalMemDesc(StructureType.PHYSICAL_MEM_DESC, size=size)
        backing = self._loader.get(Call.PHYSICAL_MEM_CREATE, self._context, self._device, wish)
        self._allocator.backing_bytes += size
        return backing

    def release(self, backing: int, size: int) -> None:
        self._allocator.backing_bytes -= size
        self._loader.attempt(Call.PHYSICAL_MEM_DESTROY, self._context, backing)

    def map(self, start: int, size: int, backing: int) -> None:
        access = api.MEMORY_ACCESS_ATTRIBUTE_READWRITE
        self._loader.call(Call.VIRTUAL_MEM_MAP, self._context, start, size, backing, 0, access)
        self._allocator.track(start, size)

    def protect(self, start: int, size: int, access: Access) -> None:
        """Kernels' addresses are not checked on this back end, and the core checks copies'."""

    def unmap(self, start: int, size: int) -> None:
        self._allocator.forget(start)
        self._loader.attempt(Call.VIRTUAL_MEM_UNMAP, self._context, start, size)
