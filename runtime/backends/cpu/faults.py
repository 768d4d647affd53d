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
    i32,
    inline,
    native,
    record,
    static,
    u32,
)
from runtime.signals import (
    Action,
    Information,
    Interrupted,
    displace,
    handler_of,
    pass_on,
    was_sent,
)

_SIGBUS, _SIGSEGV = 7, 11
_ENTRIES, _ENTRY_BYTES = 16, 16
_RDI, _RSI, _RDX, _RSP, _RIP = 8, 9, 12, 15, 16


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
    if address(executor) and executor.block and not was_sent(information):
        registers = interrupted.registers
        registers[_RIP], registers[_RSP] = address(abandon), executor.spare_top - 8
        registers[_RDI], registers[_RSI] = address(executor), Fault.ILLEGAL_ADDRESS
        registers[_RDX] = information.address
        return
    pass_on(handlers.displaced[entry], information, interrupted)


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
def _is_ours(number: i32) -> bool:
    return 0 <= handler_of(number) - address(_entries) < _ENTRIES * _ENTRY_BYTES


@native
def _install(number: i32) -> None:
    if not _is_ours(number):
        entry = handlers.count % _ENTRIES
        handlers.count += 1
        displace(number, address(_entries) + entry * _ENTRY_BYTES, handlers.displaced[entry])


@native
def _create_key() -> None:
    libc.pthread_key_create(address(handlers.key), 0)


@native
def catch_faults(executor: Executor) -> None:
    """Send this thread's faults to `executor`, whenever that is running a block."""
    libc.pthread_once(address(handlers.once), address(_create_key))
    libc.pthread_setspecific(handlers.key, executor)
    if not _is_ours(_SIGSEGV):
        while atomic_exchange(handlers.installing, 1):
            pass
        _install(_SIGBUS)  # What an address outside the 48 bits gives, when held in rbp.
        _install(_SIGSEGV)
        atomic_store(handlers.installing, 0)


@inline
def release_faults() -> None:
    libc.pthread_setspecific(handlers.key, 0)
