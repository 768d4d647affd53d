"""What a texture or surface object points at. The runtime writes it, and kernels read it."""

from enum import IntEnum
from typing import Annotated

from runtime.native import Array, Record, f32, i32, record, u32

MAX_LEVELS = 16
MAX_LEVEL_BYTES = 1 << 32
"""Offsets have 32 bits, with which a CPU gathers twice as many lanes at once."""
FACES = 6
"""Of a cubemap, each a slice."""


class Channel(IntEnum):
    """`cudaChannelFormatKind`."""

    SIGNED = 0
    UNSIGNED = 1
    FLOAT = 2


class Addressing(IntEnum):
    """What a coordinate beyond the edge means: `cudaTextureAddressMode`."""

    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3


@record
class Level(Record):
    """Texels in rows and slices. A size that the resource lacks is 1; pitches count bytes."""

    start: int
    width: i32
    height: i32
    depth: i32
    row_pitch: u32
    slice_pitch: u32


@record
class Texture(Record):
    """A surface uses only `texel_shift` and the first level."""

    channel: i32
    channel_bits: u32
    channels: i32
    texel_shift: u32
    """The logarithm of a texel's bytes."""
    unit: f32
    """The integer that is read as 1.0, or 0 if channels are read as they are."""
    normalized: bool
    linear: bool
    linear_levels: bool
    addressing: Annotated[Array[i32], 3]
    border: Annotated[Array[u32], 4]
    """Like a texel's channels once they are widened to 32 bits."""
    level_bias: f32
    lowest_level: f32
    highest_level: f32
    level_count: i32
    levels: Annotated[Array[Level], MAX_LEVELS]
