"""What a kernel that was translated for a GPU and the host that launches it know of each other.

Each binary holds one kernel, named `ENTRY`. Its only argument is an array of bytes: a `Preamble`,
then the CUDA kernel's parameters. Dynamic shared memory is the launch's own.

In SPIR-V that array is padded to a multiple of `SPIRV_GRAIN`. A second argument is the block's
static and dynamic shared memory, as a local buffer of at least `SPIRV_GRAIN` bytes.
"""

from typing import Annotated

from runtime.native import Array, Record, i32, record, u32, u64

ENTRY = "kernel"
HEAP_CLASSES = 48
IN_PARTS = 1
"""A bit of a kernel's variant. Only such a kernel reads `Preamble.first_block`."""
RAGGED = 2
"""A bit of a SPIR-V kernel's variant: the block has several rows, which are not whole warps.

Sub-groups may end with each row. If the kernel could tell, it comes back as `in_one_row`.
"""
WIDE = 4
"""Another: `whole_warps` in any case, for a block that narrower sub-groups cannot hold."""
SPIRV_GRAIN = 16
SPIRV_INLINE_BYTES = 1024
"""A longer array stays in memory that the device can read, and the argument is its address."""
AMD_TARGETS = {
    **{f"gfx{number}": 32 for number in (*range(1030, 1037), *range(1100, 1104))},
    **{f"gfx{number}": 32 for number in (*range(1150, 1154), 1200, 1201)},
    **dict.fromkeys(("gfx90a", "gfx942", "gfx950"), 64),
}
"""With the lanes of their waves."""
NVIDIA_TARGETS = {
    75: 81,
    80: 81,
    86: 81,
    87: 81,
    89: 81,
    90: 81,
    100: 86,
    103: 88,
    120: 87,
    121: 88,
}
"""The number in `sm_NN`, with the PTX version that is written for it, times ten.

8.1 is the first in which a kernel's parameters may take more than 4 KB.
"""


@record
class Preamble(Record):
    """A multiple of 16 bytes, so that parameters keep their alignment."""

    variables: int
    """In device memory, the table of addresses that `CompiledKernel.variables` asks for."""
    mailbox: int
    workspace: int
    """Zeroed device memory for `grid.sync()`, or 0 unless the launch is cooperative."""
    block_size: Annotated[Array[u32], 3]
    first_block: u32
    """Added to the x index of each block, so that a huge grid can be launched in parts."""
    grid_size: Annotated[Array[u32], 3]
    dynamic_shared_bytes: u32
    processors: u32
    kernel: u32
    """The host's number for the kernel, by which a fault names it."""
    stop: int
    """In device memory, the `turn` of a launch that failed on this queue, or 0.

    It is itself 0 until the context has loaded a kernel that can fail.
    """
    turn: int
    """The host's number for this launch."""


@record
class Mailbox(Record):
    """One for each context, in memory that the host can read without a copy.

    A GPU's own trap would end the process. So a failing thread sets `fault` and exits.
    """

    fault: i32
    """A `kernel_record.Fault`."""
    kernel: u32
    """From the `Preamble` of the kernel that failed."""
    written: u32
    """Bytes of messages that were offered. One that did not fit was dropped."""
    capacity: u32
    messages: int
    """Zeroed when `written` is reset."""
    heap: int
    """A `Heap` in device memory. The host makes one before the first kernel that needs it."""


@record
class Message(Record):
    """A `Service.PRINTF` or `Service.ASSERT_FAIL`, with its operands as the thread passed them.

    The arguments of a `printf` follow, laid out as in its second operand.
    """

    size: u32
    """With what follows. A multiple of 8."""
    service: u32
    block: Annotated[Array[u32], 3]
    thread: Annotated[Array[u32], 3]
    operands: Annotated[Array[int], 5]


@record
class Heap(Record):
    """For `malloc` in kernels. It starts as zeros but for `size`, and that many bytes follow."""

    size: u64
    used: u64
    free: Annotated[Array[u64], HEAP_CLASSES]
