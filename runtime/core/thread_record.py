"""What each application thread has of its own, as native code sees it."""

from typing import Annotated

from runtime import libc
from runtime.backends.commands import MAX_PAYLOAD, Dim3, Launch, Transfer
from runtime.interpreter import call_python
from runtime.native import (
    Array,
    Record,
    address,
    i32,
    inline,
    load,
    native,
    record,
    sizeof,
    static,
    store,
    u8,
    u32,
)

CONFIGURATIONS = 32
"""How deeply `<<<...>>>` can nest: a launch's arguments may themselves launch."""


@record
class Configuration(Record):
    """Laid out as the start of `cudaLaunchConfig_t`."""

    grid: Dim3
    block: Dim3
    shared_bytes: int
    stream: int


@record
class ThreadRecord(Record):
    last_error: i32
    known_to_python: bool
    may_bind: bool
    """It is the application's own, not a back end's in a host function."""
    context: int
    first_ordinal: i32
    """Of the device that the runtime API takes while there is no context."""
    below: int
    """The rest of its stack of contexts, in memory from `malloc`."""
    height: int
    room: int
    default_stream: int
    """What stream 0 stands for in the present call."""
    own_stream: int
    """Its default stream, in the last context that it needed one in."""
    depth: int
    configurations: Annotated[Array[Configuration], CONFIGURATIONS]
    launch: Launch
    parameters: Annotated[Array[u8], MAX_PAYLOAD]
    transfer: Transfer
    staged: Annotated[Array[u8], MAX_PAYLOAD]


@record
class Threads(Record):
    key: u32
    on_exit: int


_THREADS = static(Threads, "runtime.core.thread_record.threads")


@native
def track_threads(on_exit: int) -> None:
    """`on_exit` is a Python callback, for the records that Python has seen."""
    _THREADS.on_exit = on_exit
    libc.pthread_key_create(address(_THREADS.key), address(_forget))


@inline
def this_thread() -> ThreadRecord:
    thread = libc.pthread_getspecific(_THREADS.key)
    if not thread:
        thread = libc.calloc(1, sizeof(ThreadRecord))
        libc.pthread_setspecific(_THREADS.key, thread)
    return ThreadRecord.at(thread)


@native
def push_context(thread: ThreadRecord, context: int) -> None:
    if thread.context:
        if thread.height == thread.room:
            thread.room = 2 * thread.room + 8
            thread.below = libc.realloc(thread.below, 8 * thread.room)
        store(int, thread.below + 8 * thread.height, thread.context)
        thread.height += 1
    thread.context = context


@native
def pop_context(thread: ThreadRecord) -> int:
    popped, thread.context = thread.context, 0
    if thread.height:
        thread.height -= 1
        thread.context = load(int, thread.below + 8 * thread.height)
    return popped


@native
def _forget(thread: ThreadRecord) -> None:
    if thread.known_to_python:
        call_python(_THREADS.on_exit, address(thread), 0, 0)
    libc.free(thread.below)
    libc.free(thread)
