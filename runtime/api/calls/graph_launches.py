"""Instantiating, updating and launching graphs."""

from __future__ import annotations

from runtime.api import node_work, regions
from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Current, OptionalRef, Out, Pointer, Ref
from runtime.api.regions import Direction
from runtime.api.structures import (
    AnyNode,
    BatchNode,
    FillNode,
    HostNode,
    Instantiation,
    KernelNode,
    UpdateResult,
)
from runtime.core.events import Event
from runtime.core.executables import Executable, Mismatch
from runtime.core.graphs import Graph, Node
from runtime.core.streams import Stream
from runtime.native import u32, u64
from runtime.status import Status, require, unsupported

_DEVICE_LAUNCH, _ALL_FLAGS = 0x4, 0xF


@api
@also("cuGraphInstantiateWithFlags")
def cudaGraphInstantiateWithFlags(context: Current, graph: Graph, flags: u64) -> Out[Executable]:
    require(flags <= _ALL_FLAGS)
    if flags & _DEVICE_LAUNCH:
        raise unsupported("launching a graph from the device")
    return Executable(context, graph, flags)


@api
@also("cuGraphInstantiate", "cuGraphInstantiate_v2")
def cudaGraphInstantiate(context: Current, graph: Graph) -> Out[Executable]:
    return Executable(context, graph, 0)


@api
@also("cuGraphInstantiateWithParams")
def cudaGraphInstantiateWithParams(
    context: Current, graph: Graph, parameters: Instantiation
) -> Out[Executable]:
    parameters.failed_node, parameters.result = 0, True
    executable = cudaGraphInstantiateWithFlags(context, graph, parameters.flags)
    parameters.result = False
    return executable


@api
@also("cuGraphLaunch")
def cudaGraphLaunch(executable: Executable, stream: Stream) -> None:
    executable.launch(stream)


@api
@also("cuGraphUpload")
def cudaGraphUpload(executable: Executable, stream: Stream) -> None:
    executable.prepare()


@api
@also("cuGraphExecDestroy")
def cudaGraphExecDestroy(executable: Executable) -> None:
    executable.destroy()


@api
@also("cuGraphExecGetFlags")
def cudaGraphExecGetFlags(executable: Executable, flags: Ref[u64]) -> None:
    flags.set(executable.flags)


@api
@also("cuGraphExecUpdate")
def cudaGraphExecUpdate(
    executable: Executable, graph: Graph, node: OptionalRef[Node], result: OptionalRef[Mismatch]
) -> None:
    mismatch, culprit = executable.update(graph)
    node.set(culprit)
    result.set(mismatch)
    require(not mismatch, Status.GRAPH_UPDATE_FAILED)


@api
@also("cuGraphExecUpdate_v2")
def cudaGraphExecUpdate_v2(executable: Executable, graph: Graph, result: UpdateResult) -> None:
    mismatch, culprit = executable.update(graph)
    result.result, result.node, result.from_node = mismatch, culprit.handle if culprit else 0, 0
    require(not mismatch, Status.GRAPH_UPDATE_FAILED)


@api
@also("cuGraphNodeSetEnabled")
def cudaGraphNodeSetEnabled(executable: Executable, node: Node, enabled: u32) -> None:
    executable.enable(node, bool(enabled))


@api
@also("cuGraphNodeGetEnabled")
def cudaGraphNodeGetEnabled(executable: Executable, node: Node, enabled: Ref[u32]) -> None:
    enabled.set(executable.is_enabled(node))


@api
@also("cuGraphExecGetId")
def cudaGraphExecGetId(executable: Executable, identity: Ref[u32]) -> None:
    identity.set(executable.identity)


@api
@also("cuGraphExecKernelNodeSetParams", "cuGraphExecKernelNodeSetParams_v2")
def cudaGraphExecKernelNodeSetParams(
    caller: Caller, executable: Executable, node: Node, parameters: KernelNode
) -> None:
    executable.change(node, node_work.kernel(caller, parameters))


@api
@also("cuGraphExecMemcpyNodeSetParams")
def cudaGraphExecMemcpyNodeSetParams(
    caller: Caller, executable: Executable, node: Node, parameters: Pointer
) -> None:
    executable.change(node, node_work.copy(caller, parameters))


@api
def cudaGraphExecMemcpyNodeSetParams1D(
    executable: Executable, node: Node, target: Pointer, source: Pointer, size: u64, way: Direction
) -> None:
    executable.change(node, node_work.movement(regions.linear(target, source, size, way)))


@api
@also("cuGraphExecMemsetNodeSetParams")
def cudaGraphExecMemsetNodeSetParams(
    executable: Executable, node: Node, parameters: FillNode
) -> None:
    executable.change(node, node_work.fill(parameters))


@api
@also("cuGraphExecHostNodeSetParams")
def cudaGraphExecHostNodeSetParams(
    executable: Executable, node: Node, parameters: HostNode
) -> None:
    executable.change(node, node_work.host(parameters))


@api
@also("cuGraphExecChildGraphNodeSetParams")
def cudaGraphExecChildGraphNodeSetParams(executable: Executable, node: Node, child: Graph) -> None:
    executable.change(node, node_work.child(child))


@api
@also("cuGraphExecEventRecordNodeSetEvent")
def cudaGraphExecEventRecordNodeSetEvent(executable: Executable, node: Node, event: Event) -> None:
    executable.change(node, node_work.record(event))


@api
@also("cuGraphExecEventWaitNodeSetEvent")
def cudaGraphExecEventWaitNodeSetEvent(executable: Executable, node: Node, event: Event) -> None:
    executable.change(node, node_work.wait(event))


@api
@also("cuGraphExecNodeSetParams")
def cudaGraphExecNodeSetParams(
    caller: Caller, executable: Executable, node: Node, parameters: AnyNode
) -> None:
    executable.change(node, node_work.any_kind(caller, node.graph, parameters))


@api
def cudaGraphExecMemcpyNodeSetParamsToSymbol(
    context: Current,
    executable: Executable,
    node: Node,
    symbol: Pointer,
    source: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> None:
    executable.change(
        node, node_work.movement(regions.to_symbol(context, symbol, source, size, offset, way))
    )


@api
def cudaGraphExecMemcpyNodeSetParamsFromSymbol(
    context: Current,
    executable: Executable,
    node: Node,
    target: Pointer,
    symbol: Pointer,
    size: u64,
    offset: u64,
    way: Direction,
) -> None:
    executable.change(
        node, node_work.movement(regions.from_symbol(context, target, symbol, size, offset, way))
    )


@api
def cuGraphExecBatchMemOpNodeSetParams(
    caller: Caller, executable: Executable, node: Node, parameters: BatchNode
) -> None:
    executable.change(node, node_work.batch(caller, parameters))
