"""Copies to, from and between CUDA arrays, but for those that a structure describes.

An array's x counts bytes here.
"""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import api
from runtime.api.parameters import Pointer
from runtime.api.regions import Direction, from_device, linear, rows, to_device
from runtime.core.arrays import CudaArray
from runtime.core.streams import Stream
from runtime.core.transfer_rules import Way
from runtime.native import u64


@api
def cudaMemcpy2DToArray(
    caller: Caller,
    array: CudaArray,
    x: u64,
    y: u64,
    source: Pointer,
    pitch: u64,
    width: u64,
    height: u64,
    way: Direction,
) -> None:
    target = _corner(array, x, y, width, height)
    rows(*target, source, pitch, width, height, to_device(way)).run(caller.stream())


@api
def cudaMemcpy2DToArrayAsync(
    array: CudaArray,
    x: u64,
    y: u64,
    source: Pointer,
    pitch: u64,
    width: u64,
    height: u64,
    way: Direction,
    stream: Stream,
) -> None:
    target = _corner(array, x, y, width, height)
    rows(*target, source, pitch, width, height, to_device(way)).start(stream)


@api
def cudaMemcpy2DFromArray(
    caller: Caller,
    target: Pointer,
    pitch: u64,
    array: CudaArray,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    way: Direction,
) -> None:
    source = _corner(array, x, y, width, height)
    rows(target, pitch, *source, width, height, from_device(way)).run(caller.stream())


@api
def cudaMemcpy2DFromArrayAsync(
    target: Pointer,
    pitch: u64,
    array: CudaArray,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    way: Direction,
    stream: Stream,
) -> None:
    source = _corner(array, x, y, width, height)
    rows(target, pitch, *source, width, height, from_device(way)).start(stream)


@api
def cudaMemcpy2DArrayToArray(
    caller: Caller,
    to: CudaArray,
    to_x: u64,
    to_y: u64,
    origin: CudaArray,
    x: u64,
    y: u64,
    width: u64,
    height: u64,
    way: Direction,
) -> None:
    target, source = _corner(to, to_x, to_y, width, height), _corner(origin, x, y, width, height)
    rows(*target, *source, width, height, to_device(from_device(way))).run(caller.stream())


@api
def cudaMemcpyToArray(
    caller: Caller, array: CudaArray, x: u64, y: u64, source: Pointer, size: u64, way: Direction
) -> None:
    for done, start, part in array.runs(x, y, size):
        linear(start, source + done, part, to_device(way)).run(caller.stream())


@api
def cudaMemcpyToArrayAsync(
    array: CudaArray, x: u64, y: u64, source: Pointer, size: u64, way: Direction, stream: Stream
) -> None:
    for done, start, part in array.runs(x, y, size):
        linear(start, source + done, part, to_device(way)).start(stream)


@api
def cudaMemcpyFromArray(
    caller: Caller, target: Pointer, array: CudaArray, x: u64, y: u64, size: u64, way: Direction
) -> None:
    for done, start, part in array.runs(x, y, size):
        linear(target + done, start, part, from_device(way)).run(caller.stream())


@api
def cudaMemcpyFromArrayAsync(
    target: Pointer, array: CudaArray, x: u64, y: u64, size: u64, way: Direction, stream: Stream
) -> None:
    for done, start, part in array.runs(x, y, size):
        linear(target + done, start, part, from_device(way)).start(stream)


@api
def cudaMemcpyArrayToArray(
    caller: Caller,
    to: CudaArray,
    to_x: u64,
    to_y: u64,
    origin: CudaArray,
    x: u64,
    y: u64,
    size: u64,
    way: Direction,
) -> None:
    from_device(way)
    for done, start, part in origin.runs(x, y, size):
        cudaMemcpyToArray(caller, to, to_x + done, to_y, start, part, way)


@api
def cuMemcpyHtoA_v2(caller: Caller, array: CudaArray, x: u64, source: Pointer, size: u64) -> None:
    cudaMemcpyToArray(caller, array, x, 0, source, size, Way.HOST_TO_DEVICE)


@api
def cuMemcpyHtoAAsync_v2(
    array: CudaArray, x: u64, source: Pointer, size: u64, stream: Stream
) -> None:
    cudaMemcpyToArrayAsync(array, x, 0, source, size, Way.HOST_TO_DEVICE, stream)


@api
def cuMemcpyDtoA_v2(caller: Caller, array: CudaArray, x: u64, source: Pointer, size: u64) -> None:
    cudaMemcpyToArray(caller, array, x, 0, source, size, Way.DEVICE_TO_DEVICE)


@api
def cuMemcpyAtoH_v2(caller: Caller, target: Pointer, array: CudaArray, x: u64, size: u64) -> None:
    cudaMemcpyFromArray(caller, target, array, x, 0, size, Way.DEVICE_TO_HOST)


@api
def cuMemcpyAtoHAsync_v2(
    target: Pointer, array: CudaArray, x: u64, size: u64, stream: Stream
) -> None:
    cudaMemcpyFromArrayAsync(target, array, x, 0, size, Way.DEVICE_TO_HOST, stream)


@api
def cuMemcpyAtoD_v2(caller: Caller, target: Pointer, array: CudaArray, x: u64, size: u64) -> None:
    cudaMemcpyFromArray(caller, target, array, x, 0, size, Way.DEVICE_TO_DEVICE)


@api
def cuMemcpyAtoA_v2(
    caller: Caller, to: CudaArray, to_x: u64, origin: CudaArray, x: u64, size: u64
) -> None:
    cudaMemcpyArrayToArray(caller, to, to_x, 0, origin, x, 0, size, Way.DEVICE_TO_DEVICE)


def _corner(array: CudaArray, x: int, y: int, width: int, height: int) -> tuple[int, int]:
    """Where a rectangle starts, and the pitch of its rows."""
    return array.region((x, y, 0), (width, height, 1))[:2]
