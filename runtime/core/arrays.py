"""CUDA arrays, which are device memory with no gaps between rows or slices."""

from __future__ import annotations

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
        check_span(row * rows * slices)
        size = round_up(row * rows * slices, 4)  # Kernels read whole words.
        self._memory = memory.allocate(context, size, Memory.DEVICE)
        self._memory.freeable = False
        super().__init__()
        context.possessions[self] = None

    def region(self, corner: Extent = (0, 0, 0), extent: Extent = (0, 0, 0)) -> Region:
        """A box that must lie within the array. Its x and its width count bytes."""
        for position, size, limit in zip(corner, extent, self.extent, strict=True):
            require(position + size <= limit)
        (x, y, z), (row, rows, _) = corner, self.extent
        return self._memory.start + x + (y + z * rows) * row, row, row * rows

    def run(self, x: int, y: int, size: int) -> int:
        """The start of so many bytes, which may go on from row to row."""
        start, row, slice = self.region((x, y, 0))
        require(x + y * row + size <= slice)
        return start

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
