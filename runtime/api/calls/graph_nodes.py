"""Adding a graph's nodes, and changing what they do."""

from __future__ import annotations

from runtime.api import node_work, regions
from runtime.api.caller import Caller
from runtime.api.calls.graphs import nodes_at
from runtime.api.calls.node_queries import cudaGraphNodeGetParams
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer
from runtime.api.regions import Direction
from runtime.api.structures import (
    AllocationNode,
    AnyNode,
    BatchNode,
    FillNode,
    HostNode,
    KernelNode,
)
from runtime.core.events import Event
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.native import u64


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
def cuGraphAddBatchMemOpNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: BatchNode
) -> Out[Node]:
    return Node(graph, node_work.batch(caller, parameters), nodes_at(after, count))


@api
@also("cuGraphAddNode")
def cudaGraphAddNode(
    caller: Caller, graph: Graph, after: OptionalRef[Node], count: u64, parameters: AnyNode
) -> Out[Node]:
    node = Node(graph, node_work.any_kind(caller, graph, parameters), nodes_at(after, count))
    if parameters.kind == NodeKind.CONDITIONAL:
        cudaGraphNodeGetParams(caller, node, parameters)
    return node


@api
@also("cuGraphAddNode_v2", "cuGraphAddNode_v3")
def cudaGraphAddNode_v2(
    caller: Caller,
    graph: Graph,
    after: OptionalRef[Node],
    edge_data: OptionalRef[u64],
    count: u64,
    parameters: AnyNode,
) -> Out[Node]:
    node = cudaGraphAddNode(caller, graph, after, count, parameters)
    if edge_data:
        node.edge_data = dict(zip(node.dependencies, edge_data.get_all(count), strict=True))
    return node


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
@also("cuGraphNodeSetParams", "cuGraphNodeSetParams_v2")
def cudaGraphNodeSetParams(caller: Caller, node: Node, parameters: AnyNode) -> None:
    node.change(node_work.any_kind(caller, node.graph, parameters))


@api
def cudaGraphMemcpyNodeSetParamsToSymbol(
    context: Current,
    node: Node,
    symbol: Pointer,
    source: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> None:
    node.change(node_work.movement(regions.to_symbol(context, symbol, source, size, offset, way)))


@api
def cudaGraphMemcpyNodeSetParamsFromSymbol(
    context: Current,
    node: Node,
    target: Pointer,
    symbol: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> None:
    node.change(node_work.movement(regions.from_symbol(context, target, symbol, size, offset, way)))


@api
def cuGraphBatchMemOpNodeSetParams(caller: Caller, node: Node, parameters: BatchNode) -> None:
    node.change(node_work.batch(caller, parameters))
