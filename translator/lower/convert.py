"""Conversions between types."""

from translator.ir import F32, F64, Op
from translator.lower.floats import flushed, saturated
from translator.lower.forms import INTEGER, ROUNDING, Form
from translator.lower.rules import computes
from translator.lower.terms import Term

_ANY_INTEGER = f"u8|s8|{INTEGER}"
_TO_INTEGRAL = {"rni": Op.ROUND_TO_EVEN, "rzi": Op.ROUND_TO_ZERO, "rmi": Op.FLOOR, "rpi": Op.CEIL}
_INTEGRAL = "|".join(_TO_INTEGRAL)


@computes(f"cvt {_ANY_INTEGER} {_ANY_INTEGER}", "1")
def integer_to_integer(form: Form, a: Term) -> Term:
    return a.resize(form.type.ir).with_sign(form.type.signed)


@computes(f"cvt {ROUNDING} [ftz] [sat] f32|f64 {_ANY_INTEGER}", "1")
def integer_to_float(form: Form, a: Term) -> Term:
    op = Op.SIGNED_TO_FLOAT if a.signed else Op.UNSIGNED_TO_FLOAT
    return saturated(form, a.apply(op, type=form.type.ir, attr=form.mode).unsigned())


@computes(f"cvt {_INTEGRAL} [ftz] [sat] {_ANY_INTEGER} f32|f64", "1")
def float_to_integer(form: Form, a: Term) -> Term:
    if "rzi" not in form:
        a = flushed(form, a).apply(form.choice(_TO_INTEGRAL))
    op = Op.FLOAT_TO_SIGNED if form.type.signed else Op.FLOAT_TO_UNSIGNED
    return a.apply(op, type=form.type.ir).with_sign(form.type.signed)


@computes(f"cvt [{_INTEGRAL}] [ftz] [sat] f32 f32", "1")
@computes(f"cvt [{_INTEGRAL}] [sat] f64 f64", "1")
def float_to_same(form: Form, a: Term) -> Term:
    a = flushed(form, a)
    if not _TO_INTEGRAL.keys().isdisjoint(form.modifiers):
        a = a.apply(form.choice(_TO_INTEGRAL))
    return saturated(form, a)


@computes("cvt [ftz] [sat] f64 f32", "1")
def widen_float(form: Form, a: Term) -> Term:
    return saturated(form, flushed(form, a).apply(Op.FEXT, type=F64))


@computes(f"cvt {ROUNDING} [ftz] [sat] f32 f64", "1")
def narrow_float(form: Form, a: Term) -> Term:
    return saturated(form, a.apply(Op.FTRUNC, type=F32, attr=form.mode))
