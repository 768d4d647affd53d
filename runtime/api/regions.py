"""Turns the many ways in which CUDA's functions describe a copy into the core's one."""

from enum import IntEnum
from typing import Annotated

from runtime.api.structures import (
    DriverCopy2D,
    DriverCopy3D,
    DriverMemory,
    DriverSide2D,
    DriverSide3D,
    RuntimeCopy3D,
    RuntimePeerCopy3D,
    RuntimeSide,
    Triple,
)
from runtime.core import registration
from runtime.core.contexts import Context
from runtime.core.transfers import Copy, Region
from runtime.status import Status, require, unsupported


class Way(IntEnum):
    """`cudaMemcpyKind`."""

    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4


Direction = Annotated[Way, Status.INVALID_DIRECTION]

_TO_DEVICE = Way.HOST_TO_DEVICE, Way.DEVICE_TO_DEVICE
_FROM_DEVICE = Way.DEVICE_TO_HOST, Way.DEVICE_TO_DEVICE
_HOST, _DEVICE, _ARRAY, _UNIFIED = range(1, 5)
_ARRAYS = "a copy to or from a CUDA array"


def linear(target: int, source: int, size: int, way: int) -> Copy:
    return Copy(
        Region(target, way in _TO_DEVICE), Region(source, way in _FROM_DEVICE), (size, 1, 1)
    )


def to_symbol(context: Context, symbol: int, source: int, size: int, offset: int, way: int) -> Copy:
    require(way in (*_TO_DEVICE, Way.DEFAULT), Status.INVALID_DIRECTION)
    return linear(_inside_symbol(context, symbol, size, offset), source, size, way)


def from_symbol(
    context: Context, target: int, symbol: int, size: int, offset: int, way: int
) -> Copy:
    require(way in (*_FROM_DEVICE, Way.DEFAULT), Status.INVALID_DIRECTION)
    return linear(target, _inside_symbol(context, symbol, size, offset), size, way)


def rows(
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    way: int,
) -> Copy:
    require(width <= min(target_pitch, source_pitch) or not height, Status.INVALID_PITCH)
    return Copy(
        Region(target, way in _TO_DEVICE, target_pitch),
        Region(source, way in _FROM_DEVICE, source_pitch),
        (width, height, 1),
    )


def runtime_volume(copy: RuntimeCopy3D | RuntimePeerCopy3D) -> Copy:
    way = copy.direction if isinstance(copy, RuntimeCopy3D) else Way.DEVICE_TO_DEVICE
    require(0 <= way <= Way.DEFAULT, Status.INVALID_DIRECTION)
    extent = copy.extent

    def region(side: RuntimeSide, on_device: bool) -> Region:
        if side.array:
            raise unsupported(_ARRAYS)
        pointer = side.pointer
        require(extent.x <= pointer.pitch or extent.y * extent.z <= 1, Status.INVALID_PITCH)
        return _place(
            pointer.start, on_device, side.position, pointer.pitch, pointer.height, extent
        )

    target, source = (
        region(copy.target, way in _TO_DEVICE),
        region(copy.source, way in _FROM_DEVICE),
    )
    return Copy(target, source, (extent.x, extent.y, extent.z))


def driver_rows(copy: DriverCopy2D) -> Copy:
    extent = Triple(copy.width, copy.height, 1)

    def region(side: DriverSide2D) -> Region:
        return _place(*_locate(side.memory), Triple(side.x, side.y), side.pitch, 0, extent)

    return Copy(region(copy.target), region(copy.source), (extent.x, extent.y, 1))


def driver_volume(copy: DriverCopy3D) -> Copy:
    extent = copy.extent

    def region(side: DriverSide3D) -> Region:
        return _place(*_locate(side.memory), side.position, side.pitch, side.height, extent)

    return Copy(region(copy.target), region(copy.source), (extent.x, extent.y, extent.z))


def _inside_symbol(context: Context, symbol: int, size: int, offset: int) -> int:
    variable = registration.variable(context, symbol)
    require(offset + size <= variable.size)
    return variable.start + offset


def _locate(memory: DriverMemory) -> tuple[int, bool]:
    if memory.kind == _ARRAY:
        raise unsupported(_ARRAYS)
    require(memory.kind in (_HOST, _DEVICE, _UNIFIED))
    return memory.host if memory.kind == _HOST else memory.device, memory.kind == _DEVICE


def _place(
    start: int, on_device: bool, position: Triple, pitch: int, height: int, extent: Triple
) -> Region:
    """A pitch or a height of 0 means that there are no gaps."""
    pitch, height = pitch or position.x + extent.x, height or position.y + extent.y
    require(position.x + extent.x <= pitch or extent.y * extent.z <= 1)
    require(position.y + extent.y <= height or extent.z <= 1)
    corner = start + position.x + (position.y + position.z * height) * pitch
    return Region(corner if start else 0, on_device, pitch, pitch * height)
