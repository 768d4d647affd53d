"""What a texture unit does with coordinates: addressing, filtering, and choosing a level.

`dimensions` is always a constant, so the axes that a texture lacks cost nothing. `offsets` has a
signed byte for each axis, which counts texels. It is nearly always the constant 0.
"""

from runtime.native import f32, i32, inline, u32
from runtime.texture_record import Addressing, Level, Texture
from translator.builtins.primitives import fma
from translator.builtins.texels import Texel, as_filtered, as_read, read_texel, weighted
from translator.ir import Op
from translator.native.intrinsics import bits, from_bits, op

_ONE = 256
"""Filter weights have 8 bits after the point."""
_BORDER = -1
_LARGEST_COARSE = 8192
"""Up to this size, 21 bits of a normalised coordinate give a texel and a whole weight."""


@inline
def fetch(
    texture: Texture, index: u32, clamps: bool, x: i32, y: i32, z: i32, offsets: i32
) -> Texel:
    """From one level, by integer coordinates. A level that is not there gives zeros."""
    level = texture.levels[min(index, u32(texture.level_count) - 1)]
    mode = i32(Addressing.CLAMP) if clamps else i32(Addressing.BORDER)
    x = _address(mode, x + _offset(offsets, 0), level.width)
    y = _address(mode, y + _offset(offsets, 1), level.height)
    z = _address(mode, z + _offset(offsets, 2), level.depth)
    x = x if index < u32(texture.level_count) else _BORDER
    red, green, blue, alpha = read_texel(texture, level, x, y, z, False)
    return as_read(texture, red, green, blue, alpha)


@inline
def sample(
    texture: Texture, dimensions: i32, x: f32, y: f32, z: f32, slice: i32, detail: f32, offsets: i32
) -> Texel:
    """From the nearest level, or the two around `detail`. Below 3-D, `slice` stands for z."""
    detail = op(Op.FMAX, detail + texture.level_bias, texture.lowest_level)
    fixed = i32(op(Op.FMIN, detail, texture.highest_level) * _ONE)
    index = fixed >> 8 if texture.linear_levels else fixed + _ONE // 2 >> 8
    share = f32(fixed & _ONE - 1) / _ONE
    red, green, blue, alpha = u32(0), u32(0), u32(0), u32(0)
    for step in range(1 + i32(texture.linear_levels)):
        level = texture.levels[min(index + i32(step), texture.level_count - 1)]
        r, g, b, a = _sample_level(texture, level, dimensions, x, y, z, slice, offsets)
        if step:
            r, g = _blend(red, r, share), _blend(green, g, share)
            b, a = _blend(blue, b, share), _blend(alpha, a, share)
        red, green, blue, alpha = r, g, b, a
    return red, green, blue, alpha


@inline
def _sample_level(
    texture: Texture,
    level: Level,
    dimensions: i32,
    x: f32,
    y: f32,
    z: f32,
    slice: i32,
    offsets: i32,
) -> Texel:
    left, right, across = _axis(texture, 0, x, level.width, texture.linear, offsets)
    top, bottom, down = i32(0), i32(0), i32(0)
    front, back, deep = slice, slice, i32(0)
    # A line is a plane that is sampled at y = 0, so half of a filter may lie on the border.
    if dimensions > 1 or texture.addressing[1] != Addressing.CLAMP:
        dimensions = max(dimensions, 2)
        top, bottom, down = _axis(texture, 1, y, level.height, texture.linear, offsets)
    if dimensions > 2:
        front, back, deep = _axis(texture, 2, z, level.depth, texture.linear, offsets)
    if not texture.linear:
        r, g, b, a = read_texel(texture, level, left, top, front, True)
        return as_read(texture, r, g, b, a)
    red, green, blue, alpha = f32(0.0), f32(0.0), f32(0.0), f32(0.0)
    for corner in range(1 << dimensions):
        column, row = right if corner & 1 else left, bottom if corner & 2 else top
        plane = back if corner & 4 else front
        r, g, b, a = read_texel(texture, level, column, row, plane, True)
        weight = _weight(i32(corner), across, down, deep)
        red = weighted(texture, r, weight, red)
        if texture.channels > 1:
            green = weighted(texture, g, weight, green)
            blue = weighted(texture, b, weight, blue)
            alpha = weighted(texture, a, weight, alpha)
    return (
        as_filtered(texture, red),
        as_filtered(texture, green),
        as_filtered(texture, blue),
        as_filtered(texture, alpha),
    )


@inline
def gather(texture: Texture, channel: i32, x: f32, y: f32, slice: i32, offsets: i32) -> Texel:
    """One channel of the four texels that a filter would read, anticlockwise from bottom left."""
    level = texture.levels[0]
    left, right, _ = _axis(texture, 0, x, level.width, True, offsets)
    top, bottom, _ = _axis(texture, 1, y, level.height, True, offsets)
    first, second, third, last = u32(0), u32(0), u32(0), u32(0)
    for corner in range(4):
        column, row = right if corner in (1, 2) else left, bottom if corner < 2 else top
        r, g, b, a = read_texel(texture, level, column, row, slice, True)
        first, second, third = second, third, last
        last = (a if channel & 1 else b) if channel & 2 else (g if channel & 1 else r)
    return as_read(texture, first, second, third, last)


@inline
def layer_slice(texture: Texture, layer: u32, slices_each: u32) -> u32:
    """Where a layer starts. One that is beyond the last means the last."""
    return min(layer * slices_each, u32(texture.levels[0].depth) - slices_each)


@inline
def cube_face(x: f32, y: f32, z: f32) -> tuple[f32, f32, i32]:
    """The normalised coordinates at which a direction meets the cube, and on which face."""
    s, t, major, face = _toward_face(x, y, z, x, y, z)
    return fma(s, 0.5 / major, 0.5), fma(t, 0.5 / major, 0.5), face


@inline
def cube_step(x: f32, y: f32, z: f32, dx: f32, dy: f32, dz: f32) -> tuple[f32, f32]:
    """How far a small change of a direction moves its coordinates on the face."""
    s, t, major, _ = _toward_face(x, y, z, x, y, z)
    ds, dt, growth, _ = _toward_face(x, y, z, dx, dy, dz)
    return (ds - s * growth / major) * 0.5 / major, (dt - t * growth / major) * 0.5 / major


@inline
def _toward_face(x: f32, y: f32, z: f32, u: f32, v: f32, w: f32) -> tuple[f32, f32, f32, i32]:
    """(u, v, w) across, down and toward the face that (x, y, z) points at, and its number."""
    on_z = abs(z) >= abs(x) and abs(z) >= abs(y)
    on_y = abs(y) >= abs(x) and not on_z
    negative = (z if on_z else y if on_y else x) < 0.0
    sign = f32(-1.0) if negative else f32(1.0)
    s = u * sign if on_z else u if on_y else -w * sign
    t = w * sign if on_y else -v
    major = (w if on_z else v if on_y else u) * sign
    return s, t, major, 4 * i32(on_z) + 2 * i32(on_y) + i32(negative)


@inline
def gradient_detail(texture: Texture, x: f32, y: f32, z: f32, u: f32, v: f32, w: f32) -> f32:
    """The level at which the longest of two steps and their diagonals spans about one texel."""
    sides = op(Op.FMAX, _length(texture, x, y, z), _length(texture, u, v, w))
    rising, falling = _length(texture, x + u, y + v, z + w), _length(texture, x - u, y - v, z - w)
    return op(Op.LOG2, op(Op.FMAX, sides, op(Op.FMAX, rising, falling) * (11 / 16)))


@inline
def _length(texture: Texture, x: f32, y: f32, z: f32) -> f32:
    """In texels, as the hardware estimates it."""
    level = texture.levels[0]
    x, y, z = abs(x) * f32(level.width), abs(y) * f32(level.height), abs(z) * f32(level.depth)
    longest = op(Op.FMAX, op(Op.FMAX, x, y), z)
    return fma(x + y + z - longest, 11 / 32, longest)


@inline
def _axis(
    texture: Texture, axis: i32, x: f32, size: i32, between: bool, offsets: i32
) -> tuple[i32, i32, i32]:
    """The texel at a coordinate, or the two that it lies between and the weight of the second."""
    mode = texture.addressing[axis]
    fine = _scale(mode, x, size) if texture.normalized else i32(op(Op.FLOOR, x * (2 * _ONE)))
    if offsets:
        fine += _offset(offsets, axis) << 9
        if mode in (Addressing.WRAP, Addressing.MIRROR):
            fine = (fine + (size << 15)) % (size << 9 + i32(mode == Addressing.MIRROR))
    if not between:
        return _address(mode, fine >> 9, size), 0, 0
    fixed = (fine >> 1) + (fine & 1) - _ONE // 2
    first = fixed >> 8
    return _address(mode, first, size), _address(mode, first + 1, size), fixed & _ONE - 1


@inline
def _offset(offsets: i32, axis: i32) -> i32:
    return offsets << 24 - 8 * axis >> 24


@inline
def _scale(mode: i32, x: f32, size: i32) -> i32:
    """A normalised coordinate in 512ths of a texel.

    The hardware first cuts it to 21 or 22 bits, so `i / size` often falls in texel `i - 1`.
    """
    whole = op(Op.FLOOR, x * 2.0**22)
    if mode in (Addressing.WRAP, Addressing.MIRROR):
        periods = op(Op.FLOOR, x if mode == Addressing.WRAP else x * 0.5)
        whole -= periods * (f32(2.0**22) if mode == Addressing.WRAP else f32(2.0**23))
    cut = max(min(i32(whole), 1 << 23), -(1 << 23)) & ~i32(size <= _LARGEST_COARSE)
    return op(Op.SMUL_HIGH, cut << 7, size << 12)


@inline
def _address(mode: i32, index: i32, size: i32) -> i32:
    """When wrapping or mirroring, the index is at most one beyond the first period."""
    if mode == Addressing.BORDER:
        return _bound(index, size)
    if mode == Addressing.WRAP:
        index = size - 1 if index < 0 else index - size if index >= size else index
    elif mode == Addressing.MIRROR:
        index = min(index, 2 * size - 1 - index)
    return max(min(index, size - 1), 0)


@inline
def _bound(index: i32, size: i32) -> i32:
    return index if u32(index) < u32(size) else _BORDER


@inline
def _weight(corner: i32, across: i32, down: i32, deep: i32) -> f32:
    whole = deep if corner & 4 else _ONE - deep
    whole = _part(whole, across, corner & 1, 1)
    return f32(_part(whole, down, corner & 2, corner & 1)) * (1 / _ONE)


@inline
def _part(whole: i32, share: i32, second: i32, ties_up: i32) -> i32:
    """Splits a weight in two. Each is rounded to 8 bits, and still they add up."""
    part = whole * share + _ONE // 2 - 1 + ties_up >> 8
    return part if second else whole - part


@inline
def _blend(first: u32, second: u32, share: f32) -> u32:
    return bits(fma(from_bits(second), share, from_bits(first) * (1.0 - share)))
