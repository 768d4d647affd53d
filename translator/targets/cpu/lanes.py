"""Values as generated code holds them: one vector, or the scalars that their shape calls for."""

from collections.abc import Sequence
from typing import NamedTuple

from translator.analysis.shapes import UNIFORM, VARYING, ZEROS, Shape, Table
from translator.ir import I32, I64, Type
from translator.ir.types import INTEGERS
from translator.targets.writer import Module, Operand, Writer, constant, table


class WarpWriter(Writer):
    def __init__(self, module: Module, width: int) -> None:
        super().__init__(module)
        self.width = width
        self.mask_type = INTEGERS[width]
        self.no_lanes, self.all_lanes = constant(self.mask_type, 0), constant(self.mask_type, -1)
        self.hides_scratch = False
        """LLVM goes through all uses of a buffer that it can see whenever one of them changes."""
        self._scratch: dict[int, Operand] = {}

    def scratch(self, size: int) -> Operand:
        """Stack memory that holds nothing from one use to the next."""
        if size not in self._scratch:
            buffer = self._scratch[size] = self.buffer(size, 64)
            if self.hides_scratch:
                self._scratch[size] = hidden = buffer._replace(name=f"{buffer.name}.hidden")
                self._slots.append(f'{hidden.name} = call ptr asm "", "=r,0"({buffer})')
        return self._scratch[size]

    def held(self, vector: Operand) -> Operand:
        """In scratch memory, so that its lanes can be read by number."""
        self.store(place := self.scratch(vector.type.size * vector.lanes), vector)
        return place

    def low_bits(self, count: Operand) -> Operand:
        """An i64 with that many ones, up to 64."""
        return self.call("llvm.x86.bmi.bzhi.64", I64, 1, constant(I64, -1), count)


class Lanes(NamedTuple):
    shape: Shape
    parts: tuple[Operand, ...]
    """The vector if the value varies; if not, the bases."""
    narrow: tuple[Operand, ...] = ()
    """The bases of its wrap."""

    @property
    def type(self) -> Type:
        return self.parts[0].type

    @property
    def stored(self) -> tuple[Operand, ...]:
        return self.parts + self.narrow

    @classmethod
    def restored(cls, shape: Shape, stored: Sequence[Operand], width: int) -> "Lanes":
        count = 1 if shape.is_varying else len(shape.firsts(width))
        return cls(shape, tuple(stored[:count]), tuple(stored[count:]))


def whole(operand: Operand) -> Lanes:
    """A scalar that all lanes share, or a vector."""
    return Lanes(UNIFORM if operand.lanes == 1 else VARYING, (operand,))


def known(shape: Shape, type: Type) -> Lanes:
    return Lanes(shape, (constant(type, shape.low[0]),))


def storage(shape: Shape, type: Type, width: int) -> list[tuple[Type, int]]:
    """The type and the length of each stored operand."""
    if shape.is_varying:
        return [(type, width)]
    narrow = [(I32, 1) for _ in range(0, width, shape.wrap.group)] if shape.wrap else []
    return [(type, 1) for _ in shape.firsts(width)] + narrow


def in_lane(out: Writer, value: Lanes, lane: int) -> Operand:
    """One lane of a value that has a shape, as if its wrap had not happened."""
    base, offset = value.parts[lane // value.shape.group], value.shape.offsets[lane]
    if base.bits is not None:
        return base.like(base.bits + offset)
    return out.binary("add", base, offset) if offset else base


def reshape(out: WarpWriter, value: Lanes, shape: Shape) -> Lanes:
    """The same value under a shape that says no more than its own."""
    if shape.is_varying:
        return whole(vector(out, value))
    bases = (in_lane(out, value, lane) for lane in shape.firsts(out.width))
    return Lanes(shape, tuple(bases), value.narrow)


def vector(out: WarpWriter, value: Lanes) -> Operand:
    shape, wrap = value.shape, value.shape.wrap
    if shape.is_varying:
        return value.parts[0]
    if wrap is None:
        return _spread(out, value.parts, shape.offsets)
    # Take the widened value out as the bases and offsets have it, and put it back as it really is.
    widened = out.resize(_spread(out, value.narrow, wrap.offsets), I64, wrap.signed)
    rest = []
    for index, base in enumerate(value.parts):
        narrow = value.narrow[index * shape.group // wrap.group]
        part = out.binary("mul", out.resize(narrow, I64, wrap.signed), wrap.scale)
        rest.append(out.binary("sub", base, part))
    offsets = tuple(a - wrap.scale * b for a, b in zip(shape.offsets, wrap.offsets, strict=True))
    return out.binary("add", _spread(out, rest, offsets), out.binary("mul", widened, wrap.scale))


def _spread(out: WarpWriter, bases: Sequence[Operand], offsets: Table) -> Operand:
    steps = offsets[: out.width]
    if len(bases) == 1 and bases[0].bits is not None and offsets != ZEROS:
        return table(bases[0].type, [bases[0].bits + step for step in steps])
    spread = out.concatenate([out.splat(base, out.width // len(bases)) for base in bases])
    return spread if offsets == ZEROS else out.binary("add", spread, table(spread.type, steps))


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
