"""What graphs keep besides nodes: the application's objects, conditions, and memory."""

from __future__ import annotations

from enum import IntEnum

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Out, Pointer, Ref
from runtime.core.contexts import Context
from runtime.core.devices import Device
from runtime.core.graph_resources import Condition, UserObject
from runtime.core.graphs import Graph
from runtime.native import u32, u64
from runtime.status import require

_NO_DESTRUCTOR_SYNC = _MOVE = _ASSIGN_DEFAULT = 1


class Figure(IntEnum):
    USED_MEM_CURRENT = 0
    USED_MEM_HIGH = 1
    RESERVED_MEM_CURRENT = 2
    RESERVED_MEM_HIGH = 3


@api
@also("cuUserObjectCreate")
def cudaUserObjectCreate(
    pointer: Pointer, destructor: Pointer, references: u32, flags: u32
) -> Out[UserObject]:
    require(destructor and references and flags == _NO_DESTRUCTOR_SYNC)
    return UserObject(pointer, destructor, references)


@api
@also("cuUserObjectRetain")
def cudaUserObjectRetain(thing: UserObject, count: u32) -> None:
    require(count)
    thing.retain(count)


@api
@also("cuUserObjectRelease")
def cudaUserObjectRelease(thing: UserObject, count: u32) -> None:
    require(count)
    thing.release(count)


@api
@also("cuGraphRetainUserObject")
def cudaGraphRetainUserObject(graph: Graph, thing: UserObject, count: u32, flags: u32) -> None:
    require(count and flags <= _MOVE)
    graph.keep(thing, count)
    if flags == _MOVE:
        thing.release(count)


@api
@also("cuGraphReleaseUserObject")
def cudaGraphReleaseUserObject(graph: Graph, thing: UserObject, count: u32) -> None:
    graph.let_go(thing, count)


@api
@also("cudaGraphConditionalHandleCreate_v2")
def cuGraphConditionalHandleCreate(
    caller: Caller, graph: Graph, context: Context | None, default: u32, flags: u32
) -> Out[Condition]:
    require(flags <= _ASSIGN_DEFAULT)
    return Condition(context or caller.context(), graph, default if flags else None)


@api
def cudaGraphConditionalHandleCreate(
    caller: Caller, graph: Graph, default: u32, flags: u32
) -> Out[Condition]:
    return cuGraphConditionalHandleCreate(caller, graph, None, default, flags)


@api
@also("cuDeviceGetGraphMemAttribute")
def cudaDeviceGetGraphMemAttribute(device: Device, figure: Figure, value: Ref[u64]) -> None:
    figures = device.graph_memory
    value.set((figures.used, figures.most_used, figures.used, figures.most_reserved)[figure])


@api
@also("cuDeviceSetGraphMemAttribute")
def cudaDeviceSetGraphMemAttribute(device: Device, figure: Figure, value: Ref[u64]) -> None:
    require(figure in (Figure.USED_MEM_HIGH, Figure.RESERVED_MEM_HIGH) and value.get() == 0)
    if figure is Figure.USED_MEM_HIGH:
        device.graph_memory.most_used = 0
    else:
        device.graph_memory.most_reserved = 0


@api
@also("cuDeviceGraphMemTrim")
def cudaDeviceGraphMemTrim(device: Device) -> None:
    """There is nothing to trim: a graph's memory is given back along with the graph."""
