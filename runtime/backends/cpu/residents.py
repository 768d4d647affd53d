"""The memory and the stacks that a block runs in, and what its kernel may call."""

from runtime import libc
from runtime.backends.cpu.executor import (
    MAX_RESIDENTS,
    Executor,
    abandon,
    device_of,
    executor_of,
    switch,
)
from runtime.backends.cpu.grid import (
    HALF_WARP,
    SCRATCH_BYTES,
    SERVICE_OPERANDS,
    Device,
    Grid,
    padded_width,
)
from runtime.backends.cpu.strands import meet, pause, split
from runtime.backends.cpu.warp import (
    ARENA_MARGIN,
    MAX_WARPS,
    SHARED_SLACK,
    Block,
    ImageHeader,
    Warp,
)
from runtime.concurrency import nanoseconds
from runtime.kernel_record import LANES, MAX_LOCAL_BYTES, Fault
from runtime.native import (
    address,
    call,
    i32,
    inline,
    native,
    offset,
    sizeof,
    u32,
    u64,
)

_READ_WRITE = libc.PROT_READ | libc.PROT_WRITE

# Shared and local addresses are signed 32-bit offsets and go unchecked, so no wild one may leave
# the scratch range: it has 2 GB to spare on both sides.
_WINDOW_BYTES = 1 << 30
_FIRST_WINDOW = (SCRATCH_BYTES - MAX_RESIDENTS * _WINDOW_BYTES) // 2
_SHARED_BYTES = 256 << 10
_TOUCHED_BYTES = 3 * libc.PAGE
_LOCAL_START = 256 << 20

_STACK_BYTES = 16 << 20
_STACK_RESERVE = 2 << 20
"""What a recursive function leaves for its own frame, for its callees and for signal handlers."""
_STACK_SKEW = libc.PAGE + 11 * 64
"""Without it, the tops of all stacks would compete for the same few cache lines."""


@native
def new_stack(number: int) -> int:
    """The top of a stack above a guard page, or 0."""
    bottom = libc.mmap(0, _STACK_BYTES, _READ_WRITE, libc.MAP_RESERVE, -1, 0)
    if bottom == libc.MAP_FAILED or libc.mprotect(bottom, libc.PAGE, 0):
        return 0
    return bottom + _STACK_BYTES - number * _STACK_SKEW


@native
def _new_block(executor: Executor, slot: int) -> Block:
    block = Block.at(libc.calloc(1, sizeof(Block)))
    shared = executor.scratch + _FIRST_WINDOW + slot * _WINDOW_BYTES
    local_bytes = MAX_WARPS * LANES * MAX_LOCAL_BYTES
    if (
        not address(block)
        or libc.mprotect(shared - SHARED_SLACK, _SHARED_BYTES + 2 * SHARED_SLACK, _READ_WRITE)
        or libc.mprotect(
            shared + _LOCAL_START - SHARED_SLACK, local_bytes + 2 * SHARED_SLACK, _READ_WRITE
        )
    ):
        abandon(executor, Fault.OUT_OF_MEMORY, 0)
    # A lane that is masked off is slow, though harmless, on a page that was never touched.
    libc.memset(shared - libc.PAGE, 0, _TOUCHED_BYTES)
    block.executor, block.processor, block.shared = address(executor), executor.index, shared
    block.ring.next = block.ring.previous = address(block.ring)
    support = block.support
    support.fault, support.check_store = address(_fault), address(_check_store)
    support.serve, support.clock = address(_serve), address(_clock)
    support.split, support.pause, support.meet = address(split), address(pause), address(meet)
    for index in range(MAX_WARPS):
        warp = block.warps[index]
        warp.first.warp, warp.block, warp.index = address(warp), address(block), index
    return block


@inline
def _place_half(warp: Warp, half: u32, first: u32, width: u32) -> u32:
    """Note where half a warp starts, in rows of that width. Gives its lanes that are threads."""
    size = Block.at(warp.block).launch.block_size
    position = first + half * HALF_WARP
    column, row = position % width, position // width
    warp.thread[3 * half], warp.thread[3 * half + 1] = column, row % size[1]
    warp.thread[3 * half + 2] = row // size[1]
    if row >= size[1] * size[2]:
        return 0
    left = size[0] - column if width != size[0] else width * size[1] * size[2] - position
    return (u32(1) << min(HALF_WARP, left)) - 1 << half * HALF_WARP


@native
def prepare_resident(executor: Executor, slot: int) -> Block:
    """The block record in that slot, ready for any block of the executor's grid."""
    if not executor.residents[slot]:
        executor.residents[slot] = address(_new_block(executor, slot))
    block, grid = Block.at(executor.residents[slot]), Grid.at(executor.grid)
    libc.memcpy(block.launch, grid, offset(Grid, "fault"))
    libc.memcpy(block.device, executor.device, sizeof(Device))
    block.store_limit = block.device.arena_bytes - ARENA_MARGIN
    header = ImageHeader.at(grid.image)
    width = padded_width(grid.block_size[0]) if header.padded else grid.block_size[0]
    for first in range(0, width * grid.block_size[1] * grid.block_size[2], LANES):
        warp = block.warps[first // LANES]
        warp.lanes = _place_half(warp, 0, first, width) | _place_half(warp, 1, first, width)
        warp.local = block.shared + _LOCAL_START
        top = executor.driver_top
        if header.suspends:
            warp.local += first * header.local_bytes
            top = warp.stack_top = warp.stack_top if warp.stack_top else new_stack(warp.index)
            if not top:
                abandon(executor, Fault.OUT_OF_MEMORY, 0)
        warp.stack_limit = top - _STACK_BYTES + _STACK_RESERVE
        block.warps_end = address(warp) + sizeof(Warp)
    return block


@native
def _fault(warp: Warp, fault: i32) -> None:
    abandon(executor_of(warp), fault, 0)


@native
def _check_store(warp: Warp, where: u64, size: int) -> None:
    """Returns only if the store is allowed."""
    executor = executor_of(warp)
    device = device_of(executor)
    inside = where - device.arena <= device.arena_bytes - size
    if not inside and not call(device.may_store, where, size) & 0xFF:
        abandon(executor, Fault.ILLEGAL_ADDRESS, where)
    if where & size - 1:
        abandon(executor, Fault.MISALIGNED_ADDRESS, where)


@native
def _serve(warp: Warp, service: int, lane: u32) -> int:
    """Have the thread's own stack ask the runtime, whose interpreter must not run on ours."""
    executor, block = executor_of(warp), Block.at(warp.block)
    request = executor.request
    libc.memcpy(request.operands, warp.operands, SERVICE_OPERANDS * sizeof(int))
    position = warp.index * LANES + lane
    for axis in range(3):
        request.block[axis] = block.index[axis]
        request.thread[axis] = position % block.launch.block_size[axis]
        position //= block.launch.block_size[axis]
    executor.service, executor.block = service, 0
    switch(executor.asking, executor.caller)
    executor.block = address(block)
    return executor.answer


@native
def _clock(warp: Warp) -> int:
    return nanoseconds()
