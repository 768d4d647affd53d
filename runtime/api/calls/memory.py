"""Allocating device, pinned and managed memory, and registering the host's."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Value
from runtime.api.structures import Location, PitchedPointer, Triple
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.capture import refuse_if_capturing
from runtime.core.contexts import Context
from runtime.core.streams import Stream
from runtime.native import i32, u32, u64
from runtime.status import CudaError, Status, require

_DEVICE_MAP = 0x2
_HOST_ALLOC_FLAGS, _HOST_REGISTER_FLAGS = 0x7, 0xF
_READ_ONLY = 0x8
_ATTACH_GLOBAL, _ATTACH_HOST, _ATTACH_SINGLE = 1, 2, 4
_ADVICE = range(1, 7)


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
    require(flags in (_ATTACH_GLOBAL, _ATTACH_HOST) and (size or not caller.is_driver))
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
    outside_capture(caller)
    if pointer:
        memory.free(pointer, (Memory.DEVICE, Memory.MANAGED))


@api
@also("cuMemFreeHost")
def cudaFreeHost(caller: Caller, pointer: Pointer) -> None:
    outside_capture(caller)
    if pointer:
        memory.free(pointer, (Memory.PINNED,))


@api
@also("cuMemHostRegister_v2")
def cudaHostRegister(context: Current, start: Pointer, size: u64, flags: u32) -> None:
    require(flags <= _HOST_REGISTER_FLAGS)
    memory.register(context, start, size, flags, writable=not flags & _READ_ONLY)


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
    return _host_allocation(pointer).flags | _DEVICE_MAP


@api
@also("cuMemGetInfo_v2")
def cudaMemGetInfo(context: Current, free: OptionalRef[u64], total: OptionalRef[u64]) -> None:
    device = context.device
    device.trim_pools()
    free.set(device.description.memory_bytes - device.used_bytes)
    total.set(device.description.memory_bytes)


# Managed memory is always where both sides can reach it, so hints about it are only checked.


@api
@also("cuMemAdvise")
def cudaMemAdvise(_: Current, start: Pointer, size: u64, advice: i32, device: i32) -> None:
    require(advice in _ADVICE)
    _check_managed(start, size)


@api
@also("cuMemAdvise_v2")
def cudaMemAdvise_v2(
    context: Current, start: Pointer, size: u64, advice: i32, location: Value[Location]
) -> None:
    cudaMemAdvise(context, start, size, advice, location.identifier)


@api
@also("cuMemPrefetchAsync")
def cudaMemPrefetchAsync(
    caller: Caller, start: Pointer, size: u64, device: i32, stream: Stream
) -> None:
    _check_managed(start, size)
    caller.system().device(max(device, 0))


@api
@also("cuMemPrefetchAsync_v2")
def cudaMemPrefetchAsync_v2(
    start: Pointer, size: u64, location: Value[Location], flags: u32, stream: Stream
) -> None:
    require(flags == 0 and location.kind)
    _check_managed(start, size)


@api
@also("cuStreamAttachMemAsync")
def cudaStreamAttachMemAsync(stream: Stream, start: Pointer, size: u64, flags: u32) -> None:
    require(flags in (_ATTACH_GLOBAL, _ATTACH_HOST, _ATTACH_SINGLE))
    _check_managed(start, size or 1)


def outside_capture(caller: Caller) -> Context:
    context = caller.context()
    if context.captures:
        refuse_if_capturing(context, caller.thread)
    return context


def _allocate(caller: Caller, size: int, kind: Memory, flags: int = 0) -> int:
    context = outside_capture(caller)
    if not size:
        return 0
    allocation = memory.allocate(context, size, kind, flags)
    if kind is Memory.DEVICE:
        allocation.publish(reusable=True)
    return allocation.start


def _host_allocation(pointer: int) -> memory.Allocation:
    allocation = memory.containing(pointer)
    if allocation is None or allocation.kind is Memory.DEVICE:
        raise CudaError(Status.INVALID_VALUE)
    return allocation


def _check_managed(start: int, size: int) -> None:
    found = memory.containing(start)
    require(found and found.kind is Memory.MANAGED and 0 < size <= found.start + found.size - start)
