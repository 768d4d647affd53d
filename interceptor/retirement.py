"""Ends the threads of an agent that stays in a process, once they have nothing more to do.

The module observer runs on the application's own threads, as it must in a forked child. Frida's
idle ones would keep the process alive after `pthread_exit`, make Python warn at every `fork`, and
poll descriptors whose numbers the application may close and use again.
"""

import ctypes
import os
import time

_DETACH, _GET_REGISTERS, _SET_REGISTERS, _SEIZE, _INTERRUPT = 17, 12, 13, 0x4206, 0x4207
_ANY_KIND_OF_CHILD = 0x40000000
_RAX, _RSI, _RDI, _ORIGINAL_RAX = 10, 13, 14, 15  # in `user_regs_struct`
_POLL, _EXIT, _FUTEX, _RESUMED_WAIT = 7, 60, 202, 219
_FUTEX_OPERATION, _WAIT_FOR_CONDITION = 0x7F, 9
_RESTART_CALL = -513
_ATTEMPTS, _PAUSE_SECONDS = 100, 0.0005

_Registers = ctypes.c_long * 27
_ptrace = ctypes.CDLL(None).ptrace
_ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def other_threads(thread: int) -> set[int]:
    return set(map(int, os.listdir(f"/proc/{thread}/task"))) - {thread}


def retire(survivor: int) -> int:
    """Ends every other thread and gives their number, or 0 if they never came to rest together."""
    calls: dict[int, int] = {}
    for _ in range(_ATTEMPTS):
        stopped = {each: state for each in other_threads(survivor) if (state := _stop(each))}
        are_all = stopped.keys() == other_threads(survivor)
        for thread, registers in stopped.items():
            # A wait that an earlier attempt interrupted goes on as `restart_syscall`.
            if registers[_ORIGINAL_RAX] != _RESUMED_WAIT or thread not in calls:
                calls[thread] = registers[_ORIGINAL_RAX]
        at_rest = are_all and all(_holds_no_lock(calls[t], state) for t, state in stopped.items())
        for thread, registers in stopped.items():
            if at_rest:
                # The kernel starts the interrupted call again, which is now `exit(0)`.
                registers[_ORIGINAL_RAX], registers[_RAX], registers[_RDI] = _EXIT, _RESTART_CALL, 0
                _ptrace(_SET_REGISTERS, thread, None, registers)
            _ptrace(_DETACH, thread, None, None)
        if at_rest:
            return len(stopped)
        time.sleep(_PAUSE_SECONDS)
    return 0


def _stop(thread: int) -> "ctypes.Array[ctypes.c_long] | None":
    if _ptrace(_SEIZE, thread, None, None):
        return None
    _ptrace(_INTERRUPT, thread, None, None)
    os.waitpid(thread, _ANY_KIND_OF_CHILD)
    registers = _Registers()
    return None if _ptrace(_GET_REGISTERS, thread, None, registers) else registers


def _holds_no_lock(call: int, registers: "ctypes.Array[ctypes.c_long]") -> bool:
    """A negative result shows that the call was still waiting. A mutex waits in another way."""
    was_waiting = registers[_RAX] <= -512
    awaits_work = call == _FUTEX and registers[_RSI] & _FUTEX_OPERATION == _WAIT_FOR_CONDITION
    return bool(was_waiting and (call == _POLL or awaits_work))
