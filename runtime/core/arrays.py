"""CUDA arrays, which are device memory in rows and slices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from runtime.backends import image_limits
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.handles import Handled
from runtime.core.transfers import Extent, Region
from runtime.libc import round_up
from runtime.status import require, unsupported
from runtime.texture_record import FACES, MAX_LEVEL_BYTES, Channel

if TYPE_CHECKING:
    from runtime.core.contexts import Context

LAYERED, _SURFACE, CUBEMAP, _GATHER, _COLOR_ATTACHMENT = 0x1, 0x2, 0x4, 0x8, 0x20
_SPARSE_OR_DEFERRED = 0xC0
_WIDEST_ACCESS = 16
"""To a surface, whatever its format. Each of its rows is aligned for one."""


class Format(NamedTuple):
    channel: Channel
    bits: int
    """Of each channel."""
    channels: int

    @property
    def size(self) -> int:
        return self.bits * self.channels // 8

    @property
    def has_fractions(self) -> bool:
        """Whether its channels can be read as fractions of the largest."""
        return self.channel is not Channel.FLOAT and self.bits < 32


class Shape(NamedTuple):
    """In texels. A dimension that the array lacks is 0, and `depth` also counts layers or faces."""

    width: int
    height: int
    depth: int
    flags: int

    def check(self) -> None:
        width, height, depth, flags = self
        if flags & _SPARSE_OR_DEFERRED:
            raise unsupported("a CUDA array that is sparse or mapped later")
        require(width and not flags & ~(LAYERED | _SURFACE | CUBEMAP | _GATHER | _COLOR_ATTACHMENT))
        require(depth if flags & (LAYERED | CUBEMAP) else height or not depth)
        require(not flags & _GATHER or (height and not depth))
        if flags & CUBEMAP:
            require(width == height and (depth % FACES == 0 if flags & LAYERED else depth == FACES))
        sizes = [size for size in (width, height, depth) if size]
        require(image_limits.admits(sizes, layered=bool(flags & (LAYERED | CUBEMAP))))

    def halved(self) -> Shape:
        width, height, depth = (size and max(size // 2, 1) for size in self[:3])
        has_slices = self.flags & (LAYERED | CUBEMAP)
        return Shape(width, height, self.depth if has_slices else depth, self.flags)


class CudaArray(Handled):
    def __init__(self, context: Context, format: Format, shape: Shape, level: bool = False) -> None:
        shape.check()
        self.context = context
        self.format = format
        self.shape = shape
        self.is_level = level
        self.extent = shape.width * format.size, max(shape.height, 1), max(shape.depth, 1)
        row, rows, slices = self.extent
        self._pitch = round_up(row, _WIDEST_ACCESS) if shape.flags & _SURFACE else row
        size = round_up(self._pitch * rows * slices, 4)  # Textures are read in whole words.
        check_span(size)
        self._memory = memory.allocate(context, size, Memory.DEVICE)
        self._memory.freeable = False
        super().__init__()
        context.possessions[self] = None

    def region(self, corner: Extent = (0, 0, 0), extent: Extent = (0, 0, 0)) -> Region:
        """A box that must lie within the array. Its x and its width count bytes."""
        for position, size, limit in zip(corner, extent, self.extent, strict=True):
            require(position + size <= limit)
        (x, y, z), pitch, rows = corner, self._pitch, self.extent[1]
        return self._memory.start + x + (y + z * rows) * pitch, pitch, pitch * rows

    def runs(self, x: int, y: int, size: int) -> Iterator[tuple[int, int, int]]:
        """Splits bytes that go on from row to row: each part's offset, address and size."""
        row, rows, _ = self.extent
        first, done = x + y * row, 0
        require(first + size <= row * rows)
        while done < size:
            y, x = divmod(first + done, row)
            part = size if self._pitch == row else min(size - done, row - x)
            yield done, self._memory.start + x + y * self._pitch, part
            done += part

    def destroy(self) -> None:
        super().destroy()
        del self.context.possessions[self]
        self._memory.destroy()


class MipmappedArray(Handled):
    def __init__(self, context: Context, format: Format, shape: Shape, count: int) -> None:
        """It gets at least one level, and none after the one with a single texel."""
        self.context = context
        self.levels = [CudaArray(context, format, shape, level=True)]
        while len(self.levels) < count and shape.halved() != shape:
            shape = shape.halved()
            self.levels.append(CudaArray(context, format, shape, level=True))
        super().__init__()
        context.possessions[self] = None

    def destroy(self) -> None:
        super().destroy()
        del self.context.possessions[self]
        for level in self.levels:
            level.destroy()


def check_span(size: int) -> None:
    if size > MAX_LEVEL_BYTES:
        raise unsupported("a CUDA array or texture of more than 4 GiB")
