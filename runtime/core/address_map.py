"""The ranges of memory that CUDA knows, in order of address, where native code can search them.

Native code may also set a freed range aside, and revive it for a request of the same size. Python
has not been told of either, so it takes back what is aside before it looks at any allocation.
"""

from enum import IntEnum
from functools import cache
from typing import Annotated

from runtime import libc
from runtime.backends.contract import Access
from runtime.concurrency import Opaque
from runtime.native import Array, Record, inline, live, native, record, sizeof, static, u8

_MOST_RANGES = 1 << 22
_MOST_ASIDE = 16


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
    reuser: int
    """The context that may set it aside, if any."""
    place: u8
    access: u8


@record
class Ranges(Record):
    each: Annotated[Array[Range], _MOST_RANGES]


@record
class AddressMap(Record):
    lock: Opaque
    count: int
    ranges: int
    aside_count: int
    aside: Annotated[Array[int], _MOST_ASIDE]


_MAP = static(AddressMap, "runtime.core.address_map.map")


@native
def add(start: int, end: int, place: u8, access: u8, reuser: int) -> bool:
    """Replaces a range with the same start. False if the map is full."""
    libc.pthread_mutex_lock(_MAP.lock)
    position = _count_before(start)
    known = position < _MAP.count and _range(position).start == start
    fits = known or _MAP.count < _MOST_RANGES
    if fits:
        if not known:
            _move_tail(position, position + 1)
        added = _range(position)
        added.start, added.end, added.place, added.access = start, end, place, access
        added.reuser = reuser
    libc.pthread_mutex_unlock(_MAP.lock)
    return fits


@native
def remove(start: int) -> None:
    libc.pthread_mutex_lock(_MAP.lock)
    position = _count_before(start)
    _move_tail(position + 1, position)
    libc.pthread_mutex_unlock(_MAP.lock)


@native
def last_overlapping(start: int, end: int) -> int:
    """Where the last range that has a byte between those addresses starts, or 0."""
    libc.pthread_mutex_lock(_MAP.lock)
    last = _count_before(end) - 1
    found = _range(last).start if last >= 0 and start < _range(last).end else 0
    libc.pthread_mutex_unlock(_MAP.lock)
    return found


@native
def locate(start: int, end: int, access: int) -> int:
    """The `Place` of a transfer's bytes, which is invalid if they leave the range they start in."""
    libc.pthread_mutex_lock(_MAP.lock)
    position = _count_before(start + 1) - 1
    place = int(Place.PAGEABLE)
    if position >= 0 and start < _range(position).end:
        while end > _range(position).end and _joins_next(position, access):
            position += 1
        last = _range(position)
        place = last.place if end <= last.end and last.access >= access else Place.INVALID
    libc.pthread_mutex_unlock(_MAP.lock)
    return place


@native
def set_aside(context: int, start: int) -> bool:
    libc.pthread_mutex_lock(_MAP.lock)
    position = _count_before(start)
    freed = _range(position)
    done = position < _MAP.count and freed.start == start and freed.reuser == context
    done = done and freed.access != Access.NONE and _MAP.aside_count < _MOST_ASIDE
    if done:
        freed.access = Access.NONE
        _MAP.aside[_MAP.aside_count] = start
        _MAP.aside_count += 1
    libc.pthread_mutex_unlock(_MAP.lock)
    return done


@native
def revive(context: int, size: int) -> int:
    """The start of a range of that size that the context has set aside, or 0."""
    libc.pthread_mutex_lock(_MAP.lock)
    start = 0
    for index in range(_MAP.aside_count - 1, -1, -1):
        freed = _range(_count_before(_MAP.aside[index]))
        if freed.reuser == context and freed.end - freed.start == size:
            start, freed.access = freed.start, Access.READ_WRITE
            _MAP.aside_count -= 1
            _MAP.aside[index] = _MAP.aside[_MAP.aside_count]
            break
    libc.pthread_mutex_unlock(_MAP.lock)
    return start


@native
def take_back() -> int:
    """The start of any range that is aside, which the caller must remove, or 0."""
    libc.pthread_mutex_lock(_MAP.lock)
    start = 0
    if _MAP.aside_count:
        _MAP.aside_count -= 1
        start = _MAP.aside[_MAP.aside_count]
    libc.pthread_mutex_unlock(_MAP.lock)
    return start


@cache
def view() -> AddressMap:
    return live(_MAP)


def reserve_map() -> None:
    view().ranges = libc.reserve(sizeof(Ranges))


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
