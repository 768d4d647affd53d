"""Puts a thread that never sleeps to sleep for a moment, at a place where Frida can borrow it.

Frida calls `malloc` and `dlopen` on the thread that it borrows, wherever that was, and puts back
only its general registers.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from interceptor.attach.process import Process
from interceptor.errors import InterceptorError
from interceptor.frida_link import forbidden, require_untraced
from interceptor.ptrace import Registers, Stopped
from runtime.concurrency import ASYNCHRONOUS_SIGNALS

_HAS_LOCKS = re.compile(r"/(libc\.so|ld-linux|lib\w*malloc)[^/]*$")
_SYSTEM_CALL, _PAUSE = b"\x0f\x05", 34
_WAIT_FOR_MUTEX = 0
_ATTEMPTS, _STEPS, _PAUSE_SECONDS = 50, 2000, 0.01


@contextmanager
def quiet_thread(process: Process) -> Iterator[int]:
    """A thread that holds no lock of the C library's, and that stays so."""
    if sleeper := process.sleeper():
        yield sleeper
        return
    require_untraced(process.pid)
    with open(process.folder / "mem", "rb", buffering=0) as memory:
        stopped = _stop_outside(process, memory)
        libc = process.code(re.compile(r"/libc\.so"))[0]
        system_call = libc.start + _read(memory, libc.start, len(libc)).index(_SYSTEM_CALL)
    vectors, mask = stopped.vector_state(), stopped.signal_mask()
    asleep = Registers.from_buffer_copy(stopped.registers)
    asleep.rip, asleep.rax, asleep.call = system_call, _PAUSE, -1
    stopped.set_signal_mask(mask | ASYNCHRONOUS_SIGNALS)  # A handler would end the pause.
    stopped.set_registers(asleep)
    stopped.release()
    try:
        yield stopped.thread
    finally:
        if parked := _seize_again(stopped.thread):
            parked.set_registers(stopped.registers)
            parked.set_vector_state(vectors)
            parked.set_signal_mask(mask)
            parked.release()


def _stop_outside(process: Process, memory: BinaryIO) -> Stopped:
    locking, was_seized = process.code(_HAS_LOCKS), False
    for attempt in range(_ATTEMPTS):
        threads = process.threads() or [process.pid]
        if stopped := Stopped.seize(threads[attempt % len(threads)]):
            was_seized = True
            if _step_out(stopped, locking, memory):
                return stopped
            stopped.release()
        time.sleep(_PAUSE_SECONDS)
    if not was_seized:
        raise forbidden()
    raise InterceptorError("its threads neither sleep nor leave the C library", "try again later")


def _step_out(stopped: Stopped, locking: list[range], memory: BinaryIO) -> bool:
    for _ in range(_STEPS):
        place = stopped.registers.rip
        if stopped.signal:
            return False
        if stopped.was_waiting:
            return stopped.futex_operation(stopped.registers.call) != _WAIT_FOR_MUTEX
        if not any(place in code for code in locking):
            return True
        if _read(memory, place, len(_SYSTEM_CALL)) == _SYSTEM_CALL or not stopped.step():
            return False
    return False


def _seize_again(thread: int) -> Stopped | None:
    """Frida may still be letting go of it."""
    for _ in range(_ATTEMPTS):
        if stopped := Stopped.seize(thread):
            return stopped
        time.sleep(_PAUSE_SECONDS)
    return None


def _read(memory: BinaryIO, address: int, size: int) -> bytes:
    memory.seek(address)
    return memory.read(size)
