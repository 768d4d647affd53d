"""The memory and the stacks that a block runs in, and what its kernel may call."""

from runtime import libc
from runtime.backends.cpu.checks import check_accesses, check_store, fault
from runtime.backends.cpu.executor import (
    MAX_RESIDENTS,
    Executor,
    abandon,
    executor_of,
    switch,
)
from runtime.backends.cpu.grid import (
    SCRATCH_BYTES,
    SERVICE_OPERANDS,
    Device,
    Grid,
    Place,
    padded_width,
)
from runtime.backends.cpu.places import exchange_axes, find_thread
from runtime.backends.cpu.strands import give_way, meet, pause, split
from runtime.backends.cpu.warp import (
    MAX_THREADS,
    MAX_WARPS,
    SECTION,
    SHARED_SLACK,
    Block,
    ImageHeader,
    Warp,
)
from runtime.concurrency import nanoseconds
from runtime.kernel_record import MAX_LOCAL_BYTES, Fault
from runtime.native import (
    address,
    inline,
    local,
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
    local_bytes = MAX_THREADS * MAX_LOCAL_BYTES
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
    support.fault, support.check_store = address(fault), address(check_store)
    support.check_accesses = address(check_accesses)
    support.serve, support.clock = address(_serve), address(_clock)
    support.split, support.pause, support.meet = address(split), address(pause), address(meet)
    support.give_way = address(give_way)
    for index in range(MAX_WARPS):
        warp = block.warps[index]
        warp.first.warp, warp.block, warp.index = address(warp), address(block), index
    return block


@inline
def _form_warps(block: Block, header: ImageHeader) -> int:
    """Deal the block's threads out to warps. Gives how many that makes."""
    size = block.launch.block_size
    pitch = padded_width(size[0]) if header.padded else size[0]
    threads = int(pitch) * size[1] * size[2]
    if header.abreast or not header.width:
        return 1
    count = (threads + header.width - 1) // header.width
    x, y, z = u32(0), u32(0), u32(0)
    for index in range(count):
        warp = block.warps[index]
        warp.lanes = 0
        for lane in range(0, header.width, SECTION):
            at = lane // SECTION * 3
            warp.thread[at], warp.thread[at + 1], warp.thread[at + 2] = x, y, z
            left = min(threads, int(size[0]) - x) if header.padded else threads
            warp.lanes |= (u64(1) << max(0, min(SECTION, left))) - 1 << lane
            threads, x = threads - SECTION, x + SECTION
            while x >= pitch:
                x, y = x - pitch, y + 1
                if y == size[1]:
                    y, z = 0, z + 1
    return count


@native
def prepare_resident(executor: Executor, slot: int) -> Block:
    """The block record in that slot, ready for any block of the executor's grid."""
    if not executor.residents[slot]:
        executor.residents[slot] = address(_new_block(executor, slot))
    block, grid = Block.at(executor.residents[slot]), Grid.at(executor.grid)
    libc.memcpy(block.launch, grid, offset(Grid, "fault"))
    libc.memcpy(block.device, executor.device, sizeof(Device))
    block.suspect.is_exact, block.grid_threads = False, 1
    for axis in range(3):
        block.grid_threads *= int(grid.grid_size[axis]) * grid.block_size[axis]
    header = ImageHeader.at(grid.image)
    if header.transposed:
        exchange_axes(address(block.launch.grid_size))
        exchange_axes(address(block.launch.block_size))
    for index in range(_form_warps(block, header)):
        warp = block.warps[index]
        warp.local = block.shared + _LOCAL_START
        top = executor.driver_top
        if header.suspends:
            warp.local += index * header.width * header.local_bytes
            top = warp.stack_top = warp.stack_top if warp.stack_top else new_stack(warp.index)
            if not top:
                abandon(executor, Fault.OUT_OF_MEMORY, 0)
        warp.stack_limit = top - _STACK_BYTES + _STACK_RESERVE
        block.warps_end = address(warp) + sizeof(Warp)
    return block


@native
def _serve(warp: Warp, service: int, lane: u32) -> int:
    """Have the thread's own stack ask the runtime, whose interpreter must not run on ours."""
    executor, block = executor_of(warp), Block.at(warp.block)
    request = executor.request
    libc.memcpy(request.operands, warp.operands, SERVICE_OPERANDS * sizeof(int))
    place = local(Place)
    find_thread(warp, lane, place)
    for axis in range(3):
        request.block[axis], request.thread[axis] = place.block[axis], place.thread[axis]
    executor.service, executor.block = service, 0
    switch(executor.asking, executor.caller)
    executor.block = address(block)
    return executor.answer


@native
def _clock(warp: Warp) -> int:
    return nanoseconds()
