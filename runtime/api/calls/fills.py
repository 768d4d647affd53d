"""Setting device memory to a value."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, Value
from runtime.api.structures import PitchedPointer, Triple
from runtime.core.streams import Stream
from runtime.core.transfers import Fill, Region
from runtime.native import u32, u64
from runtime.status import require


@api
@also("cuMemsetD8_v2", "cuMemsetD16_v2", "cuMemsetD32_v2")
def cudaMemset(caller: Caller, target: Pointer, value: u32, count: u64) -> None:
    fill_rows(target, 0, value, _element_bytes(caller), count, 1).run(caller.stream())


@api
@also("cuMemsetD8Async", "cuMemsetD16Async", "cuMemsetD32Async")
def cudaMemsetAsync(
    caller: Caller, target: Pointer, value: u32, count: u64, stream: Stream
) -> None:
    fill_rows(target, 0, value, _element_bytes(caller), count, 1).start(stream)


@api
@also("cuMemsetD2D8_v2", "cuMemsetD2D16_v2", "cuMemsetD2D32_v2")
def cudaMemset2D(
    caller: Caller, target: Pointer, pitch: u64, value: u32, width: u64, height: u64
) -> None:
    fill_rows(target, pitch, value, _element_bytes(caller), width, height).run(caller.stream())


@api
@also("cuMemsetD2D8Async", "cuMemsetD2D16Async", "cuMemsetD2D32Async")
def cudaMemset2DAsync(
    caller: Caller, target: Pointer, pitch: u64, value: u32, width: u64, height: u64, stream: Stream
) -> None:
    fill_rows(target, pitch, value, _element_bytes(caller), width, height).start(stream)


@api
def cudaMemset3D(
    caller: Caller, target: Value[PitchedPointer], value: u32, extent: Value[Triple]
) -> None:
    _fill_volume(target, value, extent).run(caller.stream())


@api
def cudaMemset3DAsync(
    target: Value[PitchedPointer], value: u32, extent: Value[Triple], stream: Stream
) -> None:
    _fill_volume(target, value, extent).start(stream)


def fill_rows(target: int, pitch: int, value: int, element: int, width: int, height: int) -> Fill:
    """`width` counts elements of `element` bytes."""
    require(element in (1, 2, 4) and (height <= 1 or width * element <= pitch))
    region = Region(target, True, pitch if height > 1 else 0)
    return Fill(region, value % 256**element, element, (width * element, height, 1))


def _fill_volume(target: PitchedPointer, value: int, extent: Triple) -> Fill:
    require(extent.x <= target.pitch and (extent.z <= 1 or extent.y <= target.height))
    region = Region(target.start, True, target.pitch, target.pitch * target.height)
    return Fill(region, value % 256, 1, (extent.x, extent.y, extent.z))


def _element_bytes(caller: Caller) -> int:
    """The driver's functions have it in their names."""
    name = caller.export.meaning
    return 4 if "D32" in name else 2 if "D16" in name else 1
