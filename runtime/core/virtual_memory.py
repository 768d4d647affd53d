"""Virtual memory management: addresses and memory that are made apart, and mapped together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from runtime.backends.contract import Access, Memory, VirtualMemory
from runtime.core import address_map, memory
from runtime.core.address_map import Place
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

    def __init__(self, device: Device, size: int) -> None:
        self.virtual = device.backend.virtual
        require(size and size % self.virtual.granularity == 0)
        self.backing = self.virtual.create(size)
        super().__init__()
        self.device = device
        self.size = size
        self._holders = 1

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
        require(any(at <= start <= at + room - size for at, (room, _) in _reservations.items()))
        require(not memory.overlapping(start, size))
        virtual.map(start, size, physical.backing)
        self.access = Access.NONE
        super().__init__(context, start, size, Memory.DEVICE)
        del context.possessions[self]  # It belongs to the process.
        self.freeable = False
        self.physical = physical
        physical.retain()

    def publish(self, reusable: bool = False) -> bool:
        return address_map.add(self.start, self.start + self.size, Place.MAPPED, self.access, 0)

    def allow(self, access: Access) -> None:
        self.physical.virtual.protect(self.start, self.size, access)
        self.access = access
        self.publish()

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
    """They must fill the range exactly."""
    found = list(_walk(start, start + size))
    require(found and found[0].start == start and sum(each.size for each in found) == size)
    return found


def _walk(position: int, end: int) -> Iterator[Mapping]:
    while position < end:
        yield (mapping := mapping_at(position))
        position += mapping.size
