"""Virtual memory management: addresses and memory that are made apart, and mapped together."""

from __future__ import annotations

from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory, VirtualMemory
from runtime.core import address_map, memory
from runtime.core.address_map import Place, Range
from runtime.core.handles import Handled
from runtime.core.memory import Allocation
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context
    from runtime.core.devices import Device

_reservations: dict[int, tuple[int, VirtualMemory]] = {}


class Physical(Handled):
    """It lasts while the application or a mapping holds it."""

    invalid = Status.INVALID_VALUE

    def __init__(self, device: Device, backing: int, size: int, shareable: bool) -> None:
        super().__init__()
        self.virtual = device.backend.virtual
        self.device = device
        self.backing = backing
        self.size = size
        self.shareable = shareable
        self._holders = 1

    @classmethod
    def create(cls, device: Device, size: int, shareable: bool) -> Physical:
        virtual = device.backend.virtual
        require(size and size % virtual.granularity == 0)
        require(size <= device.description.memory_bytes, Status.OUT_OF_MEMORY)
        create = virtual.create_shareable if shareable else virtual.create
        return cls(device, create(size), size, shareable)

    def retain(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self.destroy()
            self.virtual.release(self.backing, self.size)


class Mapping(Allocation):
    def __init__(self, context: Context, start: int, size: int, physical: Physical) -> None:
        virtual = physical.virtual
        require(0 < size <= physical.size and (start | size) % virtual.granularity == 0)
        require(size == physical.size, Status.NOT_SUPPORTED)
        require(any(at <= start <= at + room - size for at, (room, _) in _reservations.items()))
        require(not memory.overlapping(start, size))
        virtual.map(start, size, physical.backing)
        self.granted: dict[Device, Access] = {}
        super().__init__(context, start, size, Memory.DEVICE)
        del context.possessions[self]  # It belongs to the process.
        self.freeable = False
        self.physical = physical
        physical.retain()

    def describe(self) -> Range:
        found = super().describe()
        found.place, found.access = Place.MAPPED, self.access
        return found

    @property
    def access(self) -> Access:
        return max(self.granted.values(), default=Access.NONE)

    def allow(self, device: Device, access: Access) -> None:
        """Devices share their page tables here, so all get the most that any has been granted."""
        owner = self.physical.device
        require(device is owner or device.can_reach(owner), Status.INVALID_DEVICE)
        self.granted[device] = access
        self.physical.virtual.protect(self.start, self.size, self.access)
        address_map.add(self.describe())

    def destroy(self) -> None:
        self.forget()
        self.physical.virtual.unmap(self.start, self.size)
        self.physical.release()


def reserve(device: Device, size: int, align: int) -> int:
    virtual = device.backend.virtual
    require(size and size % virtual.granularity == 0 and align.bit_count() <= 1)
    start = virtual.reserve(size, max(align, virtual.granularity))
    _reservations[start] = size, virtual
    return start


def unreserve(start: int, size: int) -> None:
    require(start in _reservations and _reservations[start][0] == size)
    require(not memory.overlapping(start, size))
    _reservations.pop(start)[1].unreserve(start)


def mapping_at(pointer: int) -> Mapping:
    found = memory.containing(pointer)
    if not isinstance(found, Mapping):
        raise CudaError(Status.INVALID_VALUE)
    return found


def mappings_in(start: int, size: int) -> list[Mapping]:
    """None may lie only partly in the range."""
    found, end = [], start + size
    while end > start and (last := memory.overlapping(start, end - start)):
        require(start <= last.start <= end - last.size)
        found.append(mapping_at(end := last.start))
    return found
