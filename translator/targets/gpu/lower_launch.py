"""Reads what the hardware does not know from the launch's preamble, and places shared variables."""

from typing import NamedTuple

from runtime.backends.gpu.abi import Preamble
from runtime.kernel_record import LANES
from runtime.native import offset, sizeof
from translator.ir import (
    I32,
    I64,
    Access,
    Builder,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Special,
    Type,
    Value,
)
from translator.ir.editing import rewrite
from translator.targets.layout import (
    BLOCK_SIZES,
    MIN_ALIGNMENT,
    THREAD_AXES,
    align,
    pack,
    special,
    symbols_in,
    thread_index,
    variable_table,
)

_GRID_SIZES = (Special.GRID_SIZE_X, Special.GRID_SIZE_Y, Special.GRID_SIZE_Z)
_IN_PREAMBLE = {
    Special.GRID_WORKSPACE: ("workspace", 0),
    Special.GRID_ID: ("turn", 0),
    Special.DYNAMIC_SHARED_BYTES: ("dynamic_shared_bytes", 0),
    Special.PROCESSOR_COUNT: ("processors", 0),
    **{which: ("block_size", axis) for axis, which in enumerate(BLOCK_SIZES)},
    **{which: ("grid_size", axis) for axis, which in enumerate(_GRID_SIZES)},
}


class Placement(NamedTuple):
    shared_bytes: int
    local_bytes: int
    variables: tuple[str, ...]


def from_preamble(builder: Builder, field: str, type: Type, index: int = 0) -> Value:
    """Before `lower_launch` has run, the preamble lies below the parameters."""
    position = offset(Preamble, field) + index * type.size - sizeof(Preamble)
    return builder.load(Constant(I32, position), type, Access(Space.PARAM))[0]


def lower_launch(entry: Function, in_parts: bool, in_one_row: bool) -> Placement:
    functions = entry.reachable()
    shared, shared_bytes = pack(symbols_in(functions, Space.SHARED))
    _, local_bytes = pack(symbols_in(functions, Space.LOCAL))
    variables = variable_table(functions)

    def place(builder: Builder, instruction: Instruction) -> Value | None:
        detail = instruction.attr
        if instruction.op is Op.SPECIAL:
            return _special(builder, instruction, in_parts)
        if instruction.op is not Op.ADDRESS or detail.space is Space.LOCAL:
            return None
        if detail.space is Space.SHARED:
            return Constant(I32, shared[detail])
        table = from_preamble(builder, "variables", I64)
        slot = builder.emit(Op.ADD, table, I64.size * variables[detail.name])
        return builder.load(slot, I64, Access(Space.CONSTANT))[0]

    for function in functions:
        rewrite(function, _compose)
        if in_one_row:
            rewrite(function, _fold_row)
        rewrite(function, place)
        rewrite(function, _skip_preamble)
    return Placement(align(shared_bytes, MIN_ALIGNMENT), local_bytes, tuple(variables))


def _compose(builder: Builder, instruction: Instruction) -> Value | None:
    if instruction.attr is Special.WARP:
        position = special(builder, Special.THREAD_Z)
        for axis in (1, 0):
            scaled = builder.emit(Op.MUL, position, special(builder, BLOCK_SIZES[axis]))
            position = builder.emit(Op.ADD, scaled, special(builder, THREAD_AXES[axis]))
        return builder.emit(Op.UDIV, position, LANES)
    if instruction.attr is Special.PROCESSOR:  # Programs need no more than that it is in range.
        sides = special(builder, Special.BLOCK_X), special(builder, Special.PROCESSOR_COUNT)
        return builder.emit(Op.UREM, *sides)
    return None


def _fold_row(builder: Builder, instruction: Instruction) -> Value | None:
    if instruction.op is not Op.SPECIAL or instruction.attr not in THREAD_AXES:
        return None
    return thread_index(builder, special(builder, Special.THREAD_X), instruction.attr)


def _special(builder: Builder, instruction: Instruction, in_parts: bool) -> Value | None:
    which = instruction.attr
    if which is Special.BLOCK_X and in_parts:
        first = from_preamble(builder, "first_block", I32)
        return builder.emit(Op.ADD, special(builder, which), first)
    if which in _IN_PREAMBLE:
        field, index = _IN_PREAMBLE[which]
        return from_preamble(builder, field, instruction.type, index)
    return None


def _skip_preamble(builder: Builder, instruction: Instruction) -> Value | None:
    detail = instruction.attr
    if instruction.op is Op.FROM_GENERIC and detail is Space.PARAM:
        inside = builder.emit(Op.FROM_GENERIC, *instruction.args, attr=detail)
        return builder.emit(Op.SUB, inside, sizeof(Preamble))
    if instruction.op is not Op.IN_SPACE and getattr(detail, "space", detail) is Space.PARAM:
        instruction.args[0] = builder.emit(Op.ADD, instruction.args[0], sizeof(Preamble))
    return None
