"""Shortcuts for the calling thread's last error, device and context."""

from runtime.api.hot.common import DECLINED, is_direct
from runtime.core.records import (
    ContextRecord,
)
from runtime.core.thread_record import ThreadRecord
from runtime.native import i32, native, store
from runtime.status import Status


@native
def cudaGetLastError(thread: ThreadRecord) -> int:
    error, thread.last_error = thread.last_error, 0
    return error


@native
def cudaPeekAtLastError(thread: ThreadRecord) -> int:
    return thread.last_error


@native
def cudaGetDevice(thread: ThreadRecord, ordinal: int) -> int:
    if not ordinal or not is_direct(thread.context):
        return DECLINED
    store(i32, ordinal, ContextRecord.at(thread.context).ordinal)
    return Status.SUCCESS


@native
def cudaSetDevice(thread: ThreadRecord, ordinal: i32) -> int:
    context = ContextRecord.at(thread.context)
    unchanged = is_direct(thread.context) and context.primary and context.ordinal == ordinal
    return Status.SUCCESS if unchanged else DECLINED


@native
def cuCtxGetCurrent(thread: ThreadRecord, context: int) -> int:
    if not context or not is_direct(thread.context):
        return DECLINED
    store(int, context, thread.context)
    return Status.SUCCESS


@native
def cuCtxSetCurrent(thread: ThreadRecord, context: int) -> int:
    return Status.SUCCESS if context == thread.context and is_direct(context) else DECLINED
