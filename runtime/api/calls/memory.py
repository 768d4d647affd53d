"""Allocating device, pinned and managed memory, and registering the host's."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.calls.managed import ATTACH_GLOBAL, ATTACH_HOST
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Value
from runtime.api.structures import PitchedPointer, Triple
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.native import u32, u64
from runtime.status import Status, require

_PORTABLE, _DEVICE_MAP = 0x1, 0x2
_HOST_ALLOC_FLAGS, _HOST_REGISTER_FLAGS = 0x7, 0xF
_READ_ONLY = 0x8


@api
@also("cuMemAlloc_v2")
def cudaMalloc(caller: Caller, size: u64) -> Out[Pointer]:
    caller.context()
    require(size or not caller.is_driver)
    return _allocate(caller, size, Memory.DEVICE)


@api
def cudaMallocPitch(caller: Caller, width: u64, height: u64) -> tuple[Out[Pointer], Out[u64]]:
    pitch = memory.pitch_for(width)
    return _allocate(caller, pitch * height, Memory.DEVICE), pitch


@api
def cuMemAllocPitch_v2(
    caller: Caller, width: u64, height: u64, element_bytes: u32
) -> tuple[Out[Pointer], Out[u64]]:
    require(width and height and element_bytes in (4, 8, 16))
    return cudaMallocPitch(caller, width, height)


@api
def cudaMalloc3D(caller: Caller, result: PitchedPointer, extent: Value[Triple]) -> None:
    result.start, result.pitch = cudaMallocPitch(caller, extent.x, extent.y * extent.z)
    result.width, result.height = extent.x, extent.y


@api
@also("cuMemAllocManaged")
def cudaMallocManaged(caller: Caller, size: u64, flags: u32) -> Out[Pointer]:
    require(flags in (ATTACH_GLOBAL, ATTACH_HOST) and (size or not caller.is_driver))
    return _allocate(caller, size, Memory.MANAGED)


@api
@also("cuMemHostAlloc")
def cudaHostAlloc(caller: Caller, size: u64, flags: u32) -> Out[Pointer]:
    require(flags <= _HOST_ALLOC_FLAGS)
    return _allocate(caller, size, Memory.PINNED, flags)


@api
@also("cuMemAllocHost_v2")
def cudaMallocHost(caller: Caller, size: u64) -> Out[Pointer]:
    return _allocate(caller, size, Memory.PINNED)


@api
@also("cuMemFree_v2")
def cudaFree(caller: Caller, pointer: Pointer) -> None:
    caller.outside_capture()
    if pointer:
        memory.free(pointer, (Memory.DEVICE, Memory.MANAGED))


@api
@also("cuMemFreeHost")
def cudaFreeHost(caller: Caller, pointer: Pointer) -> None:
    caller.outside_capture()
    if pointer:
        memory.free(pointer, (Memory.PINNED,))


@api
@also("cuMemHostRegister_v2")
def cudaHostRegister(caller: Caller, start: Pointer, size: u64, flags: u32) -> None:
    require(flags <= _HOST_REGISTER_FLAGS)
    memory.register(caller.outside_capture(), start, size, flags, writable=not flags & _READ_ONLY)


@api
@also("cuMemHostUnregister")
def cudaHostUnregister(_: Current, start: Pointer) -> None:
    require(start)
    require(memory.containing(start), Status.NOT_REGISTERED)
    memory.free(start, (Memory.REGISTERED,))


@api
@also("cuMemHostGetDevicePointer_v2")
def cudaHostGetDevicePointer(_: Current, pointer: Pointer, flags: u32) -> Out[Pointer]:
    require(flags == 0)
    return pointer + _host_allocation(pointer).shift


@api
@also("cuMemHostGetFlags")
def cudaHostGetFlags(_: Current, pointer: Pointer) -> Out[u32]:
    return _host_allocation(pointer).flags & ~_PORTABLE | _DEVICE_MAP


@api
@also("cuMemGetInfo_v2")
def cudaMemGetInfo(context: Current, free: OptionalRef[u64], total: OptionalRef[u64]) -> None:
    device = context.device
    device.trim()
    free.set(device.description.memory_bytes - device.used_bytes)
    total.set(device.description.memory_bytes)


def _allocate(caller: Caller, size: int, kind: Memory, flags: int = 0) -> int:
    context = caller.outside_capture()
    if not size:
        return 0
    if kind is Memory.DEVICE and context.slabs.serves(size):
        return context.slabs.allocate(size)
    return memory.allocate(context, size, kind, flags).start


def _host_allocation(pointer: int) -> memory.Allocation:
    allocation = memory.known(pointer)
    require(allocation.kind is not Memory.DEVICE)
    return allocation
