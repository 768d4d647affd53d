"""What becomes of an entry of a product on its way to d: scaling, the bias, the activation."""

import math

from runtime.library_records import Element, Epilogue, Form, Work
from runtime.native import f32, inline
from translator.builtins.approximate import exp2
from translator.kernels.generic import FORMS, Real
from translator.kernels.matrices import entry, is_stored, origin, put
from translator.kernels.numbers import is_zero, times, times_plus

# cuBLASLt's GELU is the approximation with tanh, which equals x sigmoid(LINEAR x + CUBIC x^3).
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = _LINEAR * 0.044715
_LOG2_E = math.log2(math.e)


@inline
def finish(
    work: Work, batch: int, c: int, d: int, row: int, column: int, real: Real, imaginary: Real
) -> None:
    """`c` and `d` are the origins of those matrices. A factor of 0 hides a NaN, as in BLAS."""
    if not is_stored(work.d, FORMS.d, row, column):
        return
    if FORMS.alpha:
        x, xi = entry(work.alpha, FORMS.alpha, origin(work.alpha, FORMS.alpha, batch), row, column)
        if is_zero(x, xi):
            real, imaginary = x, xi
        else:
            real, imaginary = times(x, xi, real, imaginary)
    if FORMS.c and FORMS.beta:
        x, xi = entry(work.beta, FORMS.beta, origin(work.beta, FORMS.beta, batch), row, column)
        if not is_zero(x, xi):
            y, yi = entry(work.c, FORMS.c, c, row, column)
            real, imaginary = times_plus(x, xi, y, yi, real, imaginary)
    elif FORMS.c:
        y, yi = entry(work.c, FORMS.c, c, row, column)
        real, imaginary = real + y, imaginary + yi
    if FORMS.bias:
        y, _ = entry(work.bias, FORMS.bias, origin(work.bias, FORMS.bias, batch), row, column)
        real += y
    if FORMS.options:
        real = _activate(work, batch, row, column, real)
    put(work.d, FORMS.d, d, row, column, real, imaginary)


@inline
def _activate(work: Work, batch: int, row: int, column: int, value: Real) -> Real:
    kept = origin(work.auxiliary, FORMS.auxiliary, batch)
    if FORMS.options & Epilogue.RELU:
        return 0 if value < 0 else value
    if FORMS.options & Epilogue.GELU:
        if FORMS.auxiliary:
            put(work.auxiliary, FORMS.auxiliary, kept, row, column, value, 0)
        return Real(value * _gate(f32(value)))
    before, _ = entry(work.auxiliary, FORMS.auxiliary, kept, row, column)
    if FORMS.auxiliary & Form.ELEMENT == Element.BIT:
        return value if before else 0
    x = f32(before)
    gate = _gate(x)
    return Real(value * (gate + x * gate * (1 - gate) * (_LINEAR + 3 * _CUBIC * x * x)))


@inline
def _gate(x: f32) -> f32:
    return 1 / (1 + exp2(-_LOG2_E * x * (_LINEAR + _CUBIC * x * x)))
