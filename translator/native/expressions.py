"""Expressions of the subset to IR. What is known at compile time stays a Python object."""

from __future__ import annotations

import ast
import builtins
import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from runtime.native import Record, Static
from translator.ir import I8, I64, Access, Builder, Op, Space, Symbol, Value, Variable
from translator.native import operators
from translator.native.calls import Place, compile_call
from translator.native.kinds import (
    BOOL,
    INT,
    NUMBERS,
    Kind,
    SubsetError,
    Typed,
    common_kind,
    convert,
    ir_type,
    promoted,
)

if TYPE_CHECKING:
    from translator.native.program import Program

_MEMORY = Access(Space.GENERIC)


class Expressions:
    def __init__(self, program: Program, builder: Builder, namespace: dict[str, Any]) -> None:
        self.program = program
        self.builder = builder
        self.namespace = namespace
        self.locals: dict[str, tuple[Variable, Kind]] = {}

    def evaluate(self, node: ast.expr) -> Any:
        builder = self.builder
        match node:
            case ast.Constant(value):
                return self._adopt(value)
            case ast.Name(name) if name in self.locals:
                variable, kind = self.locals[name]
                return Typed(builder.get(variable), kind)
            case ast.Name(name) if name in self.namespace or hasattr(builtins, name):
                return self._adopt(self.namespace.get(name, vars(builtins).get(name)))
            case ast.Name(name):
                raise SubsetError(f"{name} is not defined here")
            case ast.Tuple(members):
                return tuple(map(self.evaluate, members))
            case ast.Attribute() | ast.Subscript():
                found = self.locate(node)
                return self.read(found) if isinstance(found, Place) else found
            case ast.BinOp(left, symbol, right):
                sides = self.evaluate(left), self.evaluate(right)
                return operators.binary(builder, type(symbol), *sides)
            case ast.UnaryOp(symbol, operand):
                return operators.unary(builder, symbol, self.evaluate(operand))
            case ast.Compare(left, symbols, others):
                return self._chain(self.evaluate(left), symbols, others)
            case ast.BoolOp(symbol, operands):
                tests = [partial(self.evaluate, operand) for operand in operands]
                return self._short_circuit(tests, stop_at=isinstance(symbol, ast.Or))
            case ast.IfExp(test, body, orelse):
                arms = partial(self.evaluate, body), partial(self.evaluate, orelse)
                return self._choose(self.evaluate(test), *arms)
            case ast.Call(ast.Attribute(number, "bit_count"), []):
                operand = self.evaluate(number)
                kind = promoted(common_kind(operand))
                return Typed(builder.emit(Op.POPCOUNT, convert(builder, operand, kind)), kind)
            case ast.Call():
                return compile_call(self, node)
        raise SubsetError(f"{type(node).__name__} expressions are not in the subset")

    def locate(self, node: ast.expr) -> Any:
        """The `Place` of a field or an element; for anything else, its value."""
        builder = self.builder
        match node:
            case ast.Attribute(owner, name):
                base = self.evaluate(owner)
                if not isinstance(base, Typed):
                    return self._adopt(getattr(base, name))
                fields = dict(base.kind._fields_) if issubclass(base.kind, Record) else {}
                if name not in fields:
                    raise SubsetError(f"a {base.kind.__name__} has no field {name}")
                offset = getattr(base.kind, name).offset
                return Place(builder.emit(Op.ADD, base.value, offset), fields[name])
            case ast.Subscript(owner, position):
                base, index = self.evaluate(owner), self.evaluate(position)
                if operators.is_known(base, index):
                    return self._adopt(base[index])
                if not (isinstance(base, Typed) and issubclass(base.kind, ctypes.Array)):
                    raise SubsetError("only an array field can be indexed at run time")
                element = base.kind._type_
                step = builder.emit(Op.MUL, convert(builder, index, INT), ctypes.sizeof(element))
                return Place(builder.emit(Op.ADD, base.value, step), element)
        return self.evaluate(node)

    def read(self, place: Place) -> Typed:
        if place.kind not in NUMBERS:
            return Typed(*place)
        stored = I8 if place.kind is BOOL else ir_type(place.kind)
        (value,) = self.builder.load(place.address, stored, _MEMORY)
        return Typed(self.builder.resize(value, ir_type(place.kind)), place.kind)

    def write(self, place: Place, operand: object) -> None:
        if place.kind not in NUMBERS:
            raise SubsetError(f"a {place.kind.__name__} cannot be assigned whole")
        value = convert(self.builder, operand, place.kind)
        stored = self.builder.resize(value, I8) if place.kind is BOOL else value
        self.builder.emit(Op.STORE, place.address, stored, attr=_MEMORY)

    def address_of(self, symbol: Symbol) -> Value:
        return self.builder.emit(Op.ADDRESS, type=I64, attr=symbol)

    def _adopt(self, known: object) -> object:
        """Turn the Python objects that stand for memory into addresses."""
        if isinstance(known, bytes):
            return Typed(self.address_of(self.program.text(known)), INT)
        if isinstance(known, Static):
            return Typed(self.address_of(self.program.symbol(known)), known.kind)
        return known

    def _chain(self, left: object, symbols: list[ast.cmpop], others: list[ast.expr]) -> object:
        right = self.evaluate(others[0])
        if isinstance(symbols[0], ast.In | ast.NotIn):
            inside = isinstance(symbols[0], ast.In)
            compare = partial(operators.compare, self.builder, ast.Eq if inside else ast.NotEq)
            result = self._short_circuit([partial(compare, left, r) for r in right], inside)
        else:
            result = operators.compare(self.builder, type(symbols[0]), left, right)
        if len(symbols) == 1:
            return result
        return self._choose(result, partial(self._chain, right, symbols[1:], others[1:]), bool)

    def _short_circuit(self, tests: Sequence[Callable[[], object]], stop_at: bool) -> object:
        first = tests[0]()
        if isinstance(first, Typed):
            first = Typed(convert(self.builder, first, BOOL), BOOL)
        if len(tests) == 1:
            return first if isinstance(first, Typed) else bool(first)
        rest = partial(self._short_circuit, tests[1:], stop_at)
        if stop_at:
            return self._choose(first, lambda: True, rest)
        return self._choose(first, rest, lambda: False)

    def _choose(
        self, test: object, taken: Callable[[], object], otherwise: Callable[[], object]
    ) -> object:
        if not isinstance(test, Typed):
            return taken() if test else otherwise()
        builder = self.builder
        starts = builder.new_block(), builder.new_block()
        builder.branch(convert(builder, test, BOOL), *starts)
        arms = []
        for builder.block, arm in zip(starts, (taken, otherwise), strict=True):
            arms.append((arm(), builder.block))
        kind = common_kind(*(operand for operand, _ in arms))
        chosen, join = Variable(ir_type(kind)), builder.new_block()
        for operand, builder.block in arms:
            builder.set(chosen, convert(builder, operand, kind))
            builder.jump(join)
        builder.block = join
        return Typed(builder.get(chosen), kind)
