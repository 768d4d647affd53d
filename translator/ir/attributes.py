"""The compile-time details that instructions carry beside their operands."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from translator.ir.types import I32, I64, Type


class Space(StrEnum):
    """Global and constant addresses are generic ones already; the others are 32-bit offsets."""

    GENERIC = auto()
    GLOBAL = auto()
    CONSTANT = auto()
    SHARED = auto()
    LOCAL = auto()
    PARAM = auto()
    """The kernel's parameter buffer. Parameters of other functions are IR values."""

    @property
    def address_type(self) -> Type:
        return I32 if self in (Space.SHARED, Space.LOCAL, Space.PARAM) else I64


class Order(StrEnum):
    """Any order but `PLAIN` means that the access is really made, each time that it runs."""

    PLAIN = auto()
    RELAXED = auto()
    ACQUIRE = auto()
    RELEASE = auto()
    ACQ_REL = auto()
    SEQ_CST = auto()


class Scope(StrEnum):
    BLOCK = auto()
    DEVICE = auto()
    SYSTEM = auto()


class AtomicKind(StrEnum):
    """Named as LLVM's `atomicrmw` names them."""

    XCHG = auto()
    ADD = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    MIN = auto()
    MAX = auto()
    UMIN = auto()
    UMAX = auto()
    FADD = auto()
    UINC_WRAP = auto()
    UDEC_WRAP = auto()


class Access(NamedTuple):
    """How memory is touched. The address must be a multiple of the whole access's size."""

    space: Space
    order: Order = Order.PLAIN
    scope: Scope = Scope.SYSTEM
    kind: AtomicKind | None = None
    element: Type | None = None
    """The type of each value that `LOAD_VECTOR` gives."""
    length: int = 1
    """How many values `LOAD_VECTOR` gives."""
    constant: bool = False
    """Nothing writes the memory while the kernel runs."""


class Rounding(StrEnum):
    NEAREST = auto()
    ZERO = auto()
    DOWN = auto()
    UP = auto()


class FloatMode(NamedTuple):
    """An instruction without a mode (`None`) rounds to nearest and keeps subnormals."""

    rounding: Rounding = Rounding.NEAREST
    flush: bool = False
    """PTX's `.ftz`: subnormal f32 operands and results count as zeros of their sign."""


class Special(StrEnum):
    """What a thread can ask about its launch. All are i32 except where noted."""

    THREAD_X = auto()
    THREAD_Y = auto()
    THREAD_Z = auto()
    BLOCK_X = auto()
    BLOCK_Y = auto()
    BLOCK_Z = auto()
    BLOCK_SIZE_X = auto()
    BLOCK_SIZE_Y = auto()
    BLOCK_SIZE_Z = auto()
    GRID_SIZE_X = auto()
    GRID_SIZE_Y = auto()
    GRID_SIZE_Z = auto()
    LANE = auto()
    WARP = auto()
    PROCESSOR = auto()
    PROCESSOR_COUNT = auto()
    DYNAMIC_SHARED_BYTES = auto()
    GRID_WORKSPACE = auto()
    """i64: the words that `grid.sync()` counts in, or 0 unless the launch is cooperative."""
    GRID_ID = auto()
    """i64: a number that no other launch in the context has."""


@dataclass(eq=False, slots=True)
class Symbol:
    """A named piece of memory. A local one belongs to the frame of the function that names it."""

    name: str
    space: Space
    size: int
    align: int
    dynamic: bool = False
    """An `extern __shared__` array: it starts where the launch's dynamic shared memory does."""
    data: bytes | None = None
    """The contents of a constant in host code. The runtime fills a PTX module's variables."""
