"""Function bodies of the subset to IR."""

import ast
from collections.abc import Callable

from runtime.native import c_type
from translator.ir import Block, Op, Variable
from translator.native import operators
from translator.native.calls import Place
from translator.native.expressions import Expressions
from translator.native.kinds import (
    BOOL,
    Kind,
    SubsetError,
    Typed,
    common_kind,
    convert,
    ir_type,
    kind_of,
    promoted,
)


class Statements:
    def __init__(self, scope: Expressions, results: list[Kind]) -> None:
        self.scope = scope
        self.builder = scope.builder
        self.results = results
        self.loops: list[tuple[Block, Block]] = []
        """Where `continue` and `break` lead."""
        self.line = 0

    def compile_body(self, body: list[ast.stmt]) -> None:
        self._sequence(body)
        if not self.builder.ended:  # mypy has shown that a function with a result never gets here.
            self._return(
                tuple(Typed(self.builder.get(Variable(ir_type(k))), k) for k in self.results)
            )

    def declare(self, name: str, kind: Kind) -> None:
        self.scope.locals[name] = Variable(ir_type(kind), name), kind

    def assign_local(self, name: str, operand: object) -> None:
        if name not in self.scope.locals:
            self.declare(name, kind_of(operand))
        variable, kind = self.scope.locals[name]
        if isinstance(operand, Typed):
            source = operand.value.type
            if (source.is_float, source.bits) > (variable.type.is_float, variable.type.bits):
                raise SubsetError(f"{name} is {variable.type}, too narrow for {source}: convert it")
        self.builder.set(variable, convert(self.builder, operand, kind))

    def _sequence(self, body: list[ast.stmt], then: Block | None = None) -> None:
        for statement in body:
            if not self.builder.ended:
                self.line = statement.lineno
                self._statement(statement)
        if then and not self.builder.ended:
            self.builder.jump(then)

    def _statement(self, node: ast.stmt) -> None:
        scope, builder = self.scope, self.builder
        match node:
            case ast.Pass():
                pass
            case ast.Expr(value):
                scope.evaluate(value)
            case ast.Assign(targets, value):
                operand = scope.evaluate(value)
                for target in targets:
                    self._assign(target, operand)
            case ast.AnnAssign(ast.Name(name), annotation, initial):
                self.declare(name, c_type(scope.evaluate(annotation)))
                if initial:
                    self.assign_local(name, scope.evaluate(initial))
            case ast.AugAssign(target, symbol, value):
                found = scope.locate(target)
                old = scope.read(found) if isinstance(found, Place) else found
                new = operators.binary(builder, type(symbol), old, scope.evaluate(value))
                if isinstance(found, Place):
                    scope.write(found, new)
                else:
                    self._assign(target, new)
            case ast.If(test, body, orelse):
                self._if(scope.evaluate(test), body, orelse)
            case ast.While(test, body, []):
                self._loop(lambda: scope.evaluate(test), body, lambda: None)
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body, []):
                self._count(name, [scope.evaluate(bound) for bound in bounds], body)
            case ast.Continue():
                builder.jump(self.loops[-1][0])
            case ast.Break():
                builder.jump(self.loops[-1][1])
            case ast.Return(returned):
                operand = scope.evaluate(returned) if returned else ()
                self._return((operand,) if len(self.results) == 1 else operand)
            case _:
                raise SubsetError(f"this {type(node).__name__} statement is not in the subset")

    def _return(self, operands: tuple[object, ...]) -> None:
        pairs = zip(operands, self.results, strict=True)
        self.builder.emit(Op.RETURN, *(convert(self.builder, o, kind) for o, kind in pairs))

    def _assign(self, target: ast.expr, operand: object) -> None:
        match target:
            case ast.Name(name):
                self.assign_local(name, operand)
            case ast.Tuple(members) if type(operand) is tuple:
                for member, part in zip(members, operand, strict=True):
                    self._assign(member, part)
            case _ if isinstance(place := self.scope.locate(target), Place):
                self.scope.write(place, operand)
            case _:
                raise SubsetError(f"cannot assign to {ast.unparse(target)}")

    def _if(self, test: object, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        if not isinstance(test, Typed):
            self._sequence(body if test else orelse)
            return
        builder = self.builder
        taken, otherwise, join = builder.new_block(), builder.new_block(), builder.new_block()
        builder.branch(convert(builder, test, BOOL), taken, otherwise)
        for builder.block, arm in ((taken, body), (otherwise, orelse)):
            self._sequence(arm, then=join)
        builder.block = join

    def _loop(
        self, test: Callable[[], object], body: list[ast.stmt], advance: Callable[[], None]
    ) -> None:
        builder = self.builder
        head, start, latch, after = (builder.new_block() for _ in range(4))
        builder.jump(head)
        builder.block = head
        builder.branch(convert(builder, test(), BOOL), start, after)
        builder.block = start
        self.loops.append((latch, after))
        self._sequence(body, then=latch)
        self.loops.pop()
        builder.block = latch
        advance()
        builder.jump(head)
        builder.block = after

    def _count(self, name: str, bounds: list[object], body: list[ast.stmt]) -> None:
        builder = self.builder
        start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
        kind = promoted(common_kind(start, stop, step))
        counter = Variable(ir_type(kind))
        builder.set(counter, convert(builder, start, kind))

        def test() -> object:
            position = Typed(builder.get(counter), kind)
            self.assign_local(name, position)
            falling = isinstance(step, int) and step < 0
            return operators.compare(builder, ast.Gt if falling else ast.Lt, position, stop)

        def advance() -> None:
            amount = convert(builder, step, kind)
            builder.set(counter, builder.emit(Op.ADD, builder.get(counter), amount))

        self._loop(test, body, advance)
