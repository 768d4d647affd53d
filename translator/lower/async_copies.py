"""Asynchronous copies. Each is made at once, which is one of the timings that PTX allows."""

from collections.abc import Iterator
from contextlib import contextmanager

from translator.errors import TranslationError
from translator.ir import I1, I8, I32, I64, Access, Order, Scope, Space, Variable
from translator.lower import atomics
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, TYPES, U32, Form
from translator.lower.mbarriers import COMPLETION, barrier_at, count_delivered
from translator.lower.memory import PREFETCH, SHARED, access_of
from translator.lower.program import SPACES
from translator.lower.rules import rule
from translator.lower.terms import Cell, Place, Term
from translator.ptx.constants import evaluate_integer

_CHUNK = 16
_BULK = "cp async bulk [L2::cache_hint]"
_REDUCTION = f"reduce {atomics.OPERATION} [noftz] b32|b64|u32|u64|s32|s64|f16|bf16|f32|f64"


def _ends(code: Emitter, form: Form, target: str, source: str) -> tuple[Place, Place]:
    to, origin = (Access(SPACES[word]) for word in form.modifiers if word in SPACES)
    return code.place(target, to), code.place(source, origin)


@contextmanager
def _offsets(end: Term, step: int) -> Iterator[Term]:
    """Repeat what is built inside for 0, `step`... below `end`."""
    position = Cell(end.like(0))
    with end.code.loop() as leave_if:
        offset = position.get()
        leave_if(offset >= end)
        yield offset
        position.set(offset + step)


@rule(f"cp async ca|cg shared|shared::cta global {PREFETCH}")
def copy(code: Emitter, form: Form, target: str, source: str, size: str, *more: str) -> None:
    """A further operand gives the bytes to read, or says to read none. The rest become zeros."""
    to, origin = _ends(code, form, target, source)
    total = evaluate_integer(size)
    if total not in (4, 8, 16):
        raise TranslationError(f"{form.opcode} copies 4, 8 or 16 bytes")
    wanted = code.constant(total)
    if len(more) > ("L2::cache_hint" in form):
        register = code.names[more[0].lstrip("!")]
        if isinstance(register, Variable) and register.type is I1:
            wanted = code.read(more[0], PRED).select(wanted.like(0), wanted)
        else:
            wanted = code.read(more[0], U32)
    if wanted.known == total:
        return to.store(*origin.load(I32, total // 4))
    with code.when((wanted >= total).value):
        to.store(*origin.load(I32, total // 4))
    with code.when((wanted < total).value):
        to.store(*[code.constant(0)] * (total // 4))
        with _offsets(wanted, 1) as offset:
            to.offset(offset).store(*origin.offset(offset).load(I8))
    return None


@rule(f"{_BULK} {SHARED} global|shared::cta {COMPLETION} [multicast::cluster]")
@rule(f"{_BULK} shared::cta global {COMPLETION} ignore_oob")
def bulk_load(code: Emitter, form: Form, target: str, source: str, size: str, *more: str) -> None:
    """The bytes that `.ignore_oob` spares may hold anything, and share a page with wanted ones."""
    to, origin = _ends(code, form, target, source)
    total = code.read(size, U32)
    address = next((operand for operand in more if operand.startswith("[")), "")
    barrier = barrier_at(code, address, Space.SHARED)
    with _offsets(total, _CHUNK) as offset:
        to.offset(offset).store(*origin.offset(offset).load(I32, _CHUNK // 4))
    count_delivered(barrier, total)


@rule(f"{_BULK} global shared::cta bulk_group [cp_mask]")
def bulk_store(code: Emitter, form: Form, target: str, source: str, size: str, *more: str) -> None:
    to, origin = _ends(code, form, target, source)
    total = code.read(size, U32)
    if "cp_mask" not in form:
        with _offsets(total, _CHUNK) as offset:
            to.offset(offset).store(*origin.offset(offset).load(I32, _CHUNK // 4))
        return
    mask = code.read(more[-1] if more else "", TYPES["u16"]).resize(I32)
    with _offsets(total, 1) as offset, code.when((mask >> (offset & _CHUNK - 1) & 1).ne(0).value):
        to.offset(offset).store(*origin.offset(offset).load(I8))


@rule(f"{_BULK} global shared::cta bulk_group {_REDUCTION}")
@rule(f"{_BULK} shared::cluster shared::cta {COMPLETION} {_REDUCTION}")
def bulk_reduce(
    code: Emitter, form: Form, target: str, source: str, size: str, last: str = ""
) -> None:
    to, origin = _ends(code, form, target, source)
    to = Place(to.address, Access(to.access.space, Order.RELAXED, Scope.DEVICE))
    total = code.read(size, U32)
    with _offsets(total, form.type.size) as offset:
        atomics.update(form, to.offset(offset), *origin.offset(offset).load(form.type.ir))
    if COMPLETION in form:
        count_delivered(barrier_at(code, last, Space.SHARED), total)


@rule("st bulk [weak] [shared::cta]")
def bulk_clear(code: Emitter, form: Form, target: str, size: str, zero: str) -> None:
    to = code.place(target, access_of(form))
    with _offsets(code.read(size, U32), I64.size) as offset:
        to.offset(offset).store(code.constant(0, I64))


@rule("cp async [bulk] commit_group|wait_group|wait_all [read]")
def wait(code: Emitter, form: Form, groups: str = "") -> None:
    """No copy is ever in flight."""
