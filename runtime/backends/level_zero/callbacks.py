"""Host calls. Level Zero has none before version 1.16, so a thread of the queue's makes them.

It waits for the work before the call, while the queue waits at a gate that the thread then opens.
It never takes the queue's lock, whose holder may be waiting for that gate.
"""

from runtime import libc
from runtime.backends.commands import HostCall
from runtime.backends.gpu.launches import Outcome, call_host
from runtime.backends.level_zero.api import Call, Result
from runtime.backends.level_zero.mailboxes import read_mailbox
from runtime.backends.level_zero.points import Point, await_point, drop, hold, set_point, take
from runtime.backends.level_zero.state import DRIVER, Queue, function, insist
from runtime.concurrency import nanoseconds, start_thread
from runtime.native import (
    Record,
    address,
    atomic_add,
    atomic_load,
    atomic_store,
    call,
    i32,
    inline,
    native,
    record,
    sizeof,
)

_SLICE, _PATIENCE = 20_000_000, 2_000_000_000
"""Nanoseconds."""


@record
class _Callback(Record):
    request: HostCall
    queue: int
    before: int
    gate: int
    next: int


@native
def add_callback(queue: Queue, request: HostCall) -> i32:
    """On a locked queue. Gives a `Result`."""
    callback = _Callback.at(libc.calloc(1, sizeof(_Callback)))
    if not address(callback) or not (queue.last_callback or _start_serving(queue)):
        libc.free(callback)
        return Result.ERROR_OUT_OF_HOST_MEMORY
    libc.memcpy(callback.request, request, sizeof(HostCall))
    callback.before = hold(set_point(queue, False, 0))
    callback.gate = take(queue)
    set_point(queue, False, callback.gate)
    atomic_store(_Callback.at(queue.last_callback).next, address(callback))
    queue.last_callback = address(callback)
    libc.sem_post(queue.callbacks)
    return Result.SUCCESS


@inline
def _start_serving(queue: Queue) -> bool:
    """The list starts with an entry that counts as done, so that its two ends never meet."""
    done = _Callback.at(libc.calloc(1, sizeof(_Callback)))
    if address(done):
        done.queue = address(queue)
        libc.sem_init(queue.callbacks, 0, 0)
        if start_thread(b"zluda callbacks", address(_serve), address(done)):
            queue.last_callback = address(done)
    return queue.last_callback != 0


@native
def _serve(done: _Callback) -> None:
    queue = Queue.at(done.queue)
    while not DRIVER.gone:
        if libc.sem_wait(queue.callbacks) == 0:
            callback = _Callback.at(atomic_load(done.next))
            libc.free(done)
            _run(queue, callback)
            done = callback


@inline
def _run(queue: Queue, callback: _Callback) -> None:
    atomic_add(DRIVER.servers_inside, 1)
    result = i32(Result.NOT_READY)
    while result == Result.NOT_READY and not DRIVER.gone:
        result = await_point(callback.before, _SLICE)
    if not DRIVER.gone:
        insist(queue, result)
        read_mailbox(queue)
    atomic_add(DRIVER.servers_inside, -1)
    if not DRIVER.gone:
        call_host(callback.request, Outcome.at(queue.outcome), 0)
    atomic_add(DRIVER.servers_inside, 1)
    if callback.gate and not DRIVER.gone:
        call(function(Call.EVENT_HOST_SIGNAL), Point.at(callback.gate).event)
    drop(callback.before)
    drop(callback.gate)
    atomic_add(DRIVER.servers_inside, -1)


@native
def await_servers_at_exit() -> None:
    """The loader's destructors must not run under them. Call it before `watch_exit`."""
    libc.at_exit(address(_await_servers), 0, 0)


@native
def _await_servers(_: int) -> None:
    """Not for ever: a forked child has the count, but not the threads."""
    deadline = nanoseconds() + _PATIENCE
    while atomic_load(DRIVER.servers_inside) and nanoseconds() < deadline:
        libc.sched_yield()
