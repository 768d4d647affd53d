"""The attributes and the occupancy of kernels."""

from __future__ import annotations

import ctypes

from runtime.api.caller import Caller
from runtime.api.calls.contexts import checked_cache_preference
from runtime.api.calls.launches import shape_of
from runtime.api.declare import also, api
from runtime.api.hot.functions import describe
from runtime.api.parameters import OptionalRef, Out, Pointer, Ref, lasting_text
from runtime.api.structures import DriverLaunchConfig, FunctionAttributes, RuntimeLaunchConfig
from runtime.core import occupancy
from runtime.core.devices import Device
from runtime.core.function_facts import FunctionAttribute
from runtime.core.functions import Function
from runtime.core.libraries import Kernel
from runtime.core.modules import Module
from runtime.native import address, i32, u32, u64
from runtime.status import require

_SHARED_BYTES_FOR_BLOCK = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)


_HINTS = {
    FunctionAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT: range(-1, 101),
    FunctionAttribute.NON_PORTABLE_CLUSTER_SIZE_ALLOWED: range(2),
    FunctionAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE: range(3),
}
"""What each may be set to."""


@api
def cudaFuncGetAttributes(attributes: FunctionAttributes, function: Function) -> None:
    describe(attributes, address(function.attributes), False)


@api
def cudaFuncGetAttributes_v2(attributes: FunctionAttributes, function: Function) -> None:
    describe(attributes, address(function.attributes), True)


@api
def cuFuncGetAttribute(attribute: FunctionAttribute, function: Function) -> Out[i32]:
    return function.attributes[attribute]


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
        function.attributes[attribute] = value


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


@api
@also("cuOccupancyMaxPotentialClusterSize")
def cudaOccupancyMaxPotentialClusterSize(function: Function, config: Pointer) -> Out[i32]:
    require(config)
    return 1


@api
@also("cuOccupancyMaxActiveClusters")
def cudaOccupancyMaxActiveClusters(caller: Caller, function: Function, config: Pointer) -> Out[i32]:
    """Every cluster is one block."""
    require(config)
    shape = shape_of((DriverLaunchConfig if caller.is_driver else RuntimeLaunchConfig).at(config))
    return occupancy.resident_grid(function, shape)


def _function_on(caller: Caller, kernel: Kernel, device: Device) -> Function:
    context = caller.thread.context
    if context is None or context.device is not device:
        context = device.primary
    context.activate()
    return kernel.function(context)
