"""Stream capture: what streams are given becomes the nodes of a graph."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING

from runtime.backends.commands import Command
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.graph_resources import GraphAllocation
from runtime.core.graphs import Graph, Node, Work
from runtime.core.streams import Stream
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context
    from runtime.core.threads import Thread

_identities = count(1)


class Mode(IntEnum):
    """Whose calls that a graph cannot hold, such as `cudaMalloc`, ruin a capture."""

    GLOBAL = 0
    THREAD_LOCAL = 1
    RELAXED = 2


class Capture:
    def __init__(
        self, origin: Stream, thread: Thread, mode: Mode, graph: Graph | None, after: list[Node]
    ) -> None:
        """It adds to the graph, after those nodes, or else to a new one."""
        require(origin is not origin.context.legacy, Status.CAPTURE_UNSUPPORTED)
        require(not origin.capture, Status.ILLEGAL_STATE)
        self.graph = graph or Graph()
        self.identity = next(_identities)
        self.valid = True
        self.thread = thread
        self.mode = mode
        self.lent: list[object] = []
        """Memory that a getter has pointed the application at."""
        self._owns_graph = graph is None
        self._origin = origin
        self._frontiers = {origin: after}
        """For each stream that takes part, the nodes that its next one will depend on."""
        self.freed: dict[tuple[Stream, int], list[GraphAllocation]] = {}
        """By stream and size: what its next allocations can have again."""
        origin.capture = self
        origin.context.captures.add(self)
        origin.context.review()

    @property
    def is_open(self) -> bool:
        return bool(self._frontiers)

    @property
    def has_blocking_stream(self) -> bool:
        return any(stream.record.blocking for stream in list(self._frontiers))

    def frontier(self, stream: Stream) -> list[Node]:
        require(self.valid, Status.CAPTURE_INVALIDATED)
        return self._frontiers[stream]

    def set_frontier(self, stream: Stream, nodes: Iterable[Node]) -> None:
        self._frontiers[stream] = list(dict.fromkeys(nodes))

    def add(self, stream: Stream, command: Command, subject: Function | Event | None) -> None:
        self.add_work(stream, Work.of(command, subject))

    def add_work(self, stream: Stream, work: Work) -> None:
        self._frontiers[stream] = [Node(self.graph, work, self.frontier(stream))]

    def allocate(self, stream: Stream, size: int) -> int:
        freed = self.freed.get((stream, size))
        allocation = freed.pop() if freed else GraphAllocation(stream.context, size, self.graph)
        self.add_work(stream, allocation.allocating_work())
        return allocation.start

    def free(self, stream: Stream, allocation: GraphAllocation) -> None:
        if allocation in self.graph.kept:
            self.freed.setdefault((stream, allocation.size), []).append(allocation)
        self.add_work(stream, allocation.freeing_work(self.graph))

    def join(self, stream: Stream, nodes: list[Node]) -> None:
        """The stream waits for an event of this capture, and so takes part in it."""
        require(self.is_open)
        if stream is stream.context.legacy:
            raise self.invalidate(Status.CAPTURE_IMPLICIT)
        if stream.capture and stream.capture is not self:
            stream.capture.valid = False
            raise self.invalidate(Status.CAPTURE_MERGE)
        stream.capture = self
        self.set_frontier(stream, [*self._frontiers.get(stream, ()), *nodes])

    def invalidate(self, status: Status) -> CudaError:
        self.valid = False
        return CudaError(status)

    def lose(self, stream: Stream) -> None:
        """The stream has been destroyed."""
        if stream is self._origin:
            self._close(keep_graph=False)
        else:
            stream.capture = None

    def end(self, stream: Stream, thread: Thread) -> Graph:
        if stream is not self._origin:
            raise self.invalidate(Status.CAPTURE_UNMATCHED)
        require(self.mode is Mode.RELAXED or thread is self.thread, Status.CAPTURE_WRONG_THREAD)
        joined = self._is_joined()
        self._close(keep_graph=self.valid and joined)
        require(self.valid, Status.CAPTURE_INVALIDATED)
        require(joined, Status.CAPTURE_UNJOINED)
        return self.graph

    def _is_joined(self) -> bool:
        reached, pending = set(), list(self._frontiers[self._origin])
        while pending:
            if (node := pending.pop()) not in reached:
                reached.add(node)
                pending += node.dependencies
        return all(reached.issuperset(frontier) for frontier in self._frontiers.values())

    def _close(self, keep_graph: bool) -> None:
        for stream in self._frontiers:
            stream.capture = None
        self._frontiers.clear()
        self._origin.context.captures.discard(self)
        self._origin.context.review()
        if self._owns_graph and not keep_graph:
            self.graph.destroy()


def refuse_if_capturing(context: Context, thread: Thread) -> None:
    for capture in list(context.captures):
        everywhere = capture.mode == thread.capture_mode == Mode.GLOBAL
        strict = Mode.RELAXED not in (capture.mode, thread.capture_mode)
        if everywhere or (strict and capture.thread is thread):
            raise capture.invalidate(Status.CAPTURE_UNSUPPORTED)
