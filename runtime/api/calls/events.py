"""Events."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.hot.events import DISABLE_TIMING, INTERPROCESS
from runtime.api.parameters import Current, Out
from runtime.core.contexts import Context
from runtime.core.events import Event
from runtime.core.ordering import follow_all
from runtime.core.shared_events import SharedEvent
from runtime.core.streams import Stream
from runtime.native import f32, u32
from runtime.status import Status, require

_ALL_FLAGS = 7
_RECORD_EXTERNAL = 1


@api
def cudaEventCreate(context: Current) -> Out[Event]:
    return Event(context)


@api
@also("cuEventCreate")
def cudaEventCreateWithFlags(context: Current, flags: u32) -> Out[Event]:
    timed = not flags & DISABLE_TIMING
    require(flags <= _ALL_FLAGS and not (timed and flags & INTERPROCESS))
    return SharedEvent(context) if flags & INTERPROCESS else Event(context, timed)


@api
@also("cuEventDestroy", "cuEventDestroy_v2")
def cudaEventDestroy(event: Event) -> None:
    event.destroy()


@api
@also("cuEventRecord")
def cudaEventRecord(event: Event, stream: Stream) -> None:
    event.record_in(stream)


@api
@also("cuEventRecordWithFlags")
def cudaEventRecordWithFlags(event: Event, stream: Stream, flags: u32) -> None:
    require(flags <= _RECORD_EXTERNAL)
    event.record_in(stream, external=flags == _RECORD_EXTERNAL)


@api
@also("cuEventSynchronize")
def cudaEventSynchronize(caller: Caller, event: Event) -> None:
    event.refuse_if_captured()
    caller.outside_capture(event.context)
    event.finish()


@api
@also("cuEventQuery")
def cudaEventQuery(caller: Caller, event: Event) -> None:
    event.refuse_if_captured()
    caller.outside_capture(event.context)
    event.finish(wait=False)


@api
@also("cudaEventElapsedTime_v2", "cuEventElapsedTime", "cuEventElapsedTime_v2")
def cudaEventElapsedTime(start: Event, end: Event) -> Out[f32]:
    return end.milliseconds_since(start)


@api
@also("cudaExecutionCtxRecordEvent")
def cuCtxRecordEvent(context: Context, event: Event) -> None:
    require(event.context is context, Status.INVALID_HANDLE)
    context.refuse_captures()
    gatherer = Stream(context, blocking=False)
    follow_all(context.record, gatherer.record)
    event.record_in(gatherer)
    gatherer.destroy()


@api
@also("cudaExecutionCtxWaitEvent")
def cuCtxWaitEvent(context: Context, event: Event) -> None:
    require(context.active, Status.CONTEXT_IS_DESTROYED)
    context.refuse_captures()
    context.streams.hold_all(event)
