"""Calls from native code into the private interpreter, on any thread and across `fork`."""

import ctypes
from collections.abc import Callable

from runtime import libc
from runtime.native import Linked, Record, address, call, live, native, record, static, u32

_BORROWED = 1
"""Stands for a thread state that somebody else made, as the gate does for the booting thread."""


@record
class Interpreter(Record):
    """The addresses of CPython's functions, named without their prefix."""

    GILState_Ensure: int
    GILState_Release: int
    GILState_GetThisThreadState: int
    Eval_SaveThread: int
    Eval_RestoreThread: int
    ThreadState_Clear: int
    ThreadState_DeleteCurrent: int
    OS_BeforeFork: int
    OS_AfterFork_Parent: int
    OS_AfterFork_Child: int


@record
class Threads(Record):
    key: u32
    """Holds each thread's Python state."""
    forking: int
    """What `GILState_Ensure` gave the thread that is forking."""


_PYTHON = static(Interpreter, "runtime.interpreter.functions")
_THREADS = static(Threads, "runtime.interpreter.threads")
_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)
_callbacks: list[object] = []


def connect(prefix: str) -> None:
    """`prefix` is what `Py` has become in the private interpreter's symbols."""
    functions = live(_PYTHON)
    for name in Interpreter.__annotations__:
        setattr(functions, name, Linked(prefix + name).address())
    _install()


def callback(function: Callable[[int, int, int], int]) -> int:
    """The address by which `call_python` reaches a function, which must not raise."""
    _callbacks.append(pointer := _CALLBACK(function))
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def at_exit(function: Callable[[], None]) -> None:
    """Python's own `atexit` never runs here, since the interpreter is never finalized."""
    _callbacks.append(pointer := ctypes.CFUNCTYPE(None)(function))
    libc.at_exit(ctypes.cast(pointer, ctypes.c_void_p).value or 0, 0, 0)


@native
def call_python(function: int, first: int, second: int, third: int) -> int:
    # Without a state that outlives the call, ctypes would make one each time, at 7 microseconds.
    if not libc.pthread_getspecific(_THREADS.key):
        state = _BORROWED
        if not call(_PYTHON.GILState_GetThisThreadState):
            call(_PYTHON.GILState_Ensure)
            state = call(_PYTHON.Eval_SaveThread)
        libc.pthread_setspecific(_THREADS.key, state)
    return call(function, first, second, third)


@native
def _install() -> None:
    libc.pthread_key_create(address(_THREADS.key), address(_drop_state))
    libc.register_atfork(address(_before_fork), address(_in_parent), address(_in_child), 0)


@native
def _drop_state(state: int) -> None:
    # `GILState_Release` would not do: the C library may have cleared CPython's own key already.
    if state != _BORROWED:
        call(_PYTHON.Eval_RestoreThread, state)
        call(_PYTHON.ThreadState_Clear, state)
        call(_PYTHON.ThreadState_DeleteCurrent)


@native
def _before_fork() -> None:
    held = call(_PYTHON.GILState_Ensure)
    call(_PYTHON.OS_BeforeFork)
    _THREADS.forking = held


@native
def _in_parent() -> None:
    held = _THREADS.forking
    call(_PYTHON.OS_AfterFork_Parent)
    call(_PYTHON.GILState_Release, held)


@native
def _in_child() -> None:
    call(_PYTHON.OS_AfterFork_Child)
    # The state stays: it is the only one now, and CPython cannot start again from none.
    call(_PYTHON.Eval_SaveThread)
    libc.pthread_setspecific(_THREADS.key, _BORROWED)
