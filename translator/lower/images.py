"""What textures and surfaces share: the `[object, {coordinates}]` operand, and the queries."""

from typing import NamedTuple

from runtime.native import offset, sizeof
from runtime.texture_record import Level, Texture
from translator.errors import TranslationError, excerpt
from translator.ir import I32, I64, Access, Space
from translator.lower.emitter import Emitter
from translator.lower.forms import U32, U64, Form, PtxType
from translator.lower.rules import rule
from translator.lower.terms import Place, Term
from translator.ptx.body import split_operands

READ_ONLY = Access(Space.GLOBAL, constant=True)
_EXTENTS = {name: name for name in ("width", "height", "depth")}
_COORDINATES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2, "cube": 3, "acube": 3}


class Position(NamedTuple):
    descriptor: Term
    layer: Term | None
    coordinates: list[Term]

    @staticmethod
    def dimensions(form: Form) -> int:
        return form.choice(_COORDINATES)

    @classmethod
    def read(cls, code: Emitter, form: Form, operand: str, type: PtxType) -> "Position":
        parts = split_operands(operand[1:-1])
        if len(parts) != 2:
            raise TranslationError(f"'{excerpt(operand)}' is not an object and its coordinates")
        geometry = next(word for word in form.modifiers if word in _COORDINATES)
        layered, count = int(geometry[0] == "a"), _COORDINATES[geometry]
        elements = code.elements(parts[1])
        if len(elements) < layered + count:
            raise TranslationError(f"{form.opcode} has too few coordinates")
        layer = code.read(elements[0], U32) if layered else None
        coordinates = [code.read(each, type) for each in elements[layered : layered + count]]
        return cls(code.read(parts[0], U64), layer, coordinates)


def field(descriptor: Term, name: str) -> Term:
    """A 32-bit or 64-bit field of the `Texture`, or of its first `Level`."""
    in_level = hasattr(Level, name)
    distance = (
        offset(Texture, "levels") + offset(Level, name) if in_level else offset(Texture, name)
    )
    return Place(descriptor + distance, READ_ONLY).load(I64 if name == "start" else I32)[0]


@rule("txq|suq width|height|depth b32")
def query(code: Emitter, form: Form, d: str, operand: str) -> None:
    code.write(d, field(code.read(operand[1:-1], U64), form.modifiers[0]))


@rule("txq level width|height|depth b32")
def query_level(code: Emitter, form: Form, d: str, operand: str, level: str) -> None:
    descriptor, index = code.read(operand[1:-1], U64), code.read(level, U32)
    exists = index < field(descriptor, "level_count")
    shifted = descriptor + (exists.select(index, 0) * sizeof(Level)).resize(I64)
    code.write(d, exists.select(field(shifted, form.choice(_EXTENTS)), 0))
