"""What a kernel asks before an access that may be wrong, and who is to blame if it is."""

from runtime import libc
from runtime.backends.cpu.executor import abandon, executor_of
from runtime.backends.cpu.grid import GRANULE
from runtime.backends.cpu.places import find_thread
from runtime.backends.cpu.registered import is_registered
from runtime.backends.cpu.warp import ARENA_MARGIN, Block, ImageHeader, Warp
from runtime.kernel_record import LANES, Fault
from runtime.native import assembly, i32, inline, load, native, sizeof, u8, u32, u64

_SAFE_STEP = 2 << 20
_PARAMETER_BYTES = 32 << 10
_SHARED_REACH = 16 << 20
"""A generic pointer this near a block's shared memory is meant for it."""


@native
def _suspect(warp: Warp, lane: u32, line: u32, where: int) -> None:
    """If the launch now fails at that address, this thread is to blame."""
    place = Block.at(warp.block).suspect
    find_thread(warp, lane, place)
    place.address, place.line, place.is_exact = where, line, True


@native
def fault(warp: Warp, fault: i32, lane: u32, line: u32) -> None:
    _suspect(warp, lane, line, 0)
    abandon(executor_of(warp), fault, 0)


@native
def check_store(warp: Warp, where: u64, size: int, lane: u32, line: u32) -> None:
    """Returns only if the store is allowed. It may still meet a page that is not mapped."""
    executor, block = executor_of(warp), Block.at(warp.block)
    device = block.device
    inside = where - device.arena < device.arena_bytes - ARENA_MARGIN - _SAFE_STEP
    _suspect(warp, lane, line, where)
    if not inside and not is_registered(where, size, True):
        abandon(executor, Fault.ILLEGAL_ADDRESS, where)
    if where & size - 1:
        abandon(executor, Fault.MISALIGNED_ADDRESS, where)
    if inside:
        start = int(where) & -_SAFE_STEP
        end = max(start + _SAFE_STEP, block.safe_start + block.safe_bytes)
        block.safe_start = min(start, block.safe_start) if block.safe_bytes else start
        block.safe_bytes = end - block.safe_start


@native
def check_accesses(
    warp: Warp, pointers: int, lanes: u32, size: int, line: u32, is_shared: u32, writes: u32
) -> None:
    """For `--check-memory`. Returns only if each lane's pointer leads to what it may touch."""
    block, page = Block.at(warp.block), u64(0)
    for lane in range(LANES):
        where = load(u64, pointers + lane * sizeof(u64))
        wrong = _judge(warp, where, size, is_shared != 0, writes != 0) if lanes >> lane & 1 else 0
        if wrong or (lanes >> lane & 1 and where // libc.PAGE != page):
            page = where // libc.PAGE
            where -= block.shared if wrong == Fault.OUTSIDE_SHARED else 0
            _suspect(warp, lane, line, where)
            place = block.suspect
            place.size, place.writes, place.shared_bytes = size, writes != 0, _shared_bytes(block)
            if wrong:
                abandon(executor_of(warp), wrong, where)
            assembly(
                "cmpb $$0, ($0)", "r,~{memory},~{flags}", where
            )  # The shadow knows nothing of pages never mapped.


@inline
def _shared_bytes(block: Block) -> u32:
    return ImageHeader.at(block.launch.image).shared_bytes + block.launch.dynamic_shared_bytes


@inline
def _judge(warp: Warp, where: u64, size: int, is_shared: bool, writes: bool) -> int:
    """The fault that this access is, or 0."""
    block = Block.at(warp.block)
    device, in_shared = block.device, int(where) - block.shared
    if where & size - 1:
        return Fault.MISALIGNED_ADDRESS
    if is_shared or abs(in_shared) < _SHARED_REACH:
        return 0 if 0 <= in_shared <= _shared_bytes(block) - size else Fault.OUTSIDE_SHARED
    if where - device.arena < device.arena_bytes:
        last = where + size - 1 - device.arena
        is_spare = last % GRANULE + load(u8, device.shadow + last // GRANULE) >= GRANULE
        return Fault.OUTSIDE_ALLOCATION if is_spare else 0
    is_parameter = not writes and where - block.launch.parameters < _PARAMETER_BYTES
    return 0 if is_parameter or is_registered(where, size, writes) else Fault.OUTSIDE_ALLOCATION
