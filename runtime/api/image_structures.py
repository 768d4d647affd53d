"""The C structures that describe arrays and textures, and what each API means by them."""

from typing import Annotated, Any

from runtime.api.structures import ChannelFormat
from runtime.core.arrays import CudaArray, Format, MipmappedArray
from runtime.core.textures import Resource, Sampling, Source
from runtime.native import Array, Record, f32, i32, record, u32, u64
from runtime.status import Status, require, unsupported
from runtime.texture_record import Channel

_NO_CHANNEL = 3
_DRIVER_FORMATS = {
    0x01: (Channel.UNSIGNED, 8),
    0x02: (Channel.UNSIGNED, 16),
    0x03: (Channel.UNSIGNED, 32),
    0x08: (Channel.SIGNED, 8),
    0x09: (Channel.SIGNED, 16),
    0x0A: (Channel.SIGNED, 32),
    0x10: (Channel.FLOAT, 16),
    0x20: (Channel.FLOAT, 32),
}
_FIRST_SPECIAL_DRIVER_FORMAT = 0x50
_SPECIAL_FORMATS = "a block-compressed, video or normalised channel format"
_AS_INTEGER = 0x1
_SWITCHES = {"normalized": 0x2, "srgb": 0x10, "exact_trilinear": 0x20, "seamless": 0x40}
_SIZE_COUNTS = {Source.LINEAR: 1, Source.PITCHED: 3}


def runtime_format(channels: ChannelFormat) -> Format:
    if channels.kind > _NO_CHANNEL:
        raise unsupported(_SPECIAL_FORMATS)
    widths = [channels.x, channels.y, channels.z, channels.w]
    bits, count = channels.x, 4 - widths.count(0)
    alike = count in (1, 2, 4) and widths[:count] == [bits] * count
    require(alike and (channels.kind, bits) in _DRIVER_FORMATS.values(), Status.INVALID_CHANNELS)
    return Format(Channel(channels.kind), bits, count)


def channel_format(format: Format) -> ChannelFormat:
    return ChannelFormat(*[format.bits] * format.channels, kind=format.channel)


@record
class DriverFormat(Record):
    code: i32
    channels: u32

    def read(self) -> Format:
        if self.code >= _FIRST_SPECIAL_DRIVER_FORMAT:
            raise unsupported(_SPECIAL_FORMATS)
        require(self.code in _DRIVER_FORMATS and self.channels in (1, 2, 4))
        return Format(*_DRIVER_FORMATS[self.code], self.channels)


def driver_format(format: Format) -> DriverFormat:
    code = next(code for code, meaning in _DRIVER_FORMATS.items() if meaning == format[:2])
    return DriverFormat(code, format.channels)


@record
class DriverArray2D(Record):
    width: u64
    height: u64
    format: DriverFormat


@record
class DriverArray3D(Record):
    width: u64
    height: u64
    depth: u64
    format: DriverFormat
    flags: u32


@record
class RuntimeResource(Record):
    """For an array, only `source` and `subject` count."""

    source: i32
    subject: u64
    format: ChannelFormat
    sizes: Annotated[Array[u64], 3]


@record
class DriverResource(Record):
    source: i32
    subject: u64
    format: DriverFormat
    sizes: Annotated[Array[u64], 3]


def read_resource(given: RuntimeResource | DriverResource) -> Resource:
    require(Source.ARRAY <= given.source <= Source.PITCHED)
    source = Source(given.source)
    if source is Source.ARRAY:
        return Resource.of_array(CudaArray.of(given.subject))
    if source is Source.MIPMAPPED_ARRAY:
        return Resource.of_array(MipmappedArray.of(given.subject))
    if isinstance(given, DriverResource):
        format = given.format.read()
    else:
        format = runtime_format(given.format)
    sizes = tuple(given.sizes[index] for index in range(_SIZE_COUNTS[source]))
    return Resource(source, given.subject, format, sizes)


@record
class RuntimeSampling(Record):
    """`cudaTextureDesc` as in CUDA 11. An `int` for seamless cubemaps follows since CUDA 12."""

    addressing: Annotated[Array[i32], 3]
    linear: i32
    as_float: i32
    srgb: i32
    border: Annotated[Array[f32], 4]
    normalized: i32
    anisotropy: u32
    linear_levels: i32
    level_bias: f32
    lowest_level: f32
    highest_level: f32
    exact_trilinear: i32

    def read(self) -> Sampling:
        return Sampling(**_shared_fields(self))

    def write(self, sampling: Sampling) -> None:
        _write_shared_fields(self, sampling)


@record
class SeamlessSampling(Record):
    common: RuntimeSampling
    seamless: i32


@record
class HostReference(Record):
    """`textureReference`."""

    normalized: i32
    linear: i32
    addressing: Annotated[Array[i32], 3]
    format: ChannelFormat
    srgb: i32
    anisotropy: u32
    linear_levels: i32
    level_bias: f32
    lowest_level: f32
    highest_level: f32
    exact_trilinear: i32

    def read(self, as_float: bool) -> Sampling:
        return Sampling(**_shared_fields(self), as_float=as_float)


@record
class DriverSampling(Record):
    addressing: Annotated[Array[i32], 3]
    linear: i32
    flags: u32
    anisotropy: u32
    linear_levels: i32
    level_bias: f32
    lowest_level: f32
    highest_level: f32
    border: Annotated[Array[f32], 4]

    def read(self, format: Format) -> Sampling:
        switches: dict[str, Any] = {
            name: bool(self.flags & flag) for name, flag in _SWITCHES.items()
        }
        as_float = format.has_fractions and not self.flags & _AS_INTEGER
        return Sampling(**_shared_fields(self), **switches, as_float=as_float)

    def write(self, sampling: Sampling, format: Format) -> None:
        _write_shared_fields(self, sampling)
        self.flags = sum(flag for name, flag in _SWITCHES.items() if getattr(sampling, name))
        if format.channel is not Channel.FLOAT and not sampling.as_float:
            self.flags |= _AS_INTEGER


def _shared_fields(given: Record) -> dict[str, Any]:
    """Those that a `Sampling` has under the same name."""
    values = {name: getattr(given, name) for name in Sampling._fields if hasattr(given, name)}
    return values | {name: tuple(values[name]) for name in values.keys() & {"addressing", "border"}}


def _write_shared_fields(target: Record, sampling: Sampling) -> None:
    for name in _shared_fields(target):
        setattr(target, name, getattr(sampling, name))
