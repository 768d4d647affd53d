"""The state of one thread that runs blocks, and the ways out of the kernels' stacks."""

from typing import Annotated

from runtime import libc
from runtime.backends.cpu.grid import Device, Grid, Place, ServiceCall
from runtime.backends.cpu.places import find_thread
from runtime.backends.cpu.warp import SWITCH, SWITCH_CONSTRAINTS, Block, Context, Warp
from runtime.native import (
    Array,
    Record,
    address,
    assembly,
    atomic_compare_exchange,
    i32,
    inline,
    native,
    record,
    sizeof,
)

MAX_RESIDENTS = 48
"""Blocks that one executor can keep suspended: three times what a cooperative launch is offered."""


@record
class Executor(Record):
    caller: Context
    """The thread's own stack, which `execute` waits on."""
    driver: Context
    """The stack that hands out blocks."""
    asking: Context
    """The kernel that waits for a service."""
    discarded: Context
    driver_top: int
    spare_top: int
    """Of a stack for moving, or abandoning, the others."""
    device: int
    scratch: int
    index: int
    grid: int
    block: int
    """The block that is running, or 0 while the thread is on its own stack."""
    home: int
    """The part of the grid at which it starts to claim blocks."""
    parts_done: int
    next_block: int
    chunk_end: int
    extent: Annotated[Array[int], 3]
    """The grid's size. With blocks abreast, stretches take their place along x."""
    block_count: int
    stretch: int
    """How many threads long each is, or 0."""
    position: Annotated[Array[int], 3]
    """The index of `next_block` in the grid."""
    service: int
    """What a kernel is asking for, or 0."""
    request: ServiceCall
    answer: int
    resident_count: int
    residents: Annotated[Array[int], MAX_RESIDENTS]
    """The first `resident_count` hold unfinished blocks. The rest are free, or 0 until needed."""


@inline
def switch(current: Context, target: Context) -> None:
    assembly(SWITCH, SWITCH_CONSTRAINTS, current, target)


@inline
def aim(context: Context, stack_top: int, function: int) -> None:
    """Make a switch to `context` a call of `function(context)` that never returns."""
    context.stack = stack_top - 8
    context.code = function


@inline
def executor_of(warp: Warp) -> Executor:
    return Executor.at(Block.at(warp.block).executor)


@inline
def device_of(executor: Executor) -> Device:
    return Device.at(executor.device)


@inline
def _note_place(place: Place, block: Block) -> None:
    if block.suspect.is_exact and block.suspect.address == place.address:
        libc.memcpy(place, block.suspect, sizeof(Place))
    else:
        find_thread(block.warps[0], 0, place)


@native
def abandon(executor: Executor, fault: i32, where: int) -> None:
    """End the launch, unless it has ended already, and return from `execute`."""
    grid = Grid.at(executor.grid)
    if atomic_compare_exchange(grid.fault, 0, fault) == 0:
        grid.place.address = where
        if executor.block:
            _note_place(grid.place, Block.at(executor.block))
    switch(executor.discarded, executor.caller)


@inline
def is_sentinel(block: Block, strand: int) -> bool:
    return strand == address(block.ring)
