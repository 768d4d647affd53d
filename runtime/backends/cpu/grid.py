"""One launch on the CPU, as the runtime describes it to the threads that execute it."""

from typing import Annotated

from runtime.native import Array, Record, i32, inline, native, offset, record, sizeof, u32

# A kernel is compiled once for each kind of block that it is launched with.
TILES = 0
"""This and the next five: rows of 1, 2, 4 ... 32 threads, and each plane a multiple of 64."""
NARROW = 6
"""This and the next five: any other block with such rows."""
LONG_ROWS = 12
"""Rows are a multiple of 64."""
ROWS = 13
"""Rows are a multiple of 32."""
LINE = 14
"""The block is one row, and its last warp is not full."""
PADDED = 15
"""Rows are padded to a multiple of `HALF_WARP`, if the kernel cannot tell. Else `ANY_SHAPE`."""
ANY_SHAPE = 16
CHECKED = 17
"""Any block, with every access checked."""
HALF_WARP = 16

GRANULE = 16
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
    if 32 % x == 0:
        return (x - 1).bit_count() + (NARROW if x * y % 64 else TILES)
    if x % 32 == 0:
        return ROWS if x % 64 else LONG_ROWS
    if y * z == 1:
        return LINE
    return PADDED if x >= HALF_WARP // 4 and padded_width(x) * y * z <= 1024 else ANY_SHAPE


@record
class Device(Record):
    """What all launches on a device share."""

    arena: int
    """Kernels may store anywhere in the arena. Its unused pages must fault."""
    arena_bytes: int
    shadow: int
    """Of a `WatchedArena`, or 0."""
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
class Place(Record):
    """Where a launch failed."""

    address: int
    block: Annotated[Array[u32], 3]
    thread: Annotated[Array[u32], 3]
    line: u32
    """In the module's PTX."""
    is_exact: bool
    """If not, the thread and the line are unknown."""
    # Only `--check-memory` knows the rest.
    writes: bool
    size: u32
    shared_bytes: u32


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
    number: int
    """No other launch has the same."""
    grid_size: Annotated[Array[u32], 3]
    block_size: Annotated[Array[u32], 3]
    dynamic_shared_bytes: u32
    # The executors write the rest, which must start as zeros.
    fault: i32
    """The first `kernel_record.Fault`."""
    place: Place
    claimed: Annotated[Array[int], MAX_PARTS * PART_STRIDE]
    """How many blocks have been taken of each part. Only `used_bytes` of a grid need zeroing."""


@inline
def used_bytes(executors: int) -> int:
    return offset(Grid, "claimed") + min(executors, MAX_PARTS) * PART_STRIDE * sizeof(int)
