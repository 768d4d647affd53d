"""What the names in a function's body stand for."""

from collections.abc import Callable
from typing import NamedTuple

from translator.errors import TranslationError
from translator.ir import I32, I64, Block, Symbol, Type, Variable
from translator.lower.forms import TYPES
from translator.ptx.declarations import Declaration, Signature
from translator.ptx.limits import MAX_PARAMETER_BYTES
from translator.ptx.module import PtxFunction


class VectorRegister(NamedTuple):
    """A `.v2`, `.v4` or `.b128` register, as the names of its parts."""

    parts: list[str]


class KernelParameter(NamedTuple):
    offset: int


class CallParameter(NamedTuple):
    """A `.param` variable of a call, held in registers."""

    words: list[Variable]


Meaning = (
    Variable
    | VectorRegister
    | KernelParameter
    | CallParameter
    | Symbol
    | Block
    | PtxFunction
    | Signature
    | list[str]
)


def word_types(parameter: Declaration) -> list[Type]:
    """How a parameter travels. Only its size may matter: callers align it as they please."""
    if parameter.is_variadic:
        return [I64]
    if parameter.size > MAX_PARAMETER_BYTES:
        raise TranslationError(f"{parameter.name} is over {MAX_PARAMETER_BYTES} bytes long")
    word = I32 if parameter.size % 8 else I64
    return [word] * -(-parameter.size // word.size)


class Names(dict[str, Meaning | None]):
    """One scope. A name that it lacks is looked up in `outer`, and is None if nothing has it."""

    def __init__(self, outer: Callable[[str], Meaning | None]) -> None:
        self.outer = outer
        self._series: dict[str, Declaration] = {}

    def declare_register(self, declaration: Declaration) -> None:
        if declaration.registers is None:
            self._add_register(declaration.name, declaration)
        else:
            self._series[declaration.name] = declaration

    def __missing__(self, name: str) -> Meaning | None:
        """The registers of `%r<900>` are made as they are used."""
        prefix = name.rstrip("0123456789")
        if series := self._series.get(prefix):
            digits = name[len(prefix) :]
            if 0 < len(digits) < 10 and int(digits) < (series.registers or 0):
                self._add_register(name, series)
                return self[name]
        elif "." in name and self._series:  # A part of a vector register is made with the whole.
            self[name.partition(".")[0]]
            if name in self:
                return self[name]
        return self.outer(name)

    def _add_register(self, name: str, declaration: Declaration) -> None:
        type, length = TYPES[declaration.type].ir, declaration.vector
        if declaration.type == "b128":
            type, length = I64, 2
        if length == 1:
            self[name] = Variable(type, name)
            return
        parts = [f"{name}.{letter}" for letter in "xyzw"[:length]]
        for part, colour in zip(parts, "rgba", strict=False):
            self[part] = self[f"{name}.{colour}"] = Variable(type, part)
        self[name] = VectorRegister(parts)
