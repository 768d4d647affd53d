"""The register of builders, which turn an `Instruction` into a step.

A step is a function of a `Waves`, whose `pc` is already past the instruction. It gives None to go
on from there, or else the address where the waves continue: one for all, or an array.
"""

import re

from tests.emulation.amdgpu.errors import IllegalInstruction

_builders = []


def builds(pattern):
    """Registers `builder(instruction, *groups)` for the names that match `pattern`."""

    def register(builder):
        _builders.append((re.compile(pattern), builder))
        return builder

    return register


def build_step(instruction, otherwise):
    for pattern, builder in _builders:
        if match := pattern.fullmatch(instruction.name):
            step = builder(instruction, *match.groups())
            break
    else:
        step = otherwise(instruction)
    if instruction.modifiers:
        raise IllegalInstruction(f"unknown modifier {', '.join(instruction.modifiers)}")
    return step
