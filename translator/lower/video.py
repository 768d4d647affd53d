"""The video instructions, which work on bytes and half-words of registers."""

import operator
import re
from collections.abc import Callable
from functools import reduce

from translator.errors import TranslationError, excerpt
from translator.ir import I32, I64
from translator.lower.compare import INTEGER_TESTS
from translator.lower.emitter import Emitter
from translator.lower.forms import S32, U32, Form, PtxType
from translator.lower.integers import ARITHMETIC, absolute, saturate
from translator.lower.rules import rule
from translator.lower.terms import Term

_WORD = "u32|s32"
_TEST = "eq|ne|lt|le|gt|ge"
_SELECTED = re.compile(r"(.*?)(?:\.([bh])([0-7]+))?")
_WIDTHS = {"b": 8, "h": 16}
_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    **{f"v{name}": operation for name, operation in ARITHMETIC.items()},
    "vabsdiff": lambda a, b: absolute(a - b),
    "vavrg": lambda a, b: a + b + (a + b >= 0).resize(a.type) >> 1,
    "vshl": operator.lshift,
    "vshr": operator.rshift,
}


def _selection(operand: str) -> tuple[str, int, list[int]]:
    """For `%r1.b31`: the register, the width of a part, and the parts from lowest to highest."""
    found = _SELECTED.fullmatch(operand)
    assert found
    return found[1], _WIDTHS.get(found[2], 32), [int(digit) for digit in reversed(found[3] or "")]


def _part(operand: str) -> tuple[str, int, int]:
    """The register, and the position and width of the one part that it selects."""
    register, width, parts = _selection(operand)
    if len(parts) > 1 or width * sum(parts) >= 32:
        raise TranslationError(f"'{excerpt(operand)}' does not select one part of a register")
    return register, width * sum(parts), width


def _read_part(code: Emitter, operand: str, type: PtxType) -> Term:
    """As a signed i64, which holds every intermediate result."""
    register, position, width = _part(operand)
    return code.read(register, type).field(position, width).resize(I64).with_sign()


def _operate(form: Form, a: Term, b: Term, width: int) -> Term:
    if form.name.startswith("vset"):
        return form.choice(INTEGER_TESTS)(a, b).resize(a.type).with_sign()
    if form.name in ("vshl", "vshr"):
        b = b.min(32) if "clamp" in form else b & 31
    result = _OPERATIONS[form.name.rstrip("24")](a, b)
    return saturate(result, width, form.type.signed) if "sat" in form else result


def _merge(whole: Term, part: Term, position: int, width: int) -> Term:
    mask = (1 << width) - 1 << position
    return whole & ~mask | part << position & mask


@rule(f"vadd|vsub|vabsdiff|vmin|vmax {_WORD} {_WORD} {_WORD} [sat] [add|min|max]")
@rule(f"vshl|vshr {_WORD} {_WORD} u32 [sat] clamp|wrap [add|min|max]")
@rule(f"vset {_WORD} {_WORD} {_TEST} [add|min|max]")
def scalar(code: Emitter, form: Form, d: str, a: str, b: str, c: str = "0") -> None:
    register, position, width = _part(d)
    x, y = _read_part(code, a, form.types[-2]), _read_part(code, b, form.types[-1])
    result = _operate(form, x, y, width)
    if not ARITHMETIC.keys().isdisjoint(form.modifiers):
        other = _read_part(code, c, form.type)
        result = form.choice(ARITHMETIC)(result, other)
    code.write(register, _merge(code.read(c, U32), result.resize(I32), position, width))


@rule(f"vmad {_WORD} {_WORD} {_WORD} [po] [sat] [shr7|shr15]")
def multiply_add(code: Emitter, form: Form, d: str, a: str, b: str, c: str) -> None:
    _, a_type, b_type = form.types
    minus_a, minus_b, minus_c = (operand.startswith("-") for operand in (a, b, c))
    a, b, c = (operand.removeprefix("-") for operand in (a, b, c))
    signed = a_type.signed or b_type.signed or minus_a != minus_b or minus_c
    product = _read_part(code, a, a_type) * _read_part(code, b, b_type)
    addend = _read_part(code, c, S32 if signed else U32)
    total = (-product if minus_a != minus_b else product) + (-addend if minus_c else addend)
    result = (total + ("po" in form)).with_sign(signed) >> form.choice({"shr7": 7, "shr15": 15}, 0)
    code.write(d, (saturate(result, 32, signed) if "sat" in form else result).resize(I32))


_PACKED = "|".join(f"v{name}{n}" for name in (*ARITHMETIC, "avrg", "absdiff") for n in (2, 4))


@rule(f"{_PACKED} {_WORD} {_WORD} {_WORD} [sat|add]")
@rule(f"vset2|vset4 {_WORD} {_WORD} {_TEST} [add]")
def packed(code: Emitter, form: Form, d: str, a: str, b: str, c: str) -> None:
    """A selector picks from the parts of `a` and `b` together, numbered from the lowest of `a`."""
    count = int(form.name[-1])
    width = 32 // count
    (target, _, written), *sources = map(_selection, (d, a, b))
    words = [code.read(register, U32) for register, _, _ in sources]

    def parts(which: int) -> list[Term]:
        chosen = sources[which][2] or range(which * count, (which + 1) * count)
        if len(chosen) != count or max(chosen) >= 2 * count or max(written, default=0) >= count:
            raise TranslationError(f"{form.opcode} has a selector that does not fit it")
        typed = [word.with_sign(form.types[which - 2].signed) for word in words]
        return [typed[i // count].field(i % count * width, width).with_sign() for i in chosen]

    pairs = list(zip(parts(0), parts(1), strict=True))
    results = {i: _operate(form, *pairs[i], width) for i in written or range(count)}
    whole = code.read(c, U32)
    if "add" in form:
        whole = reduce(operator.add, results.values(), whole)
    else:
        for index, result in results.items():
            whole = _merge(whole, result, index * width, width)
    code.write(target, whole)
