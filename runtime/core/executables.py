"""An instantiated graph. It runs as one run of commands, which native code replays."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from runtime.backends.commands import Command, Kind, signal
from runtime.core.contexts import Context
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.core.handles import Handled
from runtime.core.ordering import replay
from runtime.core.records import EventState
from runtime.core.streams import Stream
from runtime.libc import round_up
from runtime.native import address
from runtime.status import CudaError, Status, require

Step = tuple[Command, Function | Event | None]

_SWITCHABLE = NodeKind.KERNEL, NodeKind.MEMCPY, NodeKind.MEMSET


class Mismatch(IntEnum):
    """Why a graph cannot update an executable."""

    NONE = 0
    TOPOLOGY_CHANGED = 2
    NODE_TYPE_CHANGED = 3


class _Run(NamedTuple):
    steps: list[Step]
    commands: ctypes.Array[ctypes.c_char]
    recorded: list[Event]


class Executable(Handled):
    """Branches run one after another, which CUDA allows. Each kernel still has every core."""

    invalid = Status.INVALID_VALUE

    def __init__(self, context: Context, graph: Graph, flags: int) -> None:
        graph.in_order()
        super().__init__()
        self.flags = flags
        self._graph = graph.clone()
        self._twins = {node.original: node for node in self._graph.nodes}
        self._disabled: set[Node] = set()
        self._last_launch = Event(context, timed=False)
        self._run: _Run | None = None

    def prepare(self) -> _Run:
        require(self._last_launch.alive, Status.CONTEXT_IS_DESTROYED)
        self._run = self._run or self._assemble()
        return self._run

    def launch(self, stream: Stream) -> None:
        if stream.capture:
            raise stream.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
        run = self.prepare()
        if Stream.observer or stream.context.captures:
            for command, subject in run.steps:
                stream.submit(command, subject)
        else:
            start = ctypes.addressof(run.commands)
            if status := replay(stream.record, start, start + len(run.commands)):
                raise CudaError(status)
        for event in run.recorded:
            event.record.state = EventState.RECORDED

    def change(self, original: Node, work: Work) -> None:
        self._twin(original).change(work)
        self._run = None

    def is_enabled(self, original: Node) -> bool:
        require(original.work.kind in _SWITCHABLE)
        return self._twin(original) not in self._disabled

    def enable(self, original: Node, enabled: bool) -> None:
        if enabled != self.is_enabled(original):
            self._disabled ^= {self._twin(original)}
            self._run = None

    def update(self, graph: Graph) -> tuple[Mismatch, Node | None]:
        """Take the work of a graph of the same shape. Otherwise give the first difference."""
        if len(graph.nodes) != len(self._graph.nodes):
            return Mismatch.TOPOLOGY_CHANGED, None
        twins = dict(zip(graph.nodes, self._graph.nodes, strict=True))
        for node, twin in twins.items():
            if [twins[earlier] for earlier in node.dependencies] != twin.dependencies:
                return Mismatch.TOPOLOGY_CHANGED, node
            if node.work.kind is not twin.work.kind:
                return Mismatch.NODE_TYPE_CHANGED, node
        for node, twin in twins.items():
            twin.change(node.work)
        for thing in graph.kept.keys() - self._graph.kept.keys():
            self._graph.keep(thing)
        self._run = None
        return Mismatch.NONE, None

    def destroy(self) -> None:
        super().destroy()
        if self._last_launch.alive:
            if self._graph.kept:
                self._last_launch.is_reached(wait=True)
            self._last_launch.destroy()
        self._graph.destroy()

    def _twin(self, original: Node) -> Node:
        require(original in self._twins)
        return self._twins[original]

    def _assemble(self) -> _Run:
        """Launches of one executable never overlap, whatever their streams."""
        last = self._last_launch
        steps: list[Step] = [
            (signal(Kind.WAIT, last.marker), last),
            *self._steps(self._graph),
            (signal(Kind.MARK, last.marker), last),
        ]
        data = b"".join(
            ctypes.string_at(address(command), command.size).ljust(round_up(command.size, 64))
            for command, _ in steps
        )
        marks = (subject for command, subject in steps[:-1] if command.kind == Kind.MARK)
        recorded = [event for event in marks if isinstance(event, Event)]
        return _Run(steps, ctypes.create_string_buffer(data, len(data)), recorded)

    def _steps(self, graph: Graph) -> Iterator[Step]:
        for node in graph.in_order():
            _, command, subject = node.work
            if isinstance(subject, Graph):
                yield from self._steps(subject)
            elif command and node not in self._disabled:
                require(subject is None or subject.alive)
                yield command, subject
