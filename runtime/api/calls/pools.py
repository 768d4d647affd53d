"""Stream-ordered allocation, and memory pools."""

from __future__ import annotations

from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer, records_at
from runtime.api.structures import AccessDescription, Location, MemoryProperties
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Access, Memory
from runtime.core.devices import Device, System
from runtime.core.pools import ON_DEVICE, Pool, Pools, free_in_order
from runtime.core.streams import Stream
from runtime.native import i32, load, store, u64
from runtime.status import Status, require, unsupported

PINNED = 1
"""The kind of allocation that device memory is."""
FILE_DESCRIPTOR = 1
"""The one type of handle that other processes can import."""
_MANAGED = 2
_LAST_LOCATION = 4


class PoolAttribute(IntEnum):
    REUSE_FOLLOW_EVENT_DEPENDENCIES = 1
    REUSE_ALLOW_OPPORTUNISTIC = 2
    REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3
    RELEASE_THRESHOLD = 4
    RESERVED_MEM_CURRENT = 5
    RESERVED_MEM_HIGH = 6
    USED_MEM_CURRENT = 7
    USED_MEM_HIGH = 8
    ALLOCATION_TYPE = 9
    EXPORT_HANDLE_TYPES = 10
    LOCATION_ID = 11
    LOCATION_TYPE = 12
    MAX_POOL_SIZE = 13
    HW_DECOMPRESS_ENABLED = 14


@api
@also("cuMemAllocAsync")
def cudaMallocAsync(caller: Caller, size: u64, stream: Stream) -> Out[Pointer]:
    return cudaMallocFromPoolAsync(
        caller, size, stream.context.device.pools.current[Memory.DEVICE], stream
    )


@api
@also("cuMemAllocFromPoolAsync")
def cudaMallocFromPoolAsync(caller: Caller, size: u64, pool: Pool, stream: Stream) -> Out[Pointer]:
    if not stream.capture:
        caller.outside_capture(stream.context)
    return pool.allocate(stream, size) if size else 0


@api
@also("cuMemFreeAsync")
def cudaFreeAsync(pointer: Pointer, stream: Stream) -> None:
    if pointer:
        free_in_order(pointer, stream)


@api
@also("cuDeviceGetDefaultMemPool")
def cudaDeviceGetDefaultMemPool(device: Device) -> Out[Pool]:
    return device.pools.default[Memory.DEVICE]


@api
@also("cuDeviceGetMemPool")
def cudaDeviceGetMemPool(device: Device) -> Out[Pool]:
    return device.pools.current[Memory.DEVICE]


@api
@also("cuDeviceSetMemPool")
def cudaDeviceSetMemPool(device: Device, pool: Pool) -> None:
    require(pool.kind is Memory.DEVICE)
    device.pools.choose(pool)


@api
@also("cuMemGetDefaultMemPool")
def cudaMemGetDefaultMemPool(system: System, location: Location, kind: i32) -> Out[Pool]:
    pools, memory = _pools_at(system, location, kind)
    return pools.default[memory]


@api
@also("cuMemGetMemPool")
def cudaMemGetMemPool(system: System, location: Location, kind: i32) -> Out[Pool]:
    pools, memory = _pools_at(system, location, kind)
    return pools.current[memory]


@api
@also("cuMemSetMemPool")
def cudaMemSetMemPool(system: System, location: Location, kind: i32, pool: Pool) -> None:
    pools, memory = _pools_at(system, location, kind)
    require(pool.kind is memory)
    pools.choose(pool)


@api
@also("cuMemPoolCreate")
def cudaMemPoolCreate(system: System, properties: MemoryProperties) -> Out[Pool]:
    location = properties.location
    pools, memory = _pools_at(system, location, properties.kind)
    shareable = is_shareable(pools.device, properties, Attribute.MEMPOOL_SUPPORTED_HANDLE_TYPES)
    if shareable and memory is not Memory.DEVICE:
        raise unsupported("sharing a pool of pinned or managed memory")
    pool = Pool(pools, memory, properties.max_bytes)
    pool.location, pool.shareable = (location.kind, location.identifier), shareable
    return pool


@api
@also("cuMemPoolDestroy")
def cudaMemPoolDestroy(pool: Pool) -> None:
    pool.destroy()


@api
@also("cuMemPoolTrimTo")
def cudaMemPoolTrimTo(pool: Pool, keep: u64) -> None:
    pool.trim(keep)
    pool.device.trim_slabs()


@api
@also("cuMemPoolGetAttribute")
def cudaMemPoolGetAttribute(pool: Pool, attribute: PoolAttribute, value: Pointer) -> None:
    require(value)
    pool.trim(pool.release_threshold)
    sizes = {
        PoolAttribute.RELEASE_THRESHOLD: pool.release_threshold,
        PoolAttribute.RESERVED_MEM_CURRENT: pool.reserved,
        PoolAttribute.RESERVED_MEM_HIGH: pool.most_reserved,
        PoolAttribute.USED_MEM_CURRENT: pool.record.used,
        PoolAttribute.USED_MEM_HIGH: pool.record.most_used,
        PoolAttribute.MAX_POOL_SIZE: pool.record.max_bytes,
    }
    numbers = {
        PoolAttribute.ALLOCATION_TYPE: _MANAGED if pool.kind is Memory.MANAGED else PINNED,
        PoolAttribute.EXPORT_HANDLE_TYPES: FILE_DESCRIPTOR if pool.shareable else 0,
        PoolAttribute.LOCATION_TYPE: pool.location[0],
        PoolAttribute.LOCATION_ID: pool.location[1],
        PoolAttribute.HW_DECOMPRESS_ENABLED: False,
    }
    if attribute in sizes:
        store(u64, value, sizes[attribute])
    else:
        store(i32, value, numbers.get(attribute, pool.policies.get(attribute, True)))


@api
@also("cuMemPoolSetAttribute")
def cudaMemPoolSetAttribute(pool: Pool, attribute: PoolAttribute, value: Pointer) -> None:
    require(value)
    if attribute < PoolAttribute.RELEASE_THRESHOLD:
        pool.policies[attribute] = load(i32, value)
    elif attribute is PoolAttribute.RELEASE_THRESHOLD:
        pool.release_threshold = load(u64, value)
    elif attribute is PoolAttribute.RESERVED_MEM_HIGH:
        require(load(u64, value) == 0)
        pool.most_reserved = 0
    else:
        require(attribute is PoolAttribute.USED_MEM_HIGH and load(u64, value) == 0)
        pool.record.most_used = 0


@api
@also("cuMemPoolSetAccess")
def cudaMemPoolSetAccess(system: System, pool: Pool, descriptions: Pointer, count: u64) -> None:
    for description in records_at(AccessDescription, descriptions, count):
        require(description.access in tuple(Access))
        device, access = device_at(system, description.location), Access(description.access)
        if pool.kind is Memory.DEVICE and device is pool.device:
            require(access is Access.READ_WRITE, Status.INVALID_DEVICE)
        elif pool.kind is Memory.DEVICE and access:
            require(device.can_reach(pool.device), Status.INVALID_DEVICE)
            device.backend.admit(pool.device.backend)
        pool.granted[device] = access


@api
@also("cuMemPoolGetAccess")
def cudaMemPoolGetAccess(system: System, pool: Pool, location: Location) -> Out[Access]:
    if location.kind > ON_DEVICE:
        return Access.NONE if pool.kind is Memory.DEVICE else Access.READ_WRITE
    return pool.granted.get(device_at(system, location), Access.NONE)


def is_shareable(device: Device, properties: MemoryProperties, support: Attribute) -> bool:
    if properties.handle_types & ~device.attributes.get(support, 0):
        raise unsupported(f"a shareable handle of type {properties.handle_types} on this device")
    return bool(properties.handle_types)


def device_at(system: System, location: Location) -> Device:
    require(location.kind)
    if location.kind != ON_DEVICE:
        raise unsupported("a mapping or a graph's allocation on the host")
    return system.device(location.identifier)


def _pools_at(system: System, location: Location, kind: int) -> tuple[Pools, Memory]:
    require(kind in (PINNED, _MANAGED) and int(kind == PINNED) <= location.kind <= _LAST_LOCATION)
    on_device = location.kind == ON_DEVICE
    pools = system.device(location.identifier if on_device else 0).pools
    if kind == _MANAGED:
        return pools, Memory.MANAGED
    return pools, Memory.DEVICE if on_device else Memory.PINNED
