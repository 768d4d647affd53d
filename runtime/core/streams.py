"""Streams: where commands go, unless a capture takes them."""

from __future__ import annotations

from itertools import count
from typing import TYPE_CHECKING, ClassVar, Protocol

from runtime.backends.commands import Command
from runtime.core.blocks import Heap
from runtime.core.handles import Handled, release_slot
from runtime.core.ordering import enqueue, finish_stream, follow
from runtime.core.records import StreamRecord, Tag
from runtime.native import address
from runtime.status import CudaError, Status

if TYPE_CHECKING:
    from runtime.core.capture import Capture
    from runtime.core.contexts import Context
    from runtime.core.events import Event
    from runtime.core.functions import Function

_identities = count(1)


class Observer(Protocol):
    def submit(self, stream: Stream, command: Command, subject: Function | Event | None) -> None:
        """Stands in for `Stream.enqueue`, which it calls."""


class Stream(Handled):
    """Destroying one does not wait for its work, which goes on."""

    observer: ClassVar[Observer | None] = None

    def __init__(self, context: Context, blocking: bool = True, priority: int = 0) -> None:
        super().__init__(context.streams.take_spare())
        self.context = context
        self.priority = priority
        self.identity = next(_identities)
        self.hints: dict[int, bytes] = {}
        """The attributes that the application has set, and that change nothing here."""
        self.capture: Capture | None = None
        self.record = StreamRecord.at(self.handle)
        if not self.record.queue:
            context.streams.equip(self.handle)
        if (barrier := context.streams.barrier) and not barrier.is_idle():
            follow(context.record, self.record, barrier.record)
        self.record.blocking = blocking
        self.record.tag = Tag.STREAM
        context.possessions[self] = None

    def submit(self, command: Command, subject: Function | Event | None = None) -> None:
        """`subject` is the function or the event that the command stands for, if there is one."""
        if self.capture:
            self.capture.add(self, command, subject)
            return
        if self.context.captures:
            self.refuse_implicit_capture()
        if observer := Stream.observer:
            observer.submit(self, command, subject)
        else:
            self.enqueue(command)
        if command.awaited:
            self.context.settle()

    def enqueue(self, command: Command) -> None:
        if status := enqueue(self.record, command):
            raise CudaError(status)

    def finish(self, wait: bool = True) -> None:
        """Wait for its work. If told not to, raises `NOT_READY` while there is any."""
        if self.capture:
            raise self.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
        self.refuse_implicit_capture()
        finished = finish_stream(self.record, wait)
        self.context.settle()
        if not finished:
            raise CudaError(Status.NOT_READY)

    def is_idle(self) -> bool:
        return finish_stream(self.record, False)

    def refuse_implicit_capture(self) -> None:
        """The legacy stream would have to wait for a blocking stream whose work is not real."""
        if self is self.context.legacy:
            for capture in list(self.context.captures):
                if capture.has_blocking_stream:
                    raise capture.invalidate(Status.CAPTURE_IMPLICIT)

    def destroy(self) -> None:
        self.withdraw()
        if self.capture:
            self.capture.lose(self)
        self.record.tag = self.record.thread = 0
        del self.context.possessions[self]
        self.context.streams.keep_spare(self.handle)


class Streams:
    """A context's stream records. Native code walks their list, so they outlive their streams."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._spare: list[int] = []
        self.heaps: dict[int, Heap] = {}
        """Every record's, by its handle."""
        self.barrier: Stream | None = None
        """A stream that all others wait for, even those that are yet to be made."""

    def take_spare(self) -> int:
        """The record of a destroyed stream whose work has ended, or 0."""
        with self._context.lock:
            for handle in self._spare:
                if finish_stream(StreamRecord.at(handle), False):
                    self._spare.remove(handle)
                    return handle
        return 0

    def keep_spare(self, handle: int) -> None:
        with self._context.lock:
            self._spare.append(handle)

    def equip(self, handle: int) -> None:
        context, record = self._context, StreamRecord.at(handle)
        record.context = context.handle
        record.queue = context.session.create_queue()
        record.marker = context.backend.create_marker(timed=False)
        with context.lock:
            record.heap = address(self.heaps.setdefault(handle, Heap()))
            record.next = context.record.streams
            context.record.streams = handle

    def hold_all(self, event: Event) -> None:
        context = self._context
        barrier = self.barrier = self.barrier or Stream(context, blocking=False)
        event.hold(barrier)
        for stream in Stream.all():
            if stream.context is context and stream not in (barrier, context.loader):
                follow(context.record, stream.record, barrier.record)

    def close(self) -> None:
        self._context.record.streams = self._context.record.legacy = 0
        for handle in self._spare:
            self._context.backend.destroy_marker(StreamRecord.at(handle).marker)
            release_slot(handle)
