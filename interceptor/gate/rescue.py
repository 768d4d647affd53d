"""Waits for the attacher, and outlives its death.

Frida makes the waiting thread call functions that return to an unmapped address, and takes the
fault as their end. If the attacher is killed meanwhile, that fault arrives here.
"""

from interceptor.gate import helpers
from runtime import libc
from runtime.concurrency import SIGSEGV, SignalSet
from runtime.native import (
    Extern,
    Record,
    Routine,
    address,
    atomic_add,
    i32,
    load,
    native,
    record,
    static,
    u8,
    u64,
)
from runtime.signals import Action, Information, Interrupted, displace, handler_of, pass_on

_PATIENCE_MS = 20_000
_FAREWELL_MS = 2000
_SYS_EXIT = 60
_STANDARD_OUTPUT = 1
_IS_SINGLE_THREADED = Extern("__libc_single_threaded")
_pending_bytes = Extern("__fpending")


@record
class Count(Record):
    value: i32


@record
class _State(Record):
    stack: int
    thread: int
    """The one that waits, or 0."""
    blocked: SignalSet
    theirs: Action
    threads: int
    """Where glibc counts the threads that it has started, or 0."""


_STATE = static(_State, "zluda.rescue")


@native
def await_attacher(attacher: helpers.Helper) -> int:
    """Its answer, as `helpers.finish` gives it."""
    _STATE.threads = libc.dlsym(libc.RTLD_DEFAULT, b"__nptl_nthreads")
    _STATE.thread, threads = libc.gettid(), _count_threads()
    libc.pthread_sigmask(libc.SIG_BLOCK, 0, _STATE.blocked)
    displace(SIGSEGV, address(_on_fault), _STATE.theirs)
    is_alone = load(u8, address(_IS_SINGLE_THREADED)) != 0
    output = _divert_output() if is_alone and attacher.socket != _STANDARD_OUTPUT else -1
    answer = _TRY_TO_FINISH(attacher)
    if answer == 0:
        answer = _finish(attacher)
    # An agent that has lost its attacher leaves, and on its way puts back the handlers that it saw.
    for _ in range(_FAREWELL_MS if load(u8, answer) == 0 else 0):
        if _count_threads() <= threads:
            break
        libc.usleep(1000)
    _STATE.thread = 0
    # Another thread may have put a handler on top of ours, and then goes on calling ours.
    if is_alone or handler_of(SIGSEGV) == address(_on_fault):
        libc.sigaction(SIGSEGV, _STATE.theirs, 0)
    if output >= 0:
        libc.dup2(output, _STANDARD_OUTPUT)
        libc.close(output)
    return answer


@native
def _divert_output() -> i32:
    """Such an agent complains on standard output, which is the program's. Gives a copy, or -1."""
    if _pending_bytes(load(u64, address(libc.stdout))) != 0:
        return -1  # The agent's flush would send those astray too.
    output = libc.fcntl(_STANDARD_OUTPUT, libc.DUPLICATE_CLOSED_ON_EXEC, 3)
    if output >= 0:
        libc.dup2(libc.STANDARD_ERROR, _STANDARD_OUTPUT)
    return output


@native
def forget_threads(count: i32) -> None:
    """glibc did not see them end, and calls `exit` when the last thread that it knows of does."""
    if _STATE.threads != 0:
        atomic_add(Count.at(_STATE.threads).value, -count)


@native
def _count_threads() -> i32:
    return load(i32, _STATE.threads) if _STATE.threads != 0 else 0


@native
def _on_fault(number: i32, information: Information, interrupted: Interrupted) -> None:
    if libc.gettid() == _STATE.thread:
        _ABANDON_CALL()
    # Frida's first thread faults too, if it is left without an agent. It has inherited our mask.
    if _STATE.thread != 0 and interrupted.blocked == _STATE.blocked.words[0]:
        forget_threads(1)
        libc.syscall(_SYS_EXIT, 0)
    pass_on(_STATE.theirs, information, interrupted)


@native
def _finish(attacher: helpers.Helper) -> int:
    return helpers.finish(attacher, True, _PATIENCE_MS)


_TRY_TO_FINISH = Routine(
    "zluda.try_to_finish",
    """
    .irp register, rbx, rbp, r12, r13, r14, r15, rax
    push %\\register
    .endr
    mov %rsp, {stack}(%rip)
    call {finish}
    add $56, %rsp
    ret
    """,
    stack=_STATE,
    finish=_finish,
)
_ABANDON_CALL = Routine(
    "zluda.abandon_call",
    """
    mov {stack}(%rip), %rsp
    .irp register, rax, r15, r14, r13, r12, rbp, rbx
    pop %\\register
    .endr
    xor %eax, %eax
    ret
    """,
    stack=_STATE,
)
"""Makes `_TRY_TO_FINISH` give 0. Its caller puts the signal mask right."""
