"""Starts, suspends, splits and ends the strands of a block.

Lanes that diverge normally stay in one strand, and the kernel's own masks order them. When some
must wait for others, the strand forks like a process: each copy of the stack keeps its own lanes.
"""

from runtime import libc
from runtime.backends.cpu.executor import Executor, abandon, aim, executor_of, is_sentinel, switch
from runtime.backends.cpu.warp import Block, Context, ImageHeader, Strand, Warp
from runtime.kernel_record import LANES, Fault
from runtime.native import address, call, inline, native, sizeof, u32, u64

_RED_ZONE = 128
_PAUSES_PER_TURN = 64


@inline
def entry_of(block: Block) -> int:
    return block.launch.image + ImageHeader.at(block.launch.image).entry


@inline
def _link(strand: Strand, before: Strand) -> None:
    strand.previous, strand.next = before.previous, address(before)
    Strand.at(before.previous).next = address(strand)
    before.previous = address(strand)


@inline
def _unlink(strand: Strand) -> None:
    Strand.at(strand.previous).next = strand.next
    Strand.at(strand.next).previous = strand.previous


@inline
def start_strands(block: Block) -> None:
    ring = block.ring
    ring.next = ring.previous = address(ring)
    for each in range(address(block.warps), block.warps_end, sizeof(Warp)):
        warp = Warp.at(each)
        warp.running, warp.divided, warp.first.lanes = each, 0, warp.lanes
        aim(warp.first.context, warp.stack_top, address(_run))
        _link(warp.first, ring)
    block.resume, block.counting = ring.next, 0


@inline
def advance(block: Block) -> bool:
    """Run the block until it has finished, or until it can only wait. True if it has finished."""
    ring = block.ring
    block.stalled = False
    while True:
        switch(ring.context, Strand.at(block.resume).context)
        if block.stalled or is_sentinel(block, ring.next):
            return not block.stalled
        block.resume, block.counted, block.counting = ring.next, block.counting, 0


@native
def _run(warp: Warp) -> None:
    block = Block.at(warp.block)
    call(entry_of(block), block, warp)
    strand = Strand.at(warp.running)
    follower = Strand.at(strand.next)
    _unlink(strand)
    if warp.divided:
        warp.running = 0
        _release(strand)
    switch(Executor.at(block.executor).discarded, follower.context)


@native
def _release(strand: Strand) -> None:
    libc.free(strand.copy)
    strand.copy, strand.awaited = 0, 0
    if address(strand) != strand.warp:
        libc.free(strand)


@native
def discard_strands(block: Block) -> None:
    """Free what is left of a block after a fault."""
    while not is_sentinel(block, block.ring.next):
        strand = Strand.at(block.ring.next)
        _unlink(strand)
        _release(strand)


@native
def give_way(warp: Warp) -> None:
    """Let the strands that have not reached the barrier run first."""
    block, strand = Block.at(warp.block), Strand.at(warp.running)
    follower = Strand.at(strand.next)
    if not is_sentinel(block, address(follower)):
        _unlink(strand)
        _link(strand, block.ring)
        switch(strand.context, follower.context)


@native
def pause(warp: Warp) -> None:
    """Let the strands that have not reached the barrier run first, and in the end other blocks."""
    block, strand = Block.at(warp.block), Strand.at(warp.running)
    follower = strand.next
    _unlink(strand)
    _link(strand, block.ring)
    block.pauses += 1
    alone = is_sentinel(block, follower)
    if alone or block.pauses % _PAUSES_PER_TURN == 0:
        block.resume, block.stalled = address(strand) if alone else follower, True
        follower = address(block.ring)
    switch(strand.context, Strand.at(follower).context)


@native
def split(warp: Warp, staying: u64, leaving: u64) -> u64:
    """Returns twice: now with `staying`, and in a new strand, which runs next, with `leaving`."""
    executor, strand = executor_of(warp), Strand.at(warp.running)
    fork = Strand.at(libc.calloc(1, sizeof(Strand)))
    if not address(fork):
        abandon(executor, Fault.OUT_OF_MEMORY, 0)
    fork.warp, fork.lanes, strand.lanes, warp.divided = address(warp), leaving, staying, ~0
    _link(fork, Strand.at(strand.next))
    aim(fork.context, executor.spare_top, address(_copy_from_previous))
    switch(strand.context, fork.context)
    return Strand.at(warp.running).lanes


@inline
def _assign(target: Context, source: Context) -> None:
    target.stack, target.frame, target.code = source.stack, source.frame, source.code


@native
def _copy_from_previous(fork: Strand) -> None:
    original = Strand.at(fork.previous)
    _assign(fork.context, original.context)
    _park(fork)
    switch(executor_of(Warp.at(fork.warp)).discarded, original.context)


@native
def _park(strand: Strand) -> None:
    """Copy a suspended strand's stack away. The next switch to it brings the stack back."""
    warp = Warp.at(strand.warp)
    bottom = strand.context.stack - _RED_ZONE
    copy = libc.realloc(strand.copy, warp.stack_top - bottom)
    if not copy:
        abandon(executor_of(warp), Fault.OUT_OF_MEMORY, 0)
    strand.copy = libc.memcpy(copy, bottom, warp.stack_top - bottom)
    _assign(strand.parked, strand.context)
    aim(strand.context, executor_of(warp).spare_top, address(_unpark))


@native
def _unpark(strand: Strand) -> None:
    warp = Warp.at(strand.warp)
    if warp.running:
        _park(Strand.at(warp.running))
    bottom = strand.parked.stack - _RED_ZONE
    libc.memcpy(bottom, strand.copy, warp.stack_top - bottom)
    warp.running = address(strand)
    _assign(strand.context, strand.parked)
    switch(executor_of(warp).discarded, strand.context)


@native
def meet(warp: Warp, lanes: u32, members: u32) -> u32:
    """Wait for the members of a warp operation that are in other strands, and pool `exchange`.

    Returns the lanes that came. Those that have exited or wait at the barrier never will.
    """
    strand = Strand.at(warp.running)
    strand.lanes, strand.awaited = lanes, members
    libc.memcpy(strand.values, warp.exchange, 4 * LANES)
    while strand.awaited:
        gathered = _gathered(warp, strand)
        if gathered:
            _pool(warp, strand, gathered)
        else:
            pause(warp)
    libc.memcpy(warp.exchange, strand.values, 4 * LANES)
    return strand.met


@native
def _gathered(warp: Warp, strand: Strand) -> u32:
    """The lanes of all strands that wait with this one, or 0 while one is still to come."""
    block = Block.at(warp.block)
    lanes, members = u32(strand.lanes), strand.awaited
    other = Strand.at(strand.next)
    while not is_sentinel(block, address(other)):
        if other.warp == address(warp) and other.lanes & members & ~lanes:
            if not other.awaited & lanes:
                return 0
            lanes, members, other = lanes | u32(other.lanes), members | other.awaited, strand
        other = Strand.at(other.next)
    return lanes


@native
def _pool(warp: Warp, strand: Strand, lanes: u32) -> None:
    block = Block.at(warp.block)
    for giving in range(2):
        other = strand
        while not is_sentinel(block, address(other)):
            if other.warp == address(warp) and other.awaited and other.lanes & lanes:
                for lane in range(LANES):
                    if giving:
                        other.values[lane] = warp.exchange[lane]
                    elif other.lanes >> lane & 1:
                        warp.exchange[lane] = other.values[lane]
                if giving:
                    other.awaited, other.met = 0, lanes
            other = Strand.at(other.next)
