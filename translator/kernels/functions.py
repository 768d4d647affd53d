"""The logarithm, the exponential, the sine and the cosine, to a few units in the last place."""

import math

from runtime.library_records import Element
from runtime.native import f32, f64, i32, inline, u32, u64
from translator.ir import Op
from translator.kernels.generic import FORMS, Real
from translator.kernels.numbers import fused
from translator.native.intrinsics import bits, from_bits, op

_LOG_2 = math.log(2)
_SHORT_LOG_2 = 0.693359375
"""Its small multiples are exact."""
_REST_OF_LOG_2 = -2.121944400546905827679e-4


@inline
def logarithm(x: Real) -> Real:
    """Of a positive, normal number."""
    if FORMS.compute == Element.F64:
        exponent = i32(bits(f64(x * math.sqrt(2))) >> 52) - 1023
    else:
        exponent = i32(bits(f32(x * math.sqrt(2))) >> 23) - 127
    near_one = x * _power_of_two(-exponent)
    ratio = (near_one - 1) / (near_one + 1)
    series = Real(0)
    for term in range(_terms(5, 11), -1, -1):
        series = fused(series, ratio * ratio, 2 / Real(2 * term + 1))
    return fused(Real(exponent), _LOG_2, ratio * series)


@inline
def exponential(x: Real) -> Real:
    limit = Real(_terms(110, 760))
    x = max(-limit, min(x, limit))
    doublings = op(Op.ROUND_TO_EVEN, x / _LOG_2)
    rest = fused(-doublings, _REST_OF_LOG_2, fused(-doublings, _SHORT_LOG_2, x))
    series = Real(1)
    for term in range(_terms(7, 13), 0, -1):
        series = fused(series, rest * (1 / Real(term)), 1)
    half = i32(doublings) >> 1  # In two steps, the result can be subnormal or infinite.
    return series * _power_of_two(half) * _power_of_two(i32(doublings) - half)


@inline
def sine_and_cosine(turns: Real) -> tuple[Real, Real]:
    quarters = op(Op.ROUND_TO_EVEN, 4 * turns)
    angle = (4 * turns - quarters) * (math.pi / 2)
    sine = cosine = Real(1)
    for term in range(2 * _terms(4, 8), 0, -2):
        sine = fused(sine, angle * angle * (-1 / Real(term * (term + 1))), 1)
        cosine = fused(cosine, angle * angle * (-1 / Real(term * (term - 1))), 1)
    sine *= angle
    if i32(quarters) & 1:
        sine, cosine = cosine, -sine
    if i32(quarters) & 2:
        return -sine, -cosine
    return sine, cosine


@inline
def _terms(single: i32, double: i32) -> i32:
    return double if FORMS.compute == Element.F64 else single


@inline
def _power_of_two(exponent: i32) -> Real:
    if FORMS.compute == Element.F64:
        return from_bits(u64(exponent + 1023) << 52)
    return from_bits(u32(exponent + 127) << 23)
