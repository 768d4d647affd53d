"""What is known of a value across the lanes of a warp, and how operations change that.

The lanes fall into runs of `group`. In each run the value is one scalar, its base, plus offsets
that are known now. The base is the value in the run's first lane, so the operation itself computes
it, on scalars; the rules here have only to find the offsets. All of it holds for the lanes that
are running, and arithmetic wraps.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from translator.ir import I32, I64, Constant, Op, Type
from translator.ir.evaluate import EVALUATE

SPAN = 64
"""The lanes that a shape describes. Those of a narrower warp repeat."""
Table = tuple[int, ...]
ZEROS: Table = (0,) * SPAN
EXACT = 128
MIN_GROUP = 8
"""With shorter runs, the scalars would cost more than the vector."""


class Wrap(NamedTuple):
    """The value is `scale` times a widened i32, plus something else.

    PTX does not say that indexes never wrap. Where the i32 wraps within a run, the offsets of the
    wide value are off by multiples of `scale << 32`. So the i32's bases travel along, and users
    of the offsets test them first.
    """

    signed: bool
    group: int
    offsets: Table
    scale: int


class Shape(NamedTuple):
    group: int
    offsets: Table = ZEROS
    known: int = 0
    """How many low bits are known in every lane, or `EXACT` if all are."""
    low: Table = ZEROS
    wrap: Wrap | None = None

    @property
    def is_varying(self) -> bool:
        return self.group == 1

    @property
    def is_uniform(self) -> bool:
        return self.group == SPAN and self.offsets == ZEROS

    @property
    def constant(self) -> int | None:
        return self.low[0] if self.known == EXACT and self.offsets == ZEROS else None

    def offsets_within(self, group: int) -> Table:
        """The offsets from the first lane of runs of that length, which is no more than its own."""
        return self.offsets if group == self.group else _rebased(self.offsets, group)

    def firsts(self, width: int) -> range:
        """The first lane of each run."""
        return range(0, width, self.group)

    @property
    def level_group(self) -> int:
        """The longest runs in which all lanes are equal, or 1 if they are too short to use."""
        group = 1 if self.wrap else self.group
        while group >= MIN_GROUP and self.offsets_within(group) != ZEROS:
            group //= 2
        return group if group >= MIN_GROUP else 1


VARYING = Shape(1)
UNIFORM = Shape(SPAN)


@cache
def _rebased(values: Table, group: int) -> Table:
    return tuple(value - values[lane - lane % group] for lane, value in enumerate(values))


def repeated(values: Iterable[int]) -> Table:
    table = tuple(values)
    return table * (SPAN // len(table))


def make(
    type: Type,
    group: int,
    offsets: Iterable[int],
    known: int = 0,
    low: Iterable[int] = ZEROS,
    wrap: Wrap | None = None,
) -> Shape:
    if known >= type.bits:
        return exact(type, low)
    if group == 1:
        return VARYING
    steps = repeated(map(type.signed, offsets))
    if wrap and (wrap.scale << 32) % (1 << type.bits) == 0:
        wrap = None
    if wrap and steps == ZEROS:  # It would pass for uniform.
        return VARYING
    return Shape(group, steps, known, repeated(bits % (1 << known) for bits in low), wrap)


def exact(type: Type, values: Iterable[int]) -> Shape:
    bits = repeated(value & type.mask for value in values)
    offsets = tuple(map(type.signed, _rebased(bits, SPAN)))
    return Shape(SPAN, offsets, EXACT, bits) if offsets == ZEROS or not type.is_float else VARYING


@cache
def of_constant(constant: Constant) -> Shape:
    return exact(constant.type, [constant.bits])


@cache
def join(type: Type, first: Shape, second: Shape) -> Shape:
    """A shape that describes either value."""
    if first == second:
        return first
    group = min(first.group, second.group)
    while group >= MIN_GROUP and first.offsets_within(group) != second.offsets_within(group):
        group //= 2
    if group < MIN_GROUP or first.wrap != second.wrap:
        return VARYING
    agreeing = _trailing_zeros(a ^ b for a, b in zip(first.low, second.low, strict=True))
    known = 0 if type.is_float else min(first.known, second.known, agreeing)
    return make(type, group, first.offsets_within(group), known, first.low, first.wrap)


@cache
def infer(op: Op, type: Type, source: Type, *operands: Shape) -> Shape:
    """The shape of a pure operation's result. `source` is the type of its first operand."""
    if VARYING in operands:
        return VARYING
    if op in EVALUATE and all(operand.known == EXACT for operand in operands):
        lanes = zip(*(operand.low for operand in operands), strict=True)
        return exact(type, (EVALUATE[op](source, *values) for values in lanes))
    first, second = operands[0], operands[-1]
    found = None
    match op:
        case Op.ADD | Op.SUB:
            found = _sum(type, first, second if op is Op.ADD else _scaled(type, second, -1))
        case Op.MUL:
            found = _product(type, first, second)
        case Op.SHL if second.constant is not None:
            found = _scaled(type, first, 1 << min(second.constant, type.bits))
        case Op.LSHR | Op.ASHR if second.constant is not None:
            found = _shifted_right(type, first, second.constant)
        case Op.AND | Op.OR | Op.XOR:
            found = _bitwise(op, type, *sorted(operands, key=lambda operand: operand.known))
        case Op.EQ | Op.NE | Op.SLT | Op.SLE | Op.ULT | Op.ULE:
            found = _comparison(op, first, second)
        case Op.TRUNC:
            found = make(type, *first)
        case Op.ZEXT | Op.SEXT:
            found = _widened(type, source, first, signed=op is Op.SEXT)
        case Op.SELECT if first.is_uniform and not (operands[1].wrap or second.wrap):
            found = join(type, operands[1], second)
    if found is not None:
        return found
    group = min(operand.level_group for operand in operands)
    # Floats and conditions nearly always end up in vectors, so several scalars would be wasted.
    return Shape(group) if group == SPAN or op is Op.BITCAST or _is_index(type) else VARYING


def _is_index(type: Type) -> bool:
    return not type.is_float and type.bits > 1


def _trailing_zeros(values: Iterable[int]) -> int:
    combined = 1 << EXACT
    for value in values:
        combined |= value
    return (combined & -combined).bit_length() - 1


def _lanewise(op: Op, first: Sequence[int], second: Sequence[int]) -> Table:
    return tuple(EVALUATE[op](I64, a, b) for a, b in zip(first, second, strict=True))


def _sum(type: Type, first: Shape, second: Shape) -> Shape:
    if first.wrap and second.wrap:
        return VARYING
    group = min(first.group, second.group)
    offsets = _lanewise(Op.ADD, first.offsets_within(group), second.offsets_within(group))
    low = _lanewise(Op.ADD, first.low, second.low)
    return make(
        type, group, offsets, min(first.known, second.known), low, first.wrap or second.wrap
    )


def _scaled(type: Type, shape: Shape, factor: int) -> Shape:
    wrap = shape.wrap and shape.wrap._replace(scale=type.signed(shape.wrap.scale * factor))
    known = shape.known + _trailing_zeros([factor])
    offsets, low = ([value * factor for value in table] for table in (shape.offsets, shape.low))
    return make(type, shape.group, offsets, known, low, wrap)


def _product(type: Type, first: Shape, second: Shape) -> Shape:
    for shape, factor in ((first, second), (second, first)):
        if factor.constant is not None:
            return _scaled(type, shape, factor.constant)
    known = min(
        first.known + min(second.known, _trailing_zeros(second.low)),
        second.known + min(first.known, _trailing_zeros(first.low)),
        type.bits - 1,
    )
    group = min(first.level_group, second.level_group)
    return make(type, group, ZEROS, known, _lanewise(Op.MUL, first.low, second.low))


def _low_bits(shape: Shape, count: int) -> Table | None:
    """That many low bits, if they are known and all that differs between the lanes of a run."""
    if shape.wrap or count > shape.known:
        return None
    low = tuple(bits % (1 << count) for bits in shape.low)
    return low if _rebased(low, shape.group) == shape.offsets else None


def _shifted_right(type: Type, shape: Shape, amount: int) -> Shape | None:
    low = _low_bits(shape, shape.known)
    if low is None:
        return None
    shifted = tuple(bits >> amount for bits in low)
    known = max(0, shape.known - amount)
    return make(type, shape.group, _rebased(shifted, shape.group), known, shifted)


def _bitwise(op: Op, type: Type, shape: Shape, better_known: Shape) -> Shape | None:
    known = shape.known
    low = _lanewise(op, shape.low, better_known.low)
    if better_known.known == EXACT:
        above = {bits >> known for bits in better_known.low}
        if op is Op.AND and above == {0}:
            return exact(type, low)
        if above == {type.mask >> known if op is Op.AND else 0}:  # Only known bits change.
            change = _lanewise(Op.SUB, [bits % (1 << known) for bits in low], shape.low)
            offsets = _lanewise(Op.ADD, shape.offsets, _rebased(change, shape.group))
            return make(type, shape.group, offsets, known, low, shape.wrap)
    sides = _low_bits(shape, known), _low_bits(better_known, known)
    if sides[0] is None or sides[1] is None:
        return None
    group = min(shape.group, better_known.group)
    offsets = _rebased(_lanewise(op, sides[0], sides[1]), group)
    if op is Op.AND:
        known = max(known, min(better_known.known, _trailing_zeros(better_known.low)))
    return make(type, group, offsets, known, low)


def never_wraps(shape: Shape) -> bool:
    """Whether the lanes of each run differ only in known bits below the sign."""
    return _low_bits(shape, min(shape.known, 31)) is not None


def _comparison(op: Op, first: Shape, second: Shape) -> Shape | None:
    """Uniform if the high bits are, and the low bits give every lane the same answer."""
    known = min(first.known, second.known)
    sides = _low_bits(first, known), _low_bits(second, known)
    if sides[0] is None or sides[1] is None or min(first.group, second.group) < SPAN:
        return None
    return UNIFORM if len(set(_lanewise(op, sides[0], sides[1]))) == 1 else None


def _widened(type: Type, source: Type, shape: Shape, signed: bool) -> Shape:
    if never_wraps(shape):
        return shape
    if shape.level_group > 1:
        return Shape(shape.level_group, ZEROS, shape.known, shape.low)
    if (source, type) != (I32, I64) or max(map(abs, shape.offsets)) >= 1 << 24:
        return VARYING
    return shape._replace(wrap=Wrap(signed, shape.group, shape.offsets, 1))
