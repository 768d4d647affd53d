"""Decides what to ask for ahead of each access. Barriers and short warps defeat the hardware."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from runtime.kernel_record import LANES
from translator.analysis.uniformity import Uniformity
from translator.ir import Instruction, Op, Special, Value
from translator.ir.editing import spread
from translator.ir.loops import Loop
from translator.targets.cpu.layouts import IN_GRID
from translator.targets.cpu.neighbours import Touch
from translator.targets.cpu.provenance import Provenance

_MOVES_DATA = {Op.LOAD, Op.LOAD_VECTOR, Op.STORE}
_LINE_DISTANCE = 4096
_TILE_DISTANCE = 1024
"""A tile streams through many rows at once, which must fit the first cache together."""
_RANGE_DISTANCE = 32 << 10
"""Where a block strides through a range of its own, what is nearer is too soon wanted."""
_BYTES_IN_FLIGHT, _MOST_ROUNDS = 2048, 8


class Ahead(NamedTuple):
    """Either is 0."""

    distance: int = 0
    """Bytes on, for what later warps will need."""
    rounds: int = 0
    """Rounds on, for what its own loop will."""

    @property
    def is_far(self) -> bool:
        return self.distance > _LINE_DISTANCE


NOTHING_AHEAD = Ahead()


def plan_prefetches(uniformity: Uniformity, provenance: Provenance) -> dict[Instruction, Ahead]:
    """For the accesses that move on with the block; one of each close few."""
    from_column = provenance.from_specials(Special.BLOCK_X, IN_GRID)
    from_row = provenance.from_specials(Special.BLOCK_Y)
    from_thread = provenance.from_specials(Special.THREAD_X)
    by_base: dict[Value, dict[int, Touch]] = defaultdict(dict)
    for touch in (Touch.of(each) for each in provenance.everything if each.op in _MOVES_DATA):
        if touch.base.type.bits == 64 and (touch.base in from_column or touch.base in from_row):
            by_base[touch.base].setdefault(round(touch.start / 64), touch)
    plan: dict[Instruction, Ahead] = {}
    for base, touches in by_base.items():
        is_range = _LINE_DISTANCE <= 64 * (max(touches) - min(touches)) < _RANGE_DISTANCE
        distance = _RANGE_DISTANCE if is_range else _LINE_DISTANCE
        for touch in touches.values():
            plan[touch.access] = Ahead(_TILE_DISTANCE if base in from_row else distance)
    for loop in uniformity.schedule.loops:
        ends = {end for end in _exits(loop) if end not in provenance.from_data}
        loads = [t for t in _moving_loads(loop, uniformity, provenance) if t.access in plan]
        if ends.isdisjoint(from_column):
            if not ends.isdisjoint(from_thread):
                plan |= {t.access: Ahead(_RANGE_DISTANCE) for t in loads if t.base not in from_row}
            # The tests for a shape make a round too long for the processor to reach the next.
            loads = [touch for touch in loads if uniformity.shape(touch.base).is_varying]
        each_round = LANES * sum(touch.size for touch in loads)
        for touch in loads:
            plan[touch.access] = Ahead(rounds=min(-(-_BYTES_IN_FLIGHT // each_round), _MOST_ROUNDS))
    return plan


def _exits(loop: Loop) -> Iterator[Instruction]:
    for block in loop.blocks:
        if any(target not in loop.blocks for target in block.successors):
            yield block.terminator


def _moving_loads(loop: Loop, uniformity: Uniformity, provenance: Provenance) -> Iterator[Touch]:
    """Those of the loop itself that take a row from somewhere new in each round."""
    own = (block for block in loop.blocks if uniformity.schedule.loops.innermost[block] is loop)
    body = dict.fromkeys(each for block in own for each in block.instructions)
    moving = spread(loop.header.phis(), uniformity.used_by, body.__contains__)
    for touch in (Touch.of(each) for each in body if each.op in (Op.LOAD, Op.LOAD_VECTOR)):
        is_row = uniformity.shape(touch.base).level_group == 1
        if is_row and touch.base in moving and touch.base not in provenance.from_data:
            yield touch
