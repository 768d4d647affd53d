"""Shortcuts for waiting, and for what else streams are given."""

from runtime.api.hot.common import DECLINED, direct_stream, is_direct, outcome
from runtime.backends.commands import HostCall, Kind
from runtime.core.handles import is_live
from runtime.core.ordering import enqueue, finish_context, finish_stream, replay
from runtime.core.records import ContextRecord, ExecutableRecord, StreamRecord, Tag
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, i32, inline, local, native, sizeof, store
from runtime.status import Status


@native
def cudaDeviceSynchronize(thread: ThreadRecord) -> int:
    if not is_direct(thread.context):
        return DECLINED
    return outcome(thread.context, finish_context(ContextRecord.at(thread.context), True))


@native
def cudaStreamSynchronize(thread: ThreadRecord, handle: int) -> int:
    return _finish(direct_stream(thread, handle), True)


@native
def cudaStreamQuery(thread: ThreadRecord, handle: int) -> int:
    return _finish(direct_stream(thread, handle), False)


@native
def cudaStreamIsCapturing(thread: ThreadRecord, handle: int, status: int) -> int:
    if not status or not address(direct_stream(thread, handle)):
        return DECLINED
    store(i32, status, 0)
    return Status.SUCCESS


# Outside a capture, these too have only the status to tell.
cudaStreamGetCaptureInfo = cudaStreamGetCaptureInfo_v2 = cudaStreamIsCapturing
cudaStreamGetCaptureInfo_v3 = cudaStreamIsCapturing


@native
def cudaGraphLaunch(thread: ThreadRecord, executable: ExecutableRecord, handle: int) -> int:
    stream = direct_stream(thread, handle)
    if not address(stream) or not is_live(address(executable), Tag.EXECUTABLE):
        return DECLINED
    if executable.context != stream.context:
        return DECLINED
    status = replay(stream, executable.start, executable.end)
    if status:
        thread.last_error = status  # Declining would run its first commands twice.
    return status


@native
def cudaLaunchHostFunc(thread: ThreadRecord, handle: int, function: int, argument: int) -> int:
    stream, request = direct_stream(thread, handle), local(HostCall)
    request.head.kind, request.head.size = Kind.HOST_CALL, sizeof(HostCall)
    request.function, request.argument = function, argument
    if not function or not address(stream) or enqueue(stream, request.head):
        return DECLINED
    return Status.SUCCESS


@inline
def _finish(stream: StreamRecord, wait: bool) -> int:
    return outcome(stream.context, finish_stream(stream, wait)) if address(stream) else DECLINED
