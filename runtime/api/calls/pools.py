"""Stream-ordered allocation, and memory pools."""

from __future__ import annotations

from enum import IntEnum

from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer
from runtime.api.structures import AccessDescription, Location, MemoryProperties
from runtime.backends.contract import Access
from runtime.core.devices import Device, System
from runtime.core.pools import Pool, free_in_order
from runtime.core.streams import Stream
from runtime.native import i32, load, sizeof, store, u64
from runtime.status import Status, require, unsupported

PINNED, ON_DEVICE = 1, 1
"""The kind of allocation, and of location, that device memory has."""


class PoolAttribute(IntEnum):
    REUSE_FOLLOW_EVENT_DEPENDENCIES = 1
    REUSE_ALLOW_OPPORTUNISTIC = 2
    REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3
    RELEASE_THRESHOLD = 4
    RESERVED_MEM_CURRENT = 5
    RESERVED_MEM_HIGH = 6
    USED_MEM_CURRENT = 7
    USED_MEM_HIGH = 8


@api
@also("cuMemAllocAsync")
def cudaMallocAsync(size: u64, stream: Stream) -> Out[Pointer]:
    return cudaMallocFromPoolAsync(size, stream.context.device.pool, stream)


@api
@also("cuMemAllocFromPoolAsync")
def cudaMallocFromPoolAsync(size: u64, pool: Pool, stream: Stream) -> Out[Pointer]:
    return pool.allocate(stream, size) if size else 0


@api
@also("cuMemFreeAsync")
def cudaFreeAsync(pointer: Pointer, stream: Stream) -> None:
    if pointer:
        free_in_order(pointer, stream)


@api
@also("cuDeviceGetDefaultMemPool")
def cudaDeviceGetDefaultMemPool(device: Device) -> Out[Pool]:
    return device.default_pool


@api
@also("cuDeviceGetMemPool")
def cudaDeviceGetMemPool(device: Device) -> Out[Pool]:
    return device.pool


@api
@also("cuDeviceSetMemPool")
def cudaDeviceSetMemPool(device: Device, pool: Pool) -> None:
    require(pool.device is device)
    device.pool = pool


@api
@also("cuMemPoolCreate")
def cudaMemPoolCreate(system: System, properties: MemoryProperties) -> Out[Pool]:
    return Pool(device_for(system, properties), properties.max_bytes)


@api
@also("cuMemPoolDestroy")
def cudaMemPoolDestroy(pool: Pool) -> None:
    pool.destroy()


@api
@also("cuMemPoolTrimTo")
def cudaMemPoolTrimTo(pool: Pool, keep: u64) -> None:
    pool.trim(keep)


@api
@also("cuMemPoolGetAttribute")
def cudaMemPoolGetAttribute(pool: Pool, attribute: PoolAttribute, value: Pointer) -> None:
    require(value)
    pool.trim(pool.release_threshold)
    sizes = {
        PoolAttribute.RELEASE_THRESHOLD: pool.release_threshold,
        PoolAttribute.RESERVED_MEM_CURRENT: pool.reserved,
        PoolAttribute.RESERVED_MEM_HIGH: pool.most_reserved,
        PoolAttribute.USED_MEM_CURRENT: pool.used,
        PoolAttribute.USED_MEM_HIGH: pool.most_used,
    }
    if attribute in sizes:
        store(u64, value, sizes[attribute])
    else:
        store(i32, value, pool.policies.get(attribute, True))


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
        pool.most_used = 0


@api
@also("cuMemPoolSetAccess")
def cudaMemPoolSetAccess(system: System, pool: Pool, descriptions: Pointer, count: u64) -> None:
    """A pool's own device always has access, and no other can."""
    for description in access_descriptions(descriptions, count):
        own = device_at(system, description.location) is pool.device
        wanted = Access.READ_WRITE if own else Access.NONE
        require(description.access == wanted, Status.INVALID_DEVICE)


@api
@also("cuMemPoolGetAccess")
def cudaMemPoolGetAccess(system: System, pool: Pool, location: Location) -> Out[Access]:
    return Access.READ_WRITE if device_at(system, location) is pool.device else Access.NONE


def device_for(system: System, properties: MemoryProperties) -> Device:
    require(properties.kind == PINNED)
    if properties.handle_types:
        raise unsupported("memory that other processes can import")
    return device_at(system, properties.location)


def device_at(system: System, location: Location) -> Device:
    require(location.kind)
    if location.kind != ON_DEVICE:
        raise unsupported("a pool or a mapping on the host")
    return system.device(location.identifier)


def access_descriptions(start: int, count: int) -> list[AccessDescription]:
    require(start or not count)
    return [AccessDescription.at(start + n * sizeof(AccessDescription)) for n in range(count)]
