"""Removes the instructions that nothing with an effect depends on."""

from translator.ir import Function, Instruction
from translator.ir.opcodes import Effect


def remove_dead_code(function: Function) -> None:
    pending = [each for each in function.instructions() if each.op.effect >= Effect.ACTS]
    alive = set(pending)
    while pending:
        for value in pending.pop().args:
            if type(value) is Instruction and value not in alive:
                alive.add(value)
                pending.append(value)
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each in alive]
