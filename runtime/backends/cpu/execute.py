"""Runs the blocks of a grid on the calling thread, beside any others that do the same."""

from runtime import libc
from runtime.backends.cpu.executor import (
    MAX_RESIDENTS,
    Executor,
    abandon,
    aim,
    device_of,
    switch,
)
from runtime.backends.cpu.faults import catch_faults, release_faults
from runtime.backends.cpu.grid import MAX_PARTS, PART_STRIDE, Device, Grid
from runtime.backends.cpu.residents import new_stack, prepare_resident
from runtime.backends.cpu.strands import advance, discard_strands, entry_of, start_strands
from runtime.backends.cpu.warp import Block, Context, ImageHeader
from runtime.native import (
    Record,
    address,
    assembly,
    atomic_add,
    atomic_load,
    call,
    inline,
    local,
    native,
    offset,
    record,
    sizeof,
    static,
    u32,
)

_DEFAULT_FLOAT_CONTROL = 0x1F80
"""MXCSR: round to nearest, keep subnormals, trap on nothing. The application's may differ."""
_FLUSH_OPERANDS_AND_RESULTS = 0x8040
_CHUNKS_PER_EXECUTOR = 4
_STALLS_PER_ADMISSION = 1024
"""A block that waits this long may be waiting for one that nobody has started."""


@record
class _Word(Record):
    value: u32


_created = static(_Word, "executors_created")


@native
def new_executor(device: Device, scratch: int) -> int:
    """`scratch` is `SCRATCH_BYTES` of untouched arena. Gives 0 if memory is short."""
    executor = Executor.at(libc.calloc(1, sizeof(Executor)))
    if not address(executor):
        return 0
    executor.device, executor.scratch = address(device), scratch
    executor.index = atomic_add(_created.value, 1) % max(1, device.executors)
    executor.driver_top, executor.spare_top = new_stack(0), new_stack(0)
    return address(executor) if executor.driver_top and executor.spare_top else 0


@native
def execute(handle: int, grid: Grid) -> None:
    """Claim blocks until none is left, and return when those claimed have finished."""
    executor = Executor.at(handle)
    executor.grid, executor.parts_done = address(grid), 0
    executor.home = max(0, libc.sched_getcpu())
    _measure(executor, grid)
    if not _claim_chunk(executor):
        return
    catch_faults(executor)
    ours = _DEFAULT_FLOAT_CONTROL
    if ImageHeader.at(grid.image).flushes:
        ours |= _FLUSH_OPERANDS_AND_RESULTS
    theirs = _set_float_control(ours)
    aim(executor.driver, executor.driver_top, address(_drive))
    switch(executor.caller, executor.driver)
    while executor.service:
        service, executor.service = executor.service, 0
        _set_float_control(_DEFAULT_FLOAT_CONTROL)
        executor.answer = call(device_of(executor).service, grid, service, executor.request)
        _set_float_control(ours)
        switch(executor.caller, executor.asking)
    _set_float_control(theirs)
    executor.block = 0
    release_faults()
    for slot in range(executor.resident_count):
        discard_strands(Block.at(executor.residents[slot]))
    executor.resident_count = 0


@inline
def _measure(executor: Executor, grid: Grid) -> None:
    header, extent = ImageHeader.at(grid.image), executor.extent
    x = int(header.transposed)
    extent[0], extent[1], extent[2] = grid.grid_size[x], grid.grid_size[1 - x], grid.grid_size[2]
    executor.stretch = 0
    if header.abreast:
        executor.stretch = grid.block_size[x] + header.width - 1 & -header.width
        extent[0] = (extent[0] * grid.block_size[x] + executor.stretch - 1) // executor.stretch
    executor.block_count = extent[0] * extent[1] * extent[2]


@inline
def _set_float_control(control: u32) -> u32:
    """Gives the old one. Also clears the vector state that an abandoned kernel leaves."""
    old, new = local(_Word), local(_Word)
    new.value = control
    assembly("vzeroupper; stmxcsr ($0); ldmxcsr ($1)", "r,r,~{memory}", old, new)
    return old.value


@native
def _claim_chunk(executor: Executor) -> bool:
    """Take from this core's own part of the grid first: the last launch left its data here."""
    grid, executors = Grid.at(executor.grid), device_of(executor).executors
    total, waits = executor.block_count, ImageHeader.at(grid.image).waits
    # Blocks that wait go one by one in rising order, or they would wait for those not yet begun.
    parts = 1 if waits else min(executors, MAX_PARTS, total)
    shares = _CHUNKS_PER_EXECUTOR * (executors + parts - 1) // parts
    while executor.parts_done < parts and not atomic_load(grid.fault):
        part = (executor.home + executor.parts_done) % parts
        start, end = _part_start(total, parts, part), _part_start(total, parts, part + 1)
        remaining = end - start - atomic_load(grid.claimed[part * PART_STRIDE])
        count = 1 if waits else max(1, remaining // shares)  # Ever fewer, to finish together.
        first = (
            start + atomic_add(grid.claimed[part * PART_STRIDE], count) if remaining > 0 else end
        )
        if first < end:
            executor.next_block, executor.chunk_end = first, min(first + count, end)
            for axis in range(3):
                executor.position[axis] = first % executor.extent[axis]
                first //= executor.extent[axis]
            return True
        executor.parts_done += 1
    return False


@inline
def _part_start(total: int, parts: int, part: int) -> int:
    return total // parts * part + min(part, total % parts)


@inline
def _has_block(executor: Executor) -> bool:
    return executor.next_block < executor.chunk_end or _claim_chunk(executor)


@inline
def _take_block(executor: Executor, block: Block) -> None:
    position, size = executor.position, executor.extent
    block.index[0], block.index[1], block.index[2] = position[0], position[1], position[2]
    executor.next_block += 1
    if executor.stretch:
        threads = int(block.launch.grid_size[0]) * block.launch.block_size[0]
        block.stretch[0] = position[0] * executor.stretch
        block.stretch[1] = min(block.stretch[0] + executor.stretch, threads)
    position[0] += 1
    if position[0] == size[0]:
        position[0], position[1] = 0, position[1] + 1
        if position[1] == size[1]:
            position[1], position[2] = 0, position[2] + 1


@native
def _drive(driver: Context) -> None:
    executor = Executor.at(address(driver) - offset(Executor, "driver"))
    block = prepare_resident(executor, 0)
    executor.block = address(block)
    if ImageHeader.at(block.launch.image).suspends:
        _interleave(executor)
    else:
        entry = entry_of(block)
        while _has_block(executor):
            _take_block(executor, block)
            call(entry, block, block.warps)
    switch(executor.discarded, executor.caller)


@inline
def _interleave(executor: Executor) -> None:
    """One block at a time, and more only while all that we hold are waiting."""
    grid, residents = Grid.at(executor.grid), executor.residents
    executors = device_of(executor).executors
    share = (executor.block_count + executors - 1) // executors if grid.workspace else 1
    prepared, turn, stalls, wants_another = 1, 0, 0, True
    while True:
        count = executor.resident_count
        if wants_another and count < MAX_RESIDENTS and _has_block(executor):
            if count == prepared:
                prepare_resident(executor, count)
                prepared += 1
            _take_block(executor, Block.at(residents[count]))
            start_strands(Block.at(residents[count]))
            turn, count = count, count + 1
            executor.resident_count = count
        if count == 0:
            return
        turn = turn if turn < count else 0
        executor.block = residents[turn]
        if advance(Block.at(executor.block)):
            residents[turn], residents[count - 1] = residents[count - 1], residents[turn]
            executor.resident_count = count - 1
            stalls, wants_another = 0, count == 1
            continue
        turn, stalls = turn + 1, stalls + 1
        wants_another = count < share
        if stalls % _STALLS_PER_ADMISSION == 0:
            wants_another = True
            libc.sched_yield()
            if atomic_load(grid.fault):
                abandon(executor, grid.fault, 0)
