"""Graphs: commands and the order among them, kept to be launched later."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Protocol

from runtime.backends.commands import Command, Kind
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.handles import Handled
from runtime.status import Status, require


class NodeKind(IntEnum):
    KERNEL = 0
    MEMCPY = 1
    MEMSET = 2
    HOST = 3
    GRAPH = 4
    EMPTY = 5
    WAIT_EVENT = 6
    EVENT_RECORD = 7
    MEM_ALLOC = 10
    MEM_FREE = 11


_NODE_KINDS: dict[int, NodeKind] = {
    Kind.LAUNCH: NodeKind.KERNEL,
    Kind.COPY: NodeKind.MEMCPY,
    Kind.FILL: NodeKind.MEMSET,
    Kind.HOST_CALL: NodeKind.HOST,
    Kind.WAIT: NodeKind.WAIT_EVENT,
    Kind.MARK: NodeKind.EVENT_RECORD,
}


class Kept(Protocol):
    """Something that must last as long as a graph, its clones and its executables."""

    def retain(self, count: int) -> None: ...

    def release(self, count: int) -> None: ...


class Work(NamedTuple):
    """What a node does. It never changes, so clones and executables share it."""

    kind: NodeKind
    command: Command | None = None
    subject: Function | Event | Graph | None = None

    @classmethod
    def of(cls, command: Command, subject: Function | Event | None = None) -> Work:
        return cls(_NODE_KINDS[command.kind], command, subject)


class Node(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, graph: Graph, work: Work, dependencies: Iterable[Node] = ()) -> None:
        self.dependencies = list(dependencies)
        require(all(node.graph is graph for node in self.dependencies))
        require(len(set(self.dependencies)) == len(self.dependencies))
        super().__init__()
        self.graph: Graph = graph
        self.work = _owned(work)
        self.original: Node | None = None
        """The node that it was cloned from."""
        self.lent: object = None
        """Memory that a getter has pointed the application at."""
        graph.nodes[self] = None

    @property
    def dependents(self) -> list[Node]:
        return [node for node in self.graph.nodes if self in node.dependencies]

    def change(self, work: Work) -> None:
        require(work.kind is self.work.kind)
        self._drop_child()
        self.work = _owned(work)

    def remove(self) -> None:
        for node in self.dependents:
            node.dependencies.remove(self)
        del self.graph.nodes[self]
        self.destroy()

    def destroy(self) -> None:
        super().destroy()
        self._drop_child()

    def _drop_child(self) -> None:
        if isinstance(self.work.subject, Graph):
            self.work.subject.destroy()


class Graph(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self) -> None:
        super().__init__()
        self.nodes: dict[Node, None] = {}
        self.kept: Counter[Kept] = Counter()

    @property
    def edges(self) -> list[tuple[Node, Node]]:
        return [(earlier, node) for node in self.nodes for earlier in node.dependencies]

    def connect(self, earlier: Node, later: Node) -> None:
        require(earlier.graph is later.graph is self and earlier is not later)
        require(earlier not in later.dependencies)
        later.dependencies.append(earlier)

    def disconnect(self, earlier: Node, later: Node) -> None:
        require(later.graph is self and earlier in later.dependencies)
        later.dependencies.remove(earlier)

    def keep(self, thing: Kept, count: int = 1) -> None:
        thing.retain(count)
        self.kept[thing] += count

    def let_go(self, thing: Kept, count: int) -> None:
        require(0 < count <= self.kept[thing])
        self.kept -= Counter({thing: count})
        thing.release(count)

    def clone(self) -> Graph:
        clone = Graph()
        twins = {node: Node(clone, node.work) for node in self.nodes}
        for node, twin in twins.items():
            twin.original = node
            twin.dependencies = [twins[earlier] for earlier in node.dependencies]
        for thing, count in self.kept.items():
            clone.keep(thing, count)
        return clone

    def in_order(self) -> list[Node]:
        """Each node after its dependencies. A graph with a cycle is refused."""
        waiting = {node: len(node.dependencies) for node in self.nodes}
        dependents: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for earlier, later in self.edges:
            dependents[earlier].append(later)
        order = [node for node, count in waiting.items() if not count]
        for node in order:
            for later in dependents[node]:
                waiting[later] -= 1
                if not waiting[later]:
                    order.append(later)
        require(len(order) == len(self.nodes))
        return order

    def destroy(self) -> None:
        super().destroy()
        for node in self.nodes:
            node.destroy()
        for thing, count in self.kept.items():
            thing.release(count)


def _owned(work: Work) -> Work:
    """A node has its own copy of a child graph."""
    return work._replace(subject=work.subject.clone()) if isinstance(work.subject, Graph) else work
