"""Python's operators on the subset's values."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from translator.ir import Builder, Op
from translator.native.kinds import (
    BOOL,
    SubsetError,
    Typed,
    common_kind,
    convert,
    ir_type,
    is_signed,
    promoted,
)

# At compile time, then on signed integers, unsigned integers and floats.
_BINARY: dict[type[ast.AST], tuple[Callable[..., Any], Op | None, Op | None, Op | None]] = {
    ast.Add: (operator.add, Op.ADD, Op.ADD, Op.FADD),
    ast.Sub: (operator.sub, Op.SUB, Op.SUB, Op.FSUB),
    ast.Mult: (operator.mul, Op.MUL, Op.MUL, Op.FMUL),
    ast.Div: (operator.truediv, None, None, Op.FDIV),
    ast.FloorDiv: (operator.floordiv, Op.SDIV, Op.UDIV, None),
    ast.Mod: (operator.mod, Op.SREM, Op.UREM, None),
    ast.Pow: (operator.pow, None, None, None),
    ast.BitAnd: (operator.and_, Op.AND, Op.AND, None),
    ast.BitOr: (operator.or_, Op.OR, Op.OR, None),
    ast.BitXor: (operator.xor, Op.XOR, Op.XOR, None),
    ast.LShift: (operator.lshift, Op.SHL, Op.SHL, None),
    ast.RShift: (operator.rshift, Op.ASHR, Op.LSHR, None),
}
_COMPARISONS: dict[type[ast.AST], tuple[Callable[..., Any], Op, Op, str]] = {
    ast.Eq: (operator.eq, Op.EQ, Op.EQ, "oeq"),
    ast.NotEq: (operator.ne, Op.NE, Op.NE, "une"),
    ast.Lt: (operator.lt, Op.SLT, Op.ULT, "olt"),
    ast.LtE: (operator.le, Op.SLE, Op.ULE, "ole"),
}
_MIRRORED: dict[type[ast.AST], type[ast.AST]] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_EXTREMES = {min: (Op.SMIN, Op.UMIN, Op.FMIN), max: (Op.SMAX, Op.UMAX, Op.FMAX)}


def is_known(*operands: object) -> bool:
    return not any(isinstance(operand, Typed) for operand in operands)


def binary(builder: Builder, symbol: type[ast.AST], left: object, right: object) -> object:
    if symbol not in _BINARY:
        raise SubsetError(f"the operator {symbol.__name__} is not in the subset")
    fold, *opcodes = _BINARY[symbol]
    if is_known(left, right):
        return fold(left, right)
    kind = common_kind(left) if symbol in (ast.LShift, ast.RShift) else common_kind(left, right)
    if kind is not BOOL or symbol not in (ast.BitAnd, ast.BitOr, ast.BitXor):
        kind = promoted(kind)
    opcode = opcodes[_column(kind)]
    if not isinstance(opcode, Op):
        raise SubsetError(f"{symbol.__name__} is not defined on {kind.__name__}")
    operands = convert(builder, left, kind), convert(builder, right, kind)
    return Typed(builder.emit(opcode, *operands), kind)


def compare(builder: Builder, symbol: type[ast.AST], left: object, right: object) -> object:
    if symbol in _MIRRORED:
        symbol, left, right = _MIRRORED[symbol], right, left
    if symbol not in _COMPARISONS:
        raise SubsetError(f"the operator {symbol.__name__} is not in the subset")
    fold, signed, unsigned, predicate = _COMPARISONS[symbol]
    if is_known(left, right):
        return fold(left, right)
    kind = promoted(common_kind(left, right))
    operands = convert(builder, left, kind), convert(builder, right, kind)
    if ir_type(kind).is_float:
        return Typed(builder.emit(Op.FCMP, *operands, attr=predicate), BOOL)
    return Typed(builder.emit(signed if is_signed(kind) else unsigned, *operands), BOOL)


def unary(builder: Builder, symbol: ast.unaryop, operand: Any) -> object:
    match symbol:
        case ast.Not() if is_known(operand):
            return not operand
        case ast.Not():
            return Typed(builder.invert(convert(builder, operand, BOOL)), BOOL)
        case ast.Invert():
            return binary(builder, ast.BitXor, operand, -1)
        case ast.USub() if is_known(operand):
            return -operand
        case ast.USub() if operand.value.type.is_float:
            return Typed(builder.emit(Op.FNEG, operand.value), operand.kind)
        case ast.USub():
            return binary(builder, ast.Sub, 0, operand)
    return operand


def extreme(builder: Builder, which: Any, *operands: object) -> object:
    """`min` or `max`."""
    if is_known(*operands):
        return which(operands)
    kind = promoted(common_kind(*operands))
    result, *others = (convert(builder, operand, kind) for operand in operands)
    for other in others:
        result = builder.emit(_EXTREMES[which][_column(kind)], result, other)
    return Typed(result, kind)


def _column(kind: object) -> int:
    return 2 if ir_type(kind).is_float else 0 if is_signed(kind) else 1
