"""Integer arithmetic, with its carry chains and packed forms."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from translator.ir import I1, I16, I32, Op
from translator.lower.emitter import Emitter
from translator.lower.forms import INTEGER, SIGNED, Form
from translator.lower.rules import computes, rule
from translator.lower.terms import Term, join

_CARRYING = "u32|s32|u64|s64"
ARITHMETIC: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "min": Term.min,
    "max": Term.max,
}


def saturate(wide: Term, bits: int, signed: bool) -> Term:
    """Clamp a signed term to the range of a narrower integer."""
    lowest = -(1 << bits - 1) if signed else 0
    return wide.max(lowest).min(lowest + (1 << bits) - 1)


def absolute(a: Term) -> Term:
    return a.max(-a)


@computes(f"add|sub|min|max {INTEGER}")
@computes("min|max relu s32")
def arithmetic(form: Form, a: Term, b: Term) -> Term:
    result = ARITHMETIC[form.name](a, b)
    return result.max(0) if "relu" in form else result


@computes("add|min|max u16x2|s16x2")
@computes("min|max relu s16x2")
def packed_arithmetic(form: Form, a: Term, b: Term) -> Term:
    return join([arithmetic(form, x, y) for x, y in zip(a.split(I16), b.split(I16), strict=True)])


@computes("add|sub sat s32")
def saturating(form: Form, a: Term, b: Term) -> Term:
    return saturate(arithmetic(form, a.widen(), b.widen()), 32, signed=True).resize(I32)


@computes(f"mul lo|hi {INTEGER}")
@computes("mul wide u16|u32|s16|s32")
@computes("mul24 lo|hi u32|s32")
def multiply(form: Form, a: Term, b: Term) -> Term:
    if form.name.endswith("24"):
        a, b = a.field(0, 24), b.field(0, 24)
        return a * b if "lo" in form else (a.widen() * b.widen() >> 16).resize(I32)
    if "lo" in form:
        return a * b
    return a.high_product(b) if "hi" in form else a.widen() * b.widen()


@computes(f"mad lo|hi {INTEGER}")
@computes("mad wide u16|u32|s16|s32", "0 0 wide")
@computes("mad24 lo|hi u32|s32")
def multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    return multiply(form, a, b) + c


@computes("mad|mad24 hi sat s32")
def saturating_multiply_add(form: Form, a: Term, b: Term, c: Term) -> Term:
    return saturate(multiply(form, a, b).widen() + c.widen(), 32, signed=True).resize(I32)


@computes(f"sad {INTEGER}")
def add_absolute_difference(form: Form, a: Term, b: Term, c: Term) -> Term:
    return a.max(b) - a.min(b) + c


@computes(f"div {INTEGER}")
def divide(form: Form, a: Term, b: Term) -> Term:
    return a.apply(Op.SDIV if a.signed else Op.UDIV, b)


@computes(f"rem {INTEGER}")
def remainder(form: Form, a: Term, b: Term) -> Term:
    return a.apply(Op.SREM if a.signed else Op.UREM, b)


@computes(f"abs|neg {SIGNED}")
def change_sign(form: Form, a: Term) -> Term:
    return absolute(a) if form.name == "abs" else -a


class ByteProduct(NamedTuple):
    """What a function that does `dp4a` means."""

    a_signed: bool
    b_signed: bool


@computes("dp2a lo|hi u32|s32 u32|s32", "0 1 u32")
def dot_product(form: Form, a: Term, b: Term, c: Term) -> Term:
    width, first = 8 if form.name == "dp4a" else 16, 2 if "hi" in form else 0
    products = (a.field(i * width, width) * b.field(8 * (first + i), 8) for i in range(32 // width))
    return reduce(operator.add, products, c)


@computes("dp4a u32|s32 u32|s32", "0 1 u32")
def byte_product(form: Form, a: Term, b: Term, c: Term) -> Term:
    def body(words: list[Term]) -> list[Term]:
        x, y, addend = words
        return [dot_product(form, x.with_sign(a.signed), y.with_sign(b.signed), addend)]

    (result,) = a.code.helper(form.opcode, [a, b, c], body)
    function = a.code.library[form.opcode]
    function.meaning, function.always_inline = ByteProduct(a.signed, b.signed), True
    return result


@rule(f"add|sub cc {_CARRYING}")
@rule(f"addc|subc [cc] {_CARRYING}")
def add_with_carry(code: Emitter, form: Form, d: str, a: str, b: str) -> None:
    _carry_step(code, form, d, code.read(a, form.type), code.read(b, form.type))


@rule(f"mad lo|hi cc {_CARRYING}")
@rule(f"madc lo|hi [cc] {_CARRYING}")
def multiply_add_with_carry(code: Emitter, form: Form, d: str, a: str, b: str, c: str) -> None:
    product = multiply(form, code.read(a, form.type), code.read(b, form.type))
    _carry_step(code, form, d, product, code.read(c, form.type))


def _carry_step(code: Emitter, form: Form, d: str, a: Term, b: Term) -> None:
    """The hardware subtracts by adding the complement, so its flag means "no borrow" there."""
    subtracts = form.name.startswith("sub")
    a, b = a.unsigned(), ~b.unsigned() if subtracts else b.unsigned()
    chained = form.name.endswith("c")
    carry = Term(code, code.fetch(code.carry)) if chained else code.constant(subtracts, I1)
    total = a + b + carry.resize(a.type)
    if "cc" in form:
        code.assign(code.carry, carry.select(total <= a, total < a).value)
    code.write(d, total)
