"""Shortcuts for events. One that is destroyed with nothing pending is kept, to be created again."""

from runtime import libc
from runtime.api.hot.common import DECLINED, direct_stream, is_direct, outcome
from runtime.core.handles import is_live
from runtime.core.ordering import await_event, reach_marker, record_event
from runtime.core.records import ContextRecord, EventRecord, EventState, Tag
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, inline, native, store, u32
from runtime.status import Status

DISABLE_TIMING, INTERPROCESS = 2, 4


@native
def cudaEventCreate(thread: ThreadRecord, result: int) -> int:
    return cudaEventCreateWithFlags(thread, result, 0)


@native
def cudaEventCreateWithFlags(thread: ThreadRecord, result: int, flags: u32) -> int:
    if not result or flags >= INTERPROCESS or not is_direct(thread.context):
        return DECLINED
    context, timed = ContextRecord.at(thread.context), int(not flags & DISABLE_TIMING)
    libc.pthread_mutex_lock(context.spare_lock)
    event = EventRecord.at(context.spare_events[timed])
    if address(event):
        context.spare_events[timed] = event.next
        event.state, event.tag = EventState.UNRECORDED, Tag.EVENT
        store(int, result, address(event))
    libc.pthread_mutex_unlock(context.spare_lock)
    return Status.SUCCESS if address(event) else DECLINED


@native
def cudaEventDestroy(thread: ThreadRecord, event: EventRecord) -> int:
    if _reach(thread, event, False):
        return DECLINED
    context, timed = ContextRecord.at(event.context), int(event.timed)
    libc.pthread_mutex_lock(context.spare_lock)
    event.state, event.tag = EventState.SPARE, 0
    event.next, context.spare_events[timed] = context.spare_events[timed], address(event)
    libc.pthread_mutex_unlock(context.spare_lock)
    return Status.SUCCESS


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
def _reach(thread: ThreadRecord, event: EventRecord, wait: bool) -> int:
    if not thread.context or not _is_plain(event):
        return DECLINED
    return outcome(event.context, reach_marker(ContextRecord.at(event.context), event.marker, wait))
