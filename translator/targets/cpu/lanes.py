"""Values as generated code holds them: one vector, or the scalars that their shape calls for."""

from collections.abc import Sequence
from typing import NamedTuple

from runtime.kernel_record import LANES
from translator.analysis.shapes import UNIFORM, VARYING, ZEROS, Shape, Table
from translator.ir import I32, I64, Type
from translator.targets.writer import Operand, Writer, constant, table


class Lanes(NamedTuple):
    """`parts` is the vector if the value varies; if not, the bases, then those of its wrap."""

    shape: Shape
    parts: tuple[Operand, ...]

    @property
    def type(self) -> Type:
        return self.parts[0].type

    @property
    def narrow(self) -> tuple[Operand, ...]:
        return self.parts[LANES // self.shape.group :]


def whole(operand: Operand) -> Lanes:
    """A scalar that all lanes share, or a vector."""
    return Lanes(UNIFORM if operand.lanes == 1 else VARYING, (operand,))


def known(shape: Shape, type: Type) -> Lanes:
    return Lanes(shape, (constant(type, shape.low[0]),))


def storage(shape: Shape, type: Type) -> list[tuple[Type, int]]:
    """The type and the length of each part."""
    if shape.is_varying:
        return [(type, LANES)]
    narrow = [(I32, 1)] * (LANES // shape.wrap.group) if shape.wrap else []
    return [(type, 1)] * (LANES // shape.group) + narrow


def in_lane(out: Writer, value: Lanes, lane: int) -> Operand:
    """One lane of a value that has a shape, as if its wrap had not happened."""
    base, offset = value.parts[lane // value.shape.group], value.shape.offsets[lane]
    if base.bits is not None:
        return base.like(base.bits + offset)
    return out.binary("add", base, offset) if offset else base


def reshape(out: Writer, value: Lanes, shape: Shape) -> Lanes:
    """The same value under a shape that says no more than its own."""
    if shape.is_varying:
        return whole(vector(out, value))
    bases = (in_lane(out, value, lane) for lane in range(0, LANES, shape.group))
    return Lanes(shape, (*bases, *value.narrow))


def vector(out: Writer, value: Lanes) -> Operand:
    shape = value.shape
    if shape.is_varying:
        return value.parts[0]
    bases = value.parts[: LANES // shape.group]
    wrap = shape.wrap
    if wrap is None:
        return _spread(out, bases, shape.offsets)
    # Take the widened value out as the bases and offsets have it, and put it back as it really is.
    widened = out.resize(_spread(out, value.narrow, wrap.offsets), I64, wrap.signed)
    rest = []
    for index, base in enumerate(bases):
        narrow = value.narrow[index * shape.group // wrap.group]
        part = out.binary("mul", out.resize(narrow, I64, wrap.signed), wrap.scale)
        rest.append(out.binary("sub", base, part))
    offsets = tuple(a - wrap.scale * b for a, b in zip(shape.offsets, wrap.offsets, strict=True))
    return out.binary("add", _spread(out, rest, offsets), out.binary("mul", widened, wrap.scale))


def _spread(out: Writer, bases: Sequence[Operand], offsets: Table) -> Operand:
    if len(bases) == 1 and bases[0].bits is not None and offsets != ZEROS:
        return table(bases[0].type, [bases[0].bits + offset for offset in offsets])
    spread = out.concatenate([out.splat(base, LANES // len(bases)) for base in bases])
    return spread if offsets == ZEROS else out.binary("add", spread, table(spread.type, offsets))


def unwrapped(out: Writer, value: Lanes) -> list[Operand]:
    """Conditions under which the shape's offsets are exact."""
    wrap = value.shape.wrap
    if wrap is None:
        return []
    conditions = []
    for index, narrow in enumerate(value.narrow):
        offsets = wrap.offsets[index * wrap.group : (index + 1) * wrap.group]
        lowest = out.binary("add", narrow, min(offsets))
        top = (1 << 32 - wrap.signed) - 1 - (max(offsets) - min(offsets))
        conditions.append(out.compare("sle" if wrap.signed else "ule", lowest, top))
    return conditions
