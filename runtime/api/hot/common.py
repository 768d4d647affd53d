"""What the shortcuts share: finding the stream, and telling whether Python is needed."""

from runtime.backends.contract import Report
from runtime.core.handles import is_live
from runtime.core.records import (
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    ContextRecord,
    StreamRecord,
    Tag,
)
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, atomic_load, inline
from runtime.status import Status

DECLINED = -1
"""Nothing has changed, and the call is Python's to make."""
UNSETTLED = -2
"""The call has been made, and has waited for work that left output or a fault."""


@inline
def is_direct(context: int) -> bool:
    return context != 0 and ContextRecord.at(context).direct


@inline
def direct_stream(thread: ThreadRecord, handle: int) -> StreamRecord:
    """At address 0 unless the stream belongs to the current context, and that is direct."""
    if not is_direct(thread.context):
        return StreamRecord.at(0)
    if handle == 0:
        handle = thread.default_stream
    if handle == LEGACY_STREAM:
        return StreamRecord.at(ContextRecord.at(thread.context).legacy)
    own = handle == PER_THREAD_STREAM
    stream = StreamRecord.at(thread.own_stream if own else handle)
    if not is_live(address(stream), Tag.STREAM) or stream.context != thread.context:
        return StreamRecord.at(0)
    return StreamRecord.at(0) if own and stream.thread != address(thread) else stream


@inline
def outcome(context: int, finished: bool) -> int:
    report = Report.at(ContextRecord.at(context).report)
    if atomic_load(report.pending) or atomic_load(report.fault):
        return DECLINED
    return Status.SUCCESS if finished else Status.NOT_READY
