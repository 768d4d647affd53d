"""An instantiated graph: a copy of its own, which can be changed, and the schedule made of that."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from runtime.backends.commands import Kind, signal
from runtime.core import stream_values
from runtime.core.contexts import Context
from runtime.core.events import Event
from runtime.core.graph_resources import Condition, GraphAllocation
from runtime.core.graphs import Graph, Node, NodeKind, Work, identities
from runtime.core.handles import Handled
from runtime.core.records import ExecutableRecord, Tag
from runtime.core.schedules import Run, Schedule, schedule, steps_of
from runtime.core.streams import Stream
from runtime.status import Status, require

_AUTO_FREE = 1
_SWITCHABLE = NodeKind.KERNEL, NodeKind.MEMCPY, NodeKind.MEMSET


class Mismatch(IntEnum):
    """Why a graph cannot update an executable."""

    NONE = 0
    TOPOLOGY_CHANGED = 2
    NODE_TYPE_CHANGED = 3


class _LastLaunch(Event):
    """It ends with the context, and then so do the executable's launches from native code."""

    def __init__(self, context: Context, executable: ExecutableRecord) -> None:
        super().__init__(context, timed=False)
        self._executable = executable

    def destroy(self) -> None:
        self._executable.tag = 0
        super().destroy()


class Executable(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, context: Context, graph: Graph, flags: int) -> None:
        for each in graph.with_descendants():
            each.in_order()
        require(all(condition.has_node for condition in _conditions(graph)))
        if graph.executable and graph.executable.alive:
            require(not graph.is_unique, Status.NOT_SUPPORTED)
        super().__init__()
        graph.executable = self
        self.flags = flags
        self.identity = next(identities)
        self._graph = graph.clone()
        graphs = self._graph.with_descendants()
        self._twins = {node.original: node for each in graphs for node in each.nodes}
        self._disabled: set[Node] = set()
        self._record = ExecutableRecord.at(self.handle)
        self._record.context = context.handle
        self._last_launch = _LastLaunch(context, self._record)
        self._schedule: Schedule = []
        self._leaves: dict[GraphAllocation, bool] = {}

    def prepare(self) -> Schedule:
        require(self._last_launch.alive, Status.CONTEXT_IS_DESTROYED)
        if not self._schedule:
            first, *others = self._schedule = schedule(self._steps(), self._disabled)
            self._leaves = _lasting_changes(self._graph)
            if isinstance(first, Run) and not (others or first.recorded or self._leaves):
                self._record.start, self._record.end = first.start, first.end
                self._record.tag = Tag.EXECUTABLE
        return self._schedule

    def launch(self, stream: Stream) -> None:
        if stream.capture:
            raise stream.capture.invalidate(Status.CAPTURE_UNSUPPORTED)
        parts = self.prepare()
        unfreed = any(each.in_use for each, allocates in self._leaves.items() if allocates)
        require(not unfreed or self.flags & _AUTO_FREE)
        for part in parts:
            part.launch(stream)
        for allocation, in_use in self._leaves.items():
            allocation.in_use = in_use

    def change(self, original: Node, work: Work) -> None:
        self._twin(original).change(work)
        self._outdate()

    def is_enabled(self, original: Node) -> bool:
        require(original.work.kind in _SWITCHABLE)
        return self._twin(original) not in self._disabled

    def enable(self, original: Node, enabled: bool) -> None:
        if enabled != self.is_enabled(original):
            self._disabled ^= {self._twin(original)}
            self._outdate()

    def update(self, graph: Graph) -> tuple[Mismatch, Node | None]:
        """Take the work of a graph of the same shape. Otherwise give the first difference."""
        require(self._last_launch.alive, Status.CONTEXT_IS_DESTROYED)
        theirs, ours = graph.with_descendants(), self._graph.with_descendants()
        if [len(each.nodes) for each in theirs] != [len(each.nodes) for each in ours]:
            return Mismatch.TOPOLOGY_CHANGED, None
        pairs = list(zip(theirs, ours, strict=True))
        twins = {a: b for new, old in pairs for a, b in zip(new.nodes, old.nodes, strict=True)}
        for node, twin in twins.items():
            if node.work.kind is not twin.work.kind:
                return Mismatch.NODE_TYPE_CHANGED, node
            dependencies = [twins[earlier] for earlier in node.dependencies]
            same_children = len(node.work.children) == len(twin.work.children)
            if dependencies != twin.dependencies or not same_children:
                return Mismatch.TOPOLOGY_CHANGED, node
        for node, twin in twins.items():
            twin.work = node.work._replace(children=twin.work.children)
        for new, old in pairs:
            for thing in new.kept.keys() - old.kept.keys():
                old.keep(thing)
            stale = old.kept.keys() - new.kept.keys()
            for thing in stale if stale and self._last_launch.is_reached() else ():
                old.let_go(thing, old.kept[thing])
        self._outdate()
        return Mismatch.NONE, None

    def destroy(self) -> None:
        if self._last_launch.alive:
            if any(each.kept for each in self._graph.with_descendants()):
                self._last_launch.is_reached(wait=True)
            self._last_launch.destroy()
        super().destroy()
        self._graph.destroy()

    def _outdate(self) -> None:
        self._record.tag, self._schedule = 0, []

    def _twin(self, original: Node) -> Node:
        require(original in self._twins and self._twins[original].alive)
        return self._twins[original]

    def _steps(self) -> Iterator[Work]:
        """Launches of one executable never overlap, whatever their streams."""
        marker = self._last_launch.marker
        yield Work.of(signal(Kind.WAIT, marker))
        for condition in _conditions(self._graph):
            if condition.default is not None:
                yield stream_values.write(condition.handle, 4, condition.default)
        yield from steps_of(self._graph, self._disabled)
        yield Work.of(signal(Kind.MARK, marker))


def _lasting_changes(graph: Graph) -> dict[GraphAllocation, bool]:
    """The allocations that a launch leaves in use, and those of other graphs that it frees."""
    changes: dict[GraphAllocation, bool] = {}
    for node in (node for each in graph.with_descendants() for node in each.in_order()):
        if node.work.kind is NodeKind.MEM_ALLOC:
            changes[node.work.details] = True
        elif node.work.kind is NodeKind.MEM_FREE and not changes.pop(node.work.details, False):
            changes[node.work.details] = False
    return changes


def _conditions(graph: Graph) -> list[Condition]:
    kept = (thing for each in graph.with_descendants() for thing in each.kept)
    return [thing for thing in kept if isinstance(thing, Condition)]
