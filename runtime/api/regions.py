"""Turns the many ways in which CUDA's functions describe a copy or a fill into the core's one."""

from typing import Annotated

from runtime.api.structures import (
    DriverCopy2D,
    DriverCopy3D,
    DriverMemory,
    DriverSide2D,
    DriverSide3D,
    PitchedPointer,
    RuntimeCopy3D,
    RuntimePeerCopy3D,
    RuntimeSide,
    Triple,
)
from runtime.core import registration, transfers
from runtime.core.contexts import Context
from runtime.core.transfer_rules import Way
from runtime.core.transfers import Movement, Region
from runtime.status import Status, require, unsupported

Direction = Annotated[Way, Status.INVALID_DIRECTION]

_HOST, _DEVICE, _ARRAY, _UNIFIED = range(1, 5)
_ARRAYS = "a copy to or from a CUDA array"


def linear(target: int, source: int, size: int, way: int) -> Movement:
    return transfers.copy((target, 0, 0), (source, 0, 0), (size, 1, 1), way)


def to_symbol(
    context: Context, symbol: int, source: int, size: int, offset: int, way: int
) -> Movement:
    require(way not in (Way.HOST_TO_HOST, Way.DEVICE_TO_HOST), Status.INVALID_DIRECTION)
    return linear(_inside_symbol(context, symbol, size, offset), source, size, way)


def from_symbol(
    context: Context, target: int, symbol: int, size: int, offset: int, way: int
) -> Movement:
    require(way not in (Way.HOST_TO_HOST, Way.HOST_TO_DEVICE), Status.INVALID_DIRECTION)
    return linear(target, _inside_symbol(context, symbol, size, offset), size, way)


def rows(
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    way: int,
) -> Movement:
    error = Status.INVALID_PITCH if height > 1 else Status.INVALID_VALUE
    require(width <= min(target_pitch, source_pitch) or not height, error)
    return transfers.copy(
        (target, target_pitch, 0), (source, source_pitch, 0), (width, height, 1), way
    )


def runtime_volume(copy: RuntimeCopy3D | RuntimePeerCopy3D) -> Movement:
    way = copy.direction if isinstance(copy, RuntimeCopy3D) else Way.DEVICE_TO_DEVICE
    require(0 <= way <= Way.DEFAULT, Status.INVALID_DIRECTION)
    extent = copy.extent

    def region(side: RuntimeSide) -> Region:
        if side.array:
            raise unsupported(_ARRAYS)
        pointer = side.pointer
        require(extent.x <= pointer.pitch or extent.y * extent.z <= 1, Status.INVALID_PITCH)
        return _place(pointer.start, side.position, pointer.pitch, pointer.height, extent)

    size = extent.x, extent.y, extent.z
    return transfers.copy(region(copy.target), region(copy.source), size, way)


def driver_rows(copy: DriverCopy2D) -> Movement:
    extent = Triple(copy.width, copy.height, 1)

    def region(side: DriverSide2D) -> Region:
        return _place(_start(side.memory), Triple(side.x, side.y), side.pitch, 0, extent)

    size = extent.x, extent.y, 1
    return transfers.copy(region(copy.target), region(copy.source), size, _way(copy))


def driver_volume(copy: DriverCopy3D) -> Movement:
    extent = copy.extent

    def region(side: DriverSide3D) -> Region:
        return _place(_start(side.memory), side.position, side.pitch, side.height, extent)

    size = extent.x, extent.y, extent.z
    return transfers.copy(region(copy.target), region(copy.source), size, _way(copy))


def fill_rows(
    target: int, pitch: int, value: int, element: int, width: int, height: int
) -> Movement:
    """`width` counts elements of `element` bytes."""
    require(element in (1, 2, 4) and (height <= 1 or width * element <= pitch))
    region = target, pitch if height > 1 else 0, 0
    return transfers.fill(region, value, element, (width * element, height, 1))


def fill_volume(target: PitchedPointer, value: int, extent: Triple) -> Movement:
    require(extent.x <= target.pitch and (extent.z <= 1 or extent.y <= target.height))
    region = target.start, target.pitch, target.pitch * target.height
    return transfers.fill(region, value, 1, (extent.x, extent.y, extent.z))


def _inside_symbol(context: Context, symbol: int, size: int, offset: int) -> int:
    variable = registration.variable(context, symbol)
    require(offset + size <= variable.size)
    return variable.start + offset


def _start(memory: DriverMemory) -> int:
    if memory.kind == _ARRAY:
        raise unsupported(_ARRAYS)
    require(memory.kind in (_HOST, _DEVICE, _UNIFIED))
    return memory.host if memory.kind == _HOST else memory.device


def _way(copy: DriverCopy2D | DriverCopy3D) -> int:
    to_device = Way.HOST_TO_DEVICE if copy.target.memory.kind == _DEVICE else 0
    return to_device | (Way.DEVICE_TO_HOST if copy.source.memory.kind == _DEVICE else 0)


def _place(start: int, position: Triple, pitch: int, height: int, extent: Triple) -> Region:
    """A pitch or a height of 0 means that there are no gaps."""
    pitch, height = pitch or position.x + extent.x, height or position.y + extent.y
    require(position.x + extent.x <= pitch or extent.y * extent.z <= 1)
    require(position.y + extent.y <= height or extent.z <= 1)
    corner = start + position.x + (position.y + position.z * height) * pitch
    return corner if start else 0, pitch, pitch * height
