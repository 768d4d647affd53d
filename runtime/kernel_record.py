"""What the translator tells the runtime about modules and kernels. Plain data only."""

from enum import IntEnum
from typing import NamedTuple

LANES = 32
"""The threads of a warp, on every device."""
MAX_LOCAL_BYTES = 512 << 10


class Service(IntEnum):
    """What a kernel can ask of the runtime. Operands are those of the device function."""

    PRINTF = 1
    ASSERT_FAIL = 2
    """Prints the message. The kernel then ends with `Fault.ASSERT`."""
    MALLOC = 3
    FREE = 4


class Fault(IntEnum):
    """Why a launch ended early."""

    ILLEGAL_ADDRESS = 1
    MISALIGNED_ADDRESS = 2
    TRAP = 3
    ASSERT = 4
    STACK_OVERFLOW = 5
    BAD_CALL = 6
    """A call through a pointer that is no function of that signature."""
    OUT_OF_MEMORY = 7
    UNTRANSLATED_CALL = 8
    """A call through a pointer to a function that was refused. The fault has the refused line."""
    # Only `--check-memory` finds these, and they come last.
    OUTSIDE_ALLOCATION = 9
    OUTSIDE_SHARED = 10


class Relocation(NamedTuple):
    """Eight bytes of an initial value that hold another variable's address."""

    offset: int
    variable: str
    addend: int


class VariableRecord(NamedTuple):
    """A `.global` or `.const` variable, which the runtime allocates once for each context."""

    name: str
    size: int
    align: int
    constant: bool
    managed: bool
    initial: bytes
    """The first bytes of its value; the rest are zero."""
    relocations: tuple[Relocation, ...]


class Parameter(NamedTuple):
    offset: int
    size: int


class KernelRecord(NamedTuple):
    """What is known of a kernel without parsing its body."""

    name: str
    parameters: tuple[Parameter, ...]
    max_threads: int
    """From `.maxntid`, or 0."""
    required_block: tuple[int, int, int] | None


class ModuleRecord(NamedTuple):
    ptx_version: tuple[int, int]
    target: int
    """The number in `.target sm_NN`."""
    variables: tuple[VariableRecord, ...]
    kernels: tuple[KernelRecord, ...]


class CompiledKernel(NamedTuple):
    """One kernel, translated for one target and variant."""

    binary: bytes
    variables: tuple[str, ...]
    """The module variables whose addresses the kernel expects in a table, in this order."""
    shared_bytes: int
    """Static shared memory."""
    local_bytes: int
    services: tuple[int, ...] = ()
    """On a GPU, the `Service`s that it may ask for."""
    whole_warps: bool = True
    """If not, it cannot tell which threads share a warp, and the hardware groups them freely."""
    in_one_row: bool = False
    """Whether it is launched with all of a block's threads along x, whatever the block's shape."""
    doubles: bool = False
    """On a GPU, whether it computes with f64."""
    flushes: bool = False
    """On a GPU, whether it leaves it to the processor to flush f32 subnormals."""
    traps: bool = False
    """On a GPU, whether a thread can end in a `Fault`."""
