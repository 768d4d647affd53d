"""Barrier objects in shared memory.

The layout of their 64 bits is ours to choose. From the lowest: the arrivals still pending, those
that each phase expects, the phase's parity, and the bytes of copies in flight. That last count can
be negative, so it lies at the top, where one atomic addition updates all of them without carries.
"""

from translator.ir import I32, I64, Access, AtomicKind, Order, Scope, Space
from translator.lower.emitter import Emitter
from translator.lower.forms import U32, U64, Form
from translator.lower.memory import SHARED
from translator.lower.program import SPACES
from translator.lower.rules import rule
from translator.lower.terms import Place, Term

COMPLETION = "mbarrier::complete_tx::bytes"
_COUNT_BITS = 20
_EXPECTED, _PHASE, _BYTES = 20, 40, 41
_WHERE = f"[cta|cluster] [{SHARED}] b64"


def barrier_at(code: Emitter, address: str, space: Space) -> Place:
    return code.place(address, Access(space, Order.ACQ_REL, Scope.BLOCK))


def _advance(barrier: Place, change: Term) -> Term:
    """Add to the counts, start the next phase if this one is complete, and give the old state."""
    old = barrier.atomic(AtomicKind.ADD, change)
    new = old + change
    with old.code.when((new.field(0, _COUNT_BITS) | new >> _BYTES).eq(0).value):
        flip = (new ^ 1 << _PHASE) - new
        barrier.atomic(AtomicKind.ADD, flip + new.field(_EXPECTED, _COUNT_BITS))
    return old


def count_delivered(barrier: Place, size: Term) -> None:
    _advance(barrier, -_bytes_in_flight(size))


def _bytes_in_flight(count: Term) -> Term:
    return count.resize(I64) << _BYTES


def _barrier(code: Emitter, form: Form, address: str) -> Place:
    return barrier_at(code, address, form.choice(SPACES, Space.GENERIC))


@rule(f"mbarrier init {_WHERE}")
def initialize(code: Emitter, form: Form, address: str, count: str) -> None:
    arrivals = code.read(count, U32).resize(I64)
    _barrier(code, form, address).ordered(Order.RELAXED).store(arrivals << _EXPECTED | arrivals)


@rule(f"mbarrier inval {_WHERE}")
def invalidate(code: Emitter, form: Form, address: str) -> None:
    """The object holds nothing but its own bytes."""


@rule(f"mbarrier arrive|arrive_drop [expect_tx|noComplete] [release|relaxed] {_WHERE}")
def arrive(code: Emitter, form: Form, state: str, address: str, count: str = "1") -> None:
    amount = code.read(count, U32).resize(I64)
    arrivals = amount.like(1) if "expect_tx" in form else amount
    change = _bytes_in_flight(amount) - arrivals if "expect_tx" in form else -arrivals
    if "arrive_drop" in form:
        change -= arrivals << _EXPECTED
    code.write(state, _advance(_barrier(code, form, address), change))


@rule(f"mbarrier expect_tx|complete_tx [relaxed] {_WHERE}")
def count_bytes(code: Emitter, form: Form, address: str, count: str) -> None:
    change = _bytes_in_flight(code.read(count, U32))
    _advance(_barrier(code, form, address), change if "expect_tx" in form else -change)


@rule(f"cp async mbarrier arrive [noinc] {_WHERE}")
def arrive_after_copies(code: Emitter, form: Form, address: str) -> None:
    """The copies are done. Without `.noinc`, the arrival would only undo its own increment."""
    if "noinc" in form:
        _advance(_barrier(code, form, address), code.constant(-1, I64))


@rule(f"mbarrier test_wait|try_wait [parity] [acquire|relaxed] {_WHERE}")
def test(code: Emitter, form: Form, p: str, address: str, phase: str, time_limit: str = "") -> None:
    if "parity" in form:
        awaited = code.read(phase, U32).resize(I64) << _PHASE
    else:
        awaited = code.read(phase, U64)
    [state] = _barrier(code, form, address).ordered(Order.ACQUIRE).load(I64)
    code.write(p, (state ^ awaited).field(_PHASE, 1).ne(0))


@rule("mbarrier pending_count b64")
def pending_count(code: Emitter, form: Form, d: str, state: str) -> None:
    code.write(d, code.read(state, U64).field(0, _COUNT_BITS).resize(I32))
