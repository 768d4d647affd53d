"""Capturing a stream's work into a graph."""

from __future__ import annotations

import ctypes

from runtime.api.caller import Caller
from runtime.api.calls.graphs import nodes_at
from runtime.api.declare import also, api
from runtime.api.parameters import OptionalRef, Pointer, Ref
from runtime.core.capture import Capture, Mode
from runtime.core.graphs import Graph, Node
from runtime.core.streams import Stream
from runtime.native import i32, u32, u64
from runtime.status import CudaError, Status, require

_NOT_CAPTURING, _ACTIVE, _INVALIDATED = range(3)
_REPLACE = 1


@api
@also("cuStreamBeginCapture_v2")
def cudaStreamBeginCapture(caller: Caller, stream: Stream, mode: Mode) -> None:
    Capture(stream, caller.thread, mode, None, [])


@api
@also("cuStreamBeginCaptureToGraph")
def cudaStreamBeginCaptureToGraph(
    caller: Caller,
    stream: Stream,
    graph: Graph,
    dependencies: OptionalRef[Node],
    edge_data: Pointer,
    count: u64,
    mode: Mode,
) -> None:
    Capture(stream, caller.thread, mode, graph, nodes_at(dependencies, count))


@api
@also("cuStreamEndCapture")
def cudaStreamEndCapture(caller: Caller, stream: Stream, graph: OptionalRef[Graph]) -> None:
    graph.set(None)
    graph.set(_capture_of(stream).end(stream, caller.thread))


@api
@also("cuThreadExchangeStreamCaptureMode")
def cudaThreadExchangeStreamCaptureMode(caller: Caller, mode: Ref[i32]) -> None:
    wanted = mode.get()
    require(wanted in tuple(Mode))
    mode.set(caller.thread.capture_mode)
    caller.thread.capture_mode = wanted


@api
@also("cuStreamIsCapturing")
def cudaStreamIsCapturing(stream: Stream, status: Ref[i32]) -> None:
    if stream is stream.context.legacy:
        blocked = any(capture.has_blocking_stream for capture in list(stream.context.captures))
        require(not blocked, Status.CAPTURE_IMPLICIT)
    capture = stream.capture
    status.set(_NOT_CAPTURING if not capture else _ACTIVE if capture.valid else _INVALIDATED)


@api
@also("cuStreamGetCaptureInfo")
def cudaStreamGetCaptureInfo(stream: Stream, status: Ref[i32], identity: OptionalRef[u64]) -> None:
    cudaStreamIsCapturing(stream, status)
    if stream.capture:
        identity.set(stream.capture.identity)


@api
@also("cuStreamGetCaptureInfo_v2")
def cudaStreamGetCaptureInfo_v2(
    stream: Stream,
    status: Ref[i32],
    identity: OptionalRef[u64],
    graph: OptionalRef[Graph],
    dependencies: OptionalRef[Pointer],
    count: OptionalRef[u64],
) -> None:
    cudaStreamGetCaptureInfo(stream, status, identity)
    if (capture := stream.capture) and capture.valid:
        handles = [node.handle for node in capture.frontier(stream)]
        capture.lent.append(array := (ctypes.c_uint64 * len(handles))(*handles))
        graph.set(capture.graph)
        dependencies.set(ctypes.addressof(array))
        count.set(len(handles))


@api
@also("cuStreamGetCaptureInfo_v3")
def cudaStreamGetCaptureInfo_v3(
    stream: Stream,
    status: Ref[i32],
    identity: OptionalRef[u64],
    graph: OptionalRef[Graph],
    dependencies: OptionalRef[Pointer],
    edge_data: OptionalRef[Pointer],
    count: OptionalRef[u64],
) -> None:
    cudaStreamGetCaptureInfo_v2(stream, status, identity, graph, dependencies, count)
    if (capture := stream.capture) and capture.valid:
        capture.lent.append(ordinary := (ctypes.c_uint64 * len(capture.frontier(stream)))())
        edge_data.set(ctypes.addressof(ordinary))


@api
@also("cuStreamUpdateCaptureDependencies")
def cudaStreamUpdateCaptureDependencies(
    stream: Stream, dependencies: OptionalRef[Node], count: u64, flags: u32
) -> None:
    require(flags <= _REPLACE)
    capture = _capture_of(stream)
    kept = [] if flags == _REPLACE else capture.frontier(stream)
    capture.freed.clear()  # The stream may no longer come after their nodes.
    capture.set_frontier(stream, kept + nodes_at(dependencies, count))


@api
@also("cuStreamUpdateCaptureDependencies_v2")
def cudaStreamUpdateCaptureDependencies_v2(
    stream: Stream, dependencies: OptionalRef[Node], edge_data: Pointer, count: u64, flags: u32
) -> None:
    cudaStreamUpdateCaptureDependencies(stream, dependencies, count, flags)


def _capture_of(stream: Stream) -> Capture:
    if stream.capture is None:
        raise CudaError(Status.ILLEGAL_STATE)
    return stream.capture
