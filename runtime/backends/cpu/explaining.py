"""The message that says why a launch on the CPU failed."""

from collections.abc import Callable

from runtime.backends import faults
from runtime.backends.cpu.arena import Arena
from runtime.backends.cpu.grid import Grid, Place
from runtime.backends.cpu.warp import ImageHeader
from runtime.backends.cpu.watched_arena import WatchedArena
from runtime.kernel_record import Fault
from runtime.native import Array


def explain(grid: Grid, arena: Arena, name: Callable[[int], str]) -> str:
    """`name` gives the kernel's, with the place in the source of a line of its PTX."""
    place, fault = grid.place, Fault(grid.fault)
    where = f"in block {_triple(place.block)}"
    if place.is_exact:
        where += f", thread {_triple(place.thread)}"
    elif ImageHeader.at(grid.image).abreast:
        where = f"in or just after block {_triple(place.block)}"
    cause = _cause(fault, place, arena)
    if fault is Fault.ILLEGAL_ADDRESS and not isinstance(arena, WatchedArena):
        cause += "\n  help: `zluda-run --check-memory` stops at the first access that strays"
    return f"kernel {name(place.line)} failed {where}: {cause}"


def _cause(fault: Fault, place: Place, arena: Arena) -> str:
    address, access = place.address % 2**64, "write" if place.writes else "read"
    if fault is Fault.OUTSIDE_SHARED:
        return (
            f"{access} of {place.size} bytes at offset {place.address} of shared memory, "
            f"where the block has {place.shared_bytes} bytes"
        )
    strays = fault in (Fault.OUTSIDE_ALLOCATION, Fault.ILLEGAL_ADDRESS) and place.is_exact
    if strays and isinstance(arena, WatchedArena):
        return (
            f"{access} of {place.size} bytes at {address:#x}, {arena.locate(address, place.size)}"
        )
    has_address = fault in (Fault.ILLEGAL_ADDRESS, Fault.MISALIGNED_ADDRESS)
    return faults.CAUSES[fault] + f" at {address:#x}" * has_address


def _triple(values: Array[int]) -> str:
    return f"({values[0]}, {values[1]}, {values[2]})"
