"""Adding a graph's nodes, and reading and changing what they do."""

from __future__ import annotations

import ctypes
from typing import TypeVar

from runtime.api import node_work, regions
from runtime.api.caller import Caller
from runtime.api.calls.graphs import nodes_at
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref, overwrite
from runtime.api.regions import Direction
from runtime.api.structures import (
    AllocationNode,
    AnyNode,
    FillNode,
    HostNode,
    KernelNode,
    RuntimeCopy3D,
    RuntimeSide,
)
from runtime.backends.commands import Box, HostCall, Launch, Transfer
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.core.transfer_rules import Way
from runtime.native import Record, address, sizeof, u64
from runtime.status import CudaError, Status, require

R = TypeVar("R", bound=Record)
S = TypeVar("S", Function, Event, Graph)


@api
@also("cuGraphAddEmptyNode")
def cudaGraphAddEmptyNode(graph: Graph, after: OptionalRef[Node], count: u64) -> Out[Node]:
    return Node(graph, Work(NodeKind.EMPTY), nodes_at(after, count))


@api
@also("cuGraphAddKernelNode", "cuGraphAddKernelNode_v2")
def cudaGraphAddKernelNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: KernelNode
) -> Out[Node]:
    return Node(graph, node_work.kernel(caller, parameters), nodes_at(after, count))


@api
@also("cuGraphAddMemcpyNode")
def cudaGraphAddMemcpyNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: Pointer
) -> Out[Node]:
    return Node(graph, node_work.copy(caller, parameters), nodes_at(after, count))


@api
def cudaGraphAddMemcpyNode1D(
    graph: Graph,
    after: OptionalRef[Node],
    count: u64,
    target: Pointer,
    source: Pointer,
    size: u64,
    way: Direction,
) -> Out[Node]:
    work = node_work.movement(regions.linear(target, source, size, way))
    return Node(graph, work, nodes_at(after, count))


@api
def cudaGraphAddMemcpyNodeToSymbol(
    context: Current,
    graph: Graph,
    after: OptionalRef[Node],
    count: u64,
    symbol: Pointer,
    source: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> Out[Node]:
    work = node_work.movement(regions.to_symbol(context, symbol, source, size, offset, way))
    return Node(graph, work, nodes_at(after, count))


@api
def cudaGraphAddMemcpyNodeFromSymbol(
    context: Current,
    graph: Graph,
    after: OptionalRef[Node],
    count: u64,
    target: Pointer,
    symbol: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> Out[Node]:
    work = node_work.movement(regions.from_symbol(context, target, symbol, size, offset, way))
    return Node(graph, work, nodes_at(after, count))


@api
@also("cuGraphAddMemsetNode")
def cudaGraphAddMemsetNode(
    graph: Graph, after: OptionalRef[Node], count: u64, parameters: FillNode
) -> Out[Node]:
    return Node(graph, node_work.fill(parameters), nodes_at(after, count))


@api
@also("cuGraphAddHostNode")
def cudaGraphAddHostNode(
    graph: Graph, after: OptionalRef[Node], count: u64, parameters: HostNode
) -> Out[Node]:
    return Node(graph, node_work.host(parameters), nodes_at(after, count))


@api
@also("cuGraphAddChildGraphNode")
def cudaGraphAddChildGraphNode(
    graph: Graph, after: OptionalRef[Node], count: u64, child: Graph
) -> Out[Node]:
    return Node(graph, node_work.child(child), nodes_at(after, count))


@api
@also("cuGraphAddEventRecordNode")
def cudaGraphAddEventRecordNode(
    graph: Graph, after: OptionalRef[Node], count: u64, event: Event
) -> Out[Node]:
    return Node(graph, node_work.record(event), nodes_at(after, count))


@api
@also("cuGraphAddEventWaitNode")
def cudaGraphAddEventWaitNode(
    graph: Graph, after: OptionalRef[Node], count: u64, event: Event
) -> Out[Node]:
    return Node(graph, node_work.wait(event), nodes_at(after, count))


@api
@also("cuGraphAddMemAllocNode")
def cudaGraphAddMemAllocNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: AllocationNode
) -> Out[Node]:
    return Node(graph, node_work.allocation(caller, graph, parameters), nodes_at(after, count))


@api
@also("cuGraphAddMemFreeNode")
def cudaGraphAddMemFreeNode(
    graph: Graph, after: OptionalRef[Node], count: u64, start: Pointer
) -> Out[Node]:
    return Node(graph, node_work.freeing(graph, start), nodes_at(after, count))


@api
@also("cuGraphAddNode")
def cudaGraphAddNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: AnyNode
) -> Out[Node]:
    return Node(graph, node_work.any_kind(caller, graph, parameters), nodes_at(after, count))


@api
@also("cuGraphAddNode_v2")
def cudaGraphAddNode_v2(
    caller: Caller,
    graph: Graph,
    after: OptionalRef[Node],
    edge_data: Pointer,
    count: u64,
    parameters: AnyNode,
) -> Out[Node]:
    return cudaGraphAddNode(caller, graph, after, count, parameters)


@api
@also("cuGraphKernelNodeSetParams", "cuGraphKernelNodeSetParams_v2")
def cudaGraphKernelNodeSetParams(caller: Caller, node: Node, parameters: KernelNode) -> None:
    node.change(node_work.kernel(caller, parameters))


@api
@also("cuGraphMemcpyNodeSetParams")
def cudaGraphMemcpyNodeSetParams(caller: Caller, node: Node, parameters: Pointer) -> None:
    node.change(node_work.copy(caller, parameters))


@api
def cudaGraphMemcpyNodeSetParams1D(
    node: Node, target: Pointer, source: Pointer, size: u64, way: Direction
) -> None:
    node.change(node_work.movement(regions.linear(target, source, size, way)))


@api
@also("cuGraphMemsetNodeSetParams")
def cudaGraphMemsetNodeSetParams(node: Node, parameters: FillNode) -> None:
    node.change(node_work.fill(parameters))


@api
@also("cuGraphHostNodeSetParams")
def cudaGraphHostNodeSetParams(node: Node, parameters: HostNode) -> None:
    node.change(node_work.host(parameters))


@api
@also("cuGraphEventRecordNodeSetEvent")
def cudaGraphEventRecordNodeSetEvent(node: Node, event: Event) -> None:
    node.change(node_work.record(event))


@api
@also("cuGraphEventWaitNodeSetEvent")
def cudaGraphEventWaitNodeSetEvent(node: Node, event: Event) -> None:
    node.change(node_work.wait(event))


@api
@also("cuGraphNodeSetParams")
def cudaGraphNodeSetParams(caller: Caller, node: Node, parameters: AnyNode) -> None:
    node.change(node_work.any_kind(caller, node.graph, parameters))


@api
@also("cuGraphKernelNodeGetParams", "cuGraphKernelNodeGetParams_v2")
def cudaGraphKernelNodeGetParams(caller: Caller, node: Node, parameters: KernelNode) -> None:
    launch, function = _command(node, NodeKind.KERNEL, Launch), _subject(node, Function)
    pointers = [
        address(launch) + sizeof(Launch) + each.offset for each in function.kernel.parameters
    ]
    node.lent = arguments = (ctypes.c_uint64 * len(pointers))(*pointers)
    name = function.handle if caller.is_driver else function.record.alias or function.handle
    shape = launch.grid, launch.block, launch.shared_bytes
    overwrite(parameters, KernelNode(name, *shape, ctypes.addressof(arguments)))


@api
def cudaGraphMemcpyNodeGetParams(node: Node, parameters: RuntimeCopy3D) -> None:
    copy = _command(node, NodeKind.MEMCPY, Transfer)

    def side(box: Box) -> RuntimeSide:
        pitch = box.row_pitch or copy.width
        rows = box.slice_pitch // pitch or copy.height
        return RuntimeSide(pointer=(box.start, pitch, copy.width, rows))

    extent = copy.width, copy.height, copy.depth
    overwrite(parameters, RuntimeCopy3D(side(copy.source), side(copy.target), extent, Way.DEFAULT))


@api
@also("cuGraphMemsetNodeGetParams")
def cudaGraphMemsetNodeGetParams(node: Node, parameters: FillNode) -> None:
    fill = _command(node, NodeKind.MEMSET, Transfer)
    target, element = fill.target, fill.pattern_bytes
    size = fill.width // element, fill.height
    overwrite(parameters, FillNode(target.start, target.row_pitch, fill.pattern, element, *size))


@api
@also("cuGraphHostNodeGetParams")
def cudaGraphHostNodeGetParams(node: Node, parameters: HostNode) -> None:
    call = _command(node, NodeKind.HOST, HostCall)
    parameters.function, parameters.argument = call.function, call.argument


@api
@also("cuGraphChildGraphNodeGetGraph")
def cudaGraphChildGraphNodeGetGraph(node: Node, graph: Ref[Graph]) -> None:
    graph.set(_subject(node, Graph))


@api
@also("cuGraphEventRecordNodeGetEvent")
@also("cudaGraphEventWaitNodeGetEvent", "cuGraphEventWaitNodeGetEvent")
def cudaGraphEventRecordNodeGetEvent(node: Node, event: Ref[Event]) -> None:
    event.set(_subject(node, Event))


def _command(node: Node, kind: NodeKind, layout: type[R]) -> R:
    require(node.work.kind is kind)
    return layout.at(address(node.work.command))


def _subject(node: Node, kind: type[S]) -> S:
    if not isinstance(node.work.subject, kind):
        raise CudaError(Status.INVALID_VALUE)
    return node.work.subject
