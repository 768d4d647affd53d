"""The subset's types, which are ctypes types, and the conversions between them."""

import ctypes
from typing import Any, NamedTuple, get_args, get_origin

from runtime.native import c_type
from translator.ir import F32, F64, I1, I8, I16, I32, I64, Builder, Constant, Op, Type, Value

Kind = Any
BOOL, INT, FLOAT = ctypes.c_bool, ctypes.c_int64, ctypes.c_double

SIGNED: dict[Type, Kind] = {I8: ctypes.c_int8, I16: ctypes.c_int16, I32: ctypes.c_int32, I64: INT}
UNSIGNED: dict[Type, Kind] = {
    I1: BOOL,
    I8: ctypes.c_uint8,
    I16: ctypes.c_uint16,
    I32: ctypes.c_uint32,
    I64: ctypes.c_uint64,
}
REAL: dict[Type, Kind] = {F32: ctypes.c_float, F64: FLOAT}
NUMBERS = {kind: type for table in (SIGNED, UNSIGNED, REAL) for type, kind in table.items()}


class SubsetError(Exception):
    """Python that the subset does not have."""


class Typed(NamedTuple):
    """A value computed at run time. Any other object in an expression is known at compile time.

    The value of a record or an array is its address.
    """

    value: Value
    kind: Kind


def ir_type(kind: Kind) -> Type:
    return NUMBERS.get(kind, I64)


def is_signed(kind: Kind) -> bool:
    return SIGNED.get(ir_type(kind)) is kind


def result_kinds(annotation: object) -> list[Kind]:
    if get_origin(annotation) is tuple:
        return [c_type(member) for member in get_args(annotation)]
    return [] if annotation is None else [c_type(annotation)]


def kind_of(operand: object) -> Kind:
    if isinstance(operand, Typed):
        return operand.kind
    for python, kind in ((bool, BOOL), (int, INT), (float, FLOAT)):
        if isinstance(operand, python):
            return kind
    raise SubsetError(f"{operand!r} is not a value")


def common_kind(*operands: object) -> Kind:
    """The type that operands meet in. Literals adapt to the others."""
    kinds = [o.kind for o in operands if isinstance(o, Typed)] or [kind_of(o) for o in operands]
    if any(isinstance(o, float) for o in operands) and not set(kinds) & set(REAL.values()):
        return FLOAT
    if BOOL in kinds and any(type(o) is int for o in operands):
        return SIGNED[I32]
    return max(kinds, key=lambda k: (ir_type(k).is_float, ir_type(k).bits, not is_signed(k)))


def promoted(kind: Kind) -> Kind:
    if kind not in NUMBERS:
        raise SubsetError(f"a {kind.__name__} is no number; take its address()")
    return SIGNED[I32] if ir_type(kind).bits < 32 else kind


def convert(builder: Builder, operand: object, kind: Kind) -> Value:
    """The operand as a value of that kind, by C's rules."""
    source, target = kind_of(operand), ir_type(kind)
    if source is not kind and not (source in NUMBERS and kind in NUMBERS):
        raise SubsetError(f"a {source.__name__} is no {kind.__name__}")
    if not isinstance(operand, Typed):
        assert isinstance(operand, int | float)
        return Constant.of(target, bool(operand) if kind is BOOL else operand)
    value = operand.value
    if value.type is target:
        return value
    if kind is BOOL:
        if value.type.is_float:
            return builder.emit(Op.FCMP, value, 0.0, attr="une")
        return builder.emit(Op.NE, value, 0)
    match value.type.is_float, target.is_float:
        case False, False:
            return builder.resize(value, target, is_signed(source))
        case False, True:
            opcode = Op.SIGNED_TO_FLOAT if is_signed(source) else Op.UNSIGNED_TO_FLOAT
        case True, False:
            opcode = Op.FLOAT_TO_SIGNED if is_signed(kind) else Op.FLOAT_TO_UNSIGNED
        case _:
            opcode = Op.FEXT if target is F64 else Op.FTRUNC
    return builder.emit(opcode, value, type=target)
