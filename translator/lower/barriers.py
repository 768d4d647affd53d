"""The sixteen barriers of a block.

One that waits for the whole block is the IR's. One with a thread count lives in shared memory, as
four 16-bit fields: threads arrived, their true predicates, that sum for the last round, and the
number of the round.
"""

from translator.ir import I16, I32, I64, Access, Op, Order, Scope, Space, Special
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, U32, Form
from translator.lower.rules import rule
from translator.lower.terms import Cell, Place, Term, join
from translator.lower.warp import ballot, present, shuffle

BARRIERS = 16
_STATE = Access(Space.SHARED, Order.ACQ_REL, Scope.BLOCK)
_ROUND_SHIFT = 48


@rule("bar|barrier [cta] sync [aligned]")
def synchronize(code: Emitter, form: Form, barrier: str, threads: str = "") -> None:
    if threads:
        _wait(*_arrive(code, barrier, threads, code.constant(0)))
    else:
        code.op(Op.BARRIER)


@rule("bar|barrier [cta] arrive [aligned]")
def arrive(code: Emitter, form: Form, barrier: str, threads: str) -> None:
    _arrive(code, barrier, threads, code.constant(0))


@rule("bar|barrier [cta] red popc [aligned] u32")
@rule("bar|barrier [cta] red and|or [aligned] pred")
def reduce(code: Emitter, form: Form, d: str, barrier: str, third: str, fourth: str = "") -> None:
    threads, predicate = (
        (third, code.read(fourth, PRED)) if fourth else ("", code.read(third, PRED))
    )
    counted = ~predicate if "and" in form else predicate
    if threads:
        count = _wait(*_arrive(code, barrier, threads, ballot(counted).apply(Op.POPCOUNT)))
    else:
        count = code.op(Op.BARRIER_COUNT, counted)
    code.write(d, count if "popc" in form else count.eq(0) if "and" in form else count.ne(0))


def _arrive(code: Emitter, barrier: str, threads: str, votes: Term) -> tuple[Place, Term]:
    """Count the warp in, as 32 threads however many it has. Gives the state and the round."""
    states = Term(code, code.address(code.program.zeroed_shared("$barriers", 8 * BARRIERS)))
    state = Place(states + (code.read(barrier, U32) & BARRIERS - 1) * 8, _STATE)
    expected = code.read(threads, U32).resize(I16)

    def count_in(word: Term) -> Term:
        arrived, total, last_total, round = word.split(I16)
        arrived, total, zero = arrived + 32, total + votes.resize(I16), word.code.constant(0, I16)
        waiting = join([arrived, total, last_total, round])
        return (arrived < expected).select(waiting, join([zero, zero, total, round + 1]))

    leader = present(code).lowest_set_bit()
    round = Cell(code.constant(0))
    with code.when(leader.eq(code.special(Special.LANE)).value):
        round.set((state.update(I64, count_in) >> _ROUND_SHIFT).resize(I32))
    return state, shuffle(round.get(), leader)


def _wait(state: Place, round: Term) -> Term:
    """Wait until the round is over, and give its count of true predicates."""
    with round.code.loop() as leave_if:
        _, _, total, current = state.ordered(Order.ACQUIRE).load(I64)[0].split(I16)
        leave_if(current.resize(I32).ne(round))
    round.code.op(Op.WARP_SYNC, -1)
    return total.resize(I32)
