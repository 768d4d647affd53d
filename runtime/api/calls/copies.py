"""Copies between host and device memory, in one, two and three dimensions."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, Out, Pointer
from runtime.api.regions import (
    Direction,
    driver_rows,
    driver_volume,
    from_symbol,
    linear,
    rows,
    runtime_volume,
    to_symbol,
)
from runtime.api.structures import DriverCopy2D, DriverCopy3D, RuntimeCopy3D, RuntimePeerCopy3D
from runtime.core import registration
from runtime.core.contexts import Context
from runtime.core.devices import Device
from runtime.core.streams import Stream
from runtime.core.transfer_rules import Way
from runtime.native import u64


@api
def cudaMemcpy(caller: Caller, target: Pointer, source: Pointer, size: u64, way: Direction) -> None:
    linear(target, source, size, way).run(caller.stream())


@api
def cudaMemcpyAsync(
    target: Pointer, source: Pointer, size: u64, way: Direction, stream: Stream
) -> None:
    linear(target, source, size, way).start(stream)


@api
def cuMemcpy(caller: Caller, target: Pointer, source: Pointer, size: u64) -> None:
    linear(target, source, size, Way.DEFAULT).run(caller.stream())


@api
def cuMemcpyAsync(target: Pointer, source: Pointer, size: u64, stream: Stream) -> None:
    linear(target, source, size, Way.DEFAULT).start(stream)


@api
def cuMemcpyHtoD_v2(caller: Caller, target: Pointer, source: Pointer, size: u64) -> None:
    linear(target, source, size, Way.HOST_TO_DEVICE).run(caller.stream())


@api
def cuMemcpyHtoDAsync_v2(target: Pointer, source: Pointer, size: u64, stream: Stream) -> None:
    linear(target, source, size, Way.HOST_TO_DEVICE).start(stream)


@api
def cuMemcpyDtoH_v2(caller: Caller, target: Pointer, source: Pointer, size: u64) -> None:
    linear(target, source, size, Way.DEVICE_TO_HOST).run(caller.stream())


@api
def cuMemcpyDtoHAsync_v2(target: Pointer, source: Pointer, size: u64, stream: Stream) -> None:
    linear(target, source, size, Way.DEVICE_TO_HOST).start(stream)


@api
def cuMemcpyDtoD_v2(caller: Caller, target: Pointer, source: Pointer, size: u64) -> None:
    linear(target, source, size, Way.DEVICE_TO_DEVICE).run(caller.stream())


@api
def cuMemcpyDtoDAsync_v2(target: Pointer, source: Pointer, size: u64, stream: Stream) -> None:
    linear(target, source, size, Way.DEVICE_TO_DEVICE).start(stream)


@api
def cudaMemcpyPeer(
    caller: Caller, target: Pointer, to: Device, source: Pointer, origin: Device, size: u64
) -> None:
    cuMemcpyDtoD_v2(caller, target, source, size)


@api
def cudaMemcpyPeerAsync(
    target: Pointer, to: Device, source: Pointer, origin: Device, size: u64, stream: Stream
) -> None:
    cuMemcpyDtoDAsync_v2(target, source, size, stream)


@api
def cuMemcpyPeer(
    caller: Caller, target: Pointer, to: Context, source: Pointer, origin: Context, size: u64
) -> None:
    cuMemcpyDtoD_v2(caller, target, source, size)


@api
def cuMemcpyPeerAsync(
    target: Pointer, to: Context, source: Pointer, origin: Context, size: u64, stream: Stream
) -> None:
    cuMemcpyDtoDAsync_v2(target, source, size, stream)


@api
def cudaGetSymbolAddress(context: Current, symbol: Pointer) -> Out[Pointer]:
    return registration.variable(context, symbol).start


@api
def cudaGetSymbolSize(context: Current, symbol: Pointer) -> Out[u64]:
    return registration.variable(context, symbol).size


@api
def cudaMemcpyToSymbol(
    caller: Caller, symbol: Pointer, source: Pointer, size: u64, offset: u64, way: Direction
) -> None:
    to_symbol(caller.context(), symbol, source, size, offset, way).run(caller.stream())


@api
def cudaMemcpyToSymbolAsync(
    symbol: Pointer, source: Pointer, size: u64, offset: u64, way: Direction, stream: Stream
) -> None:
    to_symbol(stream.context, symbol, source, size, offset, way).start(stream)


@api
def cudaMemcpyFromSymbol(
    caller: Caller, target: Pointer, symbol: Pointer, size: u64, offset: u64, way: Direction
) -> None:
    from_symbol(caller.context(), target, symbol, size, offset, way).run(caller.stream())


@api
def cudaMemcpyFromSymbolAsync(
    target: Pointer, symbol: Pointer, size: u64, offset: u64, way: Direction, stream: Stream
) -> None:
    from_symbol(stream.context, target, symbol, size, offset, way).start(stream)


@api
def cudaMemcpy2D(
    caller: Caller,
    target: Pointer,
    target_pitch: u64,
    source: Pointer,
    source_pitch: u64,
    width: u64,
    height: u64,
    way: Direction,
) -> None:
    rows(target, target_pitch, source, source_pitch, width, height, way).run(caller.stream())


@api
def cudaMemcpy2DAsync(
    target: Pointer,
    target_pitch: u64,
    source: Pointer,
    source_pitch: u64,
    width: u64,
    height: u64,
    way: Direction,
    stream: Stream,
) -> None:
    rows(target, target_pitch, source, source_pitch, width, height, way).start(stream)


@api
def cudaMemcpy3D(caller: Caller, parameters: RuntimeCopy3D) -> None:
    runtime_volume(parameters).run(caller.stream())


@api
def cudaMemcpy3DAsync(parameters: RuntimeCopy3D, stream: Stream) -> None:
    runtime_volume(parameters).start(stream)


@api
def cudaMemcpy3DPeer(caller: Caller, parameters: RuntimePeerCopy3D) -> None:
    runtime_volume(parameters).run(caller.stream())


@api
def cudaMemcpy3DPeerAsync(parameters: RuntimePeerCopy3D, stream: Stream) -> None:
    runtime_volume(parameters).start(stream)


@api
@also("cuMemcpy2DUnaligned_v2")
def cuMemcpy2D_v2(caller: Caller, parameters: DriverCopy2D) -> None:
    driver_rows(parameters).run(caller.stream())


@api
def cuMemcpy2DAsync_v2(parameters: DriverCopy2D, stream: Stream) -> None:
    driver_rows(parameters).start(stream)


@api
@also("cuMemcpy3DPeer")
def cuMemcpy3D_v2(caller: Caller, parameters: DriverCopy3D) -> None:
    driver_volume(parameters).run(caller.stream())


@api
@also("cuMemcpy3DPeerAsync")
def cuMemcpy3DAsync_v2(parameters: DriverCopy3D, stream: Stream) -> None:
    driver_volume(parameters).start(stream)
