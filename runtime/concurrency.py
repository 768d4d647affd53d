"""Threads, locks, sleeping and spinning, for native code."""

import ctypes
from typing import Annotated

from runtime import libc
from runtime.native import Array, Record, address, assembly, inline, local, native, record, u8, u64

Gap = Annotated[Array[u8], 64]
"""Keeps the fields on its two sides out of one cache line."""

Text = Annotated[int | bytes, ctypes.c_int64]
"""The address of a C string, for which native code can write a literal."""

SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV = 4, 5, 7, 8, 11
ASYNCHRONOUS_SIGNALS = ~sum(1 << n - 1 for n in (SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV))
"""The first word of a `SignalSet`. Blocking the others makes the kernel drop their handlers."""

_CLOCK_MONOTONIC = 1
_FUTEX, _FUTEX_WAIT, _FUTEX_WAKE = 202, 128, 129
_STACK_BYTES = 8 << 20
_PAUSES_PER_LOOK = 128
_NANOSECONDS_BEFORE_YIELDING = 50_000
"""The thread that we wait for may need this core. But on a busy machine a yield costs a whole
time slice, so short waits make none."""


@record
class Opaque(Record):
    """Room for a `pthread_mutex_t` (unlocked when zero), a `sem_t` or a `pthread_attr_t`."""

    words: Annotated[Array[u64], 8]


@record
class SignalSet(Record):
    words: Annotated[Array[u64], 16]


@record
class Pair(Record):
    """Two words for C to fill."""

    first: int
    second: int


@record
class Spin(Record):
    pauses: int
    since: int


@native
def nanoseconds() -> int:
    time = local(Pair)
    libc.clock_gettime(_CLOCK_MONOTONIC, time)
    return time.first * 1_000_000_000 + time.second


@inline
def pause(spin: Spin) -> int:
    """One turn of a polling loop. Now and then gives the nanoseconds spun so far, otherwise 0."""
    assembly("pause", "")
    spin.pauses += 1
    if spin.pauses % _PAUSES_PER_LOOK:
        return 0
    if spin.pauses == _PAUSES_PER_LOOK:
        spin.since = nanoseconds()
    spun = nanoseconds() - spin.since
    if spun > _NANOSECONDS_BEFORE_YIELDING:
        libc.sched_yield()
    return spun


@inline
def sleep_while(word: int, value: int) -> None:
    """Sleep if the 32 bits at that address hold the value. May return early."""
    libc.syscall(_FUTEX, word, _FUTEX_WAIT, value, 0)


@inline
def wake_all(word: int) -> None:
    libc.syscall(_FUTEX, word, _FUTEX_WAKE, 0x7FFFFFFF)


@native
def start_thread(name: Text, function: int, argument: int) -> bool:
    """Start a thread that never ends, and that leaves the application's signals to it."""
    blocked, before = local(SignalSet), local(SignalSet)
    libc.sigfillset(blocked)
    libc.sigdelset(blocked, SIGILL)
    libc.sigdelset(blocked, SIGTRAP)
    libc.sigdelset(blocked, SIGBUS)
    libc.sigdelset(blocked, SIGFPE)
    libc.sigdelset(blocked, SIGSEGV)
    attributes, thread = local(Opaque), local(Pair)
    libc.pthread_attr_init(attributes)
    libc.pthread_attr_setstacksize(attributes, _STACK_BYTES)
    libc.pthread_sigmask(libc.SIG_SETMASK, blocked, before)
    started = libc.pthread_create(address(thread.first), attributes, function, argument) == 0
    libc.pthread_sigmask(libc.SIG_SETMASK, before, 0)
    libc.pthread_attr_destroy(attributes)
    if started:
        libc.pthread_setname_np(thread.first, name)
    return started
