"""Decides how many workers are awake.

The aim is one running thread a core. An application thread is taken to need a core unless it
sleeps in a CUDA call: either it is about to submit more, or it waits and executes commands itself.
Where that guess is wrong, the monitor fills the last core within a tick.
"""

from runtime import libc
from runtime.backends.cpu.state import OPEN, POOL, is_ready, queue_number
from runtime.concurrency import wake_all
from runtime.native import (
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_load,
    inline,
    native,
)

_WAKES_AT_ONCE = 2
"""Each woken worker wakes more, so that no thread makes a system call for every core."""


@native
def summon() -> None:
    """Say that there may be work that nobody is doing."""
    atomic_add(POOL.bell, 1)
    if atomic_load(POOL.monitor_dozes) and atomic_exchange(POOL.monitor_dozes, 0):
        wake_all(address(POOL.monitor_dozes))
    staff(free_cores())


@inline
def free_cores() -> int:
    """The cores that the application's threads leave to workers."""
    return POOL.cores - max(atomic_load(POOL.helpers), 0 if atomic_load(POOL.sleepers) else 1)


@native
def staff(cores: int) -> None:
    """Wake as many workers as there is work for, up to that many."""
    if atomic_load(POOL.awake) < cores:
        wake_workers(min(cores, demand() - atomic_load(POOL.helpers)))


@native
def demand() -> int:
    """How many threads could be at work now, counting those that are."""
    threads = 0
    for number in range(atomic_load(POOL.queue_count)):
        queue = queue_number(number)
        crew = atomic_load(queue.crew)
        if crew & OPEN:
            threads += queue.crew_limit
        elif crew == 0:
            threads += int(is_ready(queue))
        elif not atomic_load(queue.calling):
            threads += crew
    return threads


@native
def wake_workers(total: int) -> None:
    awake = atomic_load(POOL.awake)
    while awake < total:
        more = min(total - awake, _WAKES_AT_ONCE)
        if atomic_compare_exchange(POOL.awake, awake, awake + more) == awake:
            for _ in range(more):
                libc.sem_post(POOL.permits)
            return
        awake = atomic_load(POOL.awake)
