"""Functions of the native subset as ordinary scalar code for the application's own threads."""

from collections.abc import Collection, Iterable

from translator.ir import (
    I1,
    I8,
    I64,
    VOID,
    Function,
    Instruction,
    Op,
    Space,
    Symbol,
)
from translator.targets import atomics
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.scalar import ScalarEmitter, results_of
from translator.targets.writer import (
    POINTER,
    Module,
    Operand,
    Writer,
    constant,
    listed,
    quote,
    returned,
    spell,
)


def emit_host_module(
    functions: Collection[Function],
    symbols: Iterable[Symbol],
    routines: dict[str, str],
    writer: type[Writer] = Writer,
) -> str:
    module = Module()
    defined = {function.name for function in functions}
    for function in functions:
        _HostFunction(function, writer(module)).emit()
    for symbol in symbols:
        if symbol.name not in defined:
            module.declarations[symbol.name] = _declare(symbol, ours=symbol.name in routines)
    assembly = [
        "module asm "
        + quote(
            f".text\n.p2align 4\n.globl {name}\n.type {name},@function\n{name}:\n{text}".encode()
        )
        for name, text in routines.items()
    ]
    return "\n".join([*assembly, str(module)])


def _declare(symbol: Symbol, ours: bool) -> str:
    name, array = f'@"{symbol.name}"', f"[{symbol.size} x i8]"
    if symbol.data is not None:
        return f"{name} = private unnamed_addr constant {array} c{quote(symbol.data)}"
    if symbol.space is Space.GLOBAL:
        return f"{name} = dso_local global {array} zeroinitializer, align {symbol.align}"
    return f"declare {'dso_local' if ours else ''} i64 {name}(...)"


class _HostFunction(ScalarEmitter[Writer]):
    def emit(self) -> None:
        self.emit_body()
        function = self.function
        result_type, _ = returned(results_of(function))
        returns = f"{'zeroext ' if result_type is I1 else ''}{spell(result_type)}"
        linkage = "internal" if function.always_inline else "dso_local"
        hint = "alwaysinline" if function.always_inline else ""
        signature = f'{returns} @"{function.name}"({listed(self.parameters)})'
        self.out.define(f'{linkage} {signature} {hint} nounwind uwtable "no-builtins"')

    def instruction(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        out, detail = self.out, source.attr
        match source.op:
            case Op.ADDRESS:
                return out.integer(self._symbol(detail))
            case Op.LOAD:
                return atomics.load(out, out.pointer(operands[0]), source.type, detail)
            case Op.STORE:
                atomics.store(out, out.pointer(operands[0]), operands[1], detail)
            case Op.ATOMIC:
                return atomics.modify(out, out.pointer(operands[0]), operands[1], detail)
            case Op.COMPARE_EXCHANGE:
                at, expected, new = operands
                return atomics.compare_exchange(out, out.pointer(at), expected, new, detail)
            case Op.FENCE:
                atomics.fence(out, detail)
            case Op.CALL:
                self.results[source] = out.call_function(detail.name, results_of(detail), operands)
            case Op.CALL_ADDRESS:  # As if variadic, which suits both kinds of C function.
                target = out.pointer(operands[0]).name
                return out.value(I64, 1, f"call i64 (...) {target}({listed(operands[1:])})")
            case Op.ASSEMBLY:
                return out.assembly(source.type, *detail, *operands)
            case _:
                return ARITHMETIC[source.op](out, source, operands)
        return None

    def _symbol(self, symbol: Symbol) -> Operand:
        if symbol.space is not Space.LOCAL:
            return Operand(POINTER, 1, f'@"{symbol.name}"')
        memory = self.out.buffer(symbol.size, symbol.align)
        fill = constant(I8, 0), constant(I64, symbol.size), constant(I1, 0)
        self.out.call("llvm.memset.p0.i64", VOID, 1, memory, *fill)
        return memory
