"""Runs some loops for a few lanes at a time, where that turns gathers into plain loads.

Two kinds gain. nvcc unrolls a strided loop with the remainder first; lanes do different numbers of
those rounds, and reach the main loop in two groups that are each still in a row. And where each
lane walks a range of its own, as over a sparse row, scalar code for one lane beats the vector.
"""

from collections.abc import Iterator
from typing import NamedTuple

from translator.analysis.shapes import SPAN, repeated
from translator.analysis.uniformity import Uniformity
from translator.analysis.waiting import SYNCHRONISING
from translator.ir import (
    I1,
    I32,
    VOID,
    Access,
    Block,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Order,
    Special,
    Value,
)
from translator.ir.editing import carry_in_variables, demote_phis, redirect, rename_source
from translator.ir.loops import Loop
from translator.targets.cpu.neighbours import Touch
from translator.targets.cpu.provenance import Provenance

_NEEDS_THE_WARP = SYNCHRONISING | {Op.CALL, Op.ACTIVE_MASK, Op.FIRST_ACTIVE, Op.SLEEP, Op.FENCE}
_NEEDS_THE_WARP |= {Op.GIVE_WAY}
_OPERATIONS_PER_GATHER = 9
"""A gather for 32 lanes takes about as long as this many scalar operations for each."""
_SCALAR_TRIMMINGS = 64
"""Instructions outside its loops that a region may take along, to spare a second set-up."""


class Region(NamedTuple):
    """Entered only at the first block, and left only for `after`."""

    blocks: list[Block]
    after: Block

    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions]


def regroup(function: Function, uniformity: Uniformity, width: int) -> bool:
    """Whether anything changed. If so, variables are left behind and loops are no longer closed."""
    finder = _Finder(uniformity, width)
    taken: set[Block] = set()
    plans = []
    for loop in uniformity.schedule.loops:
        plan = None if loop.header in taken else finder.plan(loop)
        if plan and taken.isdisjoint(plan[0].blocks):
            taken.update(plan[0].blocks)
            plans.append(plan)
    # Later regions first: changing one moves the values that leave it, which the next may name.
    for region, strides, alone in sorted(plans, key=lambda p: -finder.position[p[0].blocks[0]]):
        _take_turns(function, region, strides, alone)
    return bool(plans)


class _Finder:
    def __init__(self, uniformity: Uniformity, width: int) -> None:
        self.uniformity, self.schedule, self.width = uniformity, uniformity.schedule, width
        self.position = self.schedule.position
        self.from_data = Provenance(uniformity).from_data
        self._hopeful: Uniformity | None = None

    def plan(self, loop: Loop) -> tuple[Region, dict[Value, int], bool] | None:
        """A region, the stride that each value is to have in it, and whether lanes go alone."""
        scattered = self._scattered(loop)
        if not scattered:
            return None
        if self._prefers_scalars(loop):
            region = self._widest_scalar_region(loop)
            return region and (region, dict.fromkeys(self._inputs(region), 0), True)
        real = self.uniformity
        self._hopeful = self._hopeful or Uniformity(real.function, real.specials, merging=False)
        if all(self._hopeful.shape(address).is_varying for address in scattered):
            return None
        for region in self._regions_around(loop):
            if strides := self._lost_strides(region.blocks[0], self._hopeful):
                return region, strides, False
        return None

    def _scattered(self, loop: Loop) -> list[Value]:
        accesses = (i for b in loop.blocks for i in b.instructions if isinstance(i.attr, Access))
        addresses = (access.args[0] for access in accesses if access.args)
        return [address for address in addresses if self.uniformity.shape(address).is_varying]

    def _prefers_scalars(self, loop: Loop) -> bool:
        body = [each for block in loop.blocks for each in block.instructions]
        gathers = sum(address in self.from_data for address in self._scattered(loop))
        loads = (each for each in body if each.op in (Op.LOAD, Op.LOAD_VECTOR))
        moving = set(body).intersection(Touch.of(load).base for load in loads)
        shapes = map(self.uniformity.shape, moving)
        # A row that one lane walks alone takes a cache line for each element.
        in_rows = sum(not shape.is_varying and shape.level_group == 1 for shape in shapes)
        leaving = [b for b in loop.blocks if not all(t in loop.blocks for t in b.successors)]
        work = sum(each.op not in (Op.PHI, Op.JUMP, Op.BITCAST) for each in body)
        return (
            (gathers - 2 * in_rows) * _OPERATIONS_PER_GATHER > work
            and not self.uniformity.divergent.isdisjoint(leaving)
            # A search is bound by latency, and there the vector has 32 loads in flight.
            and not any(_searches(block.terminator, set(body)) for block in leaving)
        )

    def _widest_scalar_region(self, loop: Loop) -> Region | None:
        best, innermost = None, self.schedule.loops.innermost
        for region in self._regions_around(loop):
            nested = {innermost[b] for b in region.blocks if innermost.get(b) is not loop.parent}
            outside = [b for b in region.blocks if innermost.get(b) is loop.parent]
            if best and (
                sum(len(block.instructions) for block in outside) > _SCALAR_TRIMMINGS
                or not all(map(self._prefers_scalars, nested))
            ):
                break
            if best is None or len(nested) > best[0]:
                best = len(nested), region
        return best and best[1]

    def _regions_around(self, loop: Loop) -> Iterator[Region]:
        """The shortest region with the loop from each block above it, nearest first."""
        start, parent = loop.header, self.schedule.dominators.parent
        for _ in range(8):
            if start is parent[start] or (loop.parent and start is loop.parent.header):
                return
            start = parent[start]
            if self.schedule.loops.innermost.get(start) is loop.parent:
                region = self._region_from(start, loop)
                if region and not any(map(_needs_the_warp, region.instructions())):
                    yield region

    def _region_from(self, start: Block, loop: Loop) -> Region | None:
        schedule, outer = self.schedule, loop.parent
        inside: dict[Block, None] = {}
        targets = {start}
        for block in schedule.order[self.position[start] :]:
            if block not in targets:
                continue
            if not schedule.dominators.dominates(start, block) or (
                outer and (block not in outer.blocks or block in outer.latches)
            ):
                return None
            inside[block] = None
            targets = targets.union(block.successors).difference(inside)
            if len(targets) == 1 and inside.keys() >= loop.blocks.keys():
                (after,) = targets
                is_exit_of_loop = schedule.dominators.sources[after][0] in loop.blocks
                nested = schedule.loops.innermost.get(after) not in (outer, None)
                if not is_exit_of_loop and not nested:
                    return Region(list(inside), after)
        return None

    def _inputs(self, region: Region) -> list[Value]:
        own = set(region.instructions()).difference(region.blocks[0].phis())
        used = (value for each in region.instructions() if each in own for value in each.args)
        inputs = (v for v in used if v not in own and v.type is not VOID)
        return [v for v in dict.fromkeys(inputs) if not self.uniformity.shape(v).is_uniform]

    def _lost_strides(self, block: Block, hopeful: Uniformity) -> dict[Value, int]:
        """The phis that were in a row until lanes merged here, in few groups."""
        above = self.position[self.schedule.dominators.parent[block]]
        between = self.schedule.order[above : self.position[block]]
        if block not in self.schedule.merges or any(
            b.terminator in self.from_data for b in between
        ):
            return {}
        strides: dict[Value, int] = {}
        for phi in block.phis():
            shape = hopeful.shape(phi)
            in_a_row = shape.offsets == repeated(i * shape.offsets[1] for i in range(self.width))
            if phi.type.bits >= 32 and not phi.type.is_float and shape.group == SPAN and in_a_row:
                strides[phi] = shape.offsets[1]
        return strides if any(strides.values()) else {}


def _needs_the_warp(instruction: Instruction) -> bool:
    detail = instruction.attr
    ordered = isinstance(detail, Access) and detail.order is not Order.PLAIN
    return instruction.op in _NEEDS_THE_WARP or (ordered and instruction.op is not Op.ATOMIC)


def _searches(instruction: Instruction, within: set[Instruction]) -> bool:
    """Whether it depends on memory at an address that the loop computes."""
    pending, unseen = [instruction], within - {instruction}
    while pending:
        each = pending.pop()
        if isinstance(each.attr, Access) and each.args and each.args[0] in within:
            return True
        pending += [
            value for value in each.args if isinstance(value, Instruction) and value in unseen
        ]
        unseen.difference_update(each.args)
    return False


def _take_turns(function: Function, region: Region, strides: dict[Value, int], alone: bool) -> None:
    """Repeat the region for the lanes that agree with the first of those that have not had it."""
    start, builder = region.blocks[0], Builder(function)
    again, body, latch = builder.block, builder.new_block(), builder.new_block()
    phis = list(start.phis())
    start.instructions, body.instructions = phis, start.instructions[len(phis) :]
    rename_source(body, start)
    Builder(function, start).jump(again)
    inside = [body, *region.blocks[1:]]
    lane = builder.emit(Op.SPECIAL, type=I32, attr=Special.LANE)
    chosen: Value = Constant(I1, 1)
    if alone:
        chosen = builder.emit(Op.EQ, lane, builder.emit(Op.FIRST_ACTIVE, lane))
    shaped: dict[Value, Value] = {}
    for value, stride in strides.items():
        shaped[value] = builder.emit(Op.FIRST_ACTIVE, value)
        if stride:
            step = builder.emit(Op.MUL, builder.resize(lane, value.type), stride)
            base = builder.emit(Op.FIRST_ACTIVE, builder.emit(Op.SUB, value, step))
            shaped[value] = builder.emit(Op.ADD, base, step)
        if not alone:
            chosen = builder.emit(Op.AND, chosen, builder.emit(Op.EQ, value, shaped[value]))
    builder.branch(chosen, body, latch)
    demote_phis(function, region.after)
    done = builder.new_block()  # So that what the turn has computed joins the other lanes' once.
    Builder(function, done).jump(latch)
    for block in inside:
        redirect(block, region.after, done)
        for instruction in block.instructions:
            instruction.args = [shaped.get(value, value) for value in instruction.args]
    builder.block = latch
    builder.branch(chosen, region.after, again)
    members = set(inside)
    carry_in_variables(function, dict.fromkeys(inside, members))
