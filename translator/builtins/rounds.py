"""The end of a round, in a kernel whose lanes take turns: see `gpu.independent_lanes`."""

from enum import IntEnum

from runtime.native import inline, u32
from translator.ir import Op
from translator.native.intrinsics import act, op

_ALL = 0xFFFFFFFF
_PATIENCE = 64
"""The rounds that a warp with a waiting lane takes before it lets the block's other warps run."""


class State(IntEnum):
    RUNNING = 0
    SHUFFLING = 1
    VOTING = 2
    AT_BARRIER = 3
    DONE = 4


@inline
def _ballot(vote: bool) -> u32:
    return u32(op(Op.BALLOT, vote, _ALL))


@inline
def _is_meeting(state: u32) -> bool:
    return state in (State.SHUFFLING, State.VOTING)


@inline
def _meet(state: u32, word: u32, lane: u32, members: u32) -> tuple[u32, u32]:
    """Completes each shuffle and vote whose members have all come."""
    meeting = _is_meeting(state)
    # A member at the barrier, or done, will never come. One with other members has yet to.
    expected = members & _ballot(state < State.AT_BARRIER)
    unseen, alike = _ballot(meeting), u32(0)
    while op(Op.WAVE_ANY, unseen != 0):
        theirs = op(Op.SHUFFLE, members, ((unseen & -unseen) - 1).bit_count(), _ALL)
        same = _ballot(meeting and members == theirs)
        alike = same if members == theirs else alike
        unseen &= ~same
    shuffled = op(Op.SHUFFLE, word if meeting else 0, lane, _ALL)
    votes = _ballot(word != 0) & alike & members
    if meeting and not expected & ~alike:
        word = shuffled if state == State.SHUFFLING else votes
        state = u32(State.RUNNING)
    act(Op.WARP_SYNC, _ALL)
    return state, word


@inline
def _count_at_barrier(state: u32, word: u32) -> u32:
    return u32(op(Op.BARRIER_COUNT, state == State.AT_BARRIER and word != 0))


@inline
def _released(state: u32) -> u32:
    return u32(State.RUNNING) if state == State.AT_BARRIER else state


@inline
def end_round(
    state: u32, word: u32, lane: u32, members: u32, counts: bool
) -> tuple[u32, u32, bool]:
    """The whole wave calls it together. Gives the new state and word, and whether to go on."""
    if op(Op.WAVE_ANY, _is_meeting(state)):
        state, word = _meet(state, word, lane, members)
    elif not op(Op.WAVE_ANY, state == State.RUNNING):
        if not op(Op.WAVE_ANY, state == State.AT_BARRIER):
            return state, word, False
        if counts:
            word = _count_at_barrier(state, word)
        else:
            act(Op.BARRIER)
        state = _released(state)
    return state, word, True


@inline
def end_block_round(
    state: u32, word: u32, lane: u32, members: u32, counts: bool, pauses: bool, turn: u32
) -> tuple[u32, u32, bool]:
    """Likewise, but every thread of the block, done or not, comes to each of these barriers."""
    if op(Op.WAVE_ANY, _is_meeting(state)):
        state, word = _meet(state, word, lane, members)
    if op(Op.WAVE_ANY, state < State.AT_BARRIER) and (not pauses or turn % _PATIENCE != 0):
        return state, word, True
    if pauses and op(Op.BARRIER_COUNT, state < State.AT_BARRIER):
        return state, word, True
    if not op(Op.BARRIER_COUNT, state == State.AT_BARRIER):
        return state, word, False
    if counts:
        word = _count_at_barrier(state, word)
    return _released(state), word, True
