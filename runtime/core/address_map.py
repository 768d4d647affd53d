"""The ranges of memory that CUDA knows, in order of address, where native code can search them."""

from enum import IntEnum
from typing import Annotated

from runtime import libc
from runtime.concurrency import Opaque
from runtime.native import (
    Array,
    Record,
    address,
    inline,
    live,
    native,
    record,
    sizeof,
    static,
    u8,
)

SLAB_BLOCKS = 64
_MOST_RANGES = 1 << 22


class Place(IntEnum):
    PAGEABLE = 0
    """The host's, and unknown to CUDA."""
    SHARED = 1
    """Pinned, registered or managed: both sides can use it."""
    DEVICE = 2
    MAPPED = 3
    """The device's, through virtual memory management. It joins up with the next such range."""
    INVALID = 4


@record
class Range(Record):
    start: int
    end: int
    context: int
    pool: int
    shift: int
    """From the host's addresses to a kernel's. On some GPUs, registered memory has one."""
    slab: int
    """The `Slab` that it is, or that it is a block of."""
    identity: int
    place: u8
    access: u8
    managed: bool
    synchronous: bool
    """The application has asked for this with `cuPointerSetAttribute`, and may read it back."""


@record
class Block(Record):
    range: Range
    """Empty while the block is not in use."""
    next: int


@record
class Slab(Record):
    """An allocation that is cut into blocks of one size. `runtime.core.blocks` hands them out."""

    size_class: int
    block_bytes: int
    count: int
    taken: int
    """How many of its blocks are on no heap's list."""
    swept: bool
    blocks: Annotated[Array[Block], SLAB_BLOCKS]


@record
class Ranges(Record):
    each: Annotated[Array[Range], _MOST_RANGES]


@record
class AddressMap(Record):
    lock: Opaque
    count: int
    ranges: int
    identities: int


_MAP = static(AddressMap, "runtime.core.address_map.map")


def reserve_map() -> None:
    live(_MAP).ranges = libc.reserve(sizeof(Ranges))


@inline
def lock() -> None:
    libc.pthread_mutex_lock(_MAP.lock)


@inline
def unlock() -> None:
    libc.pthread_mutex_unlock(_MAP.lock)


@inline
def new_identity() -> int:
    """Needs the lock."""
    _MAP.identities += 1
    return _MAP.identities


@native
def add(added: Range) -> bool:
    """Replaces a range with the same start. False if the map is full."""
    lock()
    position = _count_before(added.start)
    known = position < _MAP.count and _range(position).start == added.start
    fits = known or _MAP.count < _MOST_RANGES
    if fits:
        added.identity = _range(position).identity if known else new_identity()
        if not known:
            _move_tail(position, position + 1)
        libc.memcpy(_range(position), added, sizeof(Range))
    unlock()
    return fits


@native
def remove(start: int) -> None:
    lock()
    position = _count_before(start)
    _move_tail(position + 1, position)
    unlock()


@native
def last_overlapping(start: int, end: int) -> int:
    """Where the last range that has a byte between those addresses starts, or 0."""
    lock()
    last = _count_before(end) - 1
    found = _range(last).start if last >= 0 and start < _range(last).end else 0
    unlock()
    return found


@native
def holding(pointer: int) -> Range:
    """The range or the block that an address is in, or one at address 0. Needs the lock."""
    position = _count_before(pointer + 1) - 1
    if position < 0 or pointer >= _range(position).end:
        return Range.at(0)
    found = _part_at(_range(position), pointer)
    return found if pointer < found.end else Range.at(0)


@native
def find(pointer: int, copy: Range) -> bool:
    lock()
    found = holding(pointer)
    if address(found):
        libc.memcpy(copy, found, sizeof(Range))
    unlock()
    return address(found) != 0


@native
def make_synchronous(pointer: int, synchronous: bool) -> bool:
    lock()
    found = holding(pointer)
    if address(found):
        found.synchronous = synchronous
    unlock()
    return address(found) != 0


@native
def locate(start: int, end: int, access: int) -> int:
    """The `Place` of a transfer's bytes, which is invalid if they leave the range they start in."""
    lock()
    position = _count_before(start + 1) - 1
    place = int(Place.PAGEABLE)
    if position >= 0 and start < _range(position).end:
        while end > _range(position).end and _joins_next(position, access):
            position += 1
        last = _part_at(_range(position), start)
        place = last.place if end <= last.end and last.access >= access else Place.INVALID
    unlock()
    return place


@inline
def _part_at(whole: Range, pointer: int) -> Range:
    if not whole.slab:
        return whole
    slab = Slab.at(whole.slab)
    return slab.blocks[min((pointer - whole.start) // slab.block_bytes, slab.count - 1)].range


@inline
def _range(position: int) -> Range:
    return Ranges.at(_MAP.ranges).each[position]


@native
def _count_before(limit: int) -> int:
    low, high = 0, _MAP.count
    while low < high:
        middle = (low + high) // 2
        if _range(middle).start < limit:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _move_tail(source: int, target: int) -> None:
    libc.memmove(_range(target), _range(source), (_MAP.count - source) * sizeof(Range))
    _MAP.count += target - source


@inline
def _joins_next(position: int, access: int) -> bool:
    this, following = _range(position), _range(position + 1)
    adjacent = position + 1 < _MAP.count and following.start == this.end
    return adjacent and this.place == following.place == Place.MAPPED and this.access >= access
