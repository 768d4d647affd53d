"""Hints about managed memory. It is always where both sides can reach it, so they are only kept."""

from __future__ import annotations

import ctypes
from bisect import bisect_right
from enum import IntEnum
from typing import cast

from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, Ref, Value, records_at
from runtime.api.structures import Location
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.advice import Advice
from runtime.core.devices import System
from runtime.core.pools import ON_DEVICE, ON_HOST
from runtime.core.streams import Stream
from runtime.native import i32, u32, u64
from runtime.status import require

ATTACH_GLOBAL, ATTACH_HOST, _ATTACH_SINGLE = 1, 2, 4
_ON_NODE, _ON_THIS_NODE = 3, 4
_CPU, _NOWHERE = -1, -2

Where = tuple[int, int]


class Hint(IntEnum):
    SET_READ_MOSTLY = 1
    UNSET_READ_MOSTLY = 2
    SET_PREFERRED_LOCATION = 3
    UNSET_PREFERRED_LOCATION = 4
    SET_ACCESSED_BY = 5
    UNSET_ACCESSED_BY = 6


class Topic(IntEnum):
    READ_MOSTLY = 1
    PREFERRED_LOCATION = 2
    ACCESSED_BY = 3
    LAST_PREFETCH_LOCATION = 4
    PREFERRED_LOCATION_TYPE = 5
    PREFERRED_LOCATION_ID = 6
    LAST_PREFETCH_LOCATION_TYPE = 7
    LAST_PREFETCH_LOCATION_ID = 8


@api
@also("cuMemAdvise")
def cudaMemAdvise(system: System, start: Pointer, size: u64, hint: Hint, device: i32) -> None:
    cudaMemAdvise_v2(system, start, size, hint, _location_of(device))


@api
@also("cuMemAdvise_v2")
def cudaMemAdvise_v2(
    system: System, start: Pointer, size: u64, hint: Hint, location: Value[Location]
) -> None:
    advice = _advice(start, size)
    names_device = location.kind == ON_DEVICE and hint > Hint.UNSET_READ_MOSTLY
    require(not names_device or location.identifier < len(system.devices))
    if hint in (Hint.SET_READ_MOSTLY, Hint.UNSET_READ_MOSTLY):
        advice.give(Topic.READ_MOSTLY, start, size, hint is Hint.SET_READ_MOSTLY)
    elif hint is Hint.SET_PREFERRED_LOCATION:
        advice.give(Topic.PREFERRED_LOCATION, start, size, _checked(system, location))
    elif hint is Hint.UNSET_PREFERRED_LOCATION:
        advice.give(Topic.PREFERRED_LOCATION, start, size, None)
    else:
        user = Topic.ACCESSED_BY, _ordinal_of(_checked(system, location))
        advice.give(user, start, size, hint is Hint.SET_ACCESSED_BY)


@api
@also("cuMemPrefetchAsync")
def cudaMemPrefetchAsync(
    system: System, start: Pointer, size: u64, device: i32, stream: Stream
) -> None:
    cudaMemPrefetchAsync_v2(system, start, size, _location_of(device), 0, stream)


@api
@also("cuMemPrefetchAsync_v2")
def cudaMemPrefetchAsync_v2(
    system: System, start: Pointer, size: u64, location: Value[Location], flags: u32, stream: Stream
) -> None:
    require(flags == 0)
    where = _checked(system, location)
    _advice(start, size).give(Topic.LAST_PREFETCH_LOCATION, start, size, where)


@api
@also("cuMemPrefetchBatchAsync")
@also("cudaMemDiscardAndPrefetchBatchAsync", "cuMemDiscardAndPrefetchBatchAsync")
def cudaMemPrefetchBatchAsync(
    system: System,
    starts: Ref[Pointer],
    sizes: Ref[u64],
    count: u64,
    locations: Pointer,
    first_users: Ref[u64],
    location_count: u64,
    flags: u64,
    stream: Stream,
) -> None:
    require(0 < location_count <= count and flags == 0 and first_users.get() == 0)
    given, firsts = (
        records_at(Location, locations, location_count),
        first_users.get_all(location_count),
    )
    for n, (start, size) in enumerate(
        zip(starts.get_all(count), sizes.get_all(count), strict=True)
    ):
        cudaMemPrefetchAsync_v2(system, start, size, given[bisect_right(firsts, n) - 1], 0, stream)


@api
@also("cuMemDiscardBatchAsync")
def cudaMemDiscardBatchAsync(
    starts: Ref[Pointer], sizes: Ref[u64], count: u64, flags: u64, stream: Stream
) -> None:
    """Discarded memory may hold anything, and so also what it held."""
    require(count and flags == 0)
    for start, size in zip(starts.get_all(count), sizes.get_all(count), strict=True):
        _advice(start, size)


@api
@also("cuStreamAttachMemAsync")
def cudaStreamAttachMemAsync(stream: Stream, start: Pointer, size: u64, flags: u32) -> None:
    require(flags in (ATTACH_GLOBAL, ATTACH_HOST, _ATTACH_SINGLE))
    _advice(start, size or 1)


@api
@also("cuMemRangeGetAttribute")
def cudaMemRangeGetAttribute(
    system: System, data: Ref[i32], data_bytes: u64, topic: Topic, start: Pointer, size: u64
) -> None:
    advice = _advice(start, size)
    if topic is Topic.ACCESSED_BY:
        require(data_bytes and data_bytes % 4 == 0)
        ordinals = [*range(len(system.devices)), _CPU]
        users = [each for each in ordinals if advice.common((topic, each), start, size)]
        data.set_all((users + [_NOWHERE] * (data_bytes // 4))[: data_bytes // 4])
        return
    require(data_bytes == 4)
    preferred, prefetched = (
        cast(Where, advice.common(each, start, size) or (0, _NOWHERE))
        for each in (Topic.PREFERRED_LOCATION, Topic.LAST_PREFETCH_LOCATION)
    )
    read_mostly = bool(advice.common(Topic.READ_MOSTLY, start, size))
    answers = read_mostly, _ordinal_of(preferred), 0, _ordinal_of(prefetched)
    data.set((*answers, *preferred, *prefetched)[topic - 1])


@api
@also("cuMemRangeGetAttributes")
def cudaMemRangeGetAttributes(
    system: System,
    targets: Ref[Pointer],
    target_bytes: Ref[u64],
    topics: Ref[i32],
    count: u64,
    start: Pointer,
    size: u64,
) -> None:
    columns = (each.get_all(count) for each in (targets, target_bytes, topics))
    for target, room, topic in zip(*columns, strict=True):
        require(target and topic in tuple(Topic))
        data = Ref[i32](target, ctypes.c_int32)
        cudaMemRangeGetAttribute(system, data, room, Topic(topic), start, size)


def _advice(start: int, size: int) -> Advice:
    found = memory.known(start, size)
    require(found.kind is Memory.MANAGED)
    found.advice = found.advice or Advice()
    return found.advice


def _location_of(device: int) -> Location:
    return Location(ON_HOST if device == _CPU else ON_DEVICE, device)


def _ordinal_of(where: Where) -> int:
    return _CPU if where[0] >= ON_HOST else where[1]


def _checked(system: System, location: Location) -> Where:
    require(ON_DEVICE <= location.kind <= _ON_THIS_NODE)
    if location.kind == ON_DEVICE:
        return ON_DEVICE, system.device(location.identifier).ordinal
    if location.kind == ON_HOST:
        return ON_HOST, _CPU
    return _ON_NODE, location.identifier if location.kind == _ON_NODE else 0
