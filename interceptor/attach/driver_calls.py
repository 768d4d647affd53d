"""Describes the driver's functions to `hooks/watch_driver.js`, and decodes what that reports."""

import ctypes
import re
from typing import Any, NamedTuple

from interceptor.attach.messages import Report
from runtime.api.calls import IMPLEMENTATIONS
from runtime.api.parameters import BY_VALUE
from runtime.api.signature import Parameter, parameters_of
from runtime.api.table import CUDA, EXPORTS, Export, exports
from runtime.native import Record
from runtime.observe import events
from runtime.observe.decoding import describe_call
from runtime.observe.events import COPY, FILL, KERNEL, Event


class _Work(NamedTuple):
    """What a call puts on a stream. Numbers are the positions of its arguments."""

    category: str
    stream: int | None = None
    kernel: int | None = None
    amount: tuple[int, int] | None = None
    """The position of a count, and the bytes in each."""
    stream_field: int = 0
    """If not 0, the stream is at this offset in the structure that the argument points to."""


def _transfers(suffix: str) -> dict[str, _Work]:
    """The stream is the last argument of those that have one."""

    def work(category: str, arguments: int, amount: tuple[int, int] | None = None) -> _Work:
        return _Work(category, arguments if suffix else None, amount=amount)

    by_stem = {
        "cuMemcpyPeer": work(COPY, 5, (4, 1)),
        **{f"cuMemcpy{way}": work(COPY, 3, (2, 1)) for way in ("", "HtoD", "DtoH", "DtoD")},
        **{f"cuMemcpy{shape}": work(COPY, 1) for shape in ("2D", "3D")},
        **{f"cuMemsetD{bits}": work(FILL, 3, (2, bits // 8)) for bits in (8, 16, 32)},
        **{f"cuMemsetD2D{bits}": work(FILL, 5) for bits in (8, 16, 32)},
    }
    return {stem + suffix: each for stem, each in by_stem.items()}


_WORK = {
    "cuLaunchKernel": _Work(KERNEL, stream=8, kernel=0),
    "cuLaunchCooperativeKernel": _Work(KERNEL, stream=8, kernel=0),
    "cuLaunchKernelEx": _Work(KERNEL, stream=0, kernel=1, stream_field=32),
    "cuGraphLaunch": _Work(KERNEL, stream=1),
    **_transfers(""),
    **_transfers("Async"),
}
_LOADS_DATA = re.compile("cuModuleLoad(Data|DataEx|FatBinary)|cuLibraryLoadData")
_LOADS_FILE = ("cuModuleLoad", "cuLibraryLoadFromFile")
_ENDS_CONTEXT = ("cuCtxDestroy", "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxReset")
_ENDS_MODULE = ("cuModuleUnload", "cuLibraryUnload", *_ENDS_CONTEXT)
_IMAGE_POSITION = 1
_TEXT_BYTES = 128


def describe_calls() -> list[dict[str, object]]:
    """Plain symbols come first, and so name the functions that have several."""
    in_order = sorted(exports(CUDA).values(), key=lambda export: export.per_thread)
    return [_describe(export) for export in in_order]


def read_report(pid: int, fields: dict[str, Any]) -> Report:
    calls = [_call_event(pid, *each) for each in fields["calls"]]
    names = [events.track_name(pid, events.stream_track(n), name) for n, name in fields["streams"]]
    work = [
        events.span(name, category, start, end, pid, events.stream_track(stream), details)
        for name, category, stream, details, start, end in fields["work"]
    ]
    return Report([*names, *calls, *work], fields["memory"], fields["dropped"])


def _call_event(
    pid: int,
    slot: int,
    thread: int,
    start: int,
    end: int,
    result: int,
    words: list[str],
    memory: dict[str, list[int]],
) -> Event:
    export = EXPORTS[slot]
    frame = b"".join(int(word, 0).to_bytes(8, "little") for word in words)
    details = describe_call(export, frame, result, lambda at, _: bytes(memory.get(hex(at), ())))
    return events.span(export.family, events.CALL, start, end, pid, thread, details)


def _describe(export: Export) -> dict[str, object]:
    family, function = export.family, IMPLEMENTATIONS.get(export.meaning)
    loads = family in _LOADS_FILE or _LOADS_DATA.fullmatch(family)
    parameters = (
        [each for each in parameters_of(function) if not each.is_implied] if function else []
    )
    return {
        "slot": export.slot,
        "symbol": export.symbol,
        "family": family,
        # Per-thread streams came with 7.0, whatever the age of the function.
        "since": max(export.since, 7000) if export.per_thread else export.since,
        "perThread": export.per_thread,
        "wordCount": max((each.offset // 8 + 1 for each in parameters), default=0),
        "pointers": [(each.offset // 8, _size(each)) for each in parameters if _size(each)],
        "work": _WORK.get(family),
        "image": _IMAGE_POSITION if loads else None,
        "imageIsPath": family in _LOADS_FILE,
        "endsContext": family in _ENDS_CONTEXT,
        "endsModule": family in _ENDS_MODULE,
    }


def _size(parameter: Parameter) -> int:
    """How much of what it points at will be shown."""
    if parameter.is_indirect:
        return ctypes.sizeof(parameter.word)
    if parameter.kind is str:
        return _TEXT_BYTES
    is_pointer = issubclass(parameter.kind, Record) and BY_VALUE not in parameter.marks
    return ctypes.sizeof(parameter.kind) if is_pointer else 0
