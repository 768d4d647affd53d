"""Graphs and their edges."""

from __future__ import annotations

import os
from collections.abc import Iterator

from runtime.api.declare import also, api
from runtime.api.parameters import OptionalRef, Out, Pointer, Ref
from runtime.core.devices import System
from runtime.core.functions import Function
from runtime.core.graphs import Graph, Node, NodeKind
from runtime.native import load, u32, u64
from runtime.status import CudaError, Status, require


@api
@also("cuGraphCreate")
def cudaGraphCreate(_: System, flags: u32) -> Out[Graph]:
    require(flags == 0)
    return Graph()


@api
@also("cuGraphClone")
def cudaGraphClone(graph: Graph) -> Out[Graph]:
    require(not graph.is_unique, Status.NOT_SUPPORTED)
    return graph.clone()


@api
@also("cuGraphDestroy")
def cudaGraphDestroy(graph: Graph) -> None:
    graph.destroy()


@api
@also("cuGraphDestroyNode")
def cudaGraphDestroyNode(node: Node) -> None:
    node.remove()


@api
@also("cuGraphNodeFindInClone")
def cudaGraphNodeFindInClone(original: Node, clone: Graph) -> Out[Node]:
    for node in clone.nodes:
        if node.original is original:
            return node
    raise CudaError(Status.INVALID_VALUE)


@api
@also("cuGraphNodeGetType")
def cudaGraphNodeGetType(node: Node, kind: Ref[NodeKind]) -> None:
    kind.set(node.work.kind)


@api
@also("cuGraphGetNodes")
def cudaGraphGetNodes(graph: Graph, nodes: OptionalRef[Node], count: Ref[u64]) -> None:
    count.set(_list(list(graph.nodes), nodes, count))


@api
@also("cuGraphGetRootNodes")
def cudaGraphGetRootNodes(graph: Graph, nodes: OptionalRef[Node], count: Ref[u64]) -> None:
    count.set(_list([node for node in graph.nodes if not node.dependencies], nodes, count))


@api
@also("cuGraphNodeGetDependencies")
def cudaGraphNodeGetDependencies(node: Node, nodes: OptionalRef[Node], count: Ref[u64]) -> None:
    count.set(_list(node.dependencies, nodes, count))


@api
@also("cuGraphNodeGetDependencies_v2")
def cudaGraphNodeGetDependencies_v2(
    node: Node, nodes: OptionalRef[Node], edge_data: OptionalRef[u64], count: Ref[u64]
) -> None:
    _list_data([(earlier, node) for earlier in node.dependencies], nodes, edge_data, count)
    cudaGraphNodeGetDependencies(node, nodes, count)


@api
@also("cuGraphNodeGetDependentNodes")
def cudaGraphNodeGetDependentNodes(node: Node, nodes: OptionalRef[Node], count: Ref[u64]) -> None:
    count.set(_list(node.dependents, nodes, count))


@api
@also("cuGraphNodeGetDependentNodes_v2")
def cudaGraphNodeGetDependentNodes_v2(
    node: Node, nodes: OptionalRef[Node], edge_data: OptionalRef[u64], count: Ref[u64]
) -> None:
    _list_data([(node, later) for later in node.dependents], nodes, edge_data, count)
    cudaGraphNodeGetDependentNodes(node, nodes, count)


@api
@also("cuGraphGetEdges")
def cudaGraphGetEdges(
    graph: Graph, earlier: OptionalRef[Node], later: OptionalRef[Node], count: Ref[u64]
) -> None:
    edges = graph.edges
    _list([edge[0] for edge in edges], earlier, count)
    count.set(_list([edge[1] for edge in edges], later, count))


@api
@also("cuGraphGetEdges_v2")
def cudaGraphGetEdges_v2(
    graph: Graph,
    earlier: OptionalRef[Node],
    later: OptionalRef[Node],
    edge_data: OptionalRef[u64],
    count: Ref[u64],
) -> None:
    _list_data(graph.edges, earlier, edge_data, count)
    cudaGraphGetEdges(graph, earlier, later, count)


@api
@also("cuGraphAddDependencies")
def cudaGraphAddDependencies(
    graph: Graph, earlier: OptionalRef[Node], later: OptionalRef[Node], count: u64
) -> None:
    cudaGraphAddDependencies_v2(graph, earlier, later, 0, count)


@api
@also("cuGraphAddDependencies_v2")
def cudaGraphAddDependencies_v2(
    graph: Graph, earlier: OptionalRef[Node], later: OptionalRef[Node], data: Pointer, count: u64
) -> None:
    edges = zip(nodes_at(earlier, count), nodes_at(later, count), strict=True)
    for index, edge in enumerate(edges):
        graph.connect(*edge, load(u64, data + 8 * index) if data else 0)


@api
@also("cuGraphRemoveDependencies")
def cudaGraphRemoveDependencies(
    graph: Graph, earlier: OptionalRef[Node], later: OptionalRef[Node], count: u64
) -> None:
    for edge in zip(nodes_at(earlier, count), nodes_at(later, count), strict=True):
        graph.disconnect(*edge)


@api
@also("cuGraphRemoveDependencies_v2")
def cudaGraphRemoveDependencies_v2(
    graph: Graph, earlier: OptionalRef[Node], later: OptionalRef[Node], data: Pointer, count: u64
) -> None:
    cudaGraphRemoveDependencies(graph, earlier, later, count)


@api
@also("cuGraphGetId")
def cudaGraphGetId(graph: Graph, identity: Ref[u32]) -> None:
    identity.set(graph.identity)


@api
@also("cuGraphNodeGetContainingGraph")
def cudaGraphNodeGetContainingGraph(node: Node, graph: Ref[Graph]) -> None:
    graph.set(node.graph)


@api
@also("cuGraphNodeGetLocalId")
def cudaGraphNodeGetLocalId(node: Node, identity: Ref[u32]) -> None:
    identity.set(node.number)


@api
@also("cuGraphNodeGetToolsId")
def cudaGraphNodeGetToolsId(node: Node, identity: Ref[u64]) -> None:
    identity.set(node.graph.identity << 32 | node.number)


@api
@also("cuGraphDebugDotPrint")
def cudaGraphDebugDotPrint(graph: Graph, path: str, flags: u32) -> None:
    try:
        with open(path, "wb") as file:
            file.write(os.fsencode("\n".join(["digraph dot {", *_drawing(graph), "}\n"])))
    except OSError:
        raise CudaError(Status.OPERATING_SYSTEM) from None


def _drawing(root: Graph) -> Iterator[str]:
    def name(node: Node) -> str:
        return f'"graph_{node.graph.identity}_node_{node.number}"'

    for graph in root.with_descendants():
        yield f'subgraph cluster_{graph.identity} {{\nlabel="graph_{graph.identity}"'
        for node in graph.nodes:
            subject = node.work.subject
            title = subject.kernel.name if isinstance(subject, Function) else node.work.kind.name
            children = "".join(f"\\ngraph_{child.identity}" for child in node.work.children)
            yield f'{name(node)} [label="{node.number}\\n{title}{children}"];'
        yield from (f"{name(earlier)} -> {name(later)};" for earlier, later in graph.edges)
        yield "}"


def nodes_at(handles: Ref[Node], count: int) -> list[Node]:
    require(handles or not count)
    return list(map(Node.of, handles.get_all(count)))


def _list(nodes: list[Node], target: Ref[Node], room: Ref[u64]) -> int:
    """Fill the caller's array, if there is one, and give the count to report."""
    if not target:
        return len(nodes)
    target.set_all([*nodes, *[None] * room.get()][: room.get()])
    return min(len(nodes), room.get())


def _list_data(
    edges: list[tuple[Node, Node]], nodes: Ref[Node], target: Ref[u64], room: Ref[u64]
) -> None:
    if nodes:
        data = [later.edge_data.get(earlier, 0) for earlier, later in edges]
        require(target or not any(data), Status.LOSSY_QUERY)
        target.set_all((data + [0] * room.get())[: room.get()])
