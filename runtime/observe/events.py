"""The events of Chrome's trace format, which Perfetto opens. Times are in microseconds."""

from typing import Any

Event = dict[str, Any]

CALL, KERNEL, COPY, FILL = "call", "kernel", "copy", "fill"
"""The categories of spans."""

_FIRST_STREAM_TRACK = 1 << 22
"""Above every thread id that Linux gives."""


def span(
    name: str, category: str, start: int, end: int, process: int, track: int, details: Event
) -> Event:
    """`start` and `end` are nanoseconds of the monotonic clock."""
    times = {"ts": start / 1000, "dur": (end - start) / 1000}
    place = {"pid": process, "tid": track}
    return {"name": name, "cat": category, "ph": "X", **times, **place, "args": details}


def stream_track(identity: int) -> int:
    return _FIRST_STREAM_TRACK + identity


def track_name(process: int, track: int, name: str) -> Event:
    return {"name": "thread_name", "ph": "M", "pid": process, "tid": track, "args": {"name": name}}


def process_name(process: int, name: str) -> Event:
    return {"name": "process_name", "ph": "M", "pid": process, "tid": 0, "args": {"name": name}}
