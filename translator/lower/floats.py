"""Arithmetic on f32 and f64."""

from translator.ir import F32, F64, FloatMode, Op
from translator.lower.forms import ROUNDING, Form
from translator.lower.rules import computes
from translator.lower.terms import Term, join

FLUSH = FloatMode(flush=True)
CANONICAL_NAN = 0x7FFFFFFF

_OPS = {
    "add": Op.FADD,
    "sub": Op.FSUB,
    "mul": Op.FMUL,
    "div": Op.FDIV,
    "min": Op.FMIN,
    "max": Op.FMAX,
    "abs": Op.FABS,
    "neg": Op.FNEG,
    "sqrt": Op.SQRT,
    "rcp": Op.RECIPROCAL,
    "rsqrt": Op.RECIPROCAL_SQRT,
    "sin": Op.SIN,
    "cos": Op.COS,
    "lg2": Op.LOG2,
    "ex2": Op.EXP2,
    "tanh": Op.TANH,
}
_SMALLEST_NORMAL = {F32: 2.0**-126, F64: 2.0**-1022}


def flushed(form: Form, a: Term) -> Term:
    """`a`, as an instruction with `.ftz` sees it."""
    return a.apply(Op.FMUL, 1.0, attr=FLUSH) if "ftz" in form and a.type is F32 else a


def saturated(form: Form, a: Term) -> Term:
    """`.sat` clamps to [0, 1], and turns NaN and -0 into 0."""
    return a.apply(Op.FMAX, 0.0).apply(Op.FMIN, 1.0) if "sat" in form else a


@computes(f"add|sub|mul {ROUNDING} [ftz] [sat] f32")
@computes(f"add|sub|mul {ROUNDING} f64")
@computes(f"div {ROUNDING}|full [ftz] f32")
@computes(f"div {ROUNDING} f64")
def arithmetic(form: Form, a: Term, b: Term) -> Term:
    return saturated(form, a.apply(_OPS[form.name], b, attr=form.mode))


@computes(f"fma|mad [{ROUNDING}] [ftz] [sat] f32")
@computes(f"fma|mad [{ROUNDING}] f64")
def multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    return saturated(form, a.apply(Op.FMA, b, c, attr=form.mode))


@computes(f"add|sub|mul [{ROUNDING}] [ftz] f32x2")
def paired_arithmetic(form: Form, a: Term, b: Term) -> Term:
    return join([arithmetic(form, *xs) for xs in zip(a.split(F32), b.split(F32), strict=True)])


@computes(f"fma {ROUNDING} [ftz] f32x2")
def paired_multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    halves = zip(a.split(F32), b.split(F32), c.split(F32), strict=True)
    return join([multiply_add(form, *xs) for xs in halves])


@computes("abs|neg [ftz] f32")
@computes("abs|neg f64")
@computes(f"sqrt {ROUNDING}|approx [ftz] f32")
@computes(f"sqrt {ROUNDING} f64")
@computes("rcp|rsqrt|sin|cos|lg2|ex2 approx [ftz] f32")
@computes("tanh approx f32")
def function(form: Form, a: Term) -> Term:
    return a.apply(_OPS[form.name], attr=form.mode)


@computes(f"rcp {ROUNDING} [ftz] f32")
@computes(f"rcp {ROUNDING} [ftz] f64")
def reciprocal(form: Form, a: Term) -> Term:
    return a.like(1.0).apply(Op.FDIV, a, attr=form.mode if a.type is F32 else form.rounding)


@computes("rsqrt approx f64")
def reciprocal_root(form: Form, a: Term) -> Term:
    return a.like(1.0).apply(Op.FDIV, a.apply(Op.SQRT))


@computes("rcp|rsqrt approx ftz f64")
def coarse_reciprocal(form: Form, a: Term) -> Term:
    """A first guess for Newton's method: only the high words of operand and result count."""

    def high_word(x: Term) -> Term:
        kept = _is_tiny(x).select(x.bits().like(1 << 63), -1 << 32)
        return (x.bits() & kept).bitcast(F64)

    divisor = high_word(a) if form.name == "rcp" else high_word(a).apply(Op.SQRT)
    return high_word(a.like(1.0).apply(Op.FDIV, divisor))


@computes("div approx [ftz] f32")
def approximate_divide(form: Form, a: Term, b: Term) -> Term:
    """The reciprocal is always flushed, so a divisor beyond 2**126 gives 0, as the manual says."""
    if "ftz" not in form:
        scale = _is_tiny(b).select(b.like(2.0**24), 1.0)
        a, b = a.apply(Op.FMUL, scale), b.apply(Op.FMUL, scale)
    return a.apply(Op.FMUL, b.apply(Op.RECIPROCAL, attr=FLUSH), attr=form.mode)


@computes("min|max [ftz] [NaN] [xorsign] [abs] f32")
@computes("min|max f64")
def extreme(form: Form, a: Term, b: Term, c: Term | None = None) -> Term:
    if c is not None:
        return extreme(form, extreme(form, a, b), c)
    x, y = (a.apply(Op.FABS), b.apply(Op.FABS)) if "abs" in form else (a, b)
    result = x.apply(_OPS[form.name], y, attr=form.mode)
    if "xorsign" in form:
        signed = result.apply(Op.COPYSIGN, (a.bits() ^ b.bits()).bitcast(F32))
        result = result.compare("ord", result).select(signed, result)
    if "NaN" in form:
        result = a.compare("ord", b).select(result, a.code.constant(CANONICAL_NAN).bitcast(F32))
    return result


@computes("copysign f32|f64")
def copy_sign(form: Form, sign: Term, magnitude: Term) -> Term:
    return magnitude.apply(Op.COPYSIGN, sign)


@computes("testp finite|infinite|number|notanumber|normal|subnormal f32|f64")
def classify(form: Form, a: Term) -> Term:
    if "normal" in form or "subnormal" in form:
        subnormal = _is_tiny(a) & a.compare("one", 0.0)
        return subnormal if "subnormal" in form else ~subnormal & _against_infinity(a, "olt")
    tests = {"finite": "olt", "infinite": "oeq", "number": "ord", "notanumber": "uno"}
    return _against_infinity(a, form.choice(tests))


def _against_infinity(a: Term, predicate: str) -> Term:
    return a.apply(Op.FABS).compare(predicate, float("inf"))


def _is_tiny(a: Term) -> Term:
    """Zero or subnormal."""
    return a.apply(Op.FABS).compare("olt", _SMALLEST_NORMAL[a.type])
