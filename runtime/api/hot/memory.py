"""Shortcuts for freeing device memory, and for asking for the same amount again."""

from runtime.api.hot.common import DECLINED, is_direct, outcome
from runtime.core.address_map import revive, set_aside
from runtime.core.ordering import finish_context
from runtime.core.records import ContextRecord
from runtime.core.thread_record import ThreadRecord
from runtime.native import native, store
from runtime.status import Status


@native
def cudaMalloc(thread: ThreadRecord, pointer: int, size: int) -> int:
    start = revive(thread.context, size) if pointer and is_direct(thread.context) else 0
    if not start:
        return DECLINED
    store(int, pointer, start)
    return Status.SUCCESS


@native
def cudaFree(thread: ThreadRecord, pointer: int) -> int:
    if not pointer or not is_direct(thread.context):
        return DECLINED
    finished = finish_context(ContextRecord.at(thread.context), True)
    if outcome(thread.context, finished) or not set_aside(thread.context, pointer):
        return DECLINED
    return Status.SUCCESS
