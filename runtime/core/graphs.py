"""Graphs: commands and the order among them, kept to be launched later."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from itertools import count as count_from
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from runtime.backends.commands import Command, Kind
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.handles import Handled
from runtime.status import Status, require

if TYPE_CHECKING:
    from runtime.core.streams import Stream

identities = count_from(1)
"""Of graphs and of executables."""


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
    BATCH_MEM_OP = 12
    CONDITIONAL = 13


_NODE_KINDS: dict[int, NodeKind] = {
    Kind.LAUNCH: NodeKind.KERNEL,
    Kind.COPY: NodeKind.MEMCPY,
    Kind.FILL: NodeKind.MEMSET,
    Kind.HOST_CALL: NodeKind.HOST,
    Kind.WAIT: NodeKind.WAIT_EVENT,
    Kind.MARK: NodeKind.EVENT_RECORD,
}


_UNIQUE = NodeKind.MEM_ALLOC, NodeKind.MEM_FREE, NodeKind.CONDITIONAL


class Kept(Protocol):
    """Something that must last as long as a graph, its clones and its executables."""

    def retain(self, count: int) -> None: ...

    def release(self, count: int) -> None: ...


class Work(NamedTuple):
    """What a node does. It never changes."""

    kind: NodeKind
    command: Command | None = None
    subject: Function | Event | None = None
    children: tuple[Graph, ...] = ()
    """They become the node's own."""
    details: Any = None
    """What else its kind has: an allocation, a condition, or a batch as it was given."""

    @classmethod
    def of(cls, command: Command, subject: Function | Event | None = None) -> Work:
        return cls(_NODE_KINDS[command.kind], command, subject)

    def cloned(self) -> Work:
        if not self.children:
            return self
        return self._replace(children=tuple(child.clone() for child in self.children))

    def submit_to(self, stream: Stream) -> None:
        """For work that is one command."""
        assert self.command
        stream.submit(self.command, self.subject)


class Node(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, graph: Graph, work: Work, dependencies: Iterable[Node] = ()) -> None:
        self.dependencies = list(dependencies)
        require(all(node.graph is graph for node in self.dependencies))
        require(len(set(self.dependencies)) == len(self.dependencies))
        super().__init__()
        self.graph: Graph = graph
        self.work = work
        self.number = next(graph.numbers)
        self.edge_data: dict[Node, int] = {}
        """Of the edges to it that are not ordinary ones. They could only loosen the order."""
        self.hints: dict[int, bytes] = {}
        self.original: Node | None = None
        """The node that it was cloned from."""
        self.lent: Any = None
        """Memory that a getter has pointed the application at."""
        graph.nodes[self] = None

    @property
    def dependents(self) -> list[Node]:
        return [node for node in self.graph.nodes if self in node.dependencies]

    def change(self, work: Work) -> None:
        require(work.kind is self.work.kind)
        self._drop_children()
        self.work = work

    def remove(self) -> None:
        for node in self.dependents:
            node.dependencies.remove(self)
        del self.graph.nodes[self]
        self.destroy()

    def destroy(self) -> None:
        super().destroy()
        self._drop_children()

    def _drop_children(self) -> None:
        for child in self.work.children:
            child.destroy()


class Graph(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self) -> None:
        super().__init__()
        self.identity = next(identities)
        self.executable: Handled | None = None
        """The last that was made of it."""
        self.numbers = count_from(0)
        self.nodes: dict[Node, None] = {}
        self.kept: Counter[Kept] = Counter()

    @property
    def edges(self) -> list[tuple[Node, Node]]:
        return [(earlier, node) for node in self.nodes for earlier in node.dependencies]

    @property
    def is_unique(self) -> bool:
        """Whether it has nodes that CUDA lets exist only once, and in one executable at a time."""
        nodes = (node for graph in self.with_descendants() for node in graph.nodes)
        return any(node.work.kind in _UNIQUE for node in nodes)

    def with_descendants(self) -> list[Graph]:
        graphs = [self]
        for graph in graphs:
            graphs += (child for node in graph.nodes for child in node.work.children)
        return graphs

    def connect(self, earlier: Node, later: Node, data: int) -> None:
        require(earlier.graph is later.graph is self and earlier is not later)
        require(earlier not in later.dependencies)
        later.dependencies.append(earlier)
        later.edge_data[earlier] = data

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
        twins = {node: Node(clone, node.work.cloned()) for node in self.nodes}
        for node, twin in twins.items():
            twin.original, twin.hints = node, dict(node.hints)
            twin.dependencies = [twins[earlier] for earlier in node.dependencies]
            twin.edge_data = {twins[n]: data for n, data in node.edge_data.items() if n in twins}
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
