"""Runs a call in Python, and turns whatever goes wrong into CUDA's error."""

import os
import time
from collections.abc import Callable
from typing import Any

from runtime.api import calls, hot
from runtime.api.caller import Caller
from runtime.api.calls.logs import log_failure
from runtime.api.entry import ROUTES
from runtime.api.signature import adapt
from runtime.api.table import CUDA, CUDART, EXPORTS, Export
from runtime.core.thread_record import track_threads
from runtime.interpreter import callback
from runtime.messages import say_once
from runtime.native import address, live
from runtime.status import CudaError, Status, unsupported
from runtime.translation import TranslationFailure

Watcher = Callable[[Export, int, int, int], None]
"""Is told of each call that has ended: its function, frame, result, and the time of its start."""

_exports = dict(enumerate(EXPORTS))
"""By slot. The functions of the other libraries join as they are called."""
_adapters: dict[int, Callable[[Caller], int]] = {}
_callers: dict[int, Caller] = {}
_watcher: Watcher | None = None


def connect() -> None:
    live(ROUTES).python = callback(_dispatch)
    live(ROUTES).settle = callback(_settle)
    track_threads(callback(_thread_exited))
    watch(None)


def watch(watcher: Watcher | None) -> None:
    """Shortcuts are closed while there is a watcher, so that it sees every call."""
    global _watcher
    _watcher = watcher
    routes = live(ROUTES).slots
    for export in EXPORTS:
        function = calls.IMPLEMENTATIONS.get(export.meaning)
        shortcut: Any = hot.NATIVE_ONLY.get(export.meaning)
        if function and function.__name__ in hot.SHORTCUTS:
            shortcut = hot.SHORTCUTS[function.__name__]
        if shortcut:
            routes[export.slot].per_thread = export.per_thread
            routes[export.slot].shortcut = 0 if watcher and function else address(shortcut)


def _dispatch(slot: int, thread: int, frame: int) -> int:
    caller = _callers.get(thread) or _callers.setdefault(thread, Caller(thread))
    export = _exports.get(slot) or _library_export(slot)
    caller.export, caller.frame = export, frame
    if (watcher := _watcher) is None:
        return _run(caller, _adapters.get(slot) or _first_call)
    start = time.monotonic_ns()
    result = _run(caller, _adapters.get(slot) or _first_call)
    try:
        watcher(export, frame, result, start)
    except Exception as error:
        _status_of(error, export)  # It is named, but the call's result stands.
    return result


def _library_export(entry: int) -> Export:
    from runtime.libraries.real import export_at

    return _exports.setdefault(entry, export_at(entry))


def _settle(slot: int, thread: int, _: int) -> int:
    def settle(caller: Caller) -> int:
        caller.context().settle()
        return Status.SUCCESS

    _callers[thread].export = EXPORTS[slot]
    return _run(_callers[thread], settle)


def _run(caller: Caller, adapter: Callable[[Caller], int]) -> int:
    export = caller.export
    try:
        return adapter(caller)
    except Exception as error:
        status = _status_of(error, export)
    if export.library not in (CUDART, CUDA):
        from runtime.libraries.catalog import LIBRARIES

        return LIBRARIES[export.library].error(status)
    if status != Status.NOT_READY:
        log_failure(export, status)
        if export.library == CUDART:
            caller.thread.record.last_error = status
    return status


def _first_call(caller: Caller) -> int:
    export = caller.export
    if export.meaning not in calls.IMPLEMENTATIONS:
        raise unsupported(export.symbol)
    adapter = _adapters[export.slot] = adapt(calls.IMPLEMENTATIONS[export.meaning])
    return adapter(caller)


def _status_of(error: Exception, export: Export) -> int:
    if isinstance(error, CudaError):
        return error.status
    if isinstance(error, TranslationFailure):
        say_once(str(error))
        return error.kind
    if isinstance(error, MemoryError):
        return Status.OUT_OF_MEMORY
    say_once(f"internal error in {export.symbol}: {error!r} at {_origin(error)}")
    return Status.UNKNOWN


def _origin(error: Exception) -> str:
    step = error.__traceback__
    while step and step.tb_next:
        step = step.tb_next
    return f"{os.path.basename(step.tb_frame.f_code.co_filename)}:{step.tb_lineno}" if step else ""


def _thread_exited(thread: int, *_: int) -> int:
    caller = _callers.pop(thread)
    caller.thread.exit()
    return 0
