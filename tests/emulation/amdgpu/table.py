"""The table of arithmetic operations, scalar and vector, which all three processors share.

A signature reads `sources -> results`. Each word is a type from `operands.TYPES`, or `T` for the
last type in the operation's name, or one of these, which the assembly text does not show:

    scc, vcc, exec   those registers
    old              the destination's value beforehand
    active, lane     whether each lane is active, and its number
    ieee             whether signalling NaNs are honoured
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from tests.emulation.amdgpu.errors import IllegalInstruction

UNARY, BINARY, TERNARY = "T -> T", "T T -> T", "T T T -> T"


class Operation(NamedTuple):
    function: Callable
    """Of numpy arrays. It gives a tuple if there are several results, and may give wider types."""
    type: str
    sources: list[str]
    results: list[str]
    rounds: bool = False
    """Whether MODE chooses the direction of rounding."""
    denormals: str = "mode"
    """Or, whatever MODE says, "flushed" in sources and result, or "kept" in sources."""


_operations = {}


def define(names, signature, function, **properties):
    """`names` is a list of words, in which braces expand as in a shell."""
    sources, results = (side.split() for side in signature.split("->"))
    for name in expand(names):
        own_type = re.findall(r"_([biuf]\d+)", name)[-1]
        _operations[name] = Operation(function, own_type, sources, results, **properties)


def defines(names, signature, **properties):
    def register(function):
        define(names, signature, function, **properties)
        return function

    return register


def expand(names):
    for name in names.split():
        if match := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", name):
            for choice in match[2].split(","):
                yield from expand(match[1] + choice + match[3])
        else:
            yield name


def operation(name):
    if name not in _operations:
        raise IllegalInstruction("unknown instruction")
    return _operations[name]
