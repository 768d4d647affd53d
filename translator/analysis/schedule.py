"""The order in which a warp runs its blocks, and where its other lanes may be meanwhile.

Lanes that part ways wait at the block that they need next, and the warp always runs the earliest
block with waiting lanes. So they rejoin as soon as they can, whatever the control flow. A loop's
blocks lie together and its back edge is taken first, so all lanes in a loop are in the same round.
"""

from collections.abc import Collection, Iterable
from functools import partial
from math import inf

from translator.analysis.waiting import SYNCHRONISING, begins_by_waiting_for_all, waiting_loops
from translator.ir import Block, Function, Op
from translator.ir.editing import users
from translator.ir.flow import Dominators, depth_first
from translator.ir.loops import Loop, Loops


def only_exits(block: Block) -> bool:
    """Lanes bound for such a block are simply dropped."""
    return block.instructions[0].op is Op.EXIT


class Schedule:
    def __init__(self, function: Function) -> None:
        self.dominators = Dominators.of(function)
        self.loops = Loops(self.dominators)
        self._heights: dict[Block, int] = {}
        for block in reversed(self.dominators.order):
            weight = 1000 if any(each.op in SYNCHRONISING for each in block.instructions) else 1
            below = (self._heights.get(target, 0) for target in block.successors)
            self._heights[block] = weight + max(below, default=0)
        entry = function.blocks[0]
        self.order = [b for b in self._arrange(entry, None) if b is entry or not only_exits(b)]
        self.position = {block: index for index, block in enumerate(self.order)}
        self.waiting_loops = waiting_loops(self.loops, users(function))
        self.interruptible = {loop.latches[0] for loop in self.waiting_loops} | {
            block
            for block in self.order
            if any(each.op in SYNCHRONISING or each.op is Op.CALL for each in block.instructions)
        }
        self.waiting: dict[Block, set[Block]] = {}
        """While a block runs, the blocks at which other lanes may wait."""
        self.tested: set[Block] = set()
        """Blocks whose turn can come when they have no lanes."""
        self.merges: set[Block] = set()
        """Blocks at which lanes from different edges, or rounds of a loop, may run together."""

    def _arrange(self, first: Block, loop: Loop | None) -> list[Block]:
        def inner(block: Block) -> Loop | None:
            found = self.loops.innermost.get(block)
            return None if found is loop else found

        def followers(block: Block) -> list[Block]:
            nested = inner(block)
            targets = nested.exits() if nested else block.successors
            # Short ways out come first, so that their lanes are gone before any barrier.
            inside = (target for target in targets if loop is None or target in loop.blocks)
            return sorted(inside, key=self._heights.__getitem__, reverse=True)

        order = []
        for block in depth_first(first, followers):
            nested = inner(block)
            order += self._arrange(block, nested) if nested else [block]
        return order

    def earliest(self, blocks: Iterable[Block]) -> Block | None:
        return min(blocks, key=self.position.__getitem__, default=None)

    def follow_lanes(self, divergent: Collection[Block]) -> None:
        """Find where lanes may wait, given the blocks whose branch differs between lanes."""
        self.waiting = {block: set() for block in self.order}
        self.tested = set()
        position = self.position
        again = True

        def hand_over(source: Block, candidates: set[Block], surely_by: float) -> None:
            nonlocal again
            target = self.earliest(candidates)
            if target is None:
                return
            others = candidates - {target}
            if not others <= self.waiting[target]:
                self.waiting[target] |= others
                again |= position[target] <= position[source]
            if surely_by > position[target]:
                self.tested.add(target)
                bounds[target] = max(bounds.get(target, 0), surely_by)

        while again:
            again = False
            bounds: dict[Block, float] = {}
            for block in self.order:
                waiting = self.waiting[block]
                if block in bounds:
                    hand_over(block, waiting, bounds[block])
                if block in self.interruptible:
                    hand_over(block, waiting, inf)  # The running lanes may leave the strand here.
                targets = block.successors
                for taken in [targets] if block in divergent else [[t] for t in targets] or [[]]:
                    kept = {target for target in taken if target in position}
                    last = max((position.get(target, inf) for target in taken), default=inf)
                    hand_over(block, waiting | kept, last)
        self.merges = {t for b in self.order for t in b.successors if t in self.waiting[b]}

    def number_places(self) -> dict[Block, int]:
        """Few numbers, which differ for any two blocks that can have lanes at the same time."""
        first, last = dict(self.position), dict(self.position)
        for now, block in enumerate(self.order):
            for other in self.position.keys() & {*self.waiting[block], *block.successors}:
                first[other], last[other] = min(first[other], now), max(last[other], now)
        numbers: dict[Block, int] = {}
        taken_until: list[int] = []
        for block in sorted(self.order, key=first.__getitem__):
            free = (number for number, end in enumerate(taken_until) if end < first[block])
            numbers[block] = number = next(free, len(taken_until))
            taken_until[number : number + 1] = [last[block]]
        return numbers

    def worth_releasing(self, latch: Block) -> list[Block]:
        """Where lanes may be that a waiting loop's own lanes could be waiting for."""
        return [block for block in self.waiting[latch] if not begins_by_waiting_for_all(block)]

    def same_lanes_as(self, block: Block) -> Block | None:
        """An earlier block, all of whose lanes and no others arrive here."""
        start = self.dominators.parent[block]
        loop = self.loops.innermost.get(block)
        while self.loops.innermost.get(start) is not loop:
            if start is self.dominators.parent[start]:
                return None
            start = self.dominators.parent[start]
        first, last = self.position[start], self.position[block]
        dominated = partial(self.dominators.dominates, start)
        for between in filter(dominated, self.order[first:last]):
            if between.terminator.op in (Op.EXIT, Op.RETURN) or not all(
                first < self.position.get(target, -1) <= last and dominated(target)
                for target in between.successors
            ):
                return None
        return start
