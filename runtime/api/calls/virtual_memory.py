"""Virtual memory management."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.calls.pools import FILE_DESCRIPTOR, PINNED, device_at, is_shareable
from runtime.api.declare import api
from runtime.api.parameters import Out, Pointer, overwrite, records_at
from runtime.api.structures import AccessDescription, Location, MemoryProperties
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Access
from runtime.core import virtual_memory
from runtime.core.devices import System
from runtime.core.pools import ON_DEVICE
from runtime.core.virtual_memory import Mapping, Physical, mapping_at, mappings_in
from runtime.native import u32, u64
from runtime.status import Status, require


@api
def cuMemGetAllocationGranularity(
    system: System, properties: MemoryProperties, recommended: u32
) -> Out[u64]:
    require(recommended <= 1)
    return device_at(system, properties.location).backend.virtual.granularity


@api
def cuMemAddressReserve(
    caller: Caller, system: System, size: u64, align: u64, wish: Pointer, flags: u64
) -> Out[Pointer]:
    """CUDA promises no particular address, and this gives none."""
    require(flags == 0)
    context = caller.thread.context
    return virtual_memory.reserve(context.device if context else system.device(0), size, align)


@api
def cuMemAddressFree(_: System, start: Pointer, size: u64) -> None:
    virtual_memory.unreserve(start, size)


@api
def cuMemCreate(
    system: System, size: u64, properties: MemoryProperties, flags: u64
) -> Out[Physical]:
    require(flags == 0 and properties.kind == PINNED)
    device = device_at(system, properties.location)
    support = Attribute.HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED
    return Physical.create(device, size, is_shareable(device, properties, support))


@api
def cuMemRelease(physical: Physical) -> None:
    physical.release()


@api
def cuMemMap(start: Pointer, size: u64, offset: u64, physical: Physical, flags: u64) -> None:
    require(flags == 0)
    require(offset == 0, Status.NOT_SUPPORTED)
    Mapping(physical.device.primary, start, size, physical)


@api
def cuMemUnmap(_: System, start: Pointer, size: u64) -> None:
    mappings = mappings_in(start, size)
    devices = {device for each in mappings for device in (each.physical.device, *each.granted)}
    for context in [context for device in devices for context in list(device.contexts)]:
        context.wait_until_idle()  # A copy that lost its memory would take the process with it.
    for mapping in mappings:
        mapping.destroy()


@api
def cuMemSetAccess(
    system: System, start: Pointer, size: u64, descriptions: Pointer, count: u64
) -> None:
    mappings = mappings_in(start, size)
    require(count and size and sum(mapping.size for mapping in mappings) == size)
    for description in records_at(AccessDescription, descriptions, count):
        require(description.access in tuple(Access))
        device = device_at(system, description.location)
        for mapping in mappings:
            mapping.allow(device, Access(description.access))


@api
def cuMemGetAccess(system: System, location: Location, pointer: Pointer) -> Out[u64]:
    return mapping_at(pointer).granted.get(device_at(system, location), Access.NONE)


@api
def cuMemRetainAllocationHandle(pointer: Pointer) -> Out[Physical]:
    physical = mapping_at(pointer).physical
    physical.retain()
    return physical


@api
def cuMemGetAllocationPropertiesFromHandle(
    properties: MemoryProperties, physical: Physical
) -> None:
    handle_types, ordinal = FILE_DESCRIPTOR if physical.shareable else 0, physical.device.ordinal
    overwrite(properties, MemoryProperties(PINNED, handle_types, (ON_DEVICE, ordinal)))
