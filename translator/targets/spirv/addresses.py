"""Recovers arrays and their indexes from the integers that PTX computes addresses in.

A compiler that sees which element each thread takes can make one access for neighbouring threads.
"""

from functools import cache
from typing import NamedTuple

from translator.ir import (
    I32,
    Access,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Special,
    Value,
)
from translator.ir.editing import rewrite
from translator.targets.layout import special

_ELEMENT_SIZES = (2, 4, 8, 16)
_DEPTH = 12
"""Of the sums that are looked into."""


class Element(NamedTuple):
    """The address `start + number * size`."""

    start: Value
    number: Value
    size: int


def element_of(address: Value) -> Element | None:
    """Its sum gives the same place whether it wraps as the address does, or as a pointer does."""
    if not isinstance(address, Instruction) or address.op is not Op.ADD:
        return None
    start, offset = address.args if address.type is I32 else sorted(address.args, key=_is_offset)
    index, size = _factors(offset)
    if address.type is I32:
        return Element(start, index, size) if _is_column(index) and size in _ELEMENT_SIZES else None
    return Element(start, index, size) if size in _ELEMENT_SIZES else Element(start, offset, 1)


def _factors(value: Value) -> tuple[Value, int]:
    match value:
        case Instruction(op=Op.MUL, args=[index, Constant() as factor]):
            return index, factor.signed
        case Instruction(op=Op.SHL, args=[index, Constant() as shift]) if shift.bits < I32.bits:
            return index, 1 << shift.bits
    return value, 1


def _is_column(value: Value) -> bool:
    return isinstance(value, Instruction) and value.attr is Special.THREAD_X


def _is_offset(value: Value, depth: int = 3) -> bool:
    """A guess: that it is no pointer. Of equals, the first operand is taken for the pointer."""
    if isinstance(value, Constant):
        return True
    if value.op is Op.PHI:
        return any(isinstance(each, Constant) for each in value.args)
    if value.op is Op.ADD:
        return depth > 0 and all(_is_offset(each, depth - 1) for each in value.args)
    return value.op in (Op.MUL, Op.SHL, Op.SEXT, Op.ZEXT)


def _is_access(each: Instruction) -> bool:
    return isinstance(each.attr, Access) and bool(each.args)


def rebase_walking_addresses(function: Function) -> None:
    """An address that a loop advances becomes its first value plus the distance so far."""
    pending = [each.args[0] for each in function.instructions() if _is_access(each)]
    homes = {phi: block for block in function.blocks for phi in block.phis()}
    seen = set()
    while pending:
        value = pending.pop()
        if isinstance(value, Constant) or value in seen:
            continue
        seen.add(value)
        if value.op is Op.PHI and (distance := _rebase(value)):
            phi, advance = distance
            instructions = homes[value].instructions
            instructions[instructions.index(value)] = phi
            instructions.insert(len(list(homes[value].phis())), value)
            phi.blocks[phi.args.index(advance)].instructions.insert(-1, advance)
        if value.op is Op.ADD:
            pending += value.args


def _rebase(walker: Instruction) -> tuple[Instruction, Instruction] | None:
    """Turns the phi into a sum. Gives the distance's new phi and its step, in no block yet."""
    for first, following in (walker.args, walker.args[::-1]) if len(walker.args) == 2 else ():
        if isinstance(first, Constant) or isinstance(following, Constant):
            continue
        if following.op is not Op.ADD or following.args.count(walker) != 1:
            continue
        distance = Instruction(Op.PHI, walker.type, [], blocks=walker.blocks)
        steps = [distance if each is walker else each for each in following.args]
        advance = Instruction(Op.ADD, walker.type, steps)
        distance.args = [Constant(walker.type, 0) if a is first else advance for a in walker.args]
        walker.op, walker.args, walker.blocks = Op.ADD, [first, distance], ()
        return distance, advance
    return None


def index_shared_by_column(function: Function) -> None:
    """Where threads along x take neighbouring elements, makes that the address's last term."""

    @cache
    def stride(value: Value, depth: int = _DEPTH) -> int:
        if isinstance(value, Constant) or not depth:
            return 0
        if value.op in (Op.ADD, Op.SUB):
            left, right = (stride(each, depth - 1) for each in value.args)
            return left + right if value.op is Op.ADD else left - right
        index, factor = _factors(value)
        return int(_is_column(value)) if index is value else stride(index, depth - 1) * factor

    def in_first_column(builder: Builder, value: Value, depth: int = _DEPTH) -> Value:
        if isinstance(value, Constant) or not stride(value, depth):
            return value
        if _is_column(value):
            return Constant(I32, 0)
        return builder.emit(value.op, *(in_first_column(builder, a, depth - 1) for a in value.args))

    def rule(builder: Builder, each: Instruction) -> None:
        shared = _is_access(each) and each.attr.space is Space.SHARED
        if shared and (size := stride(each.args[0])) in _ELEMENT_SIZES:
            offset = builder.emit(Op.MUL, special(builder, Special.THREAD_X), size)
            each.args[0] = builder.emit(Op.ADD, in_first_column(builder, each.args[0]), offset)

    rewrite(function, rule)
