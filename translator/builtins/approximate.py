"""PTX's `.approx` functions. `docs/arithmetic.md` gives their bounds and their measured errors.

The coefficients are minimax fits, rounded to f32 one at a time with the rest refitted.
"""

import math

from runtime.native import f32, i32, inline, u32
from translator.builtins.primitives import INFINITY, SMALLEST_NORMAL, copysign, fma
from translator.ir import Op
from translator.native.intrinsics import bits, from_bits, op

NAN_BITS = 0x7FFFFFFF
ROOT_HALF_BITS = 0x3F3504F3
TURNS_PER_RADIAN = 1 / math.tau
EXP2_SERIES = 0.00021798778, 0.0012413864, 0.009681268, 0.055482447, 0.2402299, 0.693147
EXPONENT_SHIFTER = 2.0**23 + 127
"""Added to a whole number, it leaves that number as a biased exponent in the low bits."""


@inline
def exp2_flushing(x: f32) -> f32:
    # The limits give exponent fields of 0 and 255, so the scale becomes zero or infinity. A NaN
    # passes both comparisons and reaches the result through the fraction.
    x = -127.0 if x < -127.0 else x
    x = 128.0 if x > 128.0 else x
    whole = op(Op.FLOOR, x)
    fraction = x - whole
    series = fma(EXP2_SERIES[0], fraction, EXP2_SERIES[1])
    series = fma(series, fraction, EXP2_SERIES[2])
    series = fma(series, fraction, EXP2_SERIES[3])
    series = fma(series, fraction, EXP2_SERIES[4])
    series = fma(series, fraction, EXP2_SERIES[5])
    return fma(series, fraction, 1.0) * from_bits(bits(whole + EXPONENT_SHIFTER) << 23)


@inline
def exp2(x: f32) -> f32:
    subnormal = x < -126.0
    power = exp2_flushing(x + 64.0 if subnormal else x)
    return power * 2.0**-64 if subnormal else power


@inline
def log2_flushing(x: f32) -> f32:
    # x is 2**exponent * (1 + offset), where 1 + offset lies between the roots of 1/2 and of 2.
    exponent = i32(bits(x) - ROOT_HALF_BITS) >> 23
    offset = from_bits(bits(x) - u32(exponent << 23)) - 1.0
    series = fma(-0.14570002, offset, 0.23684199)
    series = fma(series, offset, -0.2500668)
    series = fma(series, offset, 0.28671625)
    series = fma(series, offset, -0.36008823)
    series = fma(series, offset, 0.4809389)
    series = fma(series, offset, -0.7213571)
    series = fma(series, offset, 1.4426948)
    result = fma(series, offset, f32(exponent))
    result = x if x == INFINITY else result
    result = result if x > 0.0 else from_bits(u32(NAN_BITS))
    return -INFINITY if abs(x) < SMALLEST_NORMAL else result


@inline
def log2(x: f32) -> f32:
    subnormal = x < SMALLEST_NORMAL
    logarithm = log2_flushing(x * 2.0**24 if subnormal else x)
    return logarithm - 24.0 if subnormal else logarithm


@inline
def sin(x: f32) -> f32:
    """The error is absolute, as the hardware's is: a tiny angle, flushed or not, gives zero."""
    turns = _turns(x)
    return _sine_of_turns(copysign(0.25 - abs(0.25 - abs(turns)), turns))


@inline
def cos(x: f32) -> f32:
    return _sine_of_turns(0.25 - abs(_turns(x)))


@inline
def _turns(radians: f32) -> f32:
    """The same angle, between -1/2 and 1/2. Like the hardware's, it loses accuracy with size."""
    turns = radians * TURNS_PER_RADIAN
    return turns - (op(Op.ROUND_TO_EVEN, turns) + 0.0)  # Adding zero keeps the sign of -0.


@inline
def _sine_of_turns(turns: f32) -> f32:
    """For up to a quarter of a turn either way."""
    square = turns * turns
    series = fma(39.133774, square, -76.49603)
    series = fma(series, square, 81.59865)
    series = fma(series, square, -41.341618)
    return fma(series, square, 6.283185) * turns


@inline
def tanh(x: f32) -> f32:
    square = x * x
    above = fma(fma(fma(4.0231685e-06, square, 0.0022996957), square, 0.123301305), square, 1.0)
    below = fma(fma(fma(0.00014465828, square, 0.021184048), square, 0.4566294), square, 1.0)
    ratio = x * above / below
    ratio = x if square == 0.0 else ratio  # Even where the processor flushes subnormals.
    return copysign(1.0, x) if square > 49.0 else ratio


@inline
def reciprocal(x: f32) -> f32:
    return 1.0 / x


@inline
def reciprocal_sqrt(x: f32) -> f32:
    return 1.0 / op(Op.SQRT, x)
