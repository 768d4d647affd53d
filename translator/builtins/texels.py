"""One texel of any format. Every branch is on the descriptor, which a warp shares."""

from runtime.native import f32, f64, i32, inline, load, store, u8, u16, u32
from runtime.texture_record import Channel, Level, Texture
from translator.builtins.directed import Direction
from translator.builtins.formats import round_to_half
from translator.builtins.primitives import fma
from translator.ir import Op
from translator.native.intrinsics import bits, from_bits, op

Texel = tuple[u32, u32, u32, u32]


@inline
def read_texel(texture: Texture, level: Level, x: i32, y: i32, z: i32, bordered: bool) -> Texel:
    """Its channels, widened to 32 bits. A negative coordinate gives the border's, or else zeros."""
    inside = x | y | z >= 0
    row = u32(y) * level.row_pitch + u32(z) * level.slice_pitch
    offset = row + (u32(x) << texture.texel_shift) if inside else u32(0)
    # Whole words only: no vector instruction gathers anything narrower.
    place = level.start + int(i32(offset >> 2)) * 4
    red, green, blue, alpha = load(u32, place), u32(0), u32(0), u32(0)
    if texture.texel_shift > 2:
        green = load(u32, place + 4)
        if texture.texel_shift > 3:
            blue, alpha = load(u32, place + 8), load(u32, place + 12)
    if texture.channel_bits < 32:
        red, green, blue, alpha = _unpack(texture, red >> (offset & 3) * 8, green)
    border, kept = texture.border, -u32(bordered)
    return (
        op(Op.SELECT, inside, red, border[0] & kept),
        op(Op.SELECT, inside, green, border[1] & kept),
        op(Op.SELECT, inside, blue, border[2] & kept),
        op(Op.SELECT, inside, alpha, border[3] & kept),
    )


@inline
def _unpack(texture: Texture, low: u32, high: u32) -> Texel:
    width = texture.channel_bits
    green, blue, alpha = u32(0), u32(0), u32(0)
    if texture.channels > 1:
        green = _widen(texture, low >> width)
        if texture.channels > 2:
            rest = high if width == 16 else low >> 16
            blue, alpha = _widen(texture, rest), _widen(texture, rest >> width)
    return _widen(texture, low), green, blue, alpha


@inline
def _widen(texture: Texture, word: u32) -> u32:
    """The channel in the word's low bits."""
    if texture.channel == Channel.FLOAT:
        return bits(op(Op.HALF_TO_FLOAT, u16(word)))
    sign = u32(texture.channel == Channel.SIGNED) << texture.channel_bits - 1
    return (word & (u32(1) << texture.channel_bits) - 1 ^ sign) - sign


@inline
def write_texel(texture: Texture, place: int, red: u32, green: u32, blue: u32, alpha: u32) -> None:
    """The channels come as f32s or 32-bit integers, whichever the format is a kind of."""
    for index in range(texture.channels):
        word = (alpha if index & 1 else blue) if index & 2 else (green if index & 1 else red)
        if texture.channel_bits == 32:
            store(u32, place + 4 * index, word)
        elif texture.channel_bits == 16:
            store(u16, place + 2 * index, u16(_narrow(texture, word)))
        else:
            store(u8, place + index, u8(_narrow(texture, word)))


@inline
def _narrow(texture: Texture, word: u32) -> u32:
    if texture.channel == Channel.FLOAT:
        return u32(op(Op.FLOAT_TO_HALF, round_to_half(f64(from_bits(word)), Direction.ZERO)))
    if texture.channel == Channel.UNSIGNED:
        return min(word, (u32(1) << texture.channel_bits) - 1)
    limit = i32(1) << i32(texture.channel_bits) - 1
    return u32(max(min(i32(word), limit - 1), -limit))


@inline
def weighted(texture: Texture, channel: u32, weight: f32, total: f32) -> f32:
    """Adds a channel's share to a filter's sum. With no weight, even an infinity adds nothing."""
    number = from_bits(channel) if texture.unit == 0.0 else f32(i32(channel))
    return op(Op.SELECT, weight == 0.0, total, fma(weight, number, total))


@inline
def as_filtered(texture: Texture, total: f32) -> u32:
    """A filter's sum. The hardware keeps only 16 bits of it, unless the channels have 32."""
    if texture.unit != 0.0:
        steps = f32(32767.0) if texture.channel == Channel.SIGNED else f32(65535.0)
        total = op(Op.FLOOR, fma(total, steps / texture.unit, 0.5))
        total = op(Op.FMAX, total, -steps) / steps
    elif texture.channel_bits == 16:
        total = op(Op.HALF_TO_FLOAT, op(Op.FLOAT_TO_HALF, total))
    return bits(total)


@inline
def as_read(texture: Texture, red: u32, green: u32, blue: u32, alpha: u32) -> Texel:
    """What the read mode makes of a texel that is not filtered."""
    if texture.unit == 0.0:
        return red, green, blue, alpha
    return (
        _normalize(texture, red),
        _normalize(texture, green),
        _normalize(texture, blue),
        _normalize(texture, alpha),
    )


@inline
def _normalize(texture: Texture, channel: u32) -> u32:
    return bits(f32(max(i32(channel), -i32(texture.unit))) / texture.unit)
