"""Names for the IR operations and the constants that the other built-ins share."""

import math

from runtime.native import f32, f64, i64, inline
from translator.ir import Op
from translator.native.intrinsics import bits, op

INFINITY = math.inf
SMALLEST_NORMAL = 2.0**-126
"""Of f32."""


@inline
def fma(a: f32, b: f32, c: f32) -> f32:
    return op(Op.FMA, a, b, c)


@inline
def copysign(magnitude: f32, sign: f32) -> f32:
    return op(Op.COPYSIGN, magnitude, sign)


@inline
def has_sign_bit(x: f64) -> bool:
    return i64(bits(x)) < 0
