"""Ends the threads of an agent that stays in a process, once they have nothing more to do.

The module observer runs on the application's own threads, as it must in a forked child. Frida's
idle ones would keep the process alive after `pthread_exit`, make Python warn at every `fork`, and
poll descriptors whose numbers the application may close and use again.
"""

import os
import time

from interceptor.ptrace import Stopped

_POLL, _EXIT, _RESUMED_WAIT = 7, 60, 219
_WAIT_FOR_CONDITION = 9
_RESTART_CALL = -513
_ATTEMPTS, _PAUSE_SECONDS = 100, 0.0005
_PATIENCE_SECONDS = 10


def other_threads(thread: int) -> set[int]:
    return set(map(int, os.listdir(f"/proc/{thread}/task"))) - {thread}


def retire(survivor: int) -> int:
    """Ends every other thread and gives their number, or 0 if they never came to rest together."""
    calls: dict[int, int] = {}
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for _ in range(_ATTEMPTS):
        # On a busy machine they may have to wait long for a core, and stopping them gives none.
        while any(map(_is_running, other_threads(survivor))) and time.monotonic() < deadline:
            time.sleep(_PAUSE_SECONDS)
        stopped = [each for each in map(Stopped.seize, other_threads(survivor)) if each]
        are_all = {each.thread for each in stopped} == other_threads(survivor)
        for each in stopped:
            # A wait that an earlier attempt interrupted goes on as `restart_syscall`.
            if each.registers.call != _RESUMED_WAIT or each.thread not in calls:
                calls[each.thread] = each.registers.call
        at_rest = are_all and all(_holds_no_lock(each, calls[each.thread]) for each in stopped)
        for each in stopped:
            if at_rest:
                # The kernel starts the interrupted call again, which is now `exit(0)`.
                registers = each.registers
                registers.call, registers.rax, registers.rdi = _EXIT, _RESTART_CALL, 0
                each.set_registers(registers)
            each.release()
        if at_rest:
            return len(stopped)
        time.sleep(_PAUSE_SECONDS)
    return 0


def _is_running(thread: int) -> bool:
    try:
        with open(f"/proc/{thread}/stat", "rb") as status:
            return status.read().rpartition(b") ")[2].startswith(b"R")
    except OSError:
        return False  # It has ended.


def _holds_no_lock(stopped: Stopped, call: int) -> bool:
    """A mutex waits in another way than a condition does."""
    awaits_work = call == _POLL or stopped.futex_operation(call) == _WAIT_FOR_CONDITION
    return stopped.was_waiting and awaits_work
