"""How an application thread waits for a queue: by doing the work itself, if it can.

That saves two hand-overs between cores for each short kernel, and leaves no core to a thread
that only polls. A waiting thread runs nothing but what it waits for, since other work may well be
waiting for the application.
"""

from runtime import libc
from runtime.backends.cpu.execute import new_executor
from runtime.backends.cpu.grid import SCRATCH_BYTES
from runtime.backends.cpu.serving import serve
from runtime.backends.cpu.staffing import demand, summon
from runtime.backends.cpu.state import (
    HELPERS,
    POOL,
    Queue,
    is_reached,
    queue_of,
    ticket_of,
)
from runtime.concurrency import SIGSEGV, SignalSet, Spin, pause, sleep_while
from runtime.native import (
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_load,
    atomic_store,
    fence,
    inline,
    local,
    native,
)

_SPIN_NANOSECONDS = 2_000_000
_POLITE_NANOSECONDS = 20_000
"""After this long, a thread that only polls gives its core up to work that has none."""
_TAKES_FAULTS, _BLOCKS_FAULTS = 1, 2


@native
def wait_for(queue: Queue, ticket: int) -> None:
    if atomic_load(queue.completed) >= ticket:
        return
    if atomic_add(POOL.helpers, 1) < POOL.cores and _takes_faults():
        _help_from_a_seat(queue, ticket)
    atomic_add(POOL.helpers, -1)
    atomic_store(POOL.waits, POOL.waits + 1)
    if atomic_load(queue.completed) < ticket:
        _sleep(queue, ticket)
    elif demand():
        summon()


@inline
def _takes_faults() -> bool:
    """A kernel's bad load would kill the process from a thread that blocks the signal."""
    known = libc.pthread_getspecific(POOL.faults_key)
    if not known:
        blocked = local(SignalSet)
        libc.pthread_sigmask(libc.SIG_SETMASK, 0, blocked)
        known = _BLOCKS_FAULTS if libc.sigismember(blocked, SIGSEGV) else _TAKES_FAULTS
        libc.pthread_setspecific(POOL.faults_key, known)
    return known == _TAKES_FAULTS


@inline
def _help_from_a_seat(queue: Queue, ticket: int) -> None:
    for number in range(HELPERS):
        seat = POOL.seats[number]
        if atomic_exchange(seat.taken, 1) == 0:
            if not seat.executor:
                seat.executor = new_executor(POOL.device, POOL.scratch + number * SCRATCH_BYTES)
            if seat.executor:
                _help(queue, ticket, seat.executor)
            atomic_store(seat.taken, 0)
            return


@inline
def _help(queue: Queue, ticket: int, executor: int) -> None:
    spin = local(Spin)
    while atomic_load(queue.completed) < ticket:
        if _serve_first_cause(queue, ticket, executor):
            spin.pauses = 0
            continue
        spun = pause(spin)
        if spun > _SPIN_NANOSECONDS:
            return
        if spun > _POLITE_NANOSECONDS and demand() >= POOL.awake + POOL.helpers:
            return


@inline
def _serve_first_cause(queue: Queue, ticket: int, executor: int) -> bool:
    """Serve the queue, or the one that it waits for."""
    blocker = atomic_load(queue.blocker)
    while not is_reached(blocker) and atomic_load(queue.completed) < ticket:
        queue, ticket = queue_of(blocker), ticket_of(blocker)
        blocker = atomic_load(queue.blocker)
    return serve(queue, executor, ticket)


@native
def _sleep(queue: Queue, ticket: int) -> None:
    atomic_add(POOL.sleepers, 1)
    summon()
    while atomic_load(queue.completed) < ticket:
        wakes = atomic_load(queue.wakes)
        first = atomic_load(queue.wake_at)
        while first > ticket:
            first = atomic_compare_exchange(queue.wake_at, first, ticket)
        fence()
        if atomic_load(queue.completed) < ticket:
            sleep_while(address(queue.wakes), wakes)
    atomic_add(POOL.sleepers, -1)
