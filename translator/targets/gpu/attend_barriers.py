"""Brings every thread of a block to every barrier, for hardware that would wait for the missing.

CUDA forgets a thread that has exited. Here such a thread stays as a bystander: it follows the
branches that the whole block takes alike, attends the barriers on that way, and skips all else.
"""

from collections.abc import Callable
from functools import partial

from translator.analysis.shapes import VARYING, Shape
from translator.analysis.uniformity import Uniformity
from translator.analysis.waiting import SYNCHRONISING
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
    Value,
    Variable,
)
from translator.ir.editing import carry_in_variables, demote_phis, redirect, rewrite
from translator.ir.flow import Dominators, depth_first
from translator.passes import run_pass
from translator.passes.make_reducible import make_reducible
from translator.passes.promote_variables import promote_variables
from translator.targets.gpu.independent_lanes import is_threads_own
from translator.targets.gpu.leavers import BARRIERS, onward
from translator.targets.layout import THREAD_AXES

_SPECIALS: dict[object, Shape] = dict.fromkeys((*THREAD_AXES, Special.LANE, Special.WARP), VARYING)
_MOST_COPIED = 10_000
"""Instructions."""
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
    """Needs isolated barriers and closed loops. If it gives False, it has changed nothing."""
    course = _Course(entry, _reads_constant)
    if course.allows_bystanders():
        if course.departures:
            _Bystanders(entry, course)
            run_pass(make_reducible, entry)
            run_pass(promote_variables, entry)
        return True
    # Without a race, threads that read one address between two barriers see one value. But a
    # bystander could not compute it: it skips the stores that come before.
    course = _Course(entry, lambda load: load.attr.order is Order.PLAIN)
    return course.is_common and not course.departures


def _reads_constant(load: Instruction) -> bool:
    return bool(load.attr.constant) or load.attr.space in (Space.PARAM, Space.CONSTANT)


def _differs(is_steady: Callable[[Instruction], bool], each: Instruction) -> bool:
    return not is_steady(each) if each.op in _LOADS else each.op is Op.CLOCK or is_threads_own(each)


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
        def before_join(block: Block) -> list[Block]:
            inside = self._next[block] is not self._end
            return [t for t in block.successors if inside and t in self.ahead and t is not join]

        join = self._next[fork]
        return [block for first in before_join(fork) for block in depth_first(first, before_join)]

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
        # Threads that left at different times could not meet in their last steps.
        steps = [each for way in self.ways_out() for b in onward(way[0]) for each in b.instructions]
        return len(steps) <= _MOST_COPIED and not any(each.op in SYNCHRONISING for each in steps)

    def ways_out(self) -> dict[tuple[Block, Block], list[Block]]:
        """The sources of departures, by where their last steps start and where they then rejoin."""
        found: dict[tuple[Block, Block], list[Block]] = {}
        for source, target in self.departures:
            found.setdefault((target, self.rejoining(source)), []).append(source)
        return found


class _Bystanders:
    def __init__(self, entry: Function, course: _Course) -> None:
        self.course, self.exited = course, Variable(I1)
        self.builder = Builder(entry, entry.blocks[0])
        for block in entry.blocks:
            demote_phis(entry, block)
        ways_out = course.ways_out()
        goals = dict.fromkeys(goal for _, goal in ways_out)
        counted = [goal for goal in goals if self._needs_company(goal)]
        late = {block for goal in goals for block in onward(goal)}
        parting = {block for block in course.ahead if course.parts_at(block)}
        for (first, goal), sources in ways_out.items():
            copy = self._stay(first, goal)
            for source in sources:
                redirect(source, first, copy)
        for source, target in course.finishes:
            self._dismiss(source, target)
        for block in course.ahead:
            if block in late and block not in course.apart:
                self._skip(block, course.rejoining(block) if block in parting else None)
        for goal in counted:
            self._leave_if_all_have_exited(goal)
        entry.blocks = onward(entry.blocks[0])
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

    def _stay(self, first: Block, goal: Block) -> Block:
        """A copy of a thread's last steps, after which it is a bystander."""
        builder = self.builder
        blocks = {block: builder.new_block() for block in onward(first)}
        values: dict[Value, Value] = {}
        for original, builder.block in blocks.items():
            for each in original.instructions:
                if each.op is Op.EXIT:
                    builder.set(self.exited, Constant(I1, 1))
                    builder.jump(goal)
                    continue
                args = [values.get(value, value) for value in each.args]
                targets = [blocks[target] for target in each.blocks]
                values[each] = copy = Instruction(each.op, each.type, args, each.attr, targets)
                builder.block.instructions.append(copy)
        return blocks[first]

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
