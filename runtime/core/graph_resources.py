"""What graphs keep alive: the application's objects, allocation nodes' memory, and conditions."""

from __future__ import annotations

import ctypes
from enum import IntEnum
from typing import TYPE_CHECKING

from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.graphs import Graph, NodeKind, Work
from runtime.core.handles import Handled
from runtime.core.memory import Allocation
from runtime.native import load, store, u32
from runtime.status import Status, require

if TYPE_CHECKING:
    from runtime.core.contexts import Context

_DESTRUCTOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class UserObject(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, pointer: int, destructor: int, references: int) -> None:
        super().__init__()
        self._pointer = pointer
        self._destructor = _DESTRUCTOR(destructor)
        self._references = references

    def retain(self, count: int) -> None:
        self._references += count

    def release(self, count: int) -> None:
        require(count <= self._references)
        self._references -= count
        if not self._references:
            self.destroy()
            self._destructor(self._pointer)


class GraphMemory:
    """How much of a device's memory allocation nodes have."""

    def __init__(self) -> None:
        self.used = self.most_used = self.most_reserved = 0

    def count(self, size: int) -> None:
        self.used += size
        self.most_used = max(self.most_used, self.used)
        self.most_reserved = max(self.most_reserved, self.used)


class GraphAllocation(Allocation):
    """It has one address for all launches, so it stays until its graphs have gone too."""

    def __init__(self, context: Context, size: int, graph: Graph) -> None:
        start = memory.with_room(context, size, Memory.DEVICE)
        super().__init__(context, start, size, Memory.DEVICE)
        self._graphs = 0
        self.in_use = False
        """A launch has left it to the application, and nothing has freed it since."""
        context.device.graph_memory.count(size)
        graph.keep(self)

    def retain(self, count: int) -> None:
        self._graphs += count

    def release(self, count: int) -> None:
        self._graphs -= count
        if not self.in_use and not self._graphs and self in self.context.possessions:
            self.destroy()

    def allocating_work(self) -> Work:
        return Work(NodeKind.MEM_ALLOC, details=self)

    def freeing_work(self, graph: Graph) -> Work:
        """For a node of that graph that frees it."""
        graph.keep(self)
        return Work(NodeKind.MEM_FREE, details=self)

    def outlives_free(self) -> bool:
        require(self.in_use)
        self.in_use = False
        return self._graphs > 0

    def forget(self) -> None:
        super().forget()
        self.context.device.graph_memory.count(-self.size)


class Branching(IntEnum):
    IF = 0
    WHILE = 1
    SWITCH = 2


class Condition(Handled):
    """Its handle is the address of a word that kernels set and the host reads."""

    invalid = Status.INVALID_VALUE

    def __init__(self, context: Context, graph: Graph, default: int | None) -> None:
        self._word = memory.allocate(context, 4, Memory.PINNED)
        self._word.freeable = False
        super().__init__(self._word.start)
        store(u32, self.handle, 0)
        self.default = default
        """What it is set to at the start of each launch, if anything."""
        self.has_node = False
        self._graphs = 0
        graph.keep(self)

    @property
    def value(self) -> int:
        return load(u32, self.handle)

    def work(self, branching: Branching, bodies: int) -> Work:
        most = {Branching.IF: 2, Branching.WHILE: 1}.get(branching, bodies)
        require(0 < bodies <= most and not self.has_node)
        self.has_node = True
        children = tuple(Graph() for _ in range(bodies))
        return Work(NodeKind.CONDITIONAL, children=children, details=(self, branching))

    def retain(self, count: int) -> None:
        self._graphs += count

    def release(self, count: int) -> None:
        self._graphs -= count
        if not self._graphs:
            self.withdraw()
            if self._word in self._word.context.possessions:
                self._word.destroy()
