"""The attributes and the occupancy of kernels."""

from __future__ import annotations

import ctypes
from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.calls.contexts import checked_cache_preference
from runtime.api.declare import also, api
from runtime.api.parameters import OptionalRef, Out, Pointer, Ref, lasting_text, overwrite
from runtime.api.structures import FunctionAttributes
from runtime.core import occupancy
from runtime.core.devices import Device
from runtime.core.functions import Function
from runtime.core.libraries import Kernel
from runtime.core.modules import Module
from runtime.native import address, i32, offset, u32, u64
from runtime.status import require

_REGISTERS = 32
"""Programs divide by it. With this many, registers never limit occupancy, as is the case here."""
_SHARED_BYTES_FOR_BLOCK = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)


class FunctionAttribute(IntEnum):
    MAX_THREADS_PER_BLOCK = 0
    SHARED_SIZE_BYTES = 1
    CONST_SIZE_BYTES = 2
    LOCAL_SIZE_BYTES = 3
    NUM_REGS = 4
    PTX_VERSION = 5
    BINARY_VERSION = 6
    CACHE_MODE_CA = 7
    MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    PREFERRED_SHARED_MEMORY_CARVEOUT = 9
    CLUSTER_SIZE_MUST_BE_SET = 10
    REQUIRED_CLUSTER_WIDTH = 11
    REQUIRED_CLUSTER_HEIGHT = 12
    REQUIRED_CLUSTER_DEPTH = 13
    NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
    CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15


_HINTS = {
    FunctionAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT: range(-1, 101),
    FunctionAttribute.NON_PORTABLE_CLUSTER_SIZE_ALLOWED: range(2),
    FunctionAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE: range(3),
}
"""What each may be set to. The first value is the default."""


@api
def cudaFuncGetAttributes(attributes: FunctionAttributes, function: Function) -> None:
    values = _attributes(function)
    threads, shared, constant, local, *others = values[:10]
    overwrite(attributes, FunctionAttributes(shared, constant, local, threads, *others))


@api
def cudaFuncGetAttributes_v2(attributes: FunctionAttributes, function: Function) -> None:
    cudaFuncGetAttributes(attributes, function)
    clusters = address(attributes) + offset(FunctionAttributes, "carveout") + 4
    Ref[i32](clusters, ctypes.c_int32).set_all(_attributes(function)[10:])


@api
def cuFuncGetAttribute(attribute: FunctionAttribute, function: Function) -> Out[i32]:
    return _attributes(function)[attribute]


@api
def cuKernelGetAttribute(
    caller: Caller, attribute: FunctionAttribute, kernel: Kernel, device: Device
) -> Out[i32]:
    return cuFuncGetAttribute(attribute, _function_on(caller, kernel, device))


@api
@also("cuFuncSetAttribute")
def cudaFuncSetAttribute(function: Function, attribute: FunctionAttribute, value: i32) -> None:
    if attribute is FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES:
        function.limit_dynamic_shared(value)
    else:
        require(value in _HINTS.get(attribute, ()))
        function.hints[attribute] = value


@api
def cuKernelSetAttribute(
    caller: Caller, attribute: FunctionAttribute, value: i32, kernel: Kernel, device: Device
) -> None:
    cudaFuncSetAttribute(_function_on(caller, kernel, device), attribute, value)


@api
def cudaKernelSetAttributeForDevice(
    caller: Caller, kernel: Kernel, attribute: FunctionAttribute, value: i32, device: Device
) -> None:
    cuKernelSetAttribute(caller, attribute, value, kernel, device)


@api
@also("cuFuncSetCacheConfig", "cudaFuncSetSharedMemConfig", "cuFuncSetSharedMemConfig")
def cudaFuncSetCacheConfig(function: Function, preference: u32) -> None:
    """A preference, which CUDA too is free to ignore."""
    checked_cache_preference(preference)


@api
def cuKernelSetCacheConfig(kernel: Kernel, preference: u32, device: Device) -> None:
    checked_cache_preference(preference)


@api
@also("cuFuncGetName")
def cudaFuncGetName(function: Function) -> Out[Pointer]:
    return lasting_text(function.kernel.name)


@api
def cuKernelGetName(kernel: Kernel) -> Out[Pointer]:
    return lasting_text(kernel.name)


@api
def cuFuncGetModule(function: Function) -> Out[Module]:
    return function.module


@api
@also("cuFuncGetParamInfo", "cuKernelGetParamInfo")
def cudaFuncGetParamInfo(
    function: Function, index: u64, start: Ref[u64], size: OptionalRef[u64]
) -> None:
    require(index < len(function.kernel.parameters))
    start.set(function.kernel.parameters[index].offset)
    size.set(function.kernel.parameters[index].size)


@api
@also("cuFuncGetParamCount", "cuKernelGetParamCount")
def cudaFuncGetParamCount(function: Function, count: Ref[u64]) -> None:
    count.set(len(function.kernel.parameters))


@api
def cuFuncLoad(function: Function) -> None:
    function.translate()


@api
def cuFuncIsLoaded(function: Function) -> Out[i32]:
    return bool(function.programs)


@api
@also("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
@also("cuOccupancyMaxActiveBlocksPerMultiprocessor")
@also("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    function: Function, threads: i32, shared_bytes: u64
) -> Out[i32]:
    require(threads > 0)
    return occupancy.resident_blocks(function, threads, shared_bytes)


@api
@also("cuOccupancyAvailableDynamicSMemPerBlock")
def cudaOccupancyAvailableDynamicSMemPerBlock(
    function: Function, blocks: i32, threads: i32
) -> Out[u64]:
    require(threads > 0 and 0 < blocks <= occupancy.resident_blocks(function, threads, 0))
    return occupancy.available_shared(function, blocks)


@api
@also("cuOccupancyMaxPotentialBlockSizeWithFlags")
def cuOccupancyMaxPotentialBlockSize(
    function: Function, shared_for_block: Pointer, shared_bytes: u64, most_threads: i32
) -> tuple[Out[i32], Out[i32]]:
    require(most_threads >= 0)
    if shared_for_block:
        return occupancy.best_shape(
            function, _SHARED_BYTES_FOR_BLOCK(shared_for_block), most_threads
        )
    return occupancy.best_shape(function, lambda _: shared_bytes, most_threads)


def _attributes(function: Function) -> list[int]:
    """In the order of their numbers."""
    compiled = function.compiled
    values = {
        FunctionAttribute.MAX_THREADS_PER_BLOCK: function.record.max_threads,
        FunctionAttribute.SHARED_SIZE_BYTES: compiled.shared_bytes,
        FunctionAttribute.CONST_SIZE_BYTES: function.module.constant_bytes,
        FunctionAttribute.LOCAL_SIZE_BYTES: compiled.local_bytes,
        FunctionAttribute.NUM_REGS: _REGISTERS,
        # CUB picks its host policy by this, so it must be what the kernels were built for.
        FunctionAttribute.PTX_VERSION: function.module.code.record.target,
        FunctionAttribute.BINARY_VERSION: function.context.device.capability,
        FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES: function.record.max_dynamic_shared,
        **{hint: function.hints.get(hint, allowed[0]) for hint, allowed in _HINTS.items()},
    }
    return [values.get(attribute, 0) for attribute in FunctionAttribute]


def _function_on(caller: Caller, kernel: Kernel, device: Device) -> Function:
    context = caller.thread.context
    if context is None or context.device is not device:
        context = device.primary
    context.activate()
    return kernel.function(context)
