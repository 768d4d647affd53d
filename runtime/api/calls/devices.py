"""Finding and choosing devices."""

from __future__ import annotations

import ctypes

from runtime.api.caller import Caller, initialize
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref, write_text
from runtime.api.structures import Uuid
from runtime.backends.attributes import LAST_ATTRIBUTE, Attribute
from runtime.core.devices import PRIORITIES, Device, System
from runtime.core.records import MAP_HOST
from runtime.native import address, i32, u32, u64
from runtime.status import CudaError, Status, require

_DEVICE_FLAGS = 0xFF
_OLD_PROPERTIES = range(Attribute.MAX_THREADS_PER_BLOCK, Attribute.TEXTURE_ALIGNMENT + 1)


@api
def cuInit(flags: u32) -> None:
    require(flags == 0)
    initialize()


@api
@also("cuDeviceGetCount")
def cudaGetDeviceCount(caller: Caller, count: Ref[i32]) -> None:
    count.set(0)  # Many programs read it without looking at the result.
    count.set(len(caller.system().devices))


@api
def cuDeviceGet(device: Device) -> Out[i32]:
    return device.ordinal


@api
def cudaGetDevice(caller: Caller) -> Out[i32]:
    return caller.device().ordinal


@api
def cudaSetDevice(caller: Caller, device: Device) -> None:
    caller.use(device)


@api
def cudaInitDevice(caller: Caller, device: Device, device_flags: u32, flags: u32) -> None:
    require(flags <= 1)
    if flags:
        set_flags(device, device_flags)
    caller.start(device)


@api
def cudaChooseDevice(system: System, wanted: Pointer) -> Out[i32]:
    """A back end's devices come best first."""
    require(wanted)
    return system.device(0).ordinal


@api
def cudaSetValidDevices(caller: Caller, ordinals: OptionalRef[i32], count: i32) -> None:
    system = caller.system()
    require(0 <= count <= len(system.devices) and (ordinals or not count))
    devices = [system.device(ordinal) for ordinal in ordinals.get_all(count)]
    caller.thread.record.first_ordinal = devices[0].ordinal if devices else 0


@api
def cudaSetDeviceFlags(caller: Caller, flags: u32) -> None:
    set_flags(caller.device(), flags)


@api
def cudaGetDeviceFlags(caller: Caller) -> Out[u32]:
    return (caller.thread.context or caller.device().primary).record.flags | MAP_HOST


@api
@also("cuDeviceGetAttribute")
def cudaDeviceGetAttribute(attribute: i32, device: Device) -> Out[i32]:
    require(0 < attribute <= LAST_ATTRIBUTE)
    return device.attributes.get(attribute, 0)


@api
def cuDeviceGetProperties(properties: Ref[i32], device: Device) -> None:
    properties.set_all([device.attributes.get(attribute, 0) for attribute in _OLD_PROPERTIES])


@api
def cuDeviceGetExecAffinitySupport(kind: i32, device: Device) -> Out[i32]:
    require(kind == 0)
    return False


@api
def cuDeviceGetName(name: Pointer, size: i32, device: Device) -> None:
    require(name and size > 0)
    write_text(name, size, device.description.name)


@api
@also("cuDeviceGetUuid_v2")
def cuDeviceGetUuid(uuid: Uuid, device: Device) -> None:
    ctypes.memmove(address(uuid), device.description.uuid, len(device.description.uuid))


@api
def cuDeviceTotalMem_v2(device: Device) -> Out[u64]:
    return device.description.memory_bytes


@api
def cuDeviceComputeCapability(device: Device) -> tuple[Out[i32], Out[i32]]:
    return divmod(device.capability, 10)


@api
@also("cuDeviceGetPCIBusId")
def cudaDeviceGetPCIBusId(text: Pointer, size: i32, device: Device) -> None:
    require(text and size > 0)
    write_text(text, size, device.bus_id)


@api
@also("cuDeviceGetByPCIBusId")
def cudaDeviceGetByPCIBusId(system: System, bus_id: str) -> Out[i32]:
    require(":" in bus_id)
    for device in system.devices:
        if device.bus_id.removesuffix(".0").endswith(bus_id.upper().removesuffix(".0")):
            return device.ordinal
    raise CudaError(Status.INVALID_DEVICE)


@api
@also("cuCtxGetStreamPriorityRange")
def cudaDeviceGetStreamPriorityRange(
    _: Current, least: OptionalRef[i32], greatest: OptionalRef[i32]
) -> None:
    least.set(PRIORITIES[0])
    greatest.set(PRIORITIES[1])


@api
@also("cudaProfilerStop", "cuProfilerStart", "cuProfilerStop")
def cudaProfilerStart(_: Current) -> None:
    """Does nothing, as on CUDA when no profiler is attached."""


@api
@also("cudaSetDoubleForHost")
def cudaSetDoubleForDevice(value: Pointer) -> None:
    """Every device has doubles, so none is converted."""


def set_flags(device: Device, flags: int) -> None:
    device.primary.record.flags = checked_flags(flags)


def checked_flags(flags: int) -> int:
    """A context's flags say how its threads should wait, which changes nothing here."""
    require(flags <= _DEVICE_FLAGS and (flags & 7).bit_count() <= 1)
    return flags
