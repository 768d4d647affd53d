"""Lets each thread take itself for the first active lane.

Sharing a value across lanes only saves a CPU work, and a thread may always be running alone.
"""

from translator.ir import I1, Builder, Constant, Function, Instruction, Op, Value
from translator.ir.editing import rewrite


def forget_neighbours(function: Function) -> None:
    def own_value(_: Builder, instruction: Instruction) -> Value | None:
        return instruction.args[0] if instruction.op is Op.FIRST_ACTIVE else None

    def own_turn(_: Builder, instruction: Instruction) -> Value | None:
        with_itself = instruction.op is Op.EQ and instruction.args[0] is instruction.args[1]
        return Constant(I1, 1) if with_itself else None

    if any(each.op is Op.FIRST_ACTIVE for each in function.instructions()):
        rewrite(function, own_value)
        rewrite(function, own_turn)
