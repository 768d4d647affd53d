"""Runs the blocks of a grid on the calling thread, beside any others that do the same."""

from runtime.backends.cpu.executor import (
    MAX_RESIDENTS,
    Executor,
    abandon,
    aim,
    device_of,
    switch,
)
from runtime.backends.cpu.faults import catch_faults, release_faults
from runtime.backends.cpu.grid import Device, Grid
from runtime.backends.cpu.residents import new_stack, prepare_resident
from runtime.backends.cpu.strands import advance, calloc, discard_strands, entry_of, start_strands
from runtime.backends.cpu.warp import Block, Context, ImageHeader
from runtime.native import (
    Extern,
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

sched_yield = Extern("sched_yield")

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
    executor = Executor.at(calloc(1, sizeof(Executor)))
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
    executor.grid = address(grid)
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
def _set_float_control(control: u32) -> u32:
    """Gives the old one. Also clears the vector state that an abandoned kernel leaves."""
    old, new = local(_Word), local(_Word)
    new.value = control
    assembly("vzeroupper; stmxcsr ($0); ldmxcsr ($1)", "r,r,~{memory}", old, new)
    return old.value


@inline
def _block_count(grid: Grid) -> int:
    return int(grid.grid_size[0]) * grid.grid_size[1] * grid.grid_size[2]


@native
def _claim_chunk(executor: Executor) -> bool:
    """Neighbouring blocks share memory, so they go together; ever fewer, to finish together."""
    grid = Grid.at(executor.grid)
    total = _block_count(grid)
    remaining = total - atomic_load(grid.next_block)
    if remaining <= 0 or atomic_load(grid.fault):
        return False
    count = max(1, remaining // (_CHUNKS_PER_EXECUTOR * device_of(executor).executors))
    if ImageHeader.at(grid.image).waits:
        count = 1  # Or the first block of one chunk would wait for the last of another.
    first = atomic_add(grid.next_block, count)
    executor.next_block, executor.chunk_end = first, min(first + count, total)
    for axis in range(3):
        executor.position[axis] = first % grid.grid_size[axis]
        first //= grid.grid_size[axis]
    return executor.next_block < total


@inline
def _has_block(executor: Executor) -> bool:
    return executor.next_block < executor.chunk_end or _claim_chunk(executor)


@inline
def _take_block(executor: Executor, block: Block) -> None:
    position, size = executor.position, block.launch.grid_size
    block.index[0], block.index[1], block.index[2] = position[0], position[1], position[2]
    executor.next_block += 1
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
    share = (_block_count(grid) + executors - 1) // executors if grid.workspace else 1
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
            sched_yield()
            if atomic_load(grid.fault):
                abandon(executor, grid.fault, 0)
