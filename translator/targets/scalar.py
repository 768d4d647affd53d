"""A function of the IR as LLVM text for one thread: what the host and all GPUs have in common."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from translator.ir import VOID, Constant, Function, Instruction, Op, Value, Variable
from translator.ir.editing import demote_phis
from translator.ir.flow import reverse_postorder
from translator.targets.writer import Kind, Operand, ScalarWriter, constant

Out = TypeVar("Out", bound=ScalarWriter)


def results_of(function: Function) -> list[Kind]:
    return [(type, 1) for type in function.results]


class ScalarEmitter(ABC, Generic[Out]):
    def __init__(self, function: Function, out: Out) -> None:
        self.function, self.out = function, out
        self.parameters = [
            Operand(p.type, 1, "%" + out.fresh("parameter")) for p in function.parameters
        ]
        self.values: dict[Value, Operand] = dict(
            zip(function.parameters, self.parameters, strict=True)
        )
        self.results: dict[Value, list[Operand]] = {}
        """Of calls and vector loads."""
        self._slots: dict[Variable, Operand] = {}
        self._labels = {block: out.fresh("block") for block in reverse_postorder(function)}

    @abstractmethod
    def instruction(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        """Anything but control flow and variables."""

    def operand(self, value: Value) -> Operand:
        return constant(value.type, value.bits) if type(value) is Constant else self.values[value]

    def emit_body(self) -> None:
        for block in self._labels:
            demote_phis(self.function, block)  # LLVM rebuilds them.
        self.out.jump(self._labels[self.function.blocks[0]])
        for block, label in self._labels.items():
            self.out.start(label)
            for source in block.instructions:
                result = self._emit(source, [self.operand(value) for value in source.args])
                self.values[source] = result or Operand(VOID, 1, "")

    def _slot(self, variable: Variable) -> Operand:
        if variable not in self._slots:
            self._slots[variable] = self.out.slot(variable.type)
        return self._slots[variable]

    def _emit(self, source: Instruction, operands: list[Operand]) -> Operand | None:
        out = self.out
        match source.op:
            case Op.GET:
                return out.load(self._slot(source.attr), source.type)
            case Op.SET:
                out.store(self._slot(source.attr), operands[0])
            case Op.EXTRACT:
                return self.results[source.args[0]][int(source.attr)]
            case Op.JUMP:
                out.jump(self._labels[source.blocks[0]])
            case Op.BRANCH:
                taken, otherwise = source.blocks
                out.branch(operands[0], self._labels[taken], self._labels[otherwise])
            case Op.RETURN | Op.EXIT:
                out.give_back(operands)
            case _:
                return self.instruction(source, operands)
        return None
