"""Calls in the subset: of native and C functions, of types, and of the vocabulary."""

from __future__ import annotations

import ast
import ctypes
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, get_origin

from runtime import native
from translator.ir import I64, VOID, Access, AtomicKind, Op, Order, Space, Symbol, Value
from translator.ir.builder import NAMED_TYPES
from translator.ir.types import FLOATS, INTEGERS
from translator.native import intrinsics, operators
from translator.native.kinds import (
    INT,
    NUMBERS,
    REAL,
    UNSIGNED,
    Kind,
    SubsetError,
    Typed,
    common_kind,
    convert,
    ir_type,
    result_kinds,
)

if TYPE_CHECKING:
    from translator.native.expressions import Expressions


class Place(NamedTuple):
    address: Value
    kind: Kind


def compile_call(scope: Expressions, node: ast.Call) -> object:
    callee = scope.evaluate(node.func)
    if node.keywords and callee is not intrinsics.op:
        raise SubsetError("arguments are positional in the subset")
    if callee in _ON_PLACES:
        return _ON_PLACES[callee](
            scope, scope.locate(node.args[0]), *map(scope.evaluate, node.args[1:])
        )
    arguments = [scope.evaluate(argument) for argument in node.args]
    if callee in _ON_VALUES:
        keywords = {str(each.arg): scope.evaluate(each.value) for each in node.keywords}
        return _ON_VALUES[callee](scope, *arguments, **keywords)
    if isinstance(callee, native.Native):
        return _call_native(scope, callee, arguments)
    if isinstance(callee, native.Extern):
        result = _call_address(scope, _address(scope, callee), *arguments)
        return _cast(scope, callee.result, result)
    if getattr(callee, "__func__", None) is vars(native.Record)["at"].__func__:
        return Typed(convert(scope.builder, arguments[0], INT), callee.__self__)
    if callee in (int, float, bool) or get_origin(callee) is get_origin(native.i64):
        return _cast(scope, callee, *arguments)
    if operators.is_known(*arguments) and not isinstance(callee, Typed):
        return callee(*arguments)
    raise SubsetError(f"{ast.unparse(node.func)} is not a native function")


def _call_native(scope: Expressions, callee: native.Native, arguments: list[object]) -> object:
    *parameters, result = callee.source.__annotations__.values()
    if len(parameters) != len(arguments):
        raise SubsetError(f"{callee.symbol} takes {len(parameters)} arguments")
    passed = map(partial(convert, scope.builder), arguments, map(native.c_type, parameters))
    values = scope.builder.call(scope.program.function(callee), *passed)
    results = tuple(map(Typed, values, result_kinds(result)))
    return results[0] if len(results) == 1 else results


def _cast(scope: Expressions, annotation: object, operand: object) -> Typed:
    kind = native.c_type(annotation)
    return Typed(convert(scope.builder, operand, kind), kind)


def _word(scope: Expressions, operand: object) -> Value:
    if isinstance(operand, Typed) and operand.kind not in NUMBERS:
        return operand.value
    return convert(scope.builder, operand, INT)


def _call_address(scope: Expressions, *operands: object) -> Typed:
    return Typed(scope.builder.emit(Op.CALL_ADDRESS, *(_word(scope, o) for o in operands)), INT)


def _assembly(scope: Expressions, text: str, constraints: str, *operands: object) -> Typed:
    result = I64 if constraints.startswith("=") else VOID
    words = [_word(scope, operand) for operand in operands]
    return Typed(
        scope.builder.emit(Op.ASSEMBLY, *words, type=result, attr=(text, constraints)), INT
    )


def _address(scope: Expressions, thing: object) -> Typed:
    if isinstance(thing, Place):
        return Typed(thing.address, INT)
    if isinstance(thing, native.Linked):
        return Typed(scope.address_of(scope.program.symbol(thing)), INT)
    if isinstance(thing, Typed) and thing.kind not in NUMBERS:
        return Typed(thing.value, INT)
    if isinstance(thing, Typed) and getattr(thing.value, "op", None) is Op.ADDRESS:
        return thing  # A constant text, which a type checker would not take for an `int`.
    raise SubsetError("only records, fields, elements and functions have addresses")


def _local(scope: Expressions, kind: Kind) -> Typed:
    symbol = Symbol(kind.__name__, Space.LOCAL, ctypes.sizeof(kind), 16)
    return Typed(scope.address_of(symbol), kind)


def _place(scope: Expressions, annotation: object, address: object) -> Place:
    return Place(convert(scope.builder, address, INT), native.c_type(annotation))


def _atomic(
    opcode: Op, order: Order, kind: AtomicKind | None, scope: Expressions, place: object, *rest: Any
) -> Typed:
    if not isinstance(place, Place) or place.kind not in NUMBERS:
        raise SubsetError("an atomic operation needs a numeric field or element")
    operands = [convert(scope.builder, operand, place.kind) for operand in rest]
    access = Access(Space.GENERIC, order, kind=kind)
    result = scope.builder.emit(
        opcode, place.address, *operands, type=ir_type(place.kind), attr=access
    )
    return Typed(result, place.kind)


def _absolute(scope: Expressions, number: Any) -> object:
    if isinstance(number, Typed) and number.value.type.is_float:
        return Typed(scope.builder.emit(Op.FABS, number.value), number.kind)
    negated = operators.unary(scope.builder, ast.USub(), number)
    return operators.extreme(scope.builder, max, number, negated)


def _operation(scope: Expressions, opcode: Op, *operands: object, attr: object = None) -> Typed:
    kinds = {**UNSIGNED, **REAL}
    slots = list(zip(opcode.operands, operands, strict=True))
    free = [operand for slot, operand in slots if slot not in NAMED_TYPES]
    shared = common_kind(*free) if free else None
    values = [
        convert(scope.builder, operand, kinds[NAMED_TYPES[slot]] if slot in NAMED_TYPES else shared)
        for slot, operand in slots
    ]
    result = scope.builder.emit(opcode, *values, attr=attr)
    return Typed(result, kinds.get(result.type) if opcode.result in NAMED_TYPES else shared)


def _reinterpret(scope: Expressions, operand: object) -> Typed:
    value = convert(scope.builder, operand, common_kind(operand))
    types, kinds = (INTEGERS, UNSIGNED) if value.type.is_float else (FLOATS, REAL)
    other = types[value.type.bits]
    return Typed(scope.builder.bitcast(value, other), kinds[other])


_ON_PLACES: dict[object, Callable[..., object]] = {
    native.address: _address,
    native.atomic_load: partial(_atomic, Op.LOAD, Order.ACQUIRE, None),
    native.atomic_store: partial(_atomic, Op.STORE, Order.RELEASE, None),
    native.atomic_add: partial(_atomic, Op.ATOMIC, Order.SEQ_CST, AtomicKind.ADD),
    native.atomic_exchange: partial(_atomic, Op.ATOMIC, Order.SEQ_CST, AtomicKind.XCHG),
    native.atomic_compare_exchange: partial(_atomic, Op.COMPARE_EXCHANGE, Order.SEQ_CST, None),
}
_ON_VALUES: dict[object, Callable[..., object]] = {
    native.load: lambda scope, kind, at: scope.read(_place(scope, kind, at)),
    native.store: lambda scope, kind, at, value: scope.write(_place(scope, kind, at), value),
    native.local: _local,
    native.call: _call_address,
    native.assembly: _assembly,
    native.fence: lambda scope: scope.builder.emit(
        Op.FENCE, attr=Access(Space.GENERIC, Order.SEQ_CST)
    ),
    min: lambda scope, *operands: operators.extreme(scope.builder, min, *operands),
    max: lambda scope, *operands: operators.extreme(scope.builder, max, *operands),
    abs: _absolute,
    intrinsics.op: _operation,
    intrinsics.act: _operation,
    intrinsics.bits: _reinterpret,
    intrinsics.from_bits: _reinterpret,
}
