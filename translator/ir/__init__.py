"""A small typed IR for one thread, defined by the opcode table in `opcodes`."""

from translator.ir.attributes import (
    Access,
    AtomicKind,
    FloatMode,
    Order,
    Rounding,
    Scope,
    Space,
    Special,
    Symbol,
)
from translator.ir.builder import Builder
from translator.ir.nodes import Block, Constant, Function, Instruction, Kernel, Value, Variable
from translator.ir.opcodes import Op
from translator.ir.types import F32, F64, I1, I8, I16, I32, I64, VOID, Type

__all__ = [
    "F32",
    "F64",
    "I1",
    "I8",
    "I16",
    "I32",
    "I64",
    "VOID",
    "Access",
    "AtomicKind",
    "Block",
    "Builder",
    "Constant",
    "FloatMode",
    "Function",
    "Instruction",
    "Kernel",
    "Op",
    "Order",
    "Rounding",
    "Scope",
    "Space",
    "Special",
    "Symbol",
    "Type",
    "Value",
    "Variable",
]
