"""What values derive from. This only steers choices between equally right ways to emit them."""

from collections.abc import Iterable
from functools import cached_property

from translator.analysis.uniformity import Uniformity
from translator.ir import Constant, Instruction, Op, Value
from translator.ir.editing import spread

_FROM_MEMORY = {Op.LOAD, Op.LOAD_VECTOR, Op.ATOMIC, Op.COMPARE_EXCHANGE}
_QUOTIENTS = {Op.SDIV, Op.UDIV, Op.SMUL_HIGH, Op.UMUL_HIGH}
_FOLDS = _QUOTIENTS | {Op.SREM, Op.UREM, Op.AND, Op.XOR, Op.LSHR}
_MOSTLY_ONE_OPERAND = {Op.SREM, Op.UREM, Op.AND, Op.OR, Op.XOR, Op.SELECT, Op.PHI}
_MOSTLY_ONE_OPERAND |= {Op.SMIN, Op.SMAX, Op.UMIN, Op.UMAX, Op.ZEXT, Op.SEXT, Op.TRUNC}


class Provenance:
    def __init__(self, uniformity: Uniformity) -> None:
        self._uniformity = uniformity
        self.everything = [
            each for block in uniformity.schedule.order for each in block.instructions
        ]

    @cached_property
    def from_data(self) -> set[Instruction]:
        """Values in which the lanes' own data has a part."""
        loads = (each for each in self.everything if each.op in _FROM_MEMORY)
        return self._spread(each for each in loads if self._uniformity.shape(each).is_varying)

    def from_specials(self, *specials: object) -> set[Instruction]:
        return self._spread(each for each in self.everything if each.attr in specials)

    @cached_property
    def folded(self) -> set[Instruction]:
        """Values that may start afresh every so many lanes, as the parts of a flat index do."""
        shape = self._uniformity.shape
        return self._spread(e for e in self.everything if e.op in _FOLDS and shape(e).is_varying)

    @cached_property
    def slopes(self) -> dict[Value, int]:
        """By how much an integer tends to grow from one lane to the next, where that is known."""
        slopes: dict[Value, int] = {}
        for each in self.everything:
            shape = self._uniformity.shape(each)
            if not shape.is_varying:
                slopes[each] = shape.offsets[1]
            elif each.type.bits and (slope := _slope(each, slopes)) is not None:
                slopes[each] = each.type.signed(slope)
        return slopes

    def _spread(self, sources: Iterable[Instruction]) -> set[Instruction]:
        return spread(sources, self._uniformity.used_by)


def _slope(instruction: Instruction, slopes: dict[Value, int]) -> int | None:
    op, args = instruction.op, instruction.args[instruction.op is Op.SELECT :]
    known = [0 if type(value) is Constant else slopes.get(value) for value in args]
    steps = [slope for slope in known if slope is not None]
    if op in _QUOTIENTS:
        return 0
    if not steps or (len(steps) < len(args) and op is not Op.PHI):  # Those of a loop come later.
        return None
    if op in _MOSTLY_ONE_OPERAND or not any(steps):
        return max(steps, key=abs)
    if op in (Op.ADD, Op.SUB):
        return steps[0] + (steps[1] if op is Op.ADD else -steps[1])
    if type(factor := args[-1]) is not Constant:
        return None
    if op in (Op.MUL, Op.SHL):
        return steps[0] * (factor.signed if op is Op.MUL else 1 << min(factor.bits, 64))
    return int(steps[0] / 2 ** min(factor.bits, 64)) if op in (Op.LSHR, Op.ASHR) else None
