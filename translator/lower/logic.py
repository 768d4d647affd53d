"""Logic, shifts and bit fields."""

import operator
from collections.abc import Callable
from functools import reduce

from translator.errors import TranslationError
from translator.ir import I16, I32, Op
from translator.lower.emitter import Emitter
from translator.lower.forms import BITS, INTEGER, PRED, U32, Form
from translator.lower.rules import computes, rule
from translator.lower.terms import Cell, Term

LOGIC: dict[str, Callable[[Term, Term], Term]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
# For each value of a mode's two selecting bits, the plain selector that does the same.
_PERMUTE_MODES = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@computes(f"and|or|xor pred|{BITS}")
def logic(form: Form, a: Term, b: Term) -> Term:
    return LOGIC[form.name](a, b)


@computes(f"not pred|{BITS}")
def invert(form: Form, a: Term) -> Term:
    return ~a


@computes(f"cnot {BITS}")
def logical_not(form: Form, a: Term) -> Term:
    return a.eq(0).resize(a.type)


@computes("lop3 b32")
def truth_table(form: Form, a: Term, b: Term, c: Term, table: Term) -> Term:
    """The table as an exclusive or of products, which is short for the functions in use."""
    if table.known is None:
        raise TranslationError("the table of lop3 must be a constant")
    coefficients = table.known
    for shift, rows in ((1, 0xAA), (2, 0xCC), (4, 0xF0)):
        coefficients ^= coefficients << shift & rows
    products = [
        reduce(operator.and_, [x for bit, x in ((4, a), (2, b), (1, c)) if row & bit])
        for row in range(1, 8)
        if coefficients >> row & 1
    ]
    return reduce(operator.xor, [*products, a.like(-(coefficients & 1))])


@rule("lop3 and|or b32")
def truth_table_and_test(
    code: Emitter, form: Form, results: str, a: str, b: str, c: str, table: str, q: str
) -> None:
    d, _, p = results.partition("|")
    result = truth_table(form, *(code.read(operand, U32) for operand in (a, b, c, table)))
    code.write(p, form.choice(LOGIC)(result.ne(0), code.read(q, PRED)))
    code.write(d, result)


@computes(f"shl {BITS}", "0 u32")
@computes(f"shr {BITS}|{INTEGER}", "0 u32")
def shift(form: Form, a: Term, amount: Term) -> Term:
    if a.type is I16:  # Truncation must not turn a huge amount into a small one.
        amount = amount.min(16)
    amount = amount.resize(a.type)
    return a << amount if form.name == "shl" else a >> amount


@computes("shf l|r clamp|wrap b32")
def funnel_shift(form: Form, low: Term, high: Term, amount: Term) -> Term:
    shifted = high.apply(Op.FUNNEL_LEFT if "l" in form else Op.FUNNEL_RIGHT, low, amount)
    return (
        shifted if "wrap" in form else (amount < 32).select(shifted, low if "l" in form else high)
    )


@computes("popc|clz b32|b64")
def count_bits(form: Form, a: Term) -> Term:
    return a.apply(Op.POPCOUNT if form.name == "popc" else Op.LEADING_ZEROS).resize(I32)


@computes("brev b32|b64")
def reverse_bits(form: Form, a: Term) -> Term:
    return a.apply(Op.BIT_REVERSE)


@computes("bfind [shiftamt] u32|s32|u64|s64")
def find_highest_bit(form: Form, a: Term) -> Term:
    top = a.type.bits - 1
    magnitude = a ^ a >> top if a.signed else a
    zeros = magnitude.apply(Op.LEADING_ZEROS).resize(I32)
    return magnitude.ne(0).select(zeros, -1) if "shiftamt" in form else top - zeros


@computes("fns b32", "u32 u32 s32")
def find_nth_bit(form: Form, mask: Term, base: Term, offset: Term) -> Term:
    """Counting down from `base` is counting up in the reversed mask."""
    down = offset < 0
    candidates = down.select(mask.apply(Op.BIT_REVERSE), mask) & -1 << down.select(31 - base, base)
    rest = Cell(offset.eq(0).select(mask & 1 << base, candidates))
    wanted = Cell(down.select(-offset, offset))
    with mask.code.loop() as leave_if:
        bits, count = rest.get(), wanted.get()
        leave_if((count <= 1) | bits.eq(0))
        rest.set(bits & bits - 1)
        wanted.set(count - 1)
    position = bits.lowest_set_bit()
    return bits.ne(0).select(down.select(31 - position, position), -1)


def _low_bits(count: Term) -> Term:
    return ~(-1 << count)


def _field_limit(count: Term, word: Term) -> Term:
    """The manual takes only the low byte. The hardware does that for 32-bit words alone."""
    return (count & 0xFF if word.type.bits == 32 else count).resize(word.type)


@computes("bfe u32|s32|u64|s64", "0 u32")
def extract_field(form: Form, a: Term, position: Term, length: Term) -> Term:
    position, length = _field_limit(position, a), _field_limit(length, a)
    if not a.signed:
        return a >> position & _low_bits(length)
    spare = a.type.bits - length.min(a.type.bits)
    return a >> position << spare >> spare


@computes("bfi b32|b64", "0 0 u32")
def insert_field(form: Form, field: Term, base: Term, position: Term, length: Term) -> Term:
    position, length = _field_limit(position, base), _field_limit(length, base)
    mask = _low_bits(length) << position
    return base & ~mask | field << position & mask


@computes("szext clamp|wrap u32|s32", "0 u32")
def extend_field(form: Form, a: Term, length: Term) -> Term:
    spare = 32 - (length & 31 if "wrap" in form else length.min(32))
    return a << spare >> spare


@computes("bmsk clamp|wrap b32")
def bit_mask(form: Form, position: Term, length: Term) -> Term:
    if "wrap" in form:
        position, length = position & 31, length & 31
    return _low_bits(length) << position


@computes("prmt b32")
def permute(form: Form, a: Term, b: Term, selector: Term) -> Term:
    def pick(index: int) -> Term:
        choice = selector >> 4 * index
        byte = (choice & 4).ne(0).select(b, a) >> (choice & 3) * 8 & 0xFF
        if (choice & 8).known != 0:
            byte = (choice & 8).ne(0).select((byte >> 7) * 0xFF, byte)
        return byte << 8 * index

    return reduce(operator.or_, map(pick, range(4)))


@computes(f"prmt {'|'.join(_PERMUTE_MODES)} b32")
def permute_by_mode(form: Form, a: Term, b: Term, choice: Term) -> Term:
    selectors = form.choice(_PERMUTE_MODES)
    low, high = (choice.like(selectors[i] | selectors[i + 1] << 16) for i in (0, 2))
    return permute(form, a, b, (choice & 2).ne(0).select(high, low) >> (choice & 1) * 16)
