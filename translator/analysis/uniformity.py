"""Finds every value's shape and the branches that differ between lanes, each from the other."""

from collections.abc import Callable, Mapping

from translator.analysis.schedule import Schedule
from translator.analysis.shapes import (
    UNIFORM,
    VARYING,
    Shape,
    infer,
    join,
    of_constant,
)
from translator.ir import Block, Constant, Function, Instruction, Op, Special, Value
from translator.ir.editing import users
from translator.ir.opcodes import Effect


class Uniformity:
    """Starts from the hope that everything is uniform, and gives up as little as it must."""

    def __init__(
        self,
        function: Function,
        specials: Mapping[object, Shape],
        merging: bool = True,
        varies: Callable[[Instruction], bool] | None = None,
    ) -> None:
        """Without `merging`, the shapes are those that would hold if lanes never rejoined.

        `varies` tells instructions whose results may differ even where their operands do not.
        """
        self.function, self.specials, self._varies = function, specials, varies
        self.schedule = schedule = Schedule(function)
        self._per_warp = specials.get(Special.WARP, UNIFORM)  # Two warps may share a wave.
        self.divergent: set[Block] = set()
        self._shapes: dict[Value, Shape] = dict.fromkeys(function.parameters, VARYING)
        self._on_entry: dict[Instruction, Shape] = {}
        self._headers = {loop.header for loop in schedule.loops}
        used_by = self.used_by = users(function)
        stale = self._stale = {each for block in schedule.order for each in block.instructions}
        schedule.follow_lanes(self.divergent)
        while stale:
            diverged = len(self.divergent)
            for block in schedule.order:
                for each in block.instructions:
                    if each in stale:
                        stale.discard(each)
                        shape = self._infer(block, each)
                        if self._shapes.get(each) != shape:
                            self._shapes[each] = shape
                            stale.update(used_by.get(each, ()))
            if merging and len(self.divergent) > diverged:
                before = schedule.merges
                schedule.follow_lanes(self.divergent)
                stale.update(phi for block in schedule.merges - before for phi in block.phis())

    def shape(self, value: Value) -> Shape:
        return of_constant(value) if type(value) is Constant else self._shapes[value]

    def _infer(self, block: Block, instruction: Instruction) -> Shape:
        op, args = instruction.op, instruction.args
        if op is Op.PHI:
            return self._phi(block, instruction)
        if self._varies and self._varies(instruction):
            return VARYING
        if op is Op.SPECIAL:
            return self.specials.get(instruction.attr, UNIFORM)
        if op in (Op.CLOCK, Op.BARRIER_COUNT, Op.ADDRESS):
            return UNIFORM
        if op in (Op.ACTIVE_MASK, Op.FIRST_ACTIVE):
            return self._per_warp
        operands = [self.shape(value) for value in args]
        if op is Op.EXTRACT:
            return operands[0]
        if op.effect is Effect.PURE:
            return infer(op, instruction.type, args[0].type, *operands)
        if op in (Op.LOAD, Op.LOAD_VECTOR):
            return Shape(operands[0].level_group)
        if op in (Op.BALLOT, Op.SHUFFLE) and operands[1].is_uniform:
            return self._per_warp
        if op is Op.BRANCH and not operands[0].is_uniform:
            self.divergent.add(block)
        return VARYING

    def _phi(self, block: Block, phi: Instruction) -> Shape:
        if block in self.schedule.merges:
            return VARYING
        values = phi.args
        if block in self._headers:
            position = self.schedule.position
            entering, _ = sorted(zip(values, phi.blocks, strict=True), key=lambda v: position[v[1]])
            first = self.shape(entering[0])
            if self._on_entry.get(phi) != first:
                # What comes round the loop was derived from an entry value that no longer holds.
                self._on_entry[phi] = first
                self._stale.add(phi)
                return first
            values = [*values, phi]
        result = self.shape(values[0])
        for value in values[1:]:
            result = join(phi.type, result, self.shape(value))
        return result
