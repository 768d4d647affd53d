"""Runs `interceptor.helper` in the host's Python, out of the application's sight."""

from typing import Annotated

from interceptor.gate import constants
from runtime import libc
from runtime.detached import start_detached
from runtime.native import (
    Array,
    Record,
    address,
    i16,
    i32,
    local,
    native,
    record,
    store,
    u8,
)

_AF_UNIX, _STREAM_CLOSED_ON_EXEC = 1, 0x80001
_MSG_NOSIGNAL = 0x4000
_POLLIN = 1
_PR_SET_PTRACER = 0x59616D61
_SIGKILL = 9
_CHUNK_BYTES = 16 << 10


@record
class _Strings(Record):
    words: Annotated[Array[int], 8]


@record
class _SocketPair(Record):
    ours: i32
    theirs: i32


@record
class _PollRequest(Record):
    descriptor: i32
    wanted: i16
    happened: i16


@record
class Helper(Record):
    process: int
    """Not positive if it did not start."""
    socket: i32


@native
def begin(helper: Helper, task: int, argument: int) -> None:
    pair = local(_SocketPair)
    helper.socket = -1
    if libc.socketpair(_AF_UNIX, _STREAM_CLOSED_ON_EXEC, 0, pair) == 0:
        helper.process, helper.socket = _start(task, argument, pair.theirs), pair.ours
        libc.close(pair.theirs)


@native
def finish(helper: Helper, may_trace: bool, patience_ms: i32) -> int:
    """All that the helper wrote, as a string to free. It is empty if the helper did not finish."""
    answer = libc.calloc(1, _CHUNK_BYTES + 1)
    if helper.process > 0:
        # The helper is not our ancestor, which is what Yama asks of a tracer. It waits for the
        # byte. Where there is no Yama, `prctl` fails and nothing is lost.
        if may_trace:
            libc.prctl(_PR_SET_PTRACER, helper.process, 0, 0, 0)
            libc.send(helper.socket, b"!", 1, _MSG_NOSIGNAL)
        answer = _read_all(helper.socket, answer, helper.process, patience_ms)
        if may_trace:
            libc.prctl(_PR_SET_PTRACER, 0, 0, 0, 0)
    libc.close(helper.socket)
    return answer


@native
def ask(task: int, argument: int, patience_ms: i32) -> int:
    helper = local(Helper)
    begin(helper, task, argument)
    return finish(helper, False, patience_ms)


@native
def release(answer: int) -> None:
    """The application may have a `free` of its own, which the agent would not find."""
    libc.free(answer)


@native
def _start(task: int, argument: int, socket: i32) -> int:
    command = local(_Strings)
    command.words[0] = address(constants.HOST_PYTHON)
    command.words[1] = address(b"-IS")
    command.words[2] = address(constants.HELPER_SCRIPT)
    command.words[3] = task
    command.words[4] = argument
    environment = local(_Strings)  # Nothing of the application's, which might not suit Python.
    environment.words[0] = address(constants.HOST_LIBRARY_PATH)
    channel = libc.fcntl(socket, libc.DUPLICATE_CLOSED_ON_EXEC, 3)
    process = start_detached(address(command), address(environment), channel)
    libc.close(channel)
    return process


@native
def _read_all(socket: i32, answer: int, process: int, patience_ms: i32) -> int:
    """Frida borrows this thread in `poll`, where it holds no lock."""
    request = local(_PollRequest)
    request.descriptor, request.wanted = socket, _POLLIN
    length = 0
    while True:
        ready = libc.poll(request, 1, patience_ms)
        if ready == 0:
            libc.kill(process, _SIGKILL)
            store(u8, answer, 0)
            return answer
        if ready > 0:
            count = libc.read(socket, answer + length, _CHUNK_BYTES)
            if count <= 0:
                return answer
            length += count
            answer = libc.realloc(answer, length + _CHUNK_BYTES + 1)
            store(u8, answer + length, 0)
