"""Finds every value's shape and the branches that differ between lanes, each from the other."""

from runtime.backends.cpu.grid import ANY_SHAPE, LINE, ROWS
from runtime.backends.cpu.warp import LANES
from translator.ir import I32, Block, Constant, Function, Instruction, Op, Special, Value
from translator.ir.editing import users
from translator.ir.opcodes import Effect
from translator.targets.cpu.schedule import Schedule
from translator.targets.cpu.shapes import (
    UNIFORM,
    VARYING,
    ZEROS,
    Shape,
    exact,
    infer,
    join,
    make,
    of_constant,
)

_ALWAYS_UNIFORM = {Op.CLOCK, Op.ACTIVE_MASK, Op.FIRST_ACTIVE, Op.BARRIER_COUNT, Op.ADDRESS}


def special_shapes(layout: int) -> dict[object, Shape]:
    """What the layout says of thread indexes. With `ANY_SHAPE` they are computed instead."""
    shapes: dict[object, Shape] = {Special.LANE: exact(I32, range(LANES))}
    if layout in (ROWS, LINE):
        shapes[Special.THREAD_X] = make(I32, LANES, range(LANES), 5, range(LANES))
    if layout == ROWS:
        shapes[Special.BLOCK_SIZE_X] = make(I32, LANES, ZEROS, 5)
    if layout not in (ROWS, LINE, ANY_SHAPE):
        width = 1 << layout
        rows = [lane // width for lane in range(LANES)]
        shapes[Special.THREAD_X] = exact(I32, (lane % width for lane in range(LANES)))
        shapes[Special.THREAD_Y] = make(I32, LANES, rows, 5 - layout, rows)
        shapes[Special.BLOCK_SIZE_X] = exact(I32, [width] * LANES)
        shapes[Special.BLOCK_SIZE_Y] = make(I32, LANES, ZEROS, 5 - layout)
    return shapes


class Uniformity:
    """Starts from the hope that everything is uniform, and gives up as little as it must."""

    def __init__(self, function: Function, layout: int, merging: bool = True) -> None:
        """Without `merging`, the shapes are those that would hold if lanes never rejoined."""
        self.schedule = schedule = Schedule(function)
        self.divergent: set[Block] = set()
        self._specials = special_shapes(layout)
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
        if op is Op.SPECIAL:
            return self._specials.get(instruction.attr, UNIFORM)
        if op in _ALWAYS_UNIFORM:
            return UNIFORM
        operands = [self.shape(value) for value in args]
        if op is Op.EXTRACT:
            return operands[0]
        if op.effect is Effect.PURE:
            return infer(op, instruction.type, args[0].type, *operands)
        if op in (Op.LOAD, Op.LOAD_VECTOR):
            return Shape(operands[0].level_group)
        if op in (Op.BALLOT, Op.SHUFFLE) and operands[1].is_uniform:
            return UNIFORM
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
