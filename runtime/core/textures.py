"""Texture and surface objects. An object's handle is the device address of its descriptor."""

from __future__ import annotations

import struct
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from runtime.backends import image_limits
from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.contract import Memory
from runtime.core import memory, transfers
from runtime.core.arrays import CUBEMAP, CudaArray, Format, MipmappedArray, check_span
from runtime.core.handles import Handled
from runtime.core.transfer_rules import Way
from runtime.native import address, sizeof
from runtime.status import CudaError, Status, require, unsupported
from runtime.texture_record import MAX_LEVELS, Addressing, Channel, Level, Texture

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_HALF_PRECISION = -1 << 13
"""The bits of an f32 that an f16 has too."""


class Source(IntEnum):
    """`cudaResourceType`."""

    ARRAY = 0
    MIPMAPPED_ARRAY = 1
    LINEAR = 2
    PITCHED = 3


class Resource(NamedTuple):
    source: Source
    subject: int
    """An array's handle, or an address."""
    format: Format
    sizes: tuple[int, ...] = ()
    """The bytes of linear memory, or the width, height and pitch of pitched memory."""

    @classmethod
    def of_array(cls, array: CudaArray | MipmappedArray) -> Resource:
        if isinstance(array, CudaArray):
            return cls(Source.ARRAY, array.handle, array.format)
        return cls(Source.MIPMAPPED_ARRAY, array.handle, array.levels[0].format)

    @classmethod
    def around(cls, start: int, format: Format, size: int) -> Resource:
        """Linear memory from the last aligned address on, and no further than its allocation."""
        found, first = memory.known(start), start & -LIMITS[Attribute.TEXTURE_ALIGNMENT]
        return cls(
            Source.LINEAR, first, format, (min(start + size, found.start + found.size) - first,)
        )

    def arrays(self) -> list[CudaArray]:
        if self.source is Source.MIPMAPPED_ARRAY:
            return MipmappedArray.of(self.subject).levels[:MAX_LEVELS]
        return [CudaArray.of(self.subject)] if self.source is Source.ARRAY else []

    def exists(self) -> bool:
        if self.source in (Source.ARRAY, Source.MIPMAPPED_ARRAY):
            return isinstance(Handled.find(self.subject), CudaArray | MipmappedArray)
        return memory.containing(self.subject) is not None

    def levels(self) -> list[Level]:
        return list(map(_level_of, self.arrays())) or [self._level_in_memory()]

    def _level_in_memory(self) -> Level:
        found = memory.containing(self.subject)
        if found is None or self.subject % LIMITS[Attribute.TEXTURE_ALIGNMENT]:
            raise CudaError(Status.INVALID_VALUE)
        if self.source is Source.LINEAR:
            width = self.sizes[0] // self.format.size
            require(width <= image_limits.LINEAR_WIDTH)
            return Level(self.subject, width, 1, 1)
        width, height, pitch = self.sizes
        require(all(map(int.__le__, self.sizes, image_limits.PITCHED.values())))
        require(pitch % LIMITS[Attribute.TEXTURE_PITCH_ALIGNMENT] == 0)
        check_span(pitch * height)
        return Level(self.subject, width, height, 1, pitch)


class Sampling(NamedTuple):
    addressing: tuple[int, ...] = (Addressing.CLAMP,) * 3
    linear: int = False
    as_float: int = False
    """Whether integers are read as fractions of the largest."""
    normalized: int = False
    border: tuple[float, ...] = (0.0,) * 4
    linear_levels: int = False
    level_bias: float = 0.0
    lowest_level: float = 0.0
    highest_level: float = 0.0
    anisotropy: int = 0
    srgb: int = False
    exact_trilinear: int = False
    seamless: int = False


class _Object(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, context: Context, resource: Resource, sampling: Sampling) -> None:
        self.context = context
        self.resource = resource
        self.sampling = sampling
        descriptor, size = _describe(resource, sampling), sizeof(Texture)
        self._memory = memory.allocate(context, size, Memory.DEVICE)
        self._memory.freeable = False
        target, source = (self._memory.start, 0, 0), (address(descriptor), 0, 0)
        transfers.copy(target, source, (size, 1, 1), Way.DEFAULT).run(context.loader)
        super().__init__(self._memory.start)
        context.possessions[self] = None

    def destroy(self) -> None:
        """No kernel that uses it may be queued or running."""
        self.withdraw()
        del self.context.possessions[self]
        self._memory.destroy()


class TextureObject(_Object):
    pass


class SurfaceObject(_Object):
    def __init__(self, context: Context, resource: Resource) -> None:
        require(resource.source is Source.ARRAY)
        super().__init__(context, resource, Sampling())


def _level_of(array: CudaArray) -> Level:
    start, row_pitch, slice_pitch = array.region()
    return Level(start, array.shape.width, *array.extent[1:], row_pitch, slice_pitch)


def _describe(resource: Resource, sampling: Sampling) -> Texture:
    format, levels = resource.format, resource.levels()
    cube = any(array.shape.flags & CUBEMAP for array in resource.arrays())
    _check(sampling, cube, len(levels))
    texture = Texture(*format, format.size.bit_length() - 1, level_count=len(levels))
    for index, level in enumerate(levels):
        texture.levels[index] = level
    if sampling.as_float:
        texture.unit = _largest(format)
    if resource.source is Source.LINEAR:  # It is never filtered, and is zero beyond its ends.
        texture.addressing[0] = Addressing.BORDER
        return texture
    texture.normalized = bool(sampling.normalized or cube or len(levels) > 1)
    if sampling.as_float or format.channel is Channel.FLOAT:
        texture.linear = bool(sampling.linear)
        texture.linear_levels = bool(sampling.linear_levels) and len(levels) > 1
    sizes = levels[0].width, levels[0].height, levels[0].depth
    for axis, mode in enumerate(sampling.addressing):
        repeats = mode in (Addressing.WRAP, Addressing.MIRROR)
        clamps = repeats and (not sampling.normalized or sizes[axis] == 1)
        texture.addressing[axis] = Addressing.CLAMP if clamps else mode
    if Addressing.BORDER in sampling.addressing:
        for index, color in enumerate(sampling.border[: format.channels]):
            texture.border[index] = _border_channel(format, sampling, color)
    texture.level_bias = sampling.level_bias
    texture.lowest_level, texture.highest_level = (
        min(max(0.0, level), len(levels) - 1)
        for level in (sampling.lowest_level, sampling.highest_level)
    )
    return texture


def _check(sampling: Sampling, cube: bool, levels: int) -> None:
    require(all(0 <= mode <= Addressing.BORDER for mode in sampling.addressing))
    require({sampling.linear, sampling.linear_levels, sampling.as_float} <= {0, 1})
    if sampling.srgb:
        raise unsupported("sRGB conversion in a texture")
    if sampling.anisotropy > 1 and levels > 1:
        raise unsupported("anisotropic filtering")
    if sampling.seamless and sampling.linear and cube:
        raise unsupported("filtering across the edges of a cubemap")


def _largest(format: Format) -> int:
    return (1 << format.bits - (format.channel is Channel.SIGNED)) - 1


def _border_channel(format: Format, sampling: Sampling, color: float) -> int:
    """The colour is cut to the format. An integer that is read as it is takes the float's bits."""
    signed = format.channel is Channel.SIGNED
    if sampling.as_float:
        return int(min(max(-signed, color), 1) * _largest(format))
    data = struct.pack("f", color)
    if format.channel is Channel.FLOAT:
        return int.from_bytes(data, "little") & (_HALF_PRECISION if format.bits == 16 else -1)
    return int.from_bytes(data[: format.bits // 8], "little", signed=signed)
