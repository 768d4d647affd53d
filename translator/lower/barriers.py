"""The sixteen barriers of a block.

One that only ever waits for the whole block is the IR's. One that some thread gives a count lives
in a word of shared memory. From its lowest bit: the warps that have arrived, the number of their
true predicates, that number for the last round, and the number of the round.
"""

from functools import partial

from translator.ir import (
    I1,
    I32,
    I64,
    Access,
    AtomicKind,
    Builder,
    Constant,
    Instruction,
    Op,
    Order,
    Scope,
    Space,
    Special,
    Value,
)
from translator.ir.editing import rewrite
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, U32, Form
from translator.lower.program import Program
from translator.lower.rules import rule
from translator.lower.terms import Cell, Code, Place, Term, build_function
from translator.lower.warp import ballot, present, shuffle

BARRIERS = 16
_STATE = Access(Space.SHARED, Order.ACQ_REL, Scope.BLOCK)
_VOTES, _LAST_VOTES, _ROUND = 32, 43, 54
_VOTE_BITS = 11
_MOST_WARPS = 32


@rule("bar|barrier [cta] sync [aligned]")
def synchronize(code: Emitter, form: Form, barrier: str, threads: str = "") -> None:
    if threads:
        _wait(*_arrive_counted(code, barrier, threads, code.constant(0)))
    else:
        _whole_block(code, barrier, Op.BARRIER)


@rule("bar|barrier [cta] arrive [aligned]")
def arrive(code: Emitter, form: Form, barrier: str, threads: str) -> None:
    _arrive_counted(code, barrier, threads, code.constant(0))


@rule("bar|barrier [cta] red popc [aligned] u32")
@rule("bar|barrier [cta] red and|or [aligned] pred")
def reduce(code: Emitter, form: Form, d: str, barrier: str, third: str, fourth: str = "") -> None:
    threads, predicate = (
        (third, code.read(fourth, PRED)) if fourth else ("", code.read(third, PRED))
    )
    counted = ~predicate if "and" in form else predicate
    if threads:
        count = _wait(*_arrive_counted(code, barrier, threads, _votes(counted)))
    else:
        count = _whole_block(code, barrier, Op.BARRIER_COUNT, counted)
    code.write(d, count if "popc" in form else count.eq(0) if "and" in form else count.ne(0))


def join_counted_barriers(program: Program) -> None:
    """Threads that give no count may meet some that do, so they must use the same word.

    They wait for every warp that has not exited, which each thread's exit therefore records.
    """
    counted = program.counted_barriers
    joining = {
        instruction: number.value
        for instruction, number in program.block_barriers.items()
        if counted and (number.known is None or None in counted or number.known in counted)
    }
    if not joining:
        return
    meet = build_function("barrier", [I32, I1], partial(_meet_all, program), program.library)
    leave = build_function("exit", [], partial(_record_exit, program), program.library)

    def replace(builder: Builder, instruction: Instruction) -> Value | None:
        if instruction.op is Op.EXIT:
            builder.call(leave)
        if instruction not in joining:
            return None
        (vote,) = instruction.args or [Constant(I1, 0)]
        return builder.call(meet, joining[instruction], vote)[0]

    for function in program.functions.values():
        rewrite(function, replace)


def _whole_block(code: Emitter, barrier: str, op: Op, *operands: Term) -> Term:
    number, result = code.read(barrier, U32) & BARRIERS - 1, code.op(op, *operands)
    code.program.block_barriers[result.value] = number
    return result


def _arrive_counted(code: Emitter, barrier: str, threads: str, votes: Term) -> tuple[Place, Term]:
    number = code.read(barrier, U32) & BARRIERS - 1
    code.program.counted_barriers.add(number.known)
    state = _state(code.program, number)
    return state, _arrive(state, code.read(threads, U32), votes)


def _votes(predicate: Term) -> Term:
    return ballot(predicate).apply(Op.POPCOUNT)


def _shared(program: Program, code: Code, name: str, size: int) -> Place:
    return Place(Term(code, code.address(program.zeroed_shared(name, size))), _STATE)


def _state(program: Program, number: Term) -> Place:
    return _shared(program, number.code, "$barriers", 8 * BARRIERS).offset(number * 8)


def _exits(program: Program, code: Code) -> Place:
    """The warps that have exited, then for each warp how many of its threads have."""
    return _shared(program, code, "$exits", 8 + 4 * _MOST_WARPS)


def _block_size(code: Code) -> Term:
    x, y, z = map(code.special, (Special.BLOCK_SIZE_X, Special.BLOCK_SIZE_Y, Special.BLOCK_SIZE_Z))
    return x * y * z


def _next_round(word: Term) -> Term:
    return (word >> _ROUND) + 1 << _ROUND | word.field(_VOTES, _VOTE_BITS) << _LAST_VOTES


def _arrive(state: Place, expected: Term, votes: Term) -> Term:
    """Count the warp in, as 32 threads however many it has. Gives the round."""
    code = votes.code
    own = (1 << code.special(Special.WARP)).resize(I64)

    def count_in(word: Term) -> Term:
        word = (word | own) + (votes.resize(I64) << _VOTES)
        arrived = word.resize(I32).apply(Op.POPCOUNT) * 32
        return (arrived < expected).select(word, _next_round(word))

    leader = present(code).lowest_set_bit()
    round = Cell(code.constant(0))
    with code.when(leader.eq(code.special(Special.LANE)).value):
        round.set((state.update(I64, count_in) >> _ROUND).resize(I32))
    return shuffle(round.get(), leader)


def _wait(state: Place, round: Term, exits: Place | None = None) -> Term:
    """Wait until the round is over, and give its count of true predicates.

    With `exits`, end it once all warps have either arrived or exited.
    """
    code = round.code
    with code.loop() as leave_if:
        (word,) = state.ordered(Order.ACQUIRE).load(I64)
        leave_if((word >> _ROUND).resize(I32).ne(round))
        if exits:
            (exited,) = exits.ordered(Order.ACQUIRE).load(I32)
            accounted = (word.resize(I32) | exited).apply(Op.POPCOUNT) * 32
            with code.when((accounted >= _block_size(code)).value):
                state.compare_exchange(word, _next_round(word))
    code.op(Op.WARP_SYNC, -1)
    return word.field(_LAST_VOTES, _VOTE_BITS).resize(I32)


def _meet_all(program: Program, code: Code, number: Term, vote: Term) -> list[Term]:
    state = _state(program, number)
    return [_wait(state, _arrive(state, _block_size(code), _votes(vote)), _exits(program, code))]


def _record_exit(program: Program, code: Code) -> list[Term]:
    exits, warp = _exits(program, code), code.special(Special.WARP)
    gone = exits.offset(warp * 4 + 8).atomic(AtomicKind.ADD, code.constant(1)) + 1
    with code.when(gone.eq((_block_size(code) - warp * 32).min(32)).value):
        exits.atomic(AtomicKind.OR, 1 << warp)
    return []
