"""Setting device memory to a value."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, Value
from runtime.api.regions import fill_rows, fill_volume
from runtime.api.structures import PitchedPointer, Triple
from runtime.core.streams import Stream
from runtime.native import u32, u64


@api
@also("cuMemsetD8_v2")
def cudaMemset(caller: Caller, target: Pointer, value: u32, count: u64) -> None:
    fill_rows(target, 0, value, 1, count, 1).run(caller.stream())


@api
@also("cuMemsetD8Async")
def cudaMemsetAsync(target: Pointer, value: u32, count: u64, stream: Stream) -> None:
    fill_rows(target, 0, value, 1, count, 1).start(stream)


@api
def cuMemsetD16_v2(caller: Caller, target: Pointer, value: u32, count: u64) -> None:
    fill_rows(target, 0, value, 2, count, 1).run(caller.stream())


@api
def cuMemsetD16Async(target: Pointer, value: u32, count: u64, stream: Stream) -> None:
    fill_rows(target, 0, value, 2, count, 1).start(stream)


@api
def cuMemsetD32_v2(caller: Caller, target: Pointer, value: u32, count: u64) -> None:
    fill_rows(target, 0, value, 4, count, 1).run(caller.stream())


@api
def cuMemsetD32Async(target: Pointer, value: u32, count: u64, stream: Stream) -> None:
    fill_rows(target, 0, value, 4, count, 1).start(stream)


@api
@also("cuMemsetD2D8_v2")
def cudaMemset2D(
    caller: Caller, target: Pointer, pitch: u64, value: u32, width: u64, height: u64
) -> None:
    fill_rows(target, pitch, value, 1, width, height).run(caller.stream())


@api
@also("cuMemsetD2D8Async")
def cudaMemset2DAsync(
    target: Pointer, pitch: u64, value: u32, width: u64, height: u64, stream: Stream
) -> None:
    fill_rows(target, pitch, value, 1, width, height).start(stream)


@api
def cuMemsetD2D16_v2(
    caller: Caller, target: Pointer, pitch: u64, value: u32, width: u64, height: u64
) -> None:
    fill_rows(target, pitch, value, 2, width, height).run(caller.stream())


@api
def cuMemsetD2D16Async(
    target: Pointer, pitch: u64, value: u32, width: u64, height: u64, stream: Stream
) -> None:
    fill_rows(target, pitch, value, 2, width, height).start(stream)


@api
def cuMemsetD2D32_v2(
    caller: Caller, target: Pointer, pitch: u64, value: u32, width: u64, height: u64
) -> None:
    fill_rows(target, pitch, value, 4, width, height).run(caller.stream())


@api
def cuMemsetD2D32Async(
    target: Pointer, pitch: u64, value: u32, width: u64, height: u64, stream: Stream
) -> None:
    fill_rows(target, pitch, value, 4, width, height).start(stream)


@api
def cudaMemset3D(
    caller: Caller, target: Value[PitchedPointer], value: u32, extent: Value[Triple]
) -> None:
    fill_volume(target, value, extent).run(caller.stream())


@api
def cudaMemset3DAsync(
    target: Value[PitchedPointer], value: u32, extent: Value[Triple], stream: Stream
) -> None:
    fill_volume(target, value, extent).start(stream)
