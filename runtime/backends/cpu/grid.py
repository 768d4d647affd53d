"""One launch on the CPU, as the runtime describes it to the threads that execute it."""

from typing import Annotated

from runtime.native import Array, Record, i32, inline, native, offset, record, sizeof, u32

# A kernel is compiled once for each way in which its blocks fall into warps. Layouts 0 to 4 are
# tiles: a warp is whole rows of 2**layout threads.
ROWS = 5
"""A warp is 32 neighbours in one row. Nearly every launch is, so it is compiled ahead of time."""
LINE = 6
"""The block is one row, and its last warp is not full."""
ANY_SHAPE = 7
PADDED = 8
"""Rows are padded to a multiple of `HALF_WARP`, if the kernel cannot tell. Else `ANY_SHAPE`."""
LAYOUTS = 9
HALF_WARP = 16

SERVICE_OPERANDS = 5
MAX_PARTS = 16
PART_STRIDE = 8
"""Keeps the parts' counters on cache lines of their own."""
SCRATCH_BYTES = 64 << 30
"""Address space that each executor needs inside the arena, for shared and local memory."""


@inline
def padded_width(x: u32) -> u32:
    return x + HALF_WARP - 1 & -HALF_WARP


@native
def warp_layout(x: u32, y: u32, z: u32) -> int:
    if x % 32 == 0:
        return ROWS
    if 32 % x == 0 and x * y % 32 == 0:
        return (x - 1).bit_count()
    if y * z == 1:
        return LINE
    return PADDED if x >= HALF_WARP // 4 and padded_width(x) * y * z <= 1024 else ANY_SHAPE


@record
class Device(Record):
    """What all launches on a device share."""

    arena: int
    """Kernels may store anywhere in the arena. Its unused pages must fault."""
    arena_bytes: int
    may_store: int
    """`bool (address, size)`, asked about stores outside the arena. Must not need the GIL."""
    service: int
    """`int (grid, service, operands)`, called on the worker's own stack; see `ServiceCall`."""
    executors: int
    """How many threads may execute one grid."""


@record
class ServiceCall(Record):
    """The operands of a `kernel_record.Service`, and the thread that asks."""

    operands: Annotated[Array[int], SERVICE_OPERANDS]
    block: Annotated[Array[u32], 3]
    thread: Annotated[Array[u32], 3]


@record
class Grid(Record):
    image: int
    """Where `CompiledKernel.binary` is mapped: page-aligned, readable and executable."""
    variables: int
    """The table of addresses that `CompiledKernel.variables` asks for."""
    parameters: int
    """The parameter buffer, aligned to 64 bytes."""
    workspace: int
    """Zeroed device memory for `grid.sync()`, or 0 unless the launch is cooperative."""
    grid_size: Annotated[Array[u32], 3]
    block_size: Annotated[Array[u32], 3]
    dynamic_shared_bytes: u32
    # The executors write the rest, which must start as zeros.
    fault: i32
    """The first `kernel_record.Fault`."""
    fault_address: int
    fault_block: Annotated[Array[u32], 3]
    claimed: Annotated[Array[int], MAX_PARTS * PART_STRIDE]
    """How many blocks have been taken of each part. Only `used_bytes` of a grid need zeroing."""


@inline
def block_count(grid: Grid) -> int:
    return int(grid.grid_size[0]) * grid.grid_size[1] * grid.grid_size[2]


@inline
def used_bytes(executors: int) -> int:
    return offset(Grid, "claimed") + min(executors, MAX_PARTS) * PART_STRIDE * sizeof(int)
