"""What graphs keep alive: the application's objects, and the memory of allocation nodes."""

from __future__ import annotations

import ctypes

from runtime.backends.contract import Memory
from runtime.core.contexts import Context
from runtime.core.graphs import Graph, NodeKind, Work
from runtime.core.handles import Handled
from runtime.core.memory import Allocation
from runtime.status import Status, require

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


class GraphAllocation(Allocation):
    """It has one address for all launches, so it stays until its graphs have gone too."""

    def __init__(self, context: Context, size: int, graph: Graph) -> None:
        start = context.backend.allocate(size, Memory.DEVICE, 1)
        super().__init__(context, start, size, Memory.DEVICE)
        self._graphs = 0
        self._freed = False
        graph.keep(self)

    def retain(self, count: int) -> None:
        self._graphs += count

    def release(self, count: int) -> None:
        self._graphs -= count
        if self._freed and not self._graphs and self in self.context.possessions:
            self.destroy()

    def freeing_work(self, graph: Graph) -> Work:
        """For a node of that graph that frees it."""
        graph.keep(self)
        self._freed = True
        return Work(NodeKind.MEM_FREE)

    def outlives_free(self) -> bool:
        self._freed = True
        return self._graphs > 0
