"""What the lanes of a warp do together: shuffles, votes, matches and reductions."""

import operator
from collections.abc import Callable
from functools import reduce

from translator.ir import I1, I32, Op, Special
from translator.lower.emitter import Emitter
from translator.lower.forms import PRED, U32, Form
from translator.lower.logic import LOGIC
from translator.lower.rules import rule
from translator.lower.terms import Cell, Code, Term, join

ALL_LANES = 0xFFFFFFFF

_REDUCTIONS: dict[str, Callable[[Term, Term], Term]] = {
    "add": operator.add,
    "min": Term.min,
    "max": Term.max,
    **LOGIC,
}


def shuffle(value: Term, lane: Term, members: Term | int = ALL_LANES) -> Term:
    """The value of any type that another lane holds."""
    words = value.split(I32) if value.type.bits == 64 else [value.bits()]
    moved = join([value.code.op(Op.SHUFFLE, word, lane, members) for word in words])
    return moved.bitcast(value.type).with_sign(value.signed)


def ballot(predicate: Term, members: Term | int = ALL_LANES) -> Term:
    return predicate.code.op(Op.BALLOT, predicate, members)


def present(code: Code, members: Term | int = ALL_LANES) -> Term:
    """Wait for the members, and give those that have not exited."""
    return ballot(code.constant(1, I1), members)


def _members(code: Emitter, operand: str) -> Term:
    """The forms from before sm_70 name no members: whoever is running takes part."""
    return code.read(operand, U32) if operand else code.op(Op.ACTIVE_MASK)


def _write_pair(code: Emitter, results: str, value: Term, predicate: Term) -> None:
    d, _, p = results.partition("|")
    code.write(d, value)
    if p:
        code.write(p, predicate)


@rule("shfl [sync] up|down|bfly|idx b32")
def shuffle_lanes(
    code: Emitter, form: Form, results: str, a: str, b: str, c: str, members: str = ""
) -> None:
    lane = code.special(Special.LANE).with_sign()
    distance, control = code.read(b, U32) & 31, code.read(c, U32)
    segment = control >> 8 & 31
    first = lane & segment
    limit = first | control & 31 & ~segment
    if "up" in form:
        source = lane - distance
        valid = source >= limit
    elif "down" in form:
        source = lane + distance
        valid = source <= limit
    else:
        source = lane ^ distance if "bfly" in form else first | distance & ~segment
        # Spelled out, so that the usual case folds to a bare lane number.
        inside = ((control | segment) & 31).eq(31) & (distance & segment).eq(0)
        valid = inside.select(inside, source <= limit)
    value = shuffle(code.read(a, U32), valid.select(source, lane), _members(code, members))
    _write_pair(code, results, value, valid)


@rule("vote [sync] all|any|uni pred")
@rule("vote [sync] ballot b32")
def vote(code: Emitter, form: Form, d: str, a: str, members: str = "") -> None:
    predicate, mask = code.read(a, PRED), _members(code, members)
    if "ballot" in form:
        result = ballot(predicate, mask)
    elif "any" in form:
        result = ballot(predicate, mask).ne(0)
    else:
        result = ballot(~predicate, mask).eq(0)
        if "uni" in form:
            result |= ballot(predicate, mask).eq(0)
    code.write(d, result)


@rule("activemask b32")
def active_mask(code: Emitter, form: Form, d: str) -> None:
    code.write(d, code.op(Op.ACTIVE_MASK))


@rule("bar warp sync")
def synchronize_warp(code: Emitter, form: Form, members: str) -> None:
    code.op(Op.WARP_SYNC, code.read(members, U32))


@rule("elect sync")
def elect(code: Emitter, form: Form, results: str, members: str) -> None:
    leader = present(code, code.read(members, U32)).lowest_set_bit()
    _write_pair(code, results, leader, leader.eq(code.special(Special.LANE)))


def _same_as_first(value: Term, lanes: Term, members: Term) -> Term:
    return value.eq(shuffle(value, lanes.lowest_set_bit(), members))


@rule("match all sync b32|b64")
def match_all(code: Emitter, form: Form, results: str, a: str, members: str) -> None:
    value, mask = code.read(a, form.type), code.read(members, U32)
    lanes = present(code, mask)
    same = ballot(_same_as_first(value, lanes, mask), mask).eq(lanes)
    _write_pair(code, results, same.select(lanes, 0), same)


@rule("match any sync b32|b64")
def match_any(code: Emitter, form: Form, d: str, a: str, members: str) -> None:
    """One round for each distinct value."""
    value, mask = code.read(a, form.type), code.read(members, U32)
    unmatched, found = Cell(present(code, mask)), Cell(code.constant(0))
    with code.loop() as leave_if:
        lanes = unmatched.get()
        same = _same_as_first(value, lanes, mask)
        group = ballot(same, mask)
        found.set(same.select(group, found.get()))
        unmatched.set(lanes := lanes & ~group)
        leave_if(lanes.eq(0) | group.eq(0))
    code.write(d, found.get())


@rule("redux sync add|min|max u32|s32")
@rule("redux sync and|or|xor b32")
def reduce_lanes(code: Emitter, form: Form, d: str, a: str, members: str) -> None:
    """A butterfly that allows for gaps: any member of the other half can speak for all of it."""
    combine, mask = form.choice(_REDUCTIONS), code.read(members, U32)
    lane, lanes = code.special(Special.LANE), present(code, mask)

    def merge_halves(value: Term, size: int) -> Term:
        others = lanes & (1 << size) - 1 << ((lane ^ size) & -size)
        theirs = shuffle(value, others.ne(0).select(others.lowest_set_bit(), lane), mask)
        return others.ne(0).select(combine(value, theirs), value)

    code.write(d, reduce(merge_halves, (1, 2, 4, 8, 16), code.read(a, form.type)))
