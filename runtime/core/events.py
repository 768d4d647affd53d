"""Events: points in streams that the host and other streams can wait for, and time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from runtime.backends.commands import Kind, signal
from runtime.core.handles import Handled
from runtime.core.ordering import reach_marker
from runtime.core.records import EventRecord, EventState, Tag
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.capture import Capture
    from runtime.core.contexts import Context
    from runtime.core.graphs import Node
    from runtime.core.streams import Stream


class Event(Handled):
    def __init__(self, context: Context, timed: bool = True) -> None:
        super().__init__()
        self.context = context
        self.marker = context.backend.create_marker(timed)
        self._captured: tuple[Capture, list[Node]] | None = None
        self.record = EventRecord.at(self.handle)
        self.record.context, self.record.marker = context.handle, self.marker
        self.record.timed, self.record.tag = timed, Tag.EVENT
        context.possessions[self] = None

    @classmethod
    def of(cls, handle: int) -> Self:
        found = super().of(handle)
        require(found.record.state != EventState.SPARE, cls.invalid)
        return found

    def record_in(self, stream: Stream, external: bool = False) -> None:
        """In a capture, an `external` event is recorded by the graph, whenever that runs."""
        require(stream.context is self.context, Status.INVALID_HANDLE)
        require(stream.capture or not external, Status.ILLEGAL_STATE)
        if stream.capture and not external:
            self._captured = stream.capture, stream.capture.frontier(stream)
            self.record.state = EventState.CAPTURED
        else:
            stream.submit(signal(Kind.MARK, self.marker), self)
            self.record.state = EventState.RECORDED

    def hold(self, stream: Stream, external: bool = False) -> None:
        """Make the stream's later work wait for the event as it was last recorded."""
        if self._captured and self.record.state == EventState.CAPTURED and not external:
            capture, nodes = self._captured
            capture.join(stream, nodes)
        elif external or not stream.capture:
            stream.submit(signal(Kind.WAIT, self.marker), self)
        elif self.record.state == EventState.RECORDED:
            raise stream.capture.invalidate(Status.CAPTURE_ISOLATION)

    def finish(self, wait: bool = True) -> None:
        """Wait until it is reached. If told not to, raises `NOT_READY` until then."""
        self.refuse_if_captured()
        reached = self.is_reached(wait)
        self.context.settle()
        if not reached:
            raise CudaError(Status.NOT_READY)

    def refuse_if_captured(self) -> None:
        if self._captured and self.record.state == EventState.CAPTURED:
            capture = self._captured[0]
            require(capture.is_open)
            raise capture.invalidate(Status.CAPTURED_EVENT)

    def is_reached(self, wait: bool = False) -> bool:
        return reach_marker(self.context.record, self.marker, wait)

    def milliseconds_since(self, start: Event) -> float:
        for event in start, self:
            require(event.record.timed and event.record.state, Status.INVALID_HANDLE)
            require(event.context.device is self.context.device, Status.INVALID_HANDLE)
        start.finish(wait=False)
        self.finish(wait=False)
        return self.context.backend.nanoseconds_between(start.marker, self.marker) / 1e6

    def destroy(self) -> None:
        super().destroy()
        del self.context.possessions[self]
        self.context.backend.destroy_marker(self.marker)
