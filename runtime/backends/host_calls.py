"""Calls the application's host functions, and knows the threads that are doing so."""

from runtime import libc
from runtime.backends.commands import HostCall
from runtime.native import Record, address, call, i32, native, record, static, u32


@record
class Threads(Record):
    key: u32


_THREADS = static(Threads, "runtime.backends.host_calls.threads")


@native
def track_host_calls() -> None:
    libc.pthread_key_create(address(_THREADS.key), 0)


@native
def make_host_call(request: HostCall, status: i32) -> None:
    """Meanwhile the thread may not use CUDA, which would wait for it."""
    libc.pthread_setspecific(_THREADS.key, 1)
    if request.tells_status:
        call(request.function, request.stream, status, request.argument)
    elif not status:
        call(request.function, request.argument)
    libc.pthread_setspecific(_THREADS.key, 0)  # HIP may have borrowed one of the application's.


@native
def makes_host_calls() -> bool:
    """Of the calling thread."""
    return libc.pthread_getspecific(_THREADS.key) != 0
