"""Conversions to and from the narrow float formats, which travel as their bits.

A NaN result is the format's canonical one: all ones below the sign.
"""

from runtime.native import f32, f64, i32, i64, inline, u8, u16, u32, u64
from translator.builtins.directed import round_to_format
from translator.builtins.primitives import fma
from translator.native.intrinsics import bits, from_bits

NAN_16 = 0x7FFF
NAN_8 = 0x7F


@inline
def bfloat_to_float(x: u16) -> f32:
    return from_bits(u32(x) << 16)


@inline
def float_to_bfloat(x: f32) -> u16:
    return u16(_shift_to_nearest(bits(x), 16) if x == x else NAN_16)


@inline
def round_to_half(x: f64, direction: i32) -> f32:
    """The result converts to f16 with no second rounding."""
    return f32(round_to_format(x, 10, -14, 15, direction))


@inline
def round_to_bfloat(x: f64, direction: i32) -> f32:
    return f32(round_to_format(x, 7, -126, 127, direction))


@inline
def fma_to_odd(a: f32, b: f32, c: f32) -> f32:
    """For f16 or bf16 operands: a result that rounds to their format as the exact one would.

    An inexact result gets an odd last bit, so that it cannot pass for a tie.
    """
    nearest = fma(a, b, c)
    # Taking the result from the larger term is exact.
    error = fma(a, b, c - nearest) if abs(c) > abs(a * b) else fma(a, b, -nearest) + c
    truncated = bits(nearest) - u32(i32(bits(error) ^ bits(nearest)) < 0)
    return from_bits(truncated | 1) if abs(error) > 0.0 else nearest


@inline
def signed_to_odd(number: i64) -> f64:
    """An f64 that rounds to any narrower format as the number itself would."""
    return f64(number if -(2**53) < number < 2**53 else i64(_fold_low_bits(u64(number))))


@inline
def unsigned_to_odd(number: u64) -> f64:
    return f64(number if number < 2**53 else _fold_low_bits(number))


@inline
def _fold_low_bits(number: u64) -> u64:
    """Clear the 11 bits that f64 may lack, and set the next one if any of them was set."""
    return (number | (number & 0x7FF) + 0x7FF) >> 11 << 11


@inline
def float_to_e4m3(x: f32) -> u8:
    return _float_to_byte(x, 3, 7, 448.0)


@inline
def float_to_e5m2(x: f32) -> u8:
    return _float_to_byte(x, 2, 15, 57344.0)


@inline
def _float_to_byte(x: f32, fraction_bits: u32, bias: u32, largest: f32) -> u8:
    """To nearest, saturating at the largest finite value."""
    size = largest if abs(x) > largest else abs(x)
    rebiased = bits(size) - (127 - bias << 23)
    normal = _shift_to_nearest(rebiased, 23 - fraction_bits)
    # Adding this rounds a subnormal, and leaves it in the low bits.
    shifter = from_bits(151 - bias - fraction_bits << 23)
    subnormal = bits(size + shifter) - bits(shifter)
    code = normal if i32(rebiased) >= 1 << 23 else subnormal
    return u8(code | bits(x) >> 31 << 7 if x == x else NAN_8)


@inline
def e4m3_to_float(x: u8) -> f32:
    code = u32(x) & 0x7F
    size = from_bits((code << 20) + (120 << 23)) if code >= 8 else f32(i32(code)) * 2.0**-9
    return from_bits(0x7FFFFFFF if code == NAN_8 else bits(size) | u32(x) >> 7 << 31)


@inline
def _shift_to_nearest(word: u32, places: u32) -> u32:
    """Shift right, rounding to nearest with ties to even."""
    return word + (u32(1) << places - 1) - 1 + (word >> places & 1) >> places
