"""Shortcuts for events and for waiting."""

from runtime.api.hot.common import DECLINED, direct_stream, is_direct, outcome
from runtime.core.handles import is_live
from runtime.core.ordering import (
    await_event,
    finish_context,
    finish_stream,
    reach_marker,
    record_event,
    replay,
)
from runtime.core.records import (
    ContextRecord,
    EventRecord,
    EventState,
    ExecutableRecord,
    StreamRecord,
    Tag,
)
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, i32, inline, native, store, u32
from runtime.status import Status


@native
def cudaEventRecord(thread: ThreadRecord, event: EventRecord, handle: int) -> int:
    stream = direct_stream(thread, handle)
    if not address(stream) or not _is_plain(event) or event.context != stream.context:
        return DECLINED
    return DECLINED if record_event(stream, event) else Status.SUCCESS


@native
def cudaEventRecordWithFlags(
    thread: ThreadRecord, event: EventRecord, handle: int, flags: u32
) -> int:
    return DECLINED if flags else cudaEventRecord(thread, event, handle)


@native
def cudaStreamWaitEvent(thread: ThreadRecord, handle: int, event: EventRecord, flags: u32) -> int:
    stream = direct_stream(thread, handle)
    if flags or not address(stream) or not _is_plain(event):
        return DECLINED
    return DECLINED if await_event(stream, event) else Status.SUCCESS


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
def cudaEventSynchronize(thread: ThreadRecord, event: EventRecord) -> int:
    return _reach(thread, event, True)


@native
def cudaEventQuery(thread: ThreadRecord, event: EventRecord) -> int:
    return _reach(thread, event, False)


@inline
def _is_plain(event: EventRecord) -> bool:
    live = is_live(address(event), Tag.EVENT)
    return live and event.state != EventState.CAPTURED and is_direct(event.context)


@inline
def _finish(stream: StreamRecord, wait: bool) -> int:
    return outcome(stream.context, finish_stream(stream, wait)) if address(stream) else DECLINED


@inline
def _reach(thread: ThreadRecord, event: EventRecord, wait: bool) -> int:
    if not thread.context or not _is_plain(event):
        return DECLINED
    return outcome(event.context, reach_marker(ContextRecord.at(event.context), event.marker, wait))
