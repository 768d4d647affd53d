"""What one kind of GPU adds to the shared lowering: its names, and its own instructions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from runtime.kernel_record import LANES, KernelRecord
from translator.ir import I32, I64, Access, Instruction, Op, Scope, Space, Special, Type
from translator.lower.fragments import Product
from translator.lower.terms import Code, Term
from translator.targets import atomics
from translator.targets.products import Body
from translator.targets.writer import POINTERS, Module, Operand, Writer

if TYPE_CHECKING:
    from translator.targets.machine import Machine


def most_threads(record: KernelRecord) -> int:
    return prod(record.required_block or [record.max_threads]) or 1024


def native(
    code: Code, emit: Callable[..., list[Operand]], operands: list[Term], results: list[Type]
) -> list[Term]:
    """One of the target's own instructions. `emit` takes a `Writer`, and then the operands."""
    instruction = code.op(Op.NATIVE, *operands, attr=Native(emit))
    return [code.op(Op.EXTRACT, instruction, type=type, attr=i) for i, type in enumerate(results)]


class Native(NamedTuple):
    emit: Callable[..., list[Operand]]
    name: str = "llvm"


class Hardware(ABC):
    """What the passes need to know."""

    barriers_need_all: ClassVar[bool] = False
    """Whether all threads of a block must come to one same barrier, none having exited."""
    shuffles_in_functions: ClassVar[bool] = True
    wave = LANES
    """The lanes that the hardware runs as one."""

    @abstractmethod
    def is_native(self, instruction: Instruction) -> bool: ...

    def native_product(self, product: Product) -> Body | None:
        return None


class Dialect(Hardware):
    """How LLVM speaks of it."""

    spaces: ClassVar[Mapping[Space, int]]
    """LLVM's number for each address space."""
    scopes: ClassVar[Mapping[Scope, str]]
    stack: ClassVar[int]
    """The address space in which LLVM makes stack slots."""

    @abstractmethod
    def machine(self) -> "Machine": ...

    @abstractmethod
    def binary(self, llvm: str) -> bytes: ...

    @abstractmethod
    def declare(self, module: Module) -> None:
        """Add what a module needs beside its functions."""

    @abstractmethod
    def kernel_header(self, record: KernelRecord, argument_bytes: int) -> str:
        """Up to the attributes. The one parameter is named `%arguments`."""

    @abstractmethod
    def special(self, out: Writer, which: Special) -> Operand:
        """The hardware's thread and block indexes, and the lane."""

    @abstractmethod
    def instruction(
        self, out: Writer, source: Instruction, operands: Sequence[Operand]
    ) -> Operand | None:
        """Barriers, warp operations and sleep; any arithmetic that it has a better form for.

        None leaves the instruction to the shared emitter.
        """

    @abstractmethod
    def shared_pointer(self, out: Writer, offset: Operand) -> Operand: ...

    def local_pointer(self, out: Writer, offset: Operand) -> Operand:
        return out.cast("inttoptr", offset, POINTERS[self.spaces[Space.LOCAL]])

    def local_offset(self, out: Writer, pointer: Operand) -> Operand:
        local = out.cast("addrspacecast", pointer, POINTERS[self.spaces[Space.LOCAL]])
        return out.cast("ptrtoint", local, I32)

    @abstractmethod
    def in_space(self, out: Writer, generic: Operand, space: Space) -> Operand:
        """Whether a generic pointer is into shared or local memory."""

    def modify(self, out: Writer, pointer: Operand, value: Operand, access: Access) -> Operand:
        return atomics.modify(out, pointer, value, access)

    def to_generic(self, out: Writer, pointer: Operand) -> Operand:
        generic = out.cast("addrspacecast", pointer, POINTERS[self.spaces[Space.GENERIC]])
        return out.cast("ptrtoint", generic, I64)
