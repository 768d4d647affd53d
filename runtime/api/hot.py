"""The calls that must cost nanoseconds, in native code.

Each serves the common case and otherwise declines, having changed nothing. The Python function of
the same name then runs, so errors, first uses, captures and tracing are all dealt with there.
"""

from runtime.api.structures import DriverLaunchConfig, RuntimeLaunchConfig
from runtime.backends.commands import Dim3
from runtime.backends.contract import Report
from runtime.core.encoding import encode, find_function
from runtime.core.handles import is_live
from runtime.core.ordering import (
    await_event,
    enqueue,
    finish_context,
    finish_stream,
    reach_marker,
    record_event,
)
from runtime.core.records import (
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    ContextRecord,
    EventRecord,
    EventState,
    FunctionRecord,
    StreamRecord,
    Tag,
)
from runtime.core.thread_record import CONFIGURATIONS, ThreadRecord
from runtime.native import address, atomic_load, i32, inline, native, store, u32, u64
from runtime.status import Status

DECLINED = -1


@native
def cudaGetLastError(thread: ThreadRecord) -> int:
    error, thread.last_error = thread.last_error, 0
    return error


@native
def cudaPeekAtLastError(thread: ThreadRecord) -> int:
    return thread.last_error


@native
def cudaGetDevice(thread: ThreadRecord, ordinal: int) -> int:
    if not ordinal or not _is_direct(thread.context):
        return DECLINED
    store(i32, ordinal, ContextRecord.at(thread.context).ordinal)
    return Status.SUCCESS


@native
def cudaSetDevice(thread: ThreadRecord, ordinal: i32) -> int:
    context = ContextRecord.at(thread.context)
    unchanged = _is_direct(thread.context) and context.primary and context.ordinal == ordinal
    return Status.SUCCESS if unchanged else DECLINED


@native
def cuCtxGetCurrent(thread: ThreadRecord, context: int) -> int:
    if not context or not _is_direct(thread.context):
        return DECLINED
    store(int, context, thread.context)
    return Status.SUCCESS


@native
def cuCtxSetCurrent(thread: ThreadRecord, context: int) -> int:
    return Status.SUCCESS if context == thread.context and _is_direct(context) else DECLINED


# A `dim3` arrives in two registers: x and y, then z.


@native
def push_configuration(
    thread: ThreadRecord, grid: u64, grid_z: u32, block: u64, block_z: u32, shared: int, stream: int
) -> int:
    if thread.depth == CONFIGURATIONS:
        thread.last_error = Status.INVALID_CONFIGURATION
        return thread.last_error
    pushed = thread.configurations[thread.depth]
    _set(pushed.grid, u32(grid), u32(grid >> 32), grid_z)
    _set(pushed.block, u32(block), u32(block >> 32), block_z)
    pushed.shared_bytes, pushed.stream = shared, stream
    thread.depth += 1
    return Status.SUCCESS


@native
def pop_configuration(
    thread: ThreadRecord, grid: Dim3, block: Dim3, shared: int, stream: int
) -> int:
    if thread.depth == 0:
        thread.last_error = Status.MISSING_CONFIGURATION
        return thread.last_error
    thread.depth -= 1
    popped = thread.configurations[thread.depth]
    _assign(grid, popped.grid)
    _assign(block, popped.block)
    store(int, shared, popped.shared_bytes)
    store(int, stream, popped.stream)
    return Status.SUCCESS


@native
def cudaLaunchKernel(
    thread: ThreadRecord,
    function: int,
    grid: u64,
    grid_z: u32,
    block: u64,
    block_z: u32,
    arguments: int,
    shared_bytes: int,
    stream: int,
) -> int:
    _set(thread.launch.grid, u32(grid), u32(grid >> 32), grid_z)
    _set(thread.launch.block, u32(block), u32(block >> 32), block_z)
    return _launch(thread, function, shared_bytes, stream, arguments, 0)


@native
def cuLaunchKernel(
    thread: ThreadRecord,
    function: int,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: int,
    arguments: int,
    extra: int,
) -> int:
    _set(thread.launch.grid, grid_x, grid_y, grid_z)
    _set(thread.launch.block, block_x, block_y, block_z)
    return _launch(thread, function, shared_bytes, stream, arguments, extra)


@native
def cudaLaunchKernelExC(
    thread: ThreadRecord, config: RuntimeLaunchConfig, function: int, arguments: int
) -> int:
    if not address(config) or config.attribute_count:
        return DECLINED
    _assign(thread.launch.grid, config.grid)
    _assign(thread.launch.block, config.block)
    return _launch(thread, function, config.shared_bytes, config.stream, arguments, 0)


@native
def cuLaunchKernelEx(
    thread: ThreadRecord, config: DriverLaunchConfig, function: int, arguments: int, extra: int
) -> int:
    if not address(config) or config.attribute_count:
        return DECLINED
    _assign(thread.launch.grid, config.grid)
    _assign(thread.launch.block, config.block)
    return _launch(thread, function, config.shared_bytes, config.stream, arguments, extra)


@native
def cudaEventRecord(thread: ThreadRecord, event: EventRecord, handle: int) -> int:
    stream = _stream(thread, handle)
    if not address(stream) or not _is_plain(event) or event.context != stream.context:
        return DECLINED
    return DECLINED if record_event(stream, event) else Status.SUCCESS


@native
def cudaStreamWaitEvent(thread: ThreadRecord, handle: int, event: EventRecord, flags: u32) -> int:
    stream = _stream(thread, handle)
    if flags or not address(stream) or not _is_plain(event):
        return DECLINED
    return DECLINED if await_event(stream, event) else Status.SUCCESS


@native
def cudaDeviceSynchronize(thread: ThreadRecord) -> int:
    if not _is_direct(thread.context):
        return DECLINED
    return _outcome(thread.context, finish_context(ContextRecord.at(thread.context), True))


@native
def cudaStreamSynchronize(thread: ThreadRecord, handle: int) -> int:
    return _finish(_stream(thread, handle), True)


@native
def cudaStreamQuery(thread: ThreadRecord, handle: int) -> int:
    return _finish(_stream(thread, handle), False)


@native
def cudaStreamIsCapturing(thread: ThreadRecord, handle: int, status: int) -> int:
    if not status or not address(_stream(thread, handle)):
        return DECLINED
    store(i32, status, 0)
    return Status.SUCCESS


@native
def cudaEventSynchronize(thread: ThreadRecord, event: EventRecord) -> int:
    return _reach(event, True)


@native
def cudaEventQuery(thread: ThreadRecord, event: EventRecord) -> int:
    return _reach(event, False)


@inline
def _set(size: Dim3, x: u32, y: u32, z: u32) -> None:
    size.x, size.y, size.z = x, y, z


@inline
def _assign(target: Dim3, source: Dim3) -> None:
    _set(target, source.x, source.y, source.z)


@inline
def _is_direct(context: int) -> bool:
    return context != 0 and ContextRecord.at(context).direct


@inline
def _is_plain(event: EventRecord) -> bool:
    live = is_live(address(event), Tag.EVENT)
    return live and event.state != EventState.CAPTURED and _is_direct(event.context)


@inline
def _stream(thread: ThreadRecord, handle: int) -> StreamRecord:
    """At address 0 unless the stream belongs to the current context, and that is direct."""
    if not _is_direct(thread.context):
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


@native
def _launch(
    thread: ThreadRecord, name: int, shared_bytes: int, handle: int, arguments: int, extra: int
) -> int:
    stream, function = _stream(thread, handle), find_function(thread.context, name)
    if not address(stream) or not function:
        return DECLINED
    thread.launch.shared_bytes = shared_bytes
    if encode(FunctionRecord.at(function), thread.launch, arguments, extra):
        return DECLINED
    return DECLINED if enqueue(stream, thread.launch.head) else Status.SUCCESS


@inline
def _finish(stream: StreamRecord, wait: bool) -> int:
    return _outcome(stream.context, finish_stream(stream, wait)) if address(stream) else DECLINED


@inline
def _reach(event: EventRecord, wait: bool) -> int:
    if not _is_plain(event):
        return DECLINED
    return _outcome(
        event.context, reach_marker(ContextRecord.at(event.context), event.marker, wait)
    )


@inline
def _outcome(context: int, finished: bool) -> int:
    report = Report.at(ContextRecord.at(context).report)
    if atomic_load(report.pending) or atomic_load(report.fault):
        return DECLINED
    return Status.SUCCESS if finished else Status.NOT_READY


SHORTCUTS = (
    cuCtxGetCurrent,
    cuCtxSetCurrent,
    cuLaunchKernel,
    cuLaunchKernelEx,
    cudaDeviceSynchronize,
    cudaEventQuery,
    cudaEventRecord,
    cudaEventSynchronize,
    cudaGetDevice,
    cudaGetLastError,
    cudaLaunchKernel,
    cudaLaunchKernelExC,
    cudaPeekAtLastError,
    cudaSetDevice,
    cudaStreamIsCapturing,
    cudaStreamQuery,
    cudaStreamSynchronize,
    cudaStreamWaitEvent,
)
"""Each also serves the other names that its Python function has."""

NATIVE_ONLY = {
    "__cudaPushCallConfiguration": push_configuration,
    "__cudaPopCallConfiguration": pop_configuration,
}
