"""Contexts, their settings, and waiting for all of their work."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.calls.devices import checked_flags, set_flags
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref
from runtime.core.contexts import Context, Limit
from runtime.core.devices import Device, System
from runtime.core.records import MAP_HOST
from runtime.native import i32, load, u32, u64
from runtime.status import CudaError, Status, require, unsupported

_API_VERSION = 3020
"""CUDA gives the release in which contexts last changed."""
_CACHE_PREFERENCES, _BANK_SIZES = 4, 3


@api
@also("cudaThreadSynchronize", "cuCtxSynchronize")
def cudaDeviceSynchronize(context: Current) -> None:
    context.refuse_captures()
    context.synchronize()


@api
@also("cudaExecutionCtxSynchronize")
def cuCtxSynchronize_v2(caller: Caller, context: Context | None) -> None:
    require(context is None or context.active, Status.CONTEXT_IS_DESTROYED)
    cudaDeviceSynchronize(context or caller.context())


@api
@also("cudaThreadExit")
def cudaDeviceReset(caller: Caller) -> None:
    caller.device().primary.reset()


@api
def cuDevicePrimaryCtxRetain(device: Device) -> Out[Context]:
    device.primary.retain()
    return device.primary


@api
@also("cuDevicePrimaryCtxRelease_v2")
def cuDevicePrimaryCtxRelease(device: Device) -> None:
    device.primary.release()


@api
@also("cuDevicePrimaryCtxReset_v2")
def cuDevicePrimaryCtxReset(device: Device) -> None:
    device.primary.reset()


@api
@also("cuDevicePrimaryCtxSetFlags_v2")
def cuDevicePrimaryCtxSetFlags(device: Device, flags: u32) -> None:
    set_flags(device, flags)


@api
def cuDevicePrimaryCtxGetState(device: Device, flags: Ref[u32], active: Ref[i32]) -> None:
    flags.set(device.primary.record.flags & ~MAP_HOST)
    active.set(device.primary.active)


@api
def cuCtxCreate_v2(caller: Caller, flags: u32, device: Device) -> Out[Context]:
    flags = checked_flags(flags)
    context = Context(device)
    context.record.flags = flags
    context.activate()
    device.contexts.add(context)
    caller.thread.push(context)
    return context


@api
def cuCtxCreate_v3(
    caller: Caller, affinities: Pointer, count: i32, flags: u32, device: Device
) -> Out[Context]:
    if affinities and count:
        raise unsupported("a context on part of a device")
    return cuCtxCreate_v2(caller, flags, device)


@api
def cuCtxCreate_v4(caller: Caller, options: Pointer, flags: u32, device: Device) -> Out[Context]:
    affinities, count = (load(u64, options), load(i32, options + 8)) if options else (0, 0)
    return cuCtxCreate_v3(caller, affinities, count, flags, device)


@api
@also("cuCtxDestroy_v2")
def cuCtxDestroy(caller: Caller, _: System, context: Context | None) -> None:
    if context is None:
        raise CudaError(Status.INVALID_VALUE)
    context.destroy()
    if caller.thread.context is context:
        caller.thread.pop()


@api
def cuCtxAttach(context: Current, flags: u32) -> Out[Context]:
    require(flags == 0)
    context.attachments += 1
    return context


@api
def cuCtxDetach(caller: Caller, system: System, context: Context) -> None:
    require(context is caller.thread.context, Status.INVALID_CONTEXT)
    if context.attachments:
        context.attachments -= 1
    elif not context.primary:
        cuCtxDestroy(caller, system, context)


@api
def cudaDeviceGetExecutionCtx(caller: Caller, device: Device) -> Out[Context]:
    return caller.start(device)


@api
def cuCtxGetCurrent(caller: Caller, _: System) -> Out[Context | None]:
    return caller.thread.context


@api
def cuCtxSetCurrent(caller: Caller, _: System, context: Context | None) -> None:
    caller.thread.bind(context)


@api
@also("cuCtxPushCurrent_v2")
def cuCtxPushCurrent(caller: Caller, _: System, context: Context | None) -> None:
    if context is None:
        raise CudaError(Status.INVALID_VALUE)
    caller.thread.push(context)


@api
@also("cuCtxPopCurrent_v2")
def cuCtxPopCurrent(caller: Caller, _: System, popped: OptionalRef[Context]) -> None:
    popped.set(caller.thread.pop())


@api
def cuCtxGetDevice(caller: Caller) -> Out[i32]:
    return caller.device().ordinal


@api
@also("cudaExecutionCtxGetDevice")
def cuCtxGetDevice_v2(caller: Caller, context: Context | None) -> Out[i32]:
    return (context.device if context else caller.device()).ordinal


@api
def cuCtxGetApiVersion(caller: Caller, context: Context | None, version: Ref[u32]) -> None:
    if context is None:
        caller.context()
    version.set(_API_VERSION)


@api
@also("cudaExecutionCtxGetId")
def cuCtxGetId(caller: Caller, context: Context | None, identity: Ref[u64]) -> None:
    require(context is None or context.active, Status.CONTEXT_IS_DESTROYED)
    identity.set((context or caller.context()).identity)


@api
def cuCtxGetFlags(context: Current) -> Out[u32]:
    return context.record.flags | (MAP_HOST if context.primary else 0)


@api
def cuCtxSetFlags(context: Current, flags: u32) -> None:
    context.record.flags = checked_flags(flags)


@api
@also("cudaThreadGetLimit", "cuCtxGetLimit")
def cudaDeviceGetLimit(context: Current, limit: Limit) -> Out[u64]:
    return context.limits[limit]


@api
@also("cudaThreadSetLimit", "cuCtxSetLimit")
def cudaDeviceSetLimit(context: Current, limit: Limit, value: u64) -> None:
    context.set_limit(limit, value)


@api
@also("cudaThreadGetCacheConfig", "cuCtxGetCacheConfig")
def cudaDeviceGetCacheConfig(context: Current) -> Out[i32]:
    return context.cache_preference


@api
@also("cudaThreadSetCacheConfig", "cuCtxSetCacheConfig")
def cudaDeviceSetCacheConfig(context: Current, preference: u32) -> None:
    context.cache_preference = checked_cache_preference(preference)


@api
@also("cuCtxGetSharedMemConfig")
def cudaDeviceGetSharedMemConfig(_: Current) -> Out[i32]:
    """Banks are four bytes wide, as on every device since Maxwell."""
    return 1


@api
@also("cuCtxSetSharedMemConfig")
def cudaDeviceSetSharedMemConfig(_: Current, bank_size: u32) -> None:
    require(bank_size < _BANK_SIZES)


@api
@also("cuCtxResetPersistingL2Cache")
def cudaCtxResetPersistingL2Cache(_: Current) -> None:
    """No device sets any of its cache aside."""


def checked_cache_preference(preference: int) -> int:
    require(preference < _CACHE_PREFERENCES)
    return preference
