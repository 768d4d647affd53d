"""What a compiled kernel and the executor that runs it know of each other.

A kernel is one function, `entry(block, warp)`. It runs on a stack of the executor's making, and
suspends by switching stacks, so the register allocator alone decides what is kept meanwhile.
"""

from typing import Annotated

from runtime.backends.cpu.grid import SERVICE_OPERANDS, Device, Grid, Place
from runtime.kernel_record import LANES
from runtime.native import Array, Record, record, u32, u64

MAX_THREADS = 1024
MAX_WARPS = MAX_THREADS // LANES
WIDEST = 64
"""The lanes that a warp may have here, if its kernel cannot tell."""
SECTION = 8
"""A warp knows the thread index of each lane that is a multiple of this."""
SHARED_SLACK = 64 << 10
"""Readable bytes on both sides of shared and local memory, so that loads there need no mask."""
ARENA_MARGIN = 1 << 20
"""How far past one checked address the lanes of a store may reach."""

SWITCH = (
    "lea 1f(%rip), %rax; mov %rsp, (%rsi); mov %rbp, 8(%rsi); mov %rax, 16(%rsi);"
    "mov (%rdi), %rsp; mov 8(%rdi), %rbp; jmp *16(%rdi); 1:"
)
"""Saves a `Context` and resumes another, which gets its own address as result or as argument."""
SWITCH_CONSTRAINTS = "={rdi},{rsi},{rdi}," + ",".join(
    f"~{{{register}}}"
    for register in [
        *["rax", "rbx", "rcx", "rdx", "rsi", "memory", "flags"],
        *(f"r{number}" for number in range(8, 16)),
        *(f"xmm{number}" for number in range(32)),
        *(f"k{number}" for number in range(8)),
    ]
)


@record
class ImageHeader(Record):
    """The first bytes of a kernel's binary."""

    entry: u32
    local_bytes: u32
    shared_bytes: u32
    width: u32
    """The lanes of a warp. Host code, which is called once for each block, leaves it 0."""
    abreast: bool
    """Whether warps run on from block to block. One call then runs all rows of its `stretch`."""
    transposed: bool
    """Whether it is to be launched with x and y exchanged."""
    suspends: bool
    """If not, one call runs all of a block's warps, from the one that it is given."""
    waits: bool
    """Whether it may wait for another block."""
    padded: bool
    """Whether it takes rows as the layout `PADDED` has them."""
    flushes: bool
    """Whether it expects the processor to flush subnormals."""


HEADER_BYTES = 64


@record
class Context(Record):
    stack: int
    frame: int
    code: int


@record
class Strand(Record):
    """Lanes of a warp that run together. A warp is one strand until its lanes wait for each other.

    A block's strands form a ring with the block's own. To switch to the next is to wait at the
    barrier, since all others run before the ring comes round again.
    """

    context: Context
    next: int
    previous: int
    warp: int
    lanes: u64
    awaited: u32
    """The members of the warp operation that it waits in, or 0."""
    met: u32
    # The strands of a warp take turns on its stack. One whose turn it is not keeps a copy.
    parked: Context
    copy: int
    values: Annotated[Array[u32], LANES]


@record
class Warp(Record):
    first: Strand
    running: int
    """The strand that has the stack."""
    block: int
    index: u32
    lanes: u64
    thread: Annotated[Array[u32], 3 * WIDEST // SECTION]
    position: int
    """With blocks abreast: where in the stretch lane 0 is."""
    divided: u32
    """All ones once the warp has split."""
    local: int
    stack_top: int
    stack_limit: int
    operands: Annotated[Array[int], SERVICE_OPERANDS]
    exchange: Annotated[Array[u32], LANES]


@record
class Support(Record):
    """The executor's functions that kernels call. Each takes the `Warp` first."""

    fault: int
    check_store: int
    check_accesses: int
    serve: int
    clock: int
    split: int
    pause: int
    give_way: int
    meet: int


@record
class Block(Record):
    ring: Strand
    executor: int
    index: Annotated[Array[u32], 3]
    processor: u32
    shared: int
    warps_end: int
    stretch: Annotated[Array[int], 2]
    """With blocks abreast: the threads to run, counted along x through the whole grid."""
    grid_threads: int
    safe_start: int
    safe_bytes: int
    """The part of the arena that has taken stores before. One elsewhere goes lane by lane."""
    suspect: Place
    """The last thread that stored elsewhere."""
    counting: u32
    counted: u32
    """How many threads passed true to the last barrier."""
    resume: int
    stalled: bool
    pauses: u32
    launch: Grid
    device: Device
    support: Support
    warps: Annotated[Array[Warp], MAX_WARPS]
