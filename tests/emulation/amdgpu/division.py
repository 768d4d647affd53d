"""The three instructions that a correctly rounded division is built around.

`v_div_scale` moves operands away from the ends of the range, and reports whether that changed the
quotient. `v_div_fmas` makes the last correction and undoes the change. `v_div_fixup` deals with
zeros, infinities and NaNs.

Taken to the letter, the guides' pseudocode does not divide. The three places marked "Erratum" are
as they must be for the sequence that LLVM emits, which is known to be right on hardware.
"""

import numpy as np

from tests.emulation.amdgpu.floats import exponent, quieten
from tests.emulation.amdgpu.fused import fma
from tests.emulation.amdgpu.operands import F16, F32, F64
from tests.emulation.amdgpu.table import TERNARY, defines

_SCALE = {F32: 64, F64: 128}
_HUGE_QUOTIENT = {F32: 96, F64: 768}
_TINY_NUMERATOR = {F32: 23, F64: 53}


@defines("v_div_scale_f{32,64}", "T T T -> T mask")
def scale(value, denominator, numerator):
    dtype = value.dtype
    smallest = np.finfo(dtype).smallest_normal
    up, down = np.ldexp(value, _SCALE[dtype]), np.ldexp(value, -_SCALE[dtype])
    tiny_reciprocal = abs(denominator) > 1 / smallest
    tiny_quotient = abs(numerator.astype(np.longdouble) / denominator) < smallest
    huge_quotient = exponent(numerator) - exponent(denominator) >= _HUGE_QUOTIENT[dtype]
    cases = [
        ((numerator == 0) | (denominator == 0), dtype.type(np.nan), False),
        (huge_quotient, np.where(value == denominator, up, value), True),
        (abs(denominator) < smallest, up, False),
        # Erratum: the guides scale this huge denominator up.
        (tiny_reciprocal & tiny_quotient, np.where(value == denominator, down, value), True),
        (tiny_reciprocal, down, False),
        (tiny_quotient, np.where(value == numerator, up, value), True),
        (exponent(numerator) <= _TINY_NUMERATOR[dtype], up, False),
    ]
    conditions, values, changes = zip(*cases, strict=True)
    return np.select(conditions, values, value), np.select(conditions, changes, False)


@defines("v_div_fmas_f{32,64}", "T T T vcc -> T", rounds=True, denormals="kept")
def correct(remainder, reciprocal, quotient, changed):
    # Erratum: the guides always multiply, and by half the power.
    power = changed * np.where(abs(quotient) < 2, -_SCALE[quotient.dtype], _SCALE[quotient.dtype])
    rounded = fma(remainder, reciprocal, quotient)
    if not changed.any():
        return rounded
    # A denormal result is rounded again, so what the first rounding lost must still break a tie.
    lost = fma(remainder, reciprocal, quotient - rounded)
    nudge = np.where((power < 0) & np.isfinite(lost), np.sign(lost) * abs(rounded), 0)
    return np.ldexp(rounded + nudge * np.longdouble([2**-60]), power)


@defines("v_div_fixup_f{16,32,64}", TERNARY)
def fix_up(quotient, denominator, numerator):
    number, limits = quotient.dtype.type, np.finfo(quotient.dtype)
    sign = np.where(np.signbit(numerator) != np.signbit(denominator), number(-1), number(1))
    cases = [
        (np.isnan(numerator), quieten(numerator)),
        (np.isnan(denominator), quieten(denominator)),
        ((numerator == 0) & (denominator == 0), -number(np.nan)),
        (np.isinf(numerator) & np.isinf(denominator), -number(np.nan)),
        ((denominator == 0) | np.isinf(numerator), sign * np.inf),
        (np.isinf(denominator) | (numerator == 0), sign * 0),
    ]
    if quotient.dtype != F16:
        underflows = exponent(numerator) - exponent(denominator) < limits.minexp - limits.nmant - 1
        # Erratum: the guides test the denominator's exponent for overflow, not the quotient's.
        cases += [(underflows, sign * 0), (~np.isfinite(quotient), sign * np.inf)]
    return np.select(*zip(*cases, strict=True), np.copysign(quotient, sign))
