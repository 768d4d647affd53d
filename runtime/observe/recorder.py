"""Turns the application's calls, and the work that they start, into trace events."""

import ctypes
import os
import time
from _thread import RLock, get_native_id
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from runtime import libc
from runtime.api import dispatch
from runtime.api.table import Export
from runtime.backends.commands import Command, Kind, Launch, Transfer, signal
from runtime.core import memory
from runtime.core.contexts import Context
from runtime.core.events import Event as CudaEvent
from runtime.core.functions import Function
from runtime.core.ordering import finish_stream, reach_marker
from runtime.core.streams import Stream
from runtime.native import address
from runtime.observe import events
from runtime.observe.decoding import describe_call
from runtime.observe.events import Event

Sink = Callable[[list[Event]], None]

_FRAME_BYTES = 192
"""The most that any function takes."""
_TIMED = Kind.LAUNCH, Kind.COPY, Kind.FILL
_UNTRACED = "__cudaRegister", "__cudaUnregister", "__cudaGetKernel"


class Clock(NamedTuple):
    """A marker of a device, and the host's time when it was reached."""

    marker: int
    nanoseconds: int


class Timed(NamedTuple):
    """A command between two markers."""

    stream: Stream
    start: int
    end: int
    category: str
    name: Callable[[], str]
    details: Event


class Recorder:
    """It costs nothing while it has no sink. There is one, `RECORDER`."""

    def __init__(self) -> None:
        self._sinks: list[Sink] = []
        self._clocks: dict[object, Clock] = {}
        self._begin_process()
        os.register_at_fork(after_in_child=self._begin_process)

    def add_sink(self, sink: Sink) -> None:
        with self._lock:
            self._sinks = [*self._sinks, sink]
            self._named.clear()
            Stream.observer = self
            dispatch.watch(self._watch)

    def remove_sink(self, sink: Sink) -> None:
        with self._lock:
            self._sinks = [each for each in self._sinks if each != sink]
            if not self._sinks:
                Stream.observer = None
                dispatch.watch(None)
                for queue in self._pending.values():
                    for timed in queue:
                        _release(timed)
                self._pending.clear()

    def flush(self, *more: Event) -> None:
        """Hand the sinks these events, and those of all the work that has ended."""
        with self._lock:
            ended = []
            for stream, queue in list(self._pending.items()):
                while queue and reach_marker(stream.context.record, queue[0].end, False):
                    ended.append(queue.popleft())
                if not queue:
                    del self._pending[stream]
            names = [*self._names(ended)]
        batch = [*names, *map(self._span, ended), *more]
        for sink in self._sinks:
            sink(batch)

    def submit(
        self, stream: Stream, command: Command, subject: Function | CudaEvent | None
    ) -> None:
        if command.kind not in _TIMED or stream is stream.context.loader:
            stream.enqueue(command)
            return
        backend = stream.context.backend
        if backend not in self._clocks:
            self._clocks[backend] = _read_clock(stream.context)
        start, end = backend.create_marker(timed=True), backend.create_marker(timed=True)
        timed = Timed(stream, start, end, *_describe(command, subject))
        awaited, command.awaited = command.awaited, False
        # Without the lock, another thread's command could come between the markers.
        with self._stream_locks.setdefault(stream.handle, RLock()):
            stream.enqueue(signal(Kind.MARK, timed.start))
            stream.enqueue(command)
            stream.enqueue(signal(Kind.MARK, timed.end))
        command.awaited = awaited
        if awaited:
            reach_marker(stream.context.record, timed.end, True)
        with self._lock:
            self._pending.setdefault(stream, deque()).append(timed)

    def _begin_process(self) -> None:
        self._process = os.getpid()
        self._lock = RLock()
        self._pending: dict[Stream, deque[Timed]] = {}
        self._stream_locks: dict[int, RLock] = {}
        self._named: set[int] = set()

    def _watch(self, export: Export, frame: int, result: int, start: int) -> None:
        end = time.monotonic_ns()
        if not export.symbol.startswith(_UNTRACED):
            words = ctypes.string_at(frame, _FRAME_BYTES)
            details = describe_call(export, words, result, libc.read_memory)
            place = self._process, get_native_id()
            name = export.family.removeprefix("__")
            self.flush(events.span(name, events.CALL, start, end, *place, details))

    def _names(self, ended: list[Timed]) -> list[Event]:
        names = []
        if 0 not in self._named:
            self._named.add(0)
            with open("/proc/self/comm", errors="replace") as file:
                names.append(events.process_name(self._process, file.read().strip()))
        for stream in {timed.stream for timed in ended}:
            track = events.stream_track(stream.identity)
            if track not in self._named:
                self._named.add(track)
                names.append(events.track_name(self._process, track, _title(stream)))
        return names

    def _span(self, timed: Timed) -> Event:
        backend = timed.stream.context.backend
        marker, origin = self._clocks[backend]
        start, end = (origin + backend.nanoseconds_between(marker, each) for each in timed[1:3])
        _release(timed)
        track = events.stream_track(timed.stream.identity)
        return events.span(
            timed.name(), timed.category, start, end, self._process, track, timed.details
        )


RECORDER = Recorder()


def _read_clock(context: Context) -> Clock:
    marker = context.backend.create_marker(timed=True)
    finish_stream(context.loader.record, True)
    context.loader.enqueue(signal(Kind.MARK, marker))
    reach_marker(context.record, marker, True)
    return Clock(marker, time.monotonic_ns())


def _release(timed: Timed) -> None:
    timed.stream.context.backend.destroy_marker(timed.start)
    timed.stream.context.backend.destroy_marker(timed.end)


def _title(stream: Stream) -> str:
    return "default stream" if stream is stream.context.legacy else f"stream {stream.handle:#x}"


def _describe(command: Command, subject: object) -> tuple[str, Callable[[], str], Event]:
    if isinstance(subject, Function):
        launch = Launch.at(address(command))
        grid, block = ([size.x, size.y, size.z] for size in (launch.grid, launch.block))
        shape = {"grid": grid, "block": block, "dynamic_shared_bytes": launch.shared_bytes}
        return events.KERNEL, lambda: subject.title, shape
    transfer = Transfer.at(address(command))
    details = {"bytes": transfer.width * transfer.height * transfer.depth}
    if command.kind == Kind.FILL:
        return events.FILL, lambda: "fill", details
    name = f"copy {_place(transfer.source.start)} to {_place(transfer.target.start)}"
    return events.COPY, lambda: name, details


def _place(pointer: int) -> str:
    found = memory.containing(pointer)
    return found.kind.value if found else "host"
