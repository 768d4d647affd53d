"""Points in queues, which the host and other queues can wait for.

A CUDA event can be recorded again at any time, but one of Level Zero's must not be reset while
anything uses it. So each recording takes a point of its own, which is reused when nobody holds it.
"""

from runtime import libc
from runtime.backends.level_zero import api
from runtime.backends.level_zero.api import Call, Result, StructureType
from runtime.backends.level_zero.state import DRIVER, Marker, Queue, function, insist
from runtime.backends.level_zero.structures import EventDesc, EventPoolDesc, HostMemAllocDesc
from runtime.concurrency import Pair, nanoseconds
from runtime.native import (
    Record,
    address,
    atomic_add,
    call,
    i32,
    inline,
    local,
    native,
    record,
    sizeof,
)

_POOL = 256
_CACHE_LINE = 64


@record
class Point(Record):
    event: int
    ticks: int
    """The address at which the device writes when it passed a timed point."""
    submitted: int
    """When a timed point was set, in the host's nanoseconds."""
    holders: int
    next: int
    """In its queue, which holds it until it is reached; or among the free points."""
    awaited: int
    """A point that the queue waits for just before this one, and holds as long."""


@native
def set_point(queue: Queue, timed: bool, awaited: int) -> int:
    """A new point at the end of a locked queue. Only the queue holds it. 0 after a fault."""
    queue.ends_in_point = False
    _pass_reached_points(queue)
    point, waited_for = Point.at(take(queue)), local(Pair)
    if not address(point):
        return 0
    count, events = 0, 0
    if awaited:
        waited_for.first, count, events = Point.at(awaited).event, 1, address(waited_for)
    if timed:
        point.submitted = nanoseconds()
        stamp = function(Call.COMMAND_LIST_APPEND_WRITE_GLOBAL_TIMESTAMP)
        result = i32(call(stamp, queue.list, point.ticks, point.event, count, events))
    else:
        barrier = function(Call.COMMAND_LIST_APPEND_BARRIER)
        result = i32(call(barrier, queue.list, point.event, count, events))
    insist(queue, result)
    if result:
        return 0
    point.next, point.awaited = 0, hold(awaited)
    if queue.oldest_point:
        Point.at(queue.newest_point).next = address(point)
    else:
        queue.oldest_point = address(point)
    queue.newest_point = address(point)
    queue.busy = queue.ends_in_point = True
    return address(point)


@inline
def await_point(point: int, timeout: int) -> i32:
    """Gives a `Result`. The timeout is in nanoseconds."""
    if not point:
        return Result.SUCCESS
    return i32(call(function(Call.EVENT_HOST_SYNCHRONIZE), Point.at(point).event, timeout))


@native
def take(queue: Queue) -> int:
    """A point that is in no queue yet, and that the caller holds. 0 after a fault."""
    libc.pthread_mutex_lock(DRIVER.lock)
    if not DRIVER.free_points:
        insist(queue, _make_points())
    point = DRIVER.free_points
    if point:
        DRIVER.free_points = Point.at(point).next
    libc.pthread_mutex_unlock(DRIVER.lock)
    return hold(point)


@inline
def hold(point: int) -> int:
    if point:
        atomic_add(Point.at(point).holders, 1)
    return point


@native
def drop(point: int) -> None:
    if point and atomic_add(Point.at(point).holders, -1) == 1 and not DRIVER.gone:
        call(function(Call.EVENT_HOST_RESET), Point.at(point).event)
        libc.pthread_mutex_lock(DRIVER.lock)
        Point.at(point).next, DRIVER.free_points = DRIVER.free_points, point
        libc.pthread_mutex_unlock(DRIVER.lock)


@native
def hold_point_of(marker: Marker) -> int:
    libc.pthread_mutex_lock(DRIVER.lock)
    point = hold(marker.point)
    libc.pthread_mutex_unlock(DRIVER.lock)
    return point


@native
def move_marker(marker: Marker, point: int) -> None:
    libc.pthread_mutex_lock(DRIVER.lock)
    before, marker.point = marker.point, hold(point)
    libc.pthread_mutex_unlock(DRIVER.lock)
    drop(before)


@inline
def allocate_pinned(size: int, result: Pair) -> i32:
    wish = local(HostMemAllocDesc)
    wish.stype = StructureType.HOST_MEM_ALLOC_DESC
    return i32(call(function(Call.MEM_ALLOC_HOST), DRIVER.context, wish, size, _CACHE_LINE, result))


@inline
def _pass_reached_points(queue: Queue) -> None:
    while queue.oldest_point and await_point(queue.oldest_point, 0) == Result.SUCCESS:
        point = Point.at(queue.oldest_point)
        queue.oldest_point = point.next
        drop(point.awaited)
        drop(address(point))


@native
def _make_points() -> i32:
    wish, pool, ticks = local(EventPoolDesc), local(Pair), local(Pair)
    wish.stype = StructureType.EVENT_POOL_DESC
    wish.flags, wish.count = api.EVENT_POOL_FLAG_HOST_VISIBLE, _POOL
    points = libc.calloc(_POOL, sizeof(Point))
    result = (
        allocate_pinned(_POOL * _CACHE_LINE, ticks) if points else Result.ERROR_OUT_OF_HOST_MEMORY
    )
    if not result:
        result = i32(call(function(Call.EVENT_POOL_CREATE), DRIVER.context, wish, 0, 0, pool))
    event = local(EventDesc)
    event.stype = StructureType.EVENT_DESC
    event.signal = event.wait = api.EVENT_SCOPE_FLAG_HOST
    while not result and event.index < _POOL:
        point = Point.at(points + event.index * sizeof(Point))
        point.ticks = ticks.first + event.index * _CACHE_LINE
        result = i32(call(function(Call.EVENT_CREATE), pool.first, event, address(point.event)))
        if not result:
            point.next, DRIVER.free_points = DRIVER.free_points, address(point)
        event.index += 1
    return result
