"""PTX's `.ftz`, which turns subnormal operands and results into zeros of their sign."""

from runtime.native import f32, inline
from translator.builtins.primitives import SMALLEST_NORMAL, copysign


@inline
def flush(x: f32) -> f32:
    return copysign(0.0, x) if abs(x) < SMALLEST_NORMAL else x


@inline
def flush_half(x: f32) -> f32:
    """For an f16 operand, or a result that is about to be rounded to f16."""
    return copysign(0.0, x) if abs(x) < 2.0**-14 * (1 - 2.0**-12) else x


@inline
def flush_rounded(result: f32, doubled: f32) -> f32:
    """Flush an inexact result, given also the same operation's result at twice the scale.

    The hardware rounds as if exponents had no lower limit, and flushes after that. So it also
    flushes some values that IEEE's coarser subnormal grid would round up to the smallest normal.
    """
    return copysign(0.0, result) if abs(doubled) < 2 * SMALLEST_NORMAL else result
