"""Appends instructions to a function, inferring types from the opcode table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from translator.ir.attributes import Access, Symbol
from translator.ir.nodes import Block, Constant, Function, Instruction, Value, Variable
from translator.ir.opcodes import Effect, Op
from translator.ir.types import F32, F64, I1, I16, I32, I64, VOID, Type

Operand = Value | int | float
"""A plain number becomes a constant of the type that the opcode's signature implies."""

NAMED_TYPES = {kind.name: kind for kind in (VOID, I1, I16, I32, I64, F32, F64)}


class Builder:
    def __init__(self, function: Function, block: Block | None = None) -> None:
        self.function = function
        self.block = block or self.new_block()
        self.line = 0

    def new_block(self) -> Block:
        block = Block()
        self.function.blocks.append(block)
        return block

    @property
    def ended(self) -> bool:
        """Whether the current block already has its terminator."""
        done = self.block.instructions
        return bool(done) and done[-1].op.effect is Effect.ENDS_BLOCK

    def emit(
        self,
        op: Op,
        *operands: Operand,
        type: Type | None = None,
        attr: Any = None,
        blocks: Sequence[Block] = (),
    ) -> Instruction:
        """`type` is needed only where the signature leaves the result free."""
        shared = None
        for slot, operand in zip(op.operands, operands, strict=False):
            if len(slot) == 1 and not isinstance(operand, int | float):
                shared = operand.type
                break
        args: list[Value] = []
        for index, operand in enumerate(operands):
            if isinstance(operand, int | float):
                slot = op.operands[min(index, len(op.operands) - 1)]
                operand = Constant.of(NAMED_TYPES.get(slot) or shared or type or I64, operand)
            args.append(operand)
        result = NAMED_TYPES.get(op.result) or type or shared
        assert result is not None, f"{op.name} needs a result type"
        instruction = Instruction(op, result, args, attr, blocks, self.line)
        self.block.instructions.append(instruction)
        return instruction

    def bitcast(self, value: Value, type: Type) -> Value:
        if value.type is type:
            return value
        if isinstance(value, Constant):
            return Constant(type, value.bits)
        return self.emit(Op.BITCAST, value, type=type)

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        """Truncate or extend an integer."""
        if value.type is type:
            return value
        if isinstance(value, Constant):
            return Constant(type, value.signed if signed else value.bits)
        op = Op.TRUNC if type.bits < value.type.bits else Op.SEXT if signed else Op.ZEXT
        return self.emit(op, value, type=type)

    def invert(self, value: Value) -> Value:
        return self.emit(Op.XOR, value, -1)

    def get(self, variable: Variable) -> Value:
        return self.emit(Op.GET, type=variable.type, attr=variable)

    def set(self, variable: Variable, value: Value) -> None:
        self.emit(Op.SET, value, attr=variable)

    def address(self, symbol: Symbol) -> Value:
        return self.emit(Op.ADDRESS, type=symbol.space.address_type, attr=symbol)

    def load(self, address: Value, type: Type, access: Access, length: int = 1) -> list[Value]:
        if length == 1:
            return [self.emit(Op.LOAD, address, type=type, attr=access)]
        vector = self.emit(
            Op.LOAD_VECTOR, address, attr=access._replace(element=type, length=length)
        )
        return self._results(vector, [type] * length)

    def call(self, callee: Function, *arguments: Value) -> list[Value]:
        return self._results(self.emit(Op.CALL, *arguments, attr=callee), callee.results)

    def _results(self, source: Instruction, types: Sequence[Type]) -> list[Value]:
        return [self.emit(Op.EXTRACT, source, type=t, attr=i) for i, t in enumerate(types)]

    def jump(self, target: Block) -> None:
        self.emit(Op.JUMP, blocks=[target])

    def branch(self, condition: Value, taken: Block, otherwise: Block) -> None:
        self.emit(Op.BRANCH, condition, blocks=[taken, otherwise])

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """What is built inside runs only if `condition` holds."""
        body, after = self.new_block(), self.new_block()
        self.branch(condition, body, after)
        self.block = body
        yield
        if not self.ended:
            self.jump(after)
        self.block = after
