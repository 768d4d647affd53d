"""Gathers the native functions, globals and routines that some roots need, and compiles each."""

import ast
import ctypes
from functools import cache
from pathlib import Path

from runtime.native import Linked, Native, Routine, Static, c_type
from translator.ir import Builder, Function, Space, Symbol
from translator.native.expressions import Expressions
from translator.native.kinds import SubsetError, Typed, ir_type, result_kinds
from translator.native.statements import Statements

_CACHE_LINE = 64


class Program:
    def __init__(self) -> None:
        self.functions: dict[Native, Function] = {}
        self.symbols: dict[str, Symbol] = {}
        self.routines: dict[str, str] = {}
        self._without_body: list[Native] = []

    def function(self, source: Native) -> Function:
        """The function's IR. Its body is there once `finish` has run."""
        if source not in self.functions:
            *parameters, result = source.source.__annotations__.values()
            function = self.functions[source] = Function(
                source.symbol,
                [ir_type(c_type(annotation)) for annotation in parameters],
                [ir_type(kind) for kind in result_kinds(result)],
            )
            function.always_inline = source.inlined
            self._without_body.append(source)
        return self.functions[source]

    def symbol(self, thing: Linked) -> Symbol:
        """A static's symbol is global. Code, ours or the process's, has a generic one."""
        name = thing.symbol
        if isinstance(thing, Static):
            size = ctypes.sizeof(thing.kind)
            return self.symbols.setdefault(name, Symbol(name, Space.GLOBAL, size, _CACHE_LINE))
        if isinstance(thing, Native):
            self.function(thing)
        elif isinstance(thing, Routine) and name not in self.routines:
            self.routines[name] = ""  # Routines may name one another.
            self.routines[name] = thing.text.format_map(
                {
                    key: self.symbol(used).name if isinstance(used, Linked) else used
                    for key, used in thing.uses.items()
                }
            )
        return self.symbols.setdefault(name, Symbol(name, Space.GENERIC, 0, 1))

    def text(self, characters: bytes) -> Symbol:
        name = f"text.{characters.hex()}"
        data = characters + b"\0"
        return self.symbols.setdefault(name, Symbol(name, Space.CONSTANT, len(data), 1, data=data))

    def finish(self) -> None:
        while self._without_body:
            self._compile(self._without_body.pop())

    def _compile(self, native: Native) -> None:
        source, function = native.source, self.functions[native]
        path = source.__code__.co_filename
        definition = _definitions(path)[source.__code__.co_firstlineno]
        *parameters, (_, result) = source.__annotations__.items()
        scope = Expressions(self, Builder(function), source.__globals__)
        statements = Statements(scope, result_kinds(result))
        for (name, annotation), value in zip(parameters, function.parameters, strict=True):
            statements.assign_local(name, Typed(value, c_type(annotation)))
        try:
            statements.compile_body(definition.body)
        except (SubsetError, TypeError, ValueError, AttributeError) as error:
            raise SubsetError(f"{path}:{statements.line}: {error}") from error


@cache
def _definitions(path: str) -> dict[int, ast.FunctionDef]:
    """Decorated functions by the line of their first decorator, which is what code objects keep."""
    return {
        node.decorator_list[0].lineno: node
        for node in ast.walk(ast.parse(Path(path).read_bytes()))
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }
