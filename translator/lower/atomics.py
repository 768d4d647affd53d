"""Atomic operations and fences."""

from collections.abc import Callable

from translator.ir import I16, I32, Access, AtomicKind, Op, Order, Scope, Space
from translator.lower.emitter import SINK, Emitter
from translator.lower.forms import Form
from translator.lower.memory import SCOPE, SHARED, access_of
from translator.lower.narrow_floats import round_narrow_float, widen_narrow_float
from translator.lower.refusals import refusal
from translator.lower.rules import rule
from translator.lower.terms import Place, Term, join

KINDS = {
    "and": AtomicKind.AND,
    "or": AtomicKind.OR,
    "xor": AtomicKind.XOR,
    "exch": AtomicKind.XCHG,
    "add": AtomicKind.ADD,
    "inc": AtomicKind.UINC_WRAP,
    "dec": AtomicKind.UDEC_WRAP,
    "min": AtomicKind.UMIN,
    "max": AtomicKind.UMAX,
}
SIGNED_KINDS = KINDS | {"min": AtomicKind.MIN, "max": AtomicKind.MAX}
_FLOAT_OPS = {"add": Op.FADD, "min": Op.FMIN, "max": Op.FMAX}

_WHERE = f"[relaxed|acquire|release|acq_rel] [{SCOPE}] [global|{SHARED}] [L2::cache_hint]"
_RESTRICTION = "sync_restrict::shared::cta|sync_restrict::shared::cluster"
NARROW = "f16|f16x2|bf16|bf16x2"
OPERATION = "and|or|xor|add|inc|dec|min|max"


def _place(code: Emitter, form: Form, address: str) -> Place:
    return code.place(address, access_of(form, Order.RELAXED, Scope.DEVICE))


def update(form: Form, place: Place, operand: Term) -> Term:
    """Do the form's operation at `place`, and give the old value."""
    type = form.type
    if type.ir.is_float:
        if "add" not in form:
            raise refusal(form.opcode)
        return place.atomic(AtomicKind.FADD, operand)
    if "f16" not in type.name:
        return place.atomic(form.choice(SIGNED_KINDS if type.signed else KINDS), operand)
    if _FLOAT_OPS.keys().isdisjoint(form.modifiers):
        raise refusal(form.opcode)

    def combine(old: Term, new: Term) -> Term:
        a, b = widen_narrow_float(old, type), widen_narrow_float(new, type)
        return round_narrow_float(a.apply(form.choice(_FLOAT_OPS), b), type)

    if type.ir is I16:
        return _update_half_word(place, lambda old: combine(old, operand))
    return place.update(I32, lambda old: join([*map(combine, old.split(I16), operand.split(I16))]))


def _update_half_word(place: Place, change: Callable[[Term], Term]) -> Term:
    """Through the word that holds it, since not every device has 16-bit atomics."""
    shift = (place.address.resize(I32) & 2) * 8

    def half(word: Term) -> Term:
        return (word >> shift).resize(I16)

    def replace(word: Term) -> Term:
        return word & ~(0xFFFF << shift) | change(half(word)).resize(I32) << shift

    return half(Place(place.address & ~2, place.access).update(I32, replace))


def atomic(code: Emitter, form: Form, d: str, address: str, b: str, cache_policy: str = "") -> None:
    place, operands = _place(code, form, address), code.read_all(b, form.type, form.length)
    old = [update(form, place.offset(i * form.type.size), x) for i, x in enumerate(operands)]
    if d != SINK:
        code.write_all(d, old)


def reduction(code: Emitter, form: Form, address: str, b: str, cache_policy: str = "") -> None:
    atomic(code, form, SINK, address, b)


for _operation in (
    "and|or|xor|exch b32|b64",
    "add|min|max u32|s32|u64|s64",
    "inc|dec u32",
    "add f64",
    "add [v2|v4] f32",
    f"add|min|max noftz [v2|v4|v8] {NARROW}",
):
    rule(f"atom {_WHERE} {_operation}")(atomic)
    rule(f"red {_WHERE} {_operation}")(reduction)


@rule(f"atom {_WHERE} cas b16|b32|b64")
def compare_and_swap(code: Emitter, form: Form, d: str, address: str, b: str, c: str) -> None:
    place = _place(code, form, address)
    expected, new = code.read(b, form.type), code.read(c, form.type)
    if new.type is I16:
        code.write(d, _update_half_word(place, lambda old: old.eq(expected).select(new, old)))
    else:
        code.write(d, place.compare_exchange(expected, new))


@rule("membar cta|gl|sys")
@rule(f"fence [sc|acq_rel|acquire|release] [mbarrier_init] {SCOPE}")
@rule(f"fence acquire|release {_RESTRICTION} cluster")
@rule(f"fence proxy async::generic acquire|release {_RESTRICTION} cluster")
def fence(code: Emitter, form: Form) -> None:
    order = Order.SEQ_CST if form.name == "membar" else Order.ACQ_REL
    code.op(Op.FENCE, attr=access_of(form, order))


@rule(f"fence|membar proxy alias|async [global|{SHARED}]")
def proxy_fence(code: Emitter, form: Form) -> None:
    """Every proxy is the generic one here, but two addresses may still name one byte."""
    code.op(Op.FENCE, attr=Access(Space.GENERIC, Order.ACQ_REL, Scope.BLOCK))
