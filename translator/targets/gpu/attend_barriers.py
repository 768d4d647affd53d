"""Brings every thread of a block to every barrier, for hardware that would wait for the missing.

CUDA forgets a thread that has exited. Here such a thread stays as a bystander: it follows the
branches that the whole block takes alike, attends the barriers on that way, and skips all else.
"""

from collections.abc import Callable
from functools import partial

from translator.analysis.shapes import VARYING, Shape
from translator.analysis.uniformity import Uniformity
from translator.ir import (
    I1,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Order,
    Space,
    Special,
    Variable,
)
from translator.ir.editing import carry_in_variables, demote_phis, redirect, rewrite
from translator.ir.flow import Dominators, depth_first
from translator.targets.gpu.independent_lanes import BARRIERS, is_threads_own
from translator.targets.layout import THREAD_AXES

_SPECIALS: dict[object, Shape] = dict.fromkeys((*THREAD_AXES, Special.LANE, Special.WARP), VARYING)
_LOADS = (Op.LOAD, Op.LOAD_VECTOR)


def isolate_barriers(entry: Function) -> None:
    """Gives each a block of its own."""

    def rule(builder: Builder, instruction: Instruction) -> Instruction | None:
        if instruction.op not in BARRIERS:
            return None
        own, after = builder.new_block(), builder.new_block()
        builder.jump(own)
        builder.block = own
        own.instructions.append(instruction)
        builder.jump(after)
        builder.block = after
        return instruction

    rewrite(entry, rule)


def attend_barriers(entry: Function) -> bool:
    """Needs isolated barriers and closed loops. If it gives False, it has changed nothing.

    It may leave variables behind.
    """
    course = _Course(entry, _reads_constant)
    if course.allows_bystanders():
        if course.departures:
            _Bystanders(entry, course)
        return True
    # Without a race, threads that read one address between two barriers see one value. But a
    # bystander could not compute it: it skips the stores that come before.
    course = _Course(entry, lambda load: load.attr.order is Order.PLAIN)
    return course.is_common and not course.departures


def _reads_constant(load: Instruction) -> bool:
    return bool(load.attr.constant) or load.attr.space in (Space.PARAM, Space.CONSTANT)


def _differs(is_steady: Callable[[Instruction], bool], each: Instruction) -> bool:
    return not is_steady(each) if each.op in _LOADS else each.op is Op.CLOCK or is_threads_own(each)


def _just_exits(block: Block) -> bool:
    way = depth_first(block, lambda each: each.successors if _only(Op.JUMP, each) else ())
    return _only(Op.EXIT, way[-1])


def _only(op: Op, block: Block) -> bool:
    return block.instructions[0].op is op


class _Course:
    """The way of a block's threads from barrier to barrier."""

    def __init__(self, entry: Function, is_steady: Callable[[Instruction], bool]) -> None:
        """`is_steady` tells the loads that give all threads one value, if given one address."""
        self.uniformity = Uniformity(entry, _SPECIALS, varies=partial(_differs, is_steady))
        schedule = self.uniformity.schedule
        sources, order = schedule.dominators.sources, schedule.dominators.order
        barriers = dict.fromkeys(b for b in order if b.instructions[0].op in BARRIERS)
        self._end = Block()

        def backwards(block: Block) -> list[Block]:
            if block is self._end:
                return list(barriers)
            return [source for source in sources[block] if source not in barriers]

        self._next = Dominators(self._end, backwards).parent
        """The first block on all ways from each to a barrier."""
        self.ahead = dict.fromkeys(block for block in order if block in self._next)
        """The blocks that still have a barrier before them."""
        forks = [block for block in self.ahead if block in self.uniformity.divergent]
        self.apart = {block for fork in forks for block in self._between(fork)}
        """Those of them that only some of the threads run."""
        repeated = (loop for loop in schedule.loops if not barriers.keys().isdisjoint(loop.blocks))
        self.is_common = all(self._next[fork] is not self._end for fork in forks) and not any(
            loop.header in self.apart for loop in repeated
        )
        """Whether all threads that have not exited come to the same barriers in the same order."""
        ways_out = [(b, t) for b in self.ahead for t in b.successors if t not in self.ahead]
        parting = self.apart.union(forks)
        self.departures = [(source, target) for source, target in ways_out if source in parting]
        """The edges by which some threads go to exit, while others have a barrier to come."""
        self.finishes = [(source, target) for source, target in ways_out if source not in parting]

    def _between(self, fork: Block) -> list[Block]:
        def onward(block: Block) -> list[Block]:
            inside = self._next[block] is not self._end
            return [t for t in block.successors if inside and t in self.ahead and t is not join]

        join = self._next[fork]
        return [block for first in onward(fork) for block in depth_first(first, onward)]

    def rejoining(self, block: Block) -> Block:
        """Where threads that part at this block, or have parted before it, are together again."""
        block = self._next[block]
        return self.rejoining(block) if block in self.apart else block

    def parts_at(self, block: Block) -> bool:
        return block in self.uniformity.divergent or not self.apart.isdisjoint(block.successors)

    def allows_bystanders(self) -> bool:
        if not self.is_common or not self.departures:
            return self.is_common
        together = (b for b in self.ahead if b not in self.apart and len(b.successors) > 1)
        if any(self.parts_at(b) and b not in self.uniformity.divergent for b in together):
            return False
        # At the end of its last steps, a thread must know where to join the others.
        goals: dict[Block, Block | None] = {}
        ways: list[tuple[Block, Block | None]] = [(target, None) for _, target in self.finishes]
        ways += [(target, self.rejoining(source)) for source, target in self.departures]
        return all(
            goals.setdefault(block, goal) is goal for first, goal in ways for block in _steps(first)
        )


def _steps(first: Block) -> list[Block]:
    """The blocks from this one to the thread's exit that have something to do."""
    return [b for b in depth_first(first, lambda block: block.successors) if not _just_exits(b)]


class _Bystanders:
    def __init__(self, entry: Function, course: _Course) -> None:
        self.course, self.exited = course, Variable(I1)
        self.builder = Builder(entry, entry.blocks[0])
        for block in entry.blocks:
            demote_phis(entry, block)
        goals = {course.rejoining(source): None for source, _ in course.departures}
        counted = [goal for goal in goals if self._needs_company(goal)]
        first_steps = {edge: _steps(edge[1]) for edge in course.departures}
        late = {b for goal in goals for b in depth_first(goal, lambda block: block.successors)}
        parting = {block for block in course.ahead if course.parts_at(block)}
        for (source, target), steps in first_steps.items():
            self._stay(source, steps, target)
        for source, target in course.finishes:
            self._dismiss(source, target)
        for block in course.ahead:
            if block in late and block not in course.apart:
                self._skip(block, course.rejoining(block) if block in parting else None)
        for goal in counted:
            self._leave_if_all_have_exited(goal)
        carry_in_variables(entry, {block: (block,) for block in entry.blocks})

    def _needs_company(self, start: Block) -> bool:
        """Whether the way on may be endless, or read a bad address, once all have exited."""
        course = self.course
        way = depth_first(start, lambda block: filter(course.ahead.__contains__, block.successors))
        return any(
            block in course.uniformity.schedule.loops.innermost
            or any(
                each.op in _LOADS and each.attr.space is not Space.PARAM and self._is_for_all(each)
                for each in block.instructions
            )
            for block in way
            if block not in course.apart
        )

    def _is_for_all(self, each: Instruction) -> bool:
        if each.op is Op.GET or each.op in BARRIERS:
            return True
        return self.course.uniformity.shape(each.args[0] if each.op is Op.SET else each).is_uniform

    def _stay(self, source: Block, steps: list[Block], first: Block) -> None:
        builder = self.builder
        builder.block = exiting = builder.new_block()
        builder.set(self.exited, Constant(I1, 1))
        builder.jump(self.course.rejoining(source))
        if not steps:
            redirect(source, first, exiting)
        for block in steps:
            end = block.terminator
            if end.op is Op.EXIT:
                end.op, end.blocks = Op.JUMP, [exiting]
            end.blocks = [exiting if _just_exits(target) else target for target in end.blocks]

    def _dismiss(self, source: Block, target: Block) -> None:
        builder = self.builder
        builder.block = builder.new_block()
        redirect(source, target, builder.block)
        with builder.when(builder.get(self.exited)):
            builder.emit(Op.EXIT)
        builder.jump(target)

    def _skip(self, block: Block, goal: Block | None) -> None:
        """With no goal, bystanders go on by the block's own branch."""
        builder, (*body, end) = self.builder, block.instructions
        builder.block, block.instructions = block, []
        if body and body[0].op is Op.BARRIER_COUNT:
            present = builder.invert(builder.get(self.exited))
            body[0].args = [builder.emit(Op.AND, body[0].args[0], present)]
        block.instructions += filter(self._is_for_all, body)
        work, last = builder.new_block(), builder.new_block()
        builder.branch(builder.get(self.exited), goal or last, work)
        builder.block = work
        work.instructions += (each for each in body if not self._is_for_all(each))
        builder.jump(last)
        last.instructions.append(end)

    def _leave_if_all_have_exited(self, block: Block) -> None:
        builder, rest = self.builder, block.instructions
        builder.block, block.instructions = block, []
        present = builder.emit(Op.BARRIER_COUNT, builder.invert(builder.get(self.exited)))
        with builder.when(builder.emit(Op.EQ, present, 0)):
            builder.emit(Op.EXIT)
        builder.block.instructions += rest
