"""The contract's `Operations`: each command goes straight to an immediate list, in order."""

from runtime import libc
from runtime.backends.commands import Command, HostCall, Kind, Launch, Signal, Transfer
from runtime.backends.gpu.launches import Outcome
from runtime.backends.level_zero.api import FOREVER, Call, Result
from runtime.backends.level_zero.callbacks import add_callback
from runtime.backends.level_zero.kernels import start
from runtime.backends.level_zero.mailboxes import read_mailbox
from runtime.backends.level_zero.points import (
    await_point,
    drop,
    hold,
    hold_point_of,
    move_marker,
    set_point,
)
from runtime.backends.level_zero.state import DRIVER, Marker, Queue, function, insist, status_of
from runtime.backends.level_zero.transfers import copy, fill
from runtime.native import address, atomic_load, call, i32, inline, native
from runtime.status import Status

_PATIENCE = 100_000
"""The nanoseconds for which a waiting thread keeps others from the queue. Then it sets a point."""


@native
def submit(queue: Queue, command: Command) -> i32:
    if DRIVER.gone:
        return Status.UNLOADING
    libc.pthread_mutex_lock(queue.lock)
    result = _append(queue, command)
    libc.pthread_mutex_unlock(queue.lock)
    status = status_of(result)
    # A command that lacks resources fails alone, as on CUDA. Anything else is a fault, and named.
    if status not in (Status.SUCCESS, Status.OUT_OF_MEMORY, Status.LAUNCH_OUT_OF_RESOURCES):
        insist(queue, result)
    return status


@native
def finish(queue: Queue, wait: bool) -> bool:
    if DRIVER.gone:
        return True
    libc.pthread_mutex_lock(queue.lock)
    idle = _is_idle(queue, _PATIENCE if wait else 0)
    end = hold(set_point(queue, False, 0)) if wait and not idle else 0
    libc.pthread_mutex_unlock(queue.lock)
    if end:
        _await(queue, end, FOREVER)
    return idle or wait


@native
def reach(marker: Marker, wait: bool) -> bool:
    point = 0 if DRIVER.gone else hold_point_of(marker)
    return not point or _await(Queue.at(marker.queue), point, FOREVER if wait else 0)


@inline
def _append(queue: Queue, command: Command) -> i32:
    if command.kind == Kind.MARK:
        _mark(queue, Marker.at(Signal.at(address(command)).marker))
    elif command.kind == Kind.WAIT:
        _wait(queue, Marker.at(Signal.at(address(command)).marker))
    elif command.kind == Kind.HOST_CALL:
        return add_callback(queue, HostCall.at(address(command)))
    elif not atomic_load(Outcome.at(queue.outcome).report.fault):
        return _append_work(queue, command)
    return Result.SUCCESS


@inline
def _append_work(queue: Queue, command: Command) -> i32:
    if command.kind == Kind.LAUNCH:
        result = start(queue, Launch.at(address(command)))
    elif command.kind == Kind.COPY:
        result = copy(queue, Transfer.at(address(command)))
    else:
        result = fill(queue, Transfer.at(address(command)))
    queue.busy, queue.ends_in_point = True, False
    return result


@inline
def _mark(queue: Queue, marker: Marker) -> None:
    """Adds nothing to an idle queue if it can, so that a query which follows finds that idle."""
    needless = not marker.timed and _is_idle(queue, 0)
    marker.queue = address(queue)
    move_marker(marker, 0 if needless else set_point(queue, marker.timed, 0))


@inline
def _wait(queue: Queue, marker: Marker) -> None:
    point = hold_point_of(marker)
    if await_point(point, 0) == Result.NOT_READY:
        set_point(queue, False, point)
    drop(point)


@native
def _is_idle(queue: Queue, timeout: int) -> bool:
    """Of a locked queue."""
    if queue.busy:
        if queue.ends_in_point and await_point(queue.newest_point, 0) == Result.SUCCESS:
            timeout = FOREVER  # The list may lag behind its last event, which the host has seen.
        result = i32(call(function(Call.COMMAND_LIST_HOST_SYNCHRONIZE), queue.list, timeout))
        queue.busy = not _has_ended(queue, result)
    return not queue.busy


@native
def _await(queue: Queue, point: int, timeout: int) -> bool:
    """Lets go of the point."""
    result = await_point(point, timeout)
    drop(point)
    return _has_ended(queue, result)


@inline
def _has_ended(queue: Queue, result: i32) -> bool:
    if result == Result.NOT_READY:
        return False
    insist(queue, result)
    read_mailbox(queue)
    return True
