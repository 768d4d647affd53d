"""Lets the lanes of a warp wait for each other on hardware that runs them in lock-step.

Since Volta, a lane can spin on a lock that its neighbour holds, and lanes can meet at a barrier or
a shuffle from different branches. A kernel that may do so becomes a loop of rounds. In each, every
lane runs until it would wait. Then all come together, and what can now complete is done for them.
"""

from functools import cache

from runtime.kernel_record import LANES
from translator.analysis.schedule import Schedule
from translator.analysis.shapes import VARYING, Shape, exact
from translator.analysis.uniformity import Uniformity
from translator.analysis.waiting import SYNCHRONISING
from translator.builtins import rounds
from translator.builtins.rounds import State
from translator.ir import (
    I1,
    I32,
    VOID,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Special,
    Value,
    Variable,
)
from translator.ir.editing import carry_in_variables, demote_phis, dispatch, rewrite
from translator.ir.flow import depth_first
from translator.native import compile_function
from translator.targets.gpu import leavers
from translator.targets.gpu.leavers import BARRIERS
from translator.targets.layout import THREAD_AXES

_POLLS = (Op.LOAD, Op.ATOMIC, Op.COMPARE_EXCHANGE)
_ON_WARPS = (Op.SHUFFLE, Op.BALLOT, Op.WARP_SYNC)
_STATES = {
    Op.SHUFFLE: State.SHUFFLING,
    Op.BALLOT: State.VOTING,
    Op.WARP_SYNC: State.VOTING,
    Op.BARRIER: State.AT_BARRIER,
    Op.BARRIER_COUNT: State.AT_BARRIER,
}


def analyse(entry: Function, wave: int) -> Uniformity:
    """The entry's loops must be closed."""
    specials: dict[object, Shape] = dict.fromkeys(THREAD_AXES, VARYING)
    specials[Special.LANE] = exact(I32, range(LANES))
    if wave > LANES:
        specials[Special.WARP] = VARYING
    return Uniformity(entry, specials, varies=is_threads_own)


def is_threads_own(instruction: Instruction) -> bool:
    """Whether it is a local address, behind which each thread finds a value of its own."""
    return instruction.op is Op.ADDRESS and instruction.attr.space is Space.LOCAL


def needs_rounds(lanes: Uniformity) -> bool:
    """Whether lanes may wait for others of their wave that lock-step would never let run."""
    schedule = lanes.schedule
    releasing = (schedule.worth_releasing(loop.latches[0]) for loop in schedule.waiting_loops)
    return (
        any(releasing)
        or bool(_crossings(schedule))
        or leavers.write_instead_of_waiting(lanes)
        or leavers.write_instead_of_barrier(lanes)
    )


def _crossings(schedule: Schedule) -> list[Block]:
    """Where lanes meet while others, which are elsewhere, will come to a place of their own."""
    position = schedule.position
    meeting = [b for b in schedule.order if any(i.op in SYNCHRONISING for i in b.instructions)]

    def forward(source: Block) -> list[Block]:
        return [t for t in source.successors if position.get(t, -1) > position[source]]

    @cache
    def ahead_of(block: Block) -> set[Block]:
        return set(meeting).intersection(depth_first(block, forward))

    return [b for b in meeting if any(ahead_of(o) - ahead_of(b) for o in schedule.waiting[b])]


def _out_of_step(lanes: Uniformity, wave: int) -> set[Instruction]:
    """What runs while the lanes of a wave may be in different rounds, until all meet again."""
    schedule = lanes.schedule
    with_barriers = [b for b in schedule.order if any(i.op in BARRIERS for i in b.instructions)]
    if any(schedule.waiting[block] for block in with_barriers) or leavers.write_instead_of_barrier(
        lanes
    ):
        return {each for block in schedule.order for each in block.instructions}
    crossings = _crossings(schedule)
    sources = [*(loop.latches[0] for loop in schedule.waiting_loops), *crossings]

    def gathers_all(block: Block, instruction: Instruction) -> bool:
        whole_warp = instruction.op in _STATES and instruction.args[-1:] == [Constant(I32, -1)]
        alone = wave == LANES and not crossings and not schedule.waiting.get(block)
        return instruction.op in BARRIERS or (whole_warp and alone)

    pending = [b for source in sources for b in (source, *schedule.waiting[source])]
    found: set[Instruction] = set()
    while pending:
        block = pending.pop()
        for instruction in block.instructions if block.instructions[0] not in found else ():
            found.add(instruction)
            if gathers_all(block, instruction):
                break
            pending += instruction.blocks
    return found


def _just_met(schedule: Schedule) -> set[Instruction]:
    """Warp operations that follow one of the whole warp's, with no branch or barrier between.

    The lanes are still together there, unless they can have met at different instructions.
    """
    if any(each.op in _ON_WARPS for block in _crossings(schedule) for each in block.instructions):
        return set()
    found: set[Instruction] = set()
    for block in (block for block in schedule.order if not schedule.waiting[block]):
        together = False
        for each in block.instructions:
            if each.op in BARRIERS:
                together = False
            elif each.op in _ON_WARPS and each.args[-1] == Constant(I32, -1):
                if together:
                    found.add(each)
                together = True
    return found


def polls_own_block(schedule: Schedule) -> bool:
    """Whether a warp may do nothing but wait for another of its block, other than at a barrier.

    A kernel that has barriers is taken to poll global memory only for other blocks.
    """
    has_barriers = any(each.op in BARRIERS for b in schedule.order for each in b.instructions)
    for loop in schedule.waiting_loops:
        inside = [each for block in loop.blocks for each in block.instructions]
        spaces = {each.attr.space for each in inside if each.op in _POLLS}
        idle = not any(each.op is Op.STORE or each.op in BARRIERS for each in inside)
        if idle and spaces and (Space.SHARED in spaces or not has_barriers):
            return True
    return False


def run_in_rounds(entry: Function, lanes: Uniformity, wave: int, whole_block: bool) -> None:
    """Leaves variables and a call of a built-in behind, and perhaps irreducible flow.

    With `whole_block`, the warps also take turns, and none leaves before the last is done.
    """
    latches = [loop.latches[0] for loop in lanes.schedule.waiting_loops]
    counts = any(each.op is Op.BARRIER_COUNT for each in entry.instructions())
    suspending = set(entry.instructions()) if whole_block else _out_of_step(lanes, wave)
    suspending -= _just_met(lanes.schedule)
    for block in entry.blocks:
        demote_phis(entry, block)
    for latch in latches:
        latch.instructions.insert(-1, Instruction(Op.SLEEP, VOID, []))
    pauses = {latch.instructions[-2] for latch in latches}
    state, place, word, lane, members = (Variable(I32) for _ in range(5))
    places, gather = [entry.blocks[0]], Block()

    def suspend(builder: Builder, instruction: Instruction) -> Value | None:
        op, args = instruction.op, instruction.args
        if op is Op.EXIT:
            builder.set(state, Constant(I32, State.DONE))
            builder.jump(gather)
            return instruction
        if not (op in _STATES and instruction in suspending) and instruction not in pauses:
            return None
        offered = args[0] if op in (Op.SHUFFLE, Op.BALLOT, Op.BARRIER_COUNT) else Constant(I32, 0)
        builder.set(word, builder.resize(offered, I32))
        if op is Op.SHUFFLE:
            builder.set(lane, args[1])
        if op in _ON_WARPS:
            builder.set(members, args[-1])
        builder.set(state, Constant(I32, _STATES.get(op, State.RUNNING)))
        builder.set(place, Constant(I32, len(places)))
        builder.jump(gather)
        builder.block = builder.new_block()
        places.append(builder.block)
        return builder.get(word)

    rewrite(entry, suspend)
    carry_in_variables(entry, {block: (block,) for block in entry.blocks})
    builder = Builder(entry)
    entry.blocks.insert(0, entry.blocks.pop())
    top, resume, leave = builder.new_block(), builder.new_block(), builder.new_block()
    entry.blocks.append(gather)
    builder.jump(top)  # Unset variables are 0: running, at the first place.
    builder.block = top
    builder.branch(builder.emit(Op.EQ, builder.get(state), State.RUNNING), resume, gather)
    builder.block = resume
    dispatch(builder, builder.get(place), dict(enumerate(places)))
    builder.block = gather
    inputs = [*map(builder.get, (state, word, lane, members)), Constant(I1, counts)]
    if whole_block:
        turn = Variable(I32)
        inputs += [Constant(I1, bool(pauses)), builder.get(turn)]
        new_state, new_word, again = builder.call(compile_function(rounds.end_block_round), *inputs)
        builder.set(turn, builder.emit(Op.ADD, builder.get(turn), 1))
    else:
        new_state, new_word, again = builder.call(compile_function(rounds.end_round), *inputs)
    builder.set(state, new_state)
    builder.set(word, new_word)
    builder.branch(again, top, leave)
    builder.block = leave
    builder.emit(Op.EXIT)
