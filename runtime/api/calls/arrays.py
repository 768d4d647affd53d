"""Creating, describing and freeing CUDA arrays, with and without mipmaps."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.image_structures import (
    DriverArray2D,
    DriverArray3D,
    channel_format,
    driver_format,
    runtime_format,
)
from runtime.api.parameters import OptionalRef, Out, Pointer, Value, overwrite
from runtime.api.structures import ChannelFormat, Triple
from runtime.core.arrays import CudaArray, MipmappedArray, Shape
from runtime.native import address, i32, u32, u64
from runtime.status import require


@api
def cudaCreateChannelDesc(
    result: ChannelFormat, x: i32, y: i32, z: i32, w: i32, kind: i32
) -> Pointer:
    """It returns a structure, which in C's convention is a hidden first parameter."""
    overwrite(result, ChannelFormat(x, y, z, w, kind))
    return address(result)


@api
def cudaMallocArray(
    caller: Caller, channels: ChannelFormat, width: u64, height: u64, flags: u32
) -> Out[CudaArray]:
    return cudaMalloc3DArray(caller, channels, Triple(width, height, 0), flags)


@api
def cudaMalloc3DArray(
    caller: Caller, channels: ChannelFormat, extent: Value[Triple], flags: u32
) -> Out[CudaArray]:
    shape = Shape(extent.x, extent.y, extent.z, flags)
    return CudaArray(caller.outside_capture(), runtime_format(channels), shape)


@api
def cuArrayCreate_v2(caller: Caller, given: DriverArray2D) -> Out[CudaArray]:
    return cuArray3DCreate_v2(caller, DriverArray3D(given.width, given.height, 0, given.format))


@api
def cuArray3DCreate_v2(caller: Caller, given: DriverArray3D) -> Out[CudaArray]:
    shape = Shape(given.width, given.height, given.depth, given.flags)
    return CudaArray(caller.outside_capture(), given.format.read(), shape)


@api
def cudaMallocMipmappedArray(
    caller: Caller, channels: ChannelFormat, extent: Value[Triple], levels: u32, flags: u32
) -> Out[MipmappedArray]:
    shape = Shape(extent.x, extent.y, extent.z, flags)
    return MipmappedArray(caller.outside_capture(), runtime_format(channels), shape, levels)


@api
def cuMipmappedArrayCreate(
    caller: Caller, given: DriverArray3D, levels: u32
) -> Out[MipmappedArray]:
    shape = Shape(given.width, given.height, given.depth, given.flags)
    return MipmappedArray(caller.outside_capture(), given.format.read(), shape, levels)


@api
@also("cuMipmappedArrayGetLevel")
def cudaGetMipmappedArrayLevel(array: MipmappedArray, level: u32) -> Out[CudaArray]:
    require(level < len(array.levels))
    return array.levels[level]


@api
def cudaFreeArray(caller: Caller, array: CudaArray | None) -> None:
    if array:
        cuArrayDestroy(caller, array)


@api
def cuArrayDestroy(caller: Caller, array: CudaArray) -> None:
    """A level lasts as long as its mipmapped array."""
    if not array.is_level:
        _free(caller, array)


@api
def cudaFreeMipmappedArray(caller: Caller, array: MipmappedArray | None) -> None:
    if array:
        _free(caller, array)


@api
def cuMipmappedArrayDestroy(caller: Caller, array: MipmappedArray) -> None:
    _free(caller, array)


@api
def cudaGetChannelDesc(channels: ChannelFormat, array: CudaArray) -> None:
    overwrite(channels, channel_format(array.format))


@api
def cudaArrayGetInfo(
    channels: ChannelFormat | None, extent: Triple | None, flags: OptionalRef[u32], array: CudaArray
) -> None:
    if channels:
        cudaGetChannelDesc(channels, array)
    if extent:
        extent.x, extent.y, extent.z, _ = array.shape
    flags.set(array.shape.flags)


@api
def cuArrayGetDescriptor_v2(result: DriverArray2D, array: CudaArray) -> None:
    require(not array.shape.depth)
    overwrite(result, DriverArray2D(*array.shape[:2], driver_format(array.format)))


@api
def cuArray3DGetDescriptor_v2(result: DriverArray3D, array: CudaArray) -> None:
    result.width, result.height, result.depth, result.flags = array.shape
    result.format = driver_format(array.format)


def _free(caller: Caller, array: CudaArray | MipmappedArray) -> None:
    caller.outside_capture()
    array.context.synchronize()
    array.destroy()
