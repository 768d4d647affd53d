"""Draws the kernels' speed-ups as bars on a logarithmic scale."""

import math
import statistics
from collections.abc import Mapping
from pathlib import Path

_COLOURS = "#4878a8", "#e08030"
_LEFT, _TOP, _STEP, _DOUBLING, _TICKS = 45, 45, 19, 40, (0.5, 1, 2, 4, 8, 16, 32)


def draw(groups: Mapping[str, Mapping[str, float]], path: Path) -> None:
    width, parts, x = _LEFT + _STEP * (sum(map(len, groups.values())) + len(groups)), [], _LEFT
    for tick in _TICKS:
        y, shade = _height(tick), "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{_LEFT - 4} {y}H{width - 8}" stroke="{shade}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{tick}x</text>')
    foot = _height(_TICKS[0]) + 10
    for colour, (title, group) in zip(_COLOURS, groups.items(), strict=True):
        mean = statistics.geometric_mean(group.values())
        parts.append(
            f'<text x="{x}" y="36" fill="{colour}">Compiler {title}: mean {mean:.2f}x</text>'
        )
        for name, speed_up in sorted(group.items(), key=lambda item: -item[1]):
            bar = f"M{x} {_height(1)}V{_height(speed_up)}h{_STEP - 4}V{_height(1)}z"
            parts.append(f'<path d="{bar}" fill="{colour}"/>')
            place = f"translate({x + 11} {foot}) rotate(-60)"
            parts.append(f'<text transform="{place}" text-anchor="end">{name}</text>')
            x += _STEP
        x += _STEP
    heading = "Speed of CUDA under zluda-run, over the better of Intel's OpenCL and PoCL"
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{foot + 95}" '
        'font-family="sans-serif" font-size="11">\n'
        '<rect width="100%" height="100%" fill="white"/>\n'
        f'<text x="{_LEFT}" y="18" font-size="13">{heading}</text>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _height(speed_up: float) -> int:
    return round(_TOP + _DOUBLING * math.log2(_TICKS[-1] / speed_up))
