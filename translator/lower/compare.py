"""Comparison and selection."""

import operator
from collections.abc import Callable

from translator.errors import TranslationError
from translator.lower.emitter import Emitter
from translator.lower.floats import flushed
from translator.lower.forms import BITS, INTEGER, PRED, Form
from translator.lower.logic import LOGIC
from translator.lower.rules import computes, rule
from translator.lower.terms import Term

_ORDERED = ("eq", "ne", "lt", "le", "gt", "ge")
INTEGER_TESTS: dict[str, Callable[[Term, Term], Term]] = {
    "eq": Term.eq,
    "ne": Term.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "lo": lambda a, b: a.unsigned() < b,
    "ls": lambda a, b: a.unsigned() <= b,
    "hi": lambda a, b: a.unsigned() > b,
    "hs": lambda a, b: a.unsigned() >= b,
}
FLOAT_TESTS = {
    **{test: f"o{test}" for test in _ORDERED},
    **{f"{test}u": f"u{test}" for test in _ORDERED},
    "num": "ord",
    "nan": "uno",
}

INTEGER_TEST = f"{'|'.join(INTEGER_TESTS)} [and|or|xor]"
FLOAT_TEST = f"{'|'.join(FLOAT_TESTS)} [and|or|xor]"
_ANY = f"{BITS}|{INTEGER}|f32|f64"


def holds(form: Form, a: Term, b: Term) -> Term:
    if a.type.is_float:
        return flushed(form, a).compare(form.choice(FLOAT_TESTS), flushed(form, b))
    return form.choice(INTEGER_TESTS)(a, b)


def combined(form: Form, outcome: Term, other: Term | None) -> Term:
    """The outcome of a comparison, after the `.and`, `.or` or `.xor` with another predicate."""
    if (other is None) != LOGIC.keys().isdisjoint(form.modifiers):
        raise TranslationError(f"{form.opcode} has the wrong number of operands")
    return outcome if other is None else form.choice(LOGIC)(outcome, other)


@rule(f"setp {INTEGER_TEST} {BITS}|{INTEGER}")
@rule(f"setp {FLOAT_TEST} [ftz] f32|f64")
def set_predicate(code: Emitter, form: Form, results: str, a: str, b: str, c: str = "") -> None:
    outcome = holds(form, code.read(a, form.type), code.read(b, form.type))
    other = code.read(c, PRED) if c else None
    p, _, q = results.partition("|")
    code.write(p, combined(form, outcome, other))
    if q:
        code.write(q, combined(form, ~outcome, other))


@computes(f"set {INTEGER_TEST} u32|s32|f32 {BITS}|{INTEGER}", "1 1 pred")
@computes(f"set {FLOAT_TEST} [ftz] u32|s32|f32 f32|f64", "1 1 pred")
def set_register(form: Form, a: Term, b: Term, c: Term | None = None) -> Term:
    true = a.code.constant(1.0 if form.type.ir.is_float else -1, form.type.ir)
    return combined(form, holds(form, a, b), c).select(true, 0)


@computes(f"selp {_ANY}", "0 0 pred")
def select(form: Form, a: Term, b: Term, c: Term) -> Term:
    return c.select(a, b)


@computes(f"slct {_ANY} s32", "0 0 1")
@computes(f"slct [ftz] {_ANY} f32", "0 0 1")
def select_by_sign(form: Form, a: Term, b: Term, c: Term) -> Term:
    return (flushed(form, c).compare("oge", 0.0) if c.type.is_float else c >= 0).select(a, b)
