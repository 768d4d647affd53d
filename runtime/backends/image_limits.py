"""The largest textures and surfaces of compute capability 8.6, by their attributes' numbers.

They hold on every device, since none of them does the sampling itself.
"""

LINEAR_WIDTH = 1 << 28
PITCHED = {70: 131072, 71: 65000, 72: 2097120}
"""Width, height and pitch."""

_PLAIN = {21: 131072}, {22: 131072, 23: 65536}, {24: 16384, 25: 16384, 26: 16384}
_ALTERNATE_3D = {47: 8192, 48: 8192, 49: 32768}
_LAYERED = {42: 32768, 43: 2048}, {27: 32768, 28: 32768, 29: 2048}
_CUBEMAPS = {52: 32768, 53: 32768, 54: 2046}
_GATHER = {45: 32768, 46: 32768}
_MIPMAPS = {77: 32768, 73: 32768, 74: 32768}
_SURFACES = {55: 32768, 56: 131072, 57: 65536, 58: 16384, 59: 16384, 60: 16384}
_LAYERED_SURFACES = {61: 32768, 62: 2048, 63: 32768, 64: 32768, 65: 2048}
_CUBEMAP_SURFACES = {66: 32768, 67: 32768, 68: 2046}

ATTRIBUTES = {69: LINEAR_WIDTH, **PITCHED, **_ALTERNATE_3D, **_CUBEMAPS, **_GATHER, **_MIPMAPS}
for _group in (*_PLAIN, *_LAYERED, _SURFACES, _LAYERED_SURFACES, _CUBEMAP_SURFACES):
    ATTRIBUTES.update(_group)


def admits(sizes: list[int], layered: bool) -> bool:
    """Whether an array may have these dimensions, of which the last may count layers."""
    return any(
        len(limits) == len(sizes) and all(map(int.__le__, sizes, limits.values()))
        for limits in (_LAYERED if layered else (*_PLAIN, _ALTERNATE_3D))
    )
