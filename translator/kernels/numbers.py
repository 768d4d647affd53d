"""Numbers as the kernels hold them: a real and an imaginary part, which is 0 in a real kernel."""

from runtime.library_records import Element, Form
from runtime.native import f32, f64, i8, i32, i64, inline, load, store, u16
from translator.builtins.formats import bfloat_to_float, float_to_bfloat
from translator.ir import Op
from translator.kernels.generic import FORMS, Real, load_number, store_number
from translator.native.intrinsics import op


@inline
def read(form: int, place: int) -> tuple[Real, Real]:
    element = form & Form.ELEMENT
    if FORMS.is_complex:
        if element == Element.C32:
            return Real(load_number(f32, place)), Real(load_number(f32, place + 4))
        if element == Element.C64:
            return Real(load_number(f64, place)), Real(load_number(f64, place + 8))
        if element == Element.CI8:
            return Real(load(i8, place)), Real(load(i8, place + 1))
    if element == Element.F32:
        return Real(load_number(f32, place)), 0
    if element == Element.F64:
        return Real(load_number(f64, place)), 0
    if element == Element.F16:
        return Real(op(Op.HALF_TO_FLOAT, load(u16, place))), 0
    if element == Element.BF16:
        return Real(bfloat_to_float(load(u16, place))), 0
    return Real(load(i8, place) if element == Element.I8 else load(i32, place)), 0


@inline
def write(form: int, place: int, real: Real, imaginary: Real) -> None:
    element = form & Form.ELEMENT
    if element in (Element.F32, Element.C32):
        store_number(f32, place, real)
        if element == Element.C32:
            store_number(f32, place + 4, imaginary)
    elif element in (Element.F64, Element.C64):
        store_number(f64, place, real)
        if element == Element.C64:
            store_number(f64, place + 8, imaginary)
    elif element == Element.F16:
        store_number(u16, place, op(Op.FLOAT_TO_HALF, f32(real)))
    elif element == Element.BF16:
        store(u16, place, float_to_bfloat(f32(real)))
    elif element == Element.I8:
        store(i8, place, i32(op(Op.ROUND_TO_EVEN, max(-128.0, min(f32(real), 127.0)))))
    else:
        store(i32, place, i64(real))


@inline
def nth(numbers: int, index: int) -> int:
    """The place of one in an array of the numbers that the kernel computes with."""
    return numbers + index * FORMS.number_bytes


@inline
def is_zero(real: Real, imaginary: Real) -> bool:
    return real == 0 and imaginary == 0


@inline
def fused(a: Real, b: Real, c: Real) -> Real:
    return a * b + c if FORMS.compute == Element.I32 else op(Op.FMA, a, b, c)


@inline
def times(a: Real, ai: Real, b: Real, bi: Real) -> tuple[Real, Real]:
    if FORMS.is_complex:
        return fused(a, b, -ai * bi), fused(a, bi, ai * b)
    return a * b, 0


@inline
def times_plus(a: Real, ai: Real, b: Real, bi: Real, c: Real, ci: Real) -> tuple[Real, Real]:
    if FORMS.is_complex:
        return fused(a, b, fused(-ai, bi, c)), fused(a, bi, fused(ai, b, ci))
    return fused(a, b, c), 0


@inline
def over(a: Real, ai: Real, b: Real, bi: Real) -> tuple[Real, Real]:
    if not FORMS.is_complex:
        return a / b, 0
    scale = abs(b) + abs(bi)  # Without it, the squares could overflow.
    b, bi = b / scale, bi / scale
    real, imaginary = times(a / scale, ai / scale, b, -bi)
    return real / (b * b + bi * bi), imaginary / (b * b + bi * bi)


@inline
def square_root(x: Real) -> Real:
    return op(Op.SQRT, x)
