"""Shortcuts for the calling thread's last error, device and context."""

from runtime.api.hot.common import DECLINED, is_direct
from runtime.backends.attributes import LAST_ATTRIBUTE
from runtime.core.handles import is_live
from runtime.core.records import DEVICES, MAP_HOST, ContextRecord, Tag
from runtime.core.thread_record import ThreadRecord, pop_context, push_context
from runtime.native import i32, inline, native, store, u32
from runtime.status import Status


@native
def cudaGetLastError(thread: ThreadRecord) -> int:
    error, thread.last_error = thread.last_error, 0
    return error


@native
def cudaPeekAtLastError(thread: ThreadRecord) -> int:
    return thread.last_error


@native
def cudaGetDeviceCount(thread: ThreadRecord, count: int) -> int:
    return _give(count, DEVICES.count)


@native
def cudaGetDevice(thread: ThreadRecord, ordinal: int) -> int:
    if thread.context:
        return cuCtxGetDevice(thread, ordinal)
    return _give(ordinal, thread.first_ordinal)


@native
def cuCtxGetDevice(thread: ThreadRecord, ordinal: int) -> int:
    return _give(ordinal, ContextRecord.at(thread.context).ordinal) if thread.context else DECLINED


@native
def cudaDeviceGetAttribute(thread: ThreadRecord, value: int, attribute: i32, ordinal: u32) -> int:
    if ordinal >= DEVICES.count or not 0 < attribute <= LAST_ATTRIBUTE:
        return DECLINED
    return _give(value, DEVICES.each[ordinal].attributes[attribute])


@native
def cudaSetDevice(thread: ThreadRecord, ordinal: u32) -> int:
    if ordinal >= DEVICES.count or not DEVICES.each[ordinal].used_by_runtime:
        return DECLINED
    primary = DEVICES.each[ordinal].primary
    return cuCtxSetCurrent(thread, primary) if is_direct(primary) else DECLINED


@native
def cuDevicePrimaryCtxGetState(thread: ThreadRecord, ordinal: u32, flags: int, active: int) -> int:
    if ordinal >= DEVICES.count or not active or not is_direct(DEVICES.each[ordinal].primary):
        return DECLINED
    store(i32, active, 1)
    return _give(flags, ContextRecord.at(DEVICES.each[ordinal].primary).flags & ~MAP_HOST)


@native
def cuCtxGetCurrent(thread: ThreadRecord, context: int) -> int:
    if not context or not DEVICES.count:
        return DECLINED
    store(int, context, thread.context)
    return Status.SUCCESS


@native
def cuCtxSetCurrent(thread: ThreadRecord, context: int) -> int:
    if not _may_bind(thread, context):
        return DECLINED
    thread.context = context
    return Status.SUCCESS


@native
def cuCtxPushCurrent(thread: ThreadRecord, context: int) -> int:
    if not _may_bind(thread, context):
        return DECLINED
    push_context(thread, context)
    return Status.SUCCESS


@native
def cuCtxPopCurrent(thread: ThreadRecord, result: int) -> int:
    if not _may_bind(thread, thread.context):
        return DECLINED
    popped = pop_context(thread)
    if result:
        store(int, result, popped)
    return Status.SUCCESS


@inline
def _may_bind(thread: ThreadRecord, context: int) -> bool:
    return thread.may_bind and DEVICES.count != 0 and is_live(context, Tag.CONTEXT)


@inline
def _give(target: int, value: i32) -> int:
    """Until there are devices, Python has to find them or to refuse."""
    if not target or not DEVICES.count:
        return DECLINED
    store(i32, target, value)
    return Status.SUCCESS
