"""Values, instructions, blocks, functions and kernels."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from runtime.kernel_record import KernelRecord
from translator.ir.opcodes import Op
from translator.ir.types import F32, Type


class Constant:
    """A bit pattern of some type. Equal constants compare equal."""

    __slots__ = ("bits", "type")

    def __init__(self, type: Type, bits: int) -> None:
        self.type = type
        self.bits = bits & type.mask

    @classmethod
    def of(cls, type: Type, number: int | float) -> Constant:
        """The constant whose value, not whose bits, is `number`."""
        if type.is_float:
            packed = struct.pack("<f" if type is F32 else "<d", number)
            return cls(type, int.from_bytes(packed, "little"))
        return cls(type, int(number))

    @property
    def signed(self) -> int:
        return self.type.signed(self.bits)

    @property
    def real(self) -> float:
        packed = self.bits.to_bytes(self.type.size, "little")
        return float(struct.unpack("<f" if self.type is F32 else "<d", packed)[0])

    def __eq__(self, other: object) -> bool:
        return type(other) is Constant and self.bits == other.bits and self.type is other.type

    def __hash__(self) -> int:
        return hash((self.bits, self.type))

    def __repr__(self) -> str:
        return f"{self.type} {self.real if self.type.is_float else self.signed}"


class Instruction:
    """An operation and the value that it gives. `line` is its place in the source, or 0."""

    __slots__ = ("args", "attr", "blocks", "line", "op", "type")

    def __init__(
        self,
        op: Op,
        type: Type,
        args: list[Value],
        attr: Any = None,
        blocks: Sequence[Block] = (),
        line: int = 0,
    ) -> None:
        self.op = op
        self.type = type
        self.args = args
        self.attr = attr
        self.blocks = blocks
        self.line = line


Value = Constant | Instruction


@dataclass(eq=False, slots=True)
class Variable:
    """A mutable register, before SSA form."""

    type: Type
    name: str = ""


@dataclass(eq=False, slots=True, repr=False)
class Block:
    """Phis first, one terminator last."""

    instructions: list[Instruction] = field(default_factory=list)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> Sequence[Block]:
        return self.instructions[-1].blocks

    def phis(self) -> Iterator[Instruction]:
        for instruction in self.instructions:
            if instruction.op is not Op.PHI:
                return
            yield instruction


class Function:
    """Execution starts at `blocks[0]`, to which nothing may jump."""

    def __init__(
        self, name: str, parameters: Sequence[Type] = (), results: Sequence[Type] = ()
    ) -> None:
        self.name = name
        self.parameters = [
            Instruction(Op.PARAMETER, type, [], index) for index, type in enumerate(parameters)
        ]
        self.results = tuple(results)
        self.blocks: list[Block] = []
        self.always_inline = False
        self.is_kept_apart = False
        """It is never inlined."""
        self.meaning: object = None
        """What it computes, if a target may have a better way: see `targets.products`."""

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def callees(self) -> list[Function]:
        """One entry a call."""
        return [i.attr for i in self.instructions() if i.op is Op.CALL]

    def reachable(self) -> list[Function]:
        """This function, then all that it can call."""
        found = {self: None}
        pending = [self]
        while pending:
            fresh = [f for f in dict.fromkeys(pending.pop().callees()) if f not in found]
            found.update(dict.fromkeys(fresh))
            pending += fresh
        return list(found)


@dataclass(eq=False)
class Kernel:
    """`entry` has no IR parameters: it loads the launch's from `Space.PARAM`.

    Passes change functions in place, so a kernel shares none with another.
    """

    record: KernelRecord
    entry: Function
    needs_subnormals: bool = True
    """If not, it gives the same results on a processor that flushes them all."""
