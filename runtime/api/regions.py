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
from runtime.core.arrays import CudaArray
from runtime.core.contexts import Context
from runtime.core.transfer_rules import Way
from runtime.core.transfers import Extent, Movement, Region
from runtime.native import Record, i32, record, u32, u64
from runtime.status import Status, require

Direction = Annotated[Way, Status.INVALID_DIRECTION]

IN_HOST, IN_DEVICE, _IN_ARRAY, _IN_UNIFIED = range(1, 5)
_BATCH_POINTER, _BATCH_ARRAY = 1, 2


@record
class BatchSide(Record):
    """`CUmemcpy3DOperand`."""

    kind: i32
    subject: u64
    place: Triple
    """In an array, a position. In other memory, `x` is a row's length and `y` a slice's height."""


@record
class BatchCopy3D(Record):
    source: BatchSide
    target: BatchSide
    extent: Triple
    order: i32
    flags: u32


def linear(target: int, source: int, size: int, way: int) -> Movement:
    return transfers.copy((target, 0, 0), (source, 0, 0), (size, 1, 1), way)


def to_device(way: int) -> int:
    """Checks the direction of a copy whose target is known to be the device's."""
    require(way not in (Way.HOST_TO_HOST, Way.DEVICE_TO_HOST), Status.INVALID_DIRECTION)
    return way


def from_device(way: int) -> int:
    require(way not in (Way.HOST_TO_HOST, Way.HOST_TO_DEVICE), Status.INVALID_DIRECTION)
    return way


def to_symbol(
    context: Context, symbol: int, source: int, size: int, offset: int, way: int
) -> Movement:
    to_device(way)
    return linear(_inside_symbol(context, symbol, size, offset), source, size, way)


def from_symbol(
    context: Context, target: int, symbol: int, size: int, offset: int, way: int
) -> Movement:
    from_device(way)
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
    """If an array takes part, the width counts its texels, and so does its own x."""
    way = copy.direction if isinstance(copy, RuntimeCopy3D) else Way.DEVICE_TO_DEVICE
    require(0 <= way <= Way.DEFAULT, Status.INVALID_DIRECTION)
    sides = {to_device: copy.target, from_device: copy.source}
    units = set()
    for check, side in sides.items():
        if side.array:
            check(way)
            require(not side.pointer.start)
            units.add(CudaArray.of(side.array).format.size)
    require(len(units) <= 1)
    unit = max(units, default=1)
    width, height, depth = extent = copy.extent.x * unit, copy.extent.y, copy.extent.z

    def region(side: RuntimeSide) -> Region:
        pointer, x, y, z = side.pointer, side.position.x, side.position.y, side.position.z
        if side.array:
            return CudaArray.of(side.array).region((x * unit, y, z), extent)
        require(width <= pointer.pitch or height * depth <= 1, Status.INVALID_PITCH)
        return _place(pointer.start, (x, y, z), pointer.pitch, pointer.height, extent)

    return transfers.copy(region(copy.target), region(copy.source), extent, way)


def driver_rows(copy: DriverCopy2D) -> Movement:
    extent = copy.width, copy.height, 1

    def region(side: DriverSide2D) -> Region:
        return _driver_region(side.memory, (side.x, side.y, 0), side.pitch, 0, extent)

    return transfers.copy(region(copy.target), region(copy.source), extent, _way(copy))


def driver_volume(copy: DriverCopy3D) -> Movement:
    extent = copy.extent.x, copy.extent.y, copy.extent.z

    def region(side: DriverSide3D) -> Region:
        corner = side.position.x, side.position.y, side.position.z
        return _driver_region(side.memory, corner, side.pitch, side.height, extent)

    return transfers.copy(region(copy.target), region(copy.source), extent, _way(copy))


def batch_volume(copy: BatchCopy3D) -> Movement:
    def side(given: BatchSide) -> RuntimeSide:
        require(given.kind in (_BATCH_POINTER, _BATCH_ARRAY))
        if given.kind == _BATCH_ARRAY:
            return RuntimeSide(given.subject, given.place)
        pitch = (given.place.x or copy.extent.x) * unit
        return RuntimeSide(pointer=(given.subject, pitch, 0, given.place.y))

    arrays = (each.subject for each in (copy.source, copy.target) if each.kind == _BATCH_ARRAY)
    unit = max((CudaArray.of(array).format.size for array in arrays), default=1)
    whole = RuntimeCopy3D(side(copy.source), side(copy.target), copy.extent, Way.DEFAULT)
    return runtime_volume(whole)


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


def _driver_region(
    memory: DriverMemory, corner: Extent, pitch: int, height: int, extent: Extent
) -> Region:
    if memory.kind == _IN_ARRAY:
        return CudaArray.of(memory.array).region(corner, extent)
    require(memory.kind in (IN_HOST, IN_DEVICE, _IN_UNIFIED))
    start = memory.host if memory.kind == IN_HOST else memory.device
    return _place(start, corner, pitch, height, extent)


def _way(copy: DriverCopy2D | DriverCopy3D) -> int:
    to_device = Way.HOST_TO_DEVICE if copy.target.memory.kind == IN_DEVICE else 0
    return to_device | (Way.DEVICE_TO_HOST if copy.source.memory.kind == IN_DEVICE else 0)


def _place(start: int, corner: Extent, pitch: int, height: int, extent: Extent) -> Region:
    """A pitch or a height of 0 means that there are no gaps."""
    (x, y, z), (width, row_count, depth) = corner, extent
    pitch, height = pitch or x + width, height or y + row_count
    require(x + width <= pitch or row_count * depth <= 1)
    require(y + row_count <= height or depth <= 1)
    return start + x + (y + z * height) * pitch if start else 0, pitch, pitch * height
