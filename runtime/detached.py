"""Starts a helper program that the application cannot notice as a child.

`execve` resets a child's exit signal to SIGCHLD, so the helper is a grandchild. Its parent is a
middle process that never execs: that one signals nobody, and a plain `wait` does not see it.
"""

from runtime import libc
from runtime.concurrency import SignalSet
from runtime.native import Record, address, i32, load, local, native, record, u64

_SHARE_MEMORY_AND_WAIT = 0x100 | 0x4000  # CLONE_VM | CLONE_VFORK
_WAIT_FOR_CLONE = 0x80000000
_STACK_BYTES = 64 << 10
_SYS_EXECVE = 59


@record
class Helper(Record):
    arguments: int
    environment: int
    channel: int
    stack: int
    result: int


@native
def start_detached(arguments: int, environment: int, channel: int) -> int:
    """Gives the helper's process id, or minus `errno`.

    The helper has a session of its own, all signals blocked, and `channel` (which must be above
    2) as its three standard streams. It must close the other descriptors that it inherits.
    """
    helper = local(Helper)
    helper.arguments = arguments
    helper.environment = environment
    helper.channel = channel
    helper.stack = libc.malloc(2 * _STACK_BYTES)
    if helper.stack == 0:
        return _failure()
    # The application's signal handlers must not run in a process that shares its memory.
    every, before = local(SignalSet), local(SignalSet)
    libc.sigfillset(every)
    libc.pthread_sigmask(libc.SIG_SETMASK, every, before)
    top = helper.stack + 2 * _STACK_BYTES
    middle = libc.clone(address(_run_middle), top, _SHARE_MEMORY_AND_WAIT, helper)
    if middle < 0:
        helper.result = _failure()
    else:
        libc.waitpid(middle, 0, _WAIT_FOR_CLONE)
    libc.pthread_sigmask(libc.SIG_SETMASK, before, 0)
    libc.free(helper.stack)
    return helper.result


@native
def _run_middle(helper: Helper) -> i32:
    libc.setsid()
    top = helper.stack + _STACK_BYTES
    process = libc.clone(address(_run_helper), top, _SHARE_MEMORY_AND_WAIT, helper)
    if process < 0:
        helper.result = _failure()
    elif helper.result == 0:
        helper.result = process
    return 0


@native
def _run_helper(helper: Helper) -> i32:
    for stream in range(3):
        libc.dup2(helper.channel, stream)
    # The gate's own `execve` would put the gate back into the environment.
    libc.syscall(_SYS_EXECVE, load(u64, helper.arguments), helper.arguments, helper.environment)
    helper.result = _failure()
    return 127


@native
def _failure() -> int:
    return -load(i32, libc.errno_location())
