"""Arithmetic on f16 and bf16, alone or in pairs, done in f32.

f32 has over twice their precision, so rounding a sum or a product a second time changes nothing.
"""

from collections.abc import Callable

from translator.builtins import ANY_NAN, formats
from translator.builtins.flush import flush_half
from translator.ir import F32, I16, Op
from translator.lower import floats
from translator.lower.compare import FLOAT_TEST, INTEGER_TEST, combined, holds
from translator.lower.emitter import Emitter
from translator.lower.forms import BITS, INTEGER, PRED, ROUNDING, Form, PtxType
from translator.lower.rules import computes, rule
from translator.lower.terms import Term, join

NARROW = "f16|bf16"
PAIRS = "f16x2|bf16x2"
_ANY = f"{NARROW}|{PAIRS}"
_ONES = {"f16": 0x3C00, "bf16": 0x3F80}


class NarrowFma:
    """The meaning of `formats.fma_to_odd`."""


def is_bfloat(type: PtxType) -> bool:
    return type.name.startswith("bf16")


def widen_narrow_float(bits: Term, type: PtxType) -> Term:
    """The f32 value of one f16 or bf16."""
    if is_bfloat(type):
        return bits.code.builtin(formats.bfloat_to_float, bits)
    return bits.apply(Op.HALF_TO_FLOAT, type=F32, attr=ANY_NAN)


def round_narrow_float(number: Term, type: PtxType) -> Term:
    """The f16 or bf16 nearest to an f32."""
    if is_bfloat(type):
        return number.code.builtin(formats.float_to_bfloat, number)
    return number.apply(Op.FLOAT_TO_HALF, type=I16)


def rectified(form: Form, a: Term) -> Term:
    """`.relu` turns negative numbers and -0 into 0, and leaves a NaN."""
    return a.compare("ugt", 0.0).select(a, 0.0) if "relu" in form else a


def _flushed(form: Form, a: Term, type: PtxType) -> Term:
    return a.code.builtin(flush_half, a) if "ftz" in form and not is_bfloat(type) else a


def _elements(form: Form, *operands: Term) -> list[tuple[Term, ...]]:
    """The operands' low halves as f32s, then their high halves if they are pairs."""
    type = form.types[-1]
    return [
        tuple(_flushed(form, widen_narrow_float(half, type), type) for half in halves)
        for halves in zip(*(operand.split(I16) for operand in operands), strict=True)
    ]


def _in_single(form: Form, formula: Callable[..., Term], *operands: Term) -> Term:
    results = (formula(form, *numbers) for numbers in _elements(form, *operands))
    finished = (rectified(form, _flushed(form, result, form.type)) for result in results)
    return join([round_narrow_float(result, form.type) for result in finished])


@computes("add|sub|mul rn [ftz] [sat] f16|f16x2")
@computes("add|sub|mul rn bf16|bf16x2")
def arithmetic(form: Form, a: Term, b: Term) -> Term:
    return _in_single(form, floats.arithmetic, a, b)


@computes("fma rn [ftz] [sat|relu] f16|f16x2")
@computes("fma rn [relu] bf16|bf16x2")
def multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    def to_odd(form: Form, *numbers: Term) -> Term:
        result = a.code.builtin(formats.fma_to_odd, *numbers)
        a.code.library[formats.fma_to_odd].meaning = NarrowFma()
        return floats.saturated(form, result)

    return _in_single(form, to_odd, a, b, c)


@computes(f"add|sub [{ROUNDING}] [sat] f32 {NARROW}", "1 0")
def mixed_sum(form: Form, a: Term, c: Term) -> Term:
    return floats.arithmetic(form, widen_narrow_float(a, form.types[1]), c)


@computes(f"fma {ROUNDING} [sat] f32 {NARROW}", "1 1 0")
def mixed_multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    x, y = (widen_narrow_float(factor, form.types[1]) for factor in (a, b))
    return floats.multiply_add(form, x, y, c)


@computes(f"abs|neg [ftz] {_ANY}")
@computes(f"ex2|tanh approx [ftz] {_ANY}")
def function(form: Form, a: Term) -> Term:
    return _in_single(form, floats.function, a)


@computes(f"min|max [ftz] [NaN] [xorsign] [abs] {_ANY}")
def extreme(form: Form, a: Term, b: Term) -> Term:
    result = _in_single(form, floats.extreme, a, b)
    if "xorsign" not in form:
        return result
    # The signs come from the operands' own bits, since widening may lose a NaN's.
    halves = zip(result.split(I16), (a ^ b).split(I16), strict=True)
    return join([h.eq(0x7FFF).select(h, h & 0x7FFF | signs & 0x8000) for h, signs in halves])


@rule(f"setp {FLOAT_TEST} [ftz] {_ANY}")
def set_predicates(code: Emitter, form: Form, results: str, a: str, b: str, c: str = "") -> None:
    """Of `p|q`, a pair's low half sets `p` and its high half `q`."""
    other = code.read(c, PRED) if c else None
    pairs = _elements(form, code.read(a, form.type), code.read(b, form.type))
    for result, numbers in zip(results.split("|"), pairs, strict=False):
        code.write(result, combined(form, holds(form, *numbers), other))


@computes(f"set {FLOAT_TEST} [ftz] {NARROW}|u16|s16|u32|s32 {NARROW}", "1 1 pred")
@computes(f"set {FLOAT_TEST} [ftz] {PAIRS}|u32|s32 {PAIRS}", "1 1 pred")
def set_from_narrow(form: Form, a: Term, b: Term, c: Term | None = None) -> Term:
    outcomes = [combined(form, holds(form, *numbers), c) for numbers in _elements(form, a, b)]
    true = a.code.constant(_truth(form.type), I16 if len(outcomes) == 2 else form.type.ir)
    return join([outcome.select(true, 0) for outcome in outcomes])


@computes(f"set {INTEGER_TEST} {NARROW} {BITS}|{INTEGER}", "1 1 pred")
@computes(f"set {FLOAT_TEST} [ftz] {NARROW} f32|f64", "1 1 pred")
def set_narrow(form: Form, a: Term, b: Term, c: Term | None = None) -> Term:
    return combined(form, holds(form, a, b), c).select(a.code.constant(_truth(form.type), I16), 0)


def _truth(type: PtxType) -> int:
    return _ONES.get(type.name.removesuffix("x2"), -1)
