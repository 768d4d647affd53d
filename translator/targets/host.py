"""Functions of the native subset as ordinary scalar code for the application's own threads."""

from collections.abc import Collection, Iterable

from translator.ir import (
    I1,
    I8,
    I64,
    VOID,
    Constant,
    Function,
    Instruction,
    Op,
    Space,
    Symbol,
    Value,
    Variable,
)
from translator.ir.flow import reverse_postorder
from translator.targets import atomics
from translator.targets.arithmetic import ARITHMETIC
from translator.targets.writer import (
    POINTER,
    Kind,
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
    functions: Collection[Function], symbols: Iterable[Symbol], routines: dict[str, str]
) -> str:
    module = Module()
    defined = {function.name for function in functions}
    for function in functions:
        _HostFunction(function, module).emit()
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


def _results(function: Function) -> list[Kind]:
    return [(type, 1) for type in function.results]


class _HostFunction:
    def __init__(self, function: Function, module: Module) -> None:
        self.function = function
        self.out = Writer(module)
        self.results: dict[Value, list[Operand]] = {}
        self.slots: dict[Variable, Operand] = {}
        self.values: dict[Value, Operand] = {
            parameter: Operand(parameter.type, 1, f"%parameter{parameter.attr}")
            for parameter in function.parameters
        }
        self.labels = {block: self.out.fresh("block") for block in reverse_postorder(function)}

    def emit(self) -> None:
        function, out = self.function, self.out
        out.jump(self.labels[function.blocks[0]])
        for block, label in self.labels.items():
            out.start(label)
            for instruction in block.instructions:
                operands = [self._operand(value) for value in instruction.args]
                if result := self._instruction(instruction, operands):
                    self.values[instruction] = result
        result_type, _ = returned(_results(function))
        returns = f"{'zeroext ' if result_type is I1 else ''}{spell(result_type)}"
        parameters = listed(self.values[parameter] for parameter in function.parameters)
        linkage, hint = (
            ("internal", "alwaysinline") if function.always_inline else ("dso_local", "")
        )
        out.define(
            f'{linkage} {returns} @"{function.name}"({parameters}) {hint} nounwind uwtable'
            ' "no-builtins"'
        )

    def _operand(self, value: Value) -> Operand:
        return constant(value.type, value.bits) if type(value) is Constant else self.values[value]

    def _slot(self, variable: Variable) -> Operand:
        if variable not in self.slots:
            self.slots[variable] = self.out.slot(variable.type)
        return self.slots[variable]

    def _instruction(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        out, detail = self.out, source.attr
        match source.op:
            case Op.GET:
                return out.load(self._slot(detail), source.type)
            case Op.SET:
                out.store(self._slot(detail), operands[0])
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
                self.results[source] = out.call_function(detail.name, _results(detail), operands)
                return Operand(VOID, 1, "")
            case Op.EXTRACT:
                return self.results[source.args[0]][int(detail)]
            case Op.CALL_ADDRESS:  # As if variadic, which suits both kinds of C function.
                target = out.pointer(operands[0]).name
                return out.value(I64, 1, f"call i64 (...) {target}({listed(operands[1:])})")
            case Op.ASSEMBLY:
                return out.assembly(source.type, *detail, *operands)
            case Op.JUMP:
                out.jump(self.labels[source.blocks[0]])
            case Op.BRANCH:
                taken, otherwise = source.blocks
                out.branch(operands[0], self.labels[taken], self.labels[otherwise])
            case Op.RETURN:
                out.give_back(operands)
            case _:
                return ARITHMETIC[source.op](out, source, operands)
        return None

    def _symbol(self, symbol: Symbol) -> Operand:
        if symbol.space is not Space.LOCAL:
            return Operand(POINTER, 1, f'@"{symbol.name}"')
        memory = self.out.slot(I8, symbol.size, symbol.align)
        fill = constant(I8, 0), constant(I64, symbol.size), constant(I1, 0)
        self.out.call("llvm.memset.p0.i64", VOID, 1, memory, *fill)
        return memory
