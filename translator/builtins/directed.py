"""Directed rounding, from operations that round to nearest.

Each function finds the nearest result and on which side of it the exact one lies, then takes at
most one step. `direction` is a constant wherever these are used, so tests of it cost nothing.
"""

from enum import IntEnum

from runtime.native import f32, f64, i32, i64, inline, u32, u64
from translator.builtins.primitives import INFINITY, fma, has_sign_bit
from translator.ir import Op
from translator.native.intrinsics import bits, from_bits, op


class Direction(IntEnum):
    """`ir.Rounding`, as numbers that native code can take."""

    NEAREST = 0
    ZERO = 1
    DOWN = 2
    UP = 3


@inline
def add(a: f64, b: f64, direction: i32) -> f64:
    # Rounding down makes an exact cancellation -0, and negating twice does the same.
    nearest = -(-a - b) if direction == Direction.DOWN else a + b
    ordered = abs(a) > abs(b)
    # Exact, with the larger term taken out first. An overflow makes it the opposite infinity.
    error = (b if ordered else a) - (nearest - (a if ordered else b))
    return _step(nearest, error < 0.0, error > 0.0, direction)


@inline
def subtract(a: f64, b: f64, direction: i32) -> f64:
    return add(a, -b, direction)


@inline
def multiply(a: f64, b: f64, direction: i32) -> f64:
    nearest = a * b
    return _step(nearest, _is_under(a, b, nearest), _is_under(-a, b, -nearest), direction)


@inline
def divide(a: f64, b: f64, direction: i32) -> f64:
    nearest = a / b
    a = -a if b < 0.0 else a
    below = _is_under(-nearest, abs(b), -a)
    return _step(nearest, below, _is_under(nearest, abs(b), a), direction)


@inline
def square_root(x: f64, direction: i32) -> f64:
    nearest = op(Op.SQRT, x)
    below = _is_under(-nearest, nearest, -abs(x))
    return _step(nearest, below, _is_under(nearest, nearest, abs(x)), direction)


@inline
def multiply_add(a: f64, b: f64, c: f64, direction: i32) -> f64:
    nearest = -op(Op.FMA, -a, b, -c) if direction == Direction.DOWN else op(Op.FMA, a, b, c)
    # With both factors scaled to about 1, nothing below can overflow or underflow.
    shift_a, shift_b = -_exponent(a), -_exponent(b)
    x, y = _scale(a, shift_a), _scale(b, shift_b)
    z = _scale(c, shift_a + shift_b)
    z = op(Op.COPYSIGN, 2.0**-400, c) if abs(z) < 2.0**-400 and c != 0.0 else z
    scaled = op(Op.FMA, x, y, z)
    # These differ only if `nearest` overflowed or is subnormal.
    error = scaled - _scale(nearest, shift_a + shift_b)
    error = _fma_error(x, y, z, scaled) if error == 0.0 else error
    error = x * y if abs(z) > 2.0**400 else error
    finite = abs(a) < INFINITY and abs(b) < INFINITY and abs(c) < INFINITY
    error = error if finite and a != 0.0 and b != 0.0 else 0.0
    return _step(nearest, error < 0.0, error > 0.0, direction)


@inline
def multiply_add_single(a: f32, b: f32, c: f32, direction: i32) -> f32:
    nearest = fma(a, b, c)
    # `expf` adds a small product to a large constant, rounding down. Then c - nearest is exact,
    # and one more fma finds the error, whose sign survives an underflow.
    if abs(a * b) < 0.25 * abs(c) and 1.0 < abs(c) < 2.0**127:
        below = i32(bits(fma(a, b, c - nearest))) < 0
        above = i32(bits(fma(-a, b, nearest - c))) < 0
        return from_bits(bits(nearest) + u32(_steps(c < 0.0, below, above, direction)))
    return narrow(add(f64(a) * f64(b), f64(c), direction), direction)


@inline
def from_signed(number: i64, direction: i32) -> f64:
    return _join(f64(i32(number >> 32)), u32(number), direction)


@inline
def from_unsigned(number: u64, direction: i32) -> f64:
    return _join(f64(u32(number >> 32)), u32(number), direction)


@inline
def _join(high: f64, low: u32, direction: i32) -> f64:
    return add(high * 2.0**32, f64(low), direction)


@inline
def narrow(x: f64, direction: i32) -> f32:
    return f32(round_to_format(x, 23, -126, 127, direction))


@inline
def narrow_unbounded(x: f64, direction: i32) -> f64:
    """Round to f32's precision as if it had no subnormals, which is what precedes a flush."""
    return round_to_format(x, 23, -900, 127, direction)


@inline
def round_to_format(x: f64, fraction_bits: i32, lowest: i32, highest: i32, direction: i32) -> f64:
    """Round to a narrower format whose normal exponents run from `lowest` to `highest`.

    Converting the result to that format is then exact, or overflows where it should.
    """
    last_place = max(_exponent(x), lowest) - fraction_bits
    places = x * _power_of_two(-last_place)
    if direction == Direction.NEAREST:
        return op(Op.ROUND_TO_EVEN, places) * _power_of_two(last_place)
    outward = _is_outward(x < 0.0, direction)
    whole = op(Op.CEIL, abs(places)) if outward else op(Op.FLOOR, abs(places))
    size = whole * _power_of_two(last_place)
    largest = (2.0 - _power_of_two(-fraction_bits)) * _power_of_two(highest)
    return op(Op.COPYSIGN, largest if largest < size < INFINITY and not outward else size, x)


@inline
def _is_outward(negative: bool, direction: i32) -> bool:
    return direction == (Direction.DOWN if negative else Direction.UP)


@inline
def _steps(negative: bool, below: bool, above: bool, direction: i32) -> i32:
    """What to add to the nearest result's bits, when the exact one is `below` or `above` it."""
    if direction == Direction.DOWN:
        return (i32(1) if negative else -1) if below else 0
    if direction == Direction.UP:
        return (-1 if negative else i32(1)) if above else 0
    return -i32(above if negative else below)


@inline
def _step(nearest: f64, below: bool, above: bool, direction: i32) -> f64:
    steps = _steps(has_sign_bit(nearest), below, above, direction)
    return from_bits(bits(nearest) + u64(i64(steps)))


@inline
def _is_under(a: f64, b: f64, limit: f64) -> bool:
    """Whether a * b < limit exactly. A difference that underflows to zero keeps its sign."""
    difference = op(Op.FMA, a, b, -limit)
    return has_sign_bit(difference) and difference <= 0.0


@inline
def _fma_error(a: f64, b: f64, c: f64, nearest: f64) -> f64:
    """A number with the sign of a * b + c - nearest, by Boldo and Muller's method."""
    product = a * b
    product_error = op(Op.FMA, a, b, -product)
    low = c + product_error
    high = product + low
    rest = (high - nearest) + _sum_error(product, low, high)
    return rest + _sum_error(c, product_error, low)


@inline
def _sum_error(a: f64, b: f64, total: f64) -> f64:
    share = total - a
    return (a - (total - share)) + (b - share)


@inline
def _exponent(x: f64) -> i32:
    """-1023 for zero and subnormals, 1024 for infinities and NaNs."""
    return (i32(bits(x) >> 52) & 0x7FF) - 1023


@inline
def _power_of_two(exponent: i32) -> f64:
    return from_bits(u64(u32(exponent + 1023)) << 52)


@inline
def _scale(x: f64, exponent: i32) -> f64:
    """x * 2**exponent, in three steps because that power may itself be out of range."""
    third = exponent // 3
    return x * _power_of_two(third) * _power_of_two(third) * _power_of_two(exponent - 2 * third)
