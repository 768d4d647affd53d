"""Streams, and calls to the host from them."""

from __future__ import annotations

from runtime.api import hints
from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref
from runtime.backends.commands import host_call
from runtime.core.contexts import Context
from runtime.core.devices import PRIORITIES
from runtime.core.events import Event
from runtime.core.records import PER_THREAD_STREAM
from runtime.core.streams import Stream
from runtime.native import i32, load, store, u32, u64
from runtime.status import Status, require

_NON_BLOCKING = 1
_WAIT_EXTERNAL = 1


@api
def cudaStreamCreate(context: Current) -> Out[Stream]:
    return Stream(context)


@api
@also("cuStreamCreate")
def cudaStreamCreateWithFlags(context: Current, flags: u32) -> Out[Stream]:
    return cudaStreamCreateWithPriority(context, flags, 0)


@api
@also("cuStreamCreateWithPriority")
def cudaStreamCreateWithPriority(context: Current, flags: u32, priority: i32) -> Out[Stream]:
    require(flags <= _NON_BLOCKING)
    return Stream(context, not flags, _clamped(priority))


@api
def cudaExecutionCtxStreamCreate(context: Context, flags: u32, priority: i32) -> Out[Stream]:
    require(context.active, Status.CONTEXT_IS_DESTROYED)
    return cudaStreamCreateWithPriority(context, flags, priority)


@api
@also("cuStreamDestroy", "cuStreamDestroy_v2")
def cudaStreamDestroy(caller: Caller, stream: Pointer) -> None:
    require(stream > PER_THREAD_STREAM, Status.INVALID_HANDLE)
    caller.stream(stream).destroy()


@api
@also("cuStreamSynchronize")
def cudaStreamSynchronize(caller: Caller, stream: Stream) -> None:
    _outside_capture(caller, stream)
    stream.finish()


@api
@also("cuStreamQuery")
def cudaStreamQuery(caller: Caller, stream: Stream) -> None:
    _outside_capture(caller, stream)
    stream.finish(wait=False)


@api
@also("cuStreamWaitEvent")
def cudaStreamWaitEvent(stream: Stream, event: Event, flags: u32) -> None:
    require(flags <= _WAIT_EXTERNAL)
    require(stream.capture or not flags, Status.ILLEGAL_STATE)
    event.hold(stream, external=flags == _WAIT_EXTERNAL)


@api
@also("cuStreamGetFlags")
def cudaStreamGetFlags(stream: Stream, flags: Ref[u32]) -> None:
    flags.set(0 if stream.record.blocking or stream is stream.context.legacy else _NON_BLOCKING)


@api
@also("cuStreamGetPriority")
def cudaStreamGetPriority(stream: Stream, priority: Ref[i32]) -> None:
    priority.set(stream.priority)


@api
@also("cuStreamGetId")
def cudaStreamGetId(stream: Stream, identity: Ref[u64]) -> None:
    identity.set(stream.identity)


@api
@also("cuStreamGetDevice")
def cudaStreamGetDevice(stream: Stream, device: Ref[i32]) -> None:
    device.set(stream.context.device.ordinal)


@api
@also("cuStreamSetAttribute")
def cudaStreamSetAttribute(stream: Stream, attribute: i32, value: Pointer) -> None:
    require(attribute in hints.OF_STREAMS)
    stream.hints[attribute] = hints.read(attribute, value)
    if attribute == hints.PRIORITY:
        stream.priority = _clamped(load(i32, value))


@api
@also("cuStreamGetAttribute")
def cudaStreamGetAttribute(stream: Stream, attribute: i32, value: Pointer) -> None:
    require(attribute in hints.OF_STREAMS)
    hints.write(stream.hints, attribute, value)
    if attribute == hints.PRIORITY:
        store(i32, value, stream.priority)


@api
@also("cuStreamCopyAttributes")
def cudaStreamCopyAttributes(target: Stream, source: Stream) -> None:
    target.hints, target.priority = dict(source.hints), source.priority


@api
def cuStreamGetCtx(stream: Stream, context: Ref[Context]) -> None:
    context.set(stream.context)


@api
def cuStreamGetCtx_v2(
    stream: Stream, context: OptionalRef[Context], green_context: OptionalRef[Pointer]
) -> None:
    context.set(stream.context)
    green_context.set(0)


@api
def cuStreamGetGreenCtx(stream: Stream, green_context: Ref[Pointer]) -> None:
    green_context.set(0)


@api
@also("cuLaunchHostFunc", "cudaLaunchHostFunc_v2", "cuLaunchHostFunc_v2")
def cudaLaunchHostFunc(stream: Stream, function: Pointer, argument: Pointer) -> None:
    require(function)
    stream.submit(host_call(function, argument))


@api
@also("cuStreamAddCallback")
def cudaStreamAddCallback(
    caller: Caller, stream: Pointer, function: Pointer, argument: Pointer, flags: u32
) -> None:
    """The function gets the handle as it was given, which may be 0."""
    require(function and flags == 0)
    target = caller.stream(stream)
    if target.capture:
        raise target.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
    target.submit(host_call(function, argument, stream))


def _outside_capture(caller: Caller, stream: Stream) -> None:
    stream.refuse_implicit_capture()
    caller.outside_capture(stream.context)


def _clamped(priority: int) -> int:
    least, greatest = PRIORITIES
    return min(max(priority, greatest), least)
