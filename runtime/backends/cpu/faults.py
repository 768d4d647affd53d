"""Turns a kernel's bad load into the end of its launch, and leaves the application its own faults.

Loads are not checked, so they need the signal. An application may install a handler at any time,
and may chain to the one that it found. So each of ours is a separate entry that knows its own
predecessor, and a launch begins by putting one back on top.
"""

from typing import Annotated

from runtime import libc
from runtime.backends.cpu.executor import Executor, abandon
from runtime.kernel_record import Fault
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    atomic_exchange,
    atomic_store,
    call,
    i32,
    inline,
    local,
    native,
    record,
    static,
    u32,
)

_SIGBUS, _SIGSEGV = 7, 11
_SIG_IGN = 1
_SA_SIGINFO, _SA_RESETHAND = 4, 0x80000000
_SA_ONSTACK = 0x08000000
_ENTRIES, _ENTRY_BYTES = 16, 16
_RDI, _RSI, _RDX, _RSP, _RIP = 8, 9, 12, 15, 16


@record
class Action(Record):
    """`struct sigaction`."""

    handler: int
    mask: Annotated[Array[int], 16]
    flags: u32
    restorer: int


@record
class Information(Record):
    """The start of `siginfo_t`."""

    number: i32
    errno: i32
    code: i32
    address: int


@record
class Interrupted(Record):
    """The start of `ucontext_t`."""

    header: Annotated[Array[int], 5]
    registers: Annotated[Array[int], 23]


@record
class Handlers(Record):
    once: i32
    key: u32
    installing: i32
    count: int
    displaced: Annotated[Array[Action], _ENTRIES]


handlers = static(Handlers, "fault_handlers")


@native
def _on_signal(number: i32, information: Information, interrupted: Interrupted, entry: i32) -> None:
    executor = Executor.at(libc.pthread_getspecific(handlers.key))
    sent = information.code <= 0
    if address(executor) and executor.block and not sent:
        registers = interrupted.registers
        registers[_RIP], registers[_RSP] = address(abandon), executor.spare_top - 8
        registers[_RDI], registers[_RSI] = address(executor), Fault.ILLEGAL_ADDRESS
        registers[_RDX] = information.address
        return
    theirs = handlers.displaced[entry]
    if theirs.handler > _SIG_IGN and not theirs.flags & _SA_RESETHAND:
        call(theirs.handler, number, information, interrupted)
        return
    # Step aside, and let the kernel deliver it again: a fault repeats by itself.
    libc.sigaction(number, theirs, 0)
    if sent:
        libc.raise_signal(number)


_entries = Routine(
    "fault_entries",
    """
    .set entry, 0
    .rept {count}
    .balign {size}
    mov $entry, %ecx
    jmp {on_signal}
    .set entry, entry + 1
    .endr
    """,
    count=_ENTRIES,
    size=_ENTRY_BYTES,
    on_signal=_on_signal,
)


@inline
def _is_ours(number: i32, found: Action) -> bool:
    libc.sigaction(number, 0, found)
    return 0 <= found.handler - address(_entries) < _ENTRIES * _ENTRY_BYTES


@native
def _install(number: i32) -> None:
    entry = handlers.count % _ENTRIES
    theirs = handlers.displaced[entry]
    if _is_ours(number, local(Action)):
        return
    handlers.count += 1
    libc.sigaction(number, 0, theirs)
    ours = local(Action)  # With their mask and flags, since it runs their handler.
    ours.handler, ours.mask[0] = address(_entries) + entry * _ENTRY_BYTES, theirs.mask[0]
    ours.flags = theirs.flags & ~_SA_RESETHAND | _SA_SIGINFO | _SA_ONSTACK
    libc.sigaction(number, ours, 0)


@native
def _create_key() -> None:
    libc.pthread_key_create(address(handlers.key), 0)


@native
def catch_faults(executor: Executor) -> None:
    """Send this thread's faults to `executor`, whenever that is running a block."""
    libc.pthread_once(address(handlers.once), address(_create_key))
    libc.pthread_setspecific(handlers.key, executor)
    if not _is_ours(_SIGSEGV, local(Action)):
        while atomic_exchange(handlers.installing, 1):
            pass
        _install(_SIGBUS)  # What an address outside the 48 bits gives, when held in rbp.
        _install(_SIGSEGV)
        atomic_store(handlers.installing, 0)


@inline
def release_faults() -> None:
    libc.pthread_setspecific(handlers.key, 0)
