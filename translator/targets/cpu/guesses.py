"""Tests at run time for a shape that an address is likely to have.

Indexes that were clamped, wrapped, divided or flipped have no shape, yet are mostly in a row.
"""

from dataclasses import replace

from translator.analysis.shapes import Shape
from translator.ir import I32, Op
from translator.targets.cpu import lanes
from translator.targets.cpu.addresses import Address, Indexed
from translator.targets.cpu.context import constant_of, defined_by
from translator.targets.cpu.lanes import Lanes
from translator.targets.cpu.runs import row
from translator.targets.writer import Operand


def guess(address: Address, size: int, count: int) -> tuple[Address, list[Operand]] | None:
    """The address with its likely shape, and the conditions under which it is the same."""
    context, shape = address.context, address.likely_shape(size, count)
    if shape is None or not address.shape.is_varying:
        return None
    shaped, conditions = context.once((address.lanes, shape), lambda: _test(address, shape))
    return replace(address, lanes=shaped, source=None), conditions


def _test(address: Address, shape: Shape) -> tuple[Lanes, list[Operand]]:
    context, out = address.context, address.context.out
    base, index, signed, scale = address.indexed()
    step, held = shape.offsets[1] // scale, out.held(index)
    starts, bases, conditions = [], [], []
    for first in shape.firsts(out.width):
        rest = out.binary("or", out.binary("lshr", context.mask, first), 1 << shape.group - 1)
        lane = context.first_lane(rest)
        position = out.binary("mul", out.binary("add", lane, first), index.type.size)
        sample = out.load(out.offset(held, position), index.type)
        if context.mask == out.all_lanes:
            sample = out.extract(index, first)
        back = out.binary("mul", lane, step)
        starts.append(out.binary("sub", sample, out.resize(back, index.type, signed=True)))
        wide = out.resize(sample, base.type, signed), out.resize(back, base.type, signed=True)
        bases.append(out.binary("add", base, out.binary("mul", out.binary("sub", *wide), scale)))
        if step and index.type is not base.type:  # The later lanes must not wrap.
            last = out.binary("add", sample, shape.group * step)
            order = ("s" if signed else "u") + ("lt" if step > 0 else "gt")
            conditions.append(out.compare(order, sample, last))
    expected = lanes.vector(out, Lanes(row(shape.group, step), tuple(starts)))
    conditions.append(out.compare("eq", context.bits(out.compare("ne", index, expected)), 0))
    return Lanes(shape, tuple(bases)), conditions


def either_of_two(address: Address) -> tuple[Operand, Operand, Operand] | None:
    """Where one bit chooses the address: the lanes that have it set, and both pointers.

    The double-precision sine and cosine pick their coefficients so.
    """
    context, out = address.context, address.context.out
    if address.source is None or address.source.type is I32:
        return None
    choice = defined_by(Indexed.of(context, address.source).index, Op.AND)
    bit = (choice and constant_of(choice.args[1])) or 0
    if bit <= 0 or bit.bit_count() > 1:
        return None
    base, index, _, scale = address.indexed()
    is_set, harmless = out.compare("ne", index, 0), out.pointer(context.of_block("shared"))
    with_bit, pointer = context.bits(is_set), address.pointer(base)
    return (
        is_set,
        out.select(out.compare("ne", with_bit, 0), out.offset(pointer, bit * scale), harmless),
        out.select(out.compare("ne", with_bit, context.mask), pointer, harmless),
    )
