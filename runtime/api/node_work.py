"""Reads the structures that describe a graph's nodes."""

from runtime.api import regions
from runtime.api.caller import Caller
from runtime.api.calls.launches import encode
from runtime.api.calls.pools import device_at
from runtime.api.calls.stream_values import batch_work
from runtime.api.structures import (
    AllocationNode,
    AnyNode,
    BatchNode,
    ChildNode,
    ConditionalNode,
    DriverCopy3D,
    DriverKernelNode,
    FillNode,
    HostNode,
    KernelNode,
    RuntimeCopy3D,
)
from runtime.backends.commands import Kind, Launch, host_call, signal
from runtime.core import memory
from runtime.core.events import Event
from runtime.core.graph_resources import Branching, Condition, GraphAllocation
from runtime.core.graphs import Graph, NodeKind, Work
from runtime.core.transfers import Movement
from runtime.native import address, offset
from runtime.status import CudaError, Status, require, unsupported

COPY_IN_ANY_NODE = 16
"""Flags and a context come first."""


def kernel(caller: Caller, node: KernelNode) -> Work:
    by_kernel = not node.function and caller.export.meaning.endswith("_v2") and caller.is_driver
    name = DriverKernelNode.at(address(node)).kernel if by_kernel else node.function
    function = caller.function(name)
    shape = Launch(grid=node.grid, block=node.block, shared_bytes=node.shared_bytes)
    return Work.of(encode(caller, function, shape, node.arguments, node.extra).head, function)


def copy(caller: Caller, parameters: int) -> Work:
    require(parameters)
    if caller.is_driver:
        return movement(regions.driver_volume(DriverCopy3D.at(parameters)))
    return movement(regions.runtime_volume(RuntimeCopy3D.at(parameters)))


def fill(node: FillNode) -> Work:
    element = node.element_bytes
    return movement(
        regions.fill_rows(node.target, node.pitch, node.value, element, node.width, node.height)
    )


def movement(transfer: Movement) -> Work:
    return Work.of(transfer.keep())


def host(node: HostNode) -> Work:
    require(node.function)
    return Work.of(host_call(node.function, node.argument))


def child(graph: Graph, moved: bool = False) -> Work:
    require(moved or not graph.is_unique, Status.NOT_SUPPORTED)
    return Work(NodeKind.GRAPH, children=(graph if moved else graph.clone(),))


def batch(caller: Caller, node: BatchNode) -> Work:
    return batch_work(caller.context(), node.operations, node.count, node.flags)


def conditional(node: ConditionalNode) -> Work:
    require(node.branching in tuple(Branching))
    return Condition.of(node.condition).work(Branching(node.branching), node.count)


def record(event: Event) -> Work:
    return Work.of(signal(Kind.MARK, event.marker), event)


def wait(event: Event) -> Work:
    return Work.of(signal(Kind.WAIT, event.marker), event)


def allocation(caller: Caller, graph: Graph, node: AllocationNode) -> Work:
    require(node.size)
    device = device_at(caller.system(), node.properties.location)
    context = caller.context() if device is caller.device() else caller.start(device)
    allocated = GraphAllocation(context, node.size, graph)
    node.start = allocated.start
    return allocated.allocating_work()


def freeing(graph: Graph, start: int) -> Work:
    found = memory.starting_at(start)
    if not isinstance(found, GraphAllocation):
        raise CudaError(Status.INVALID_VALUE)
    return found.freeing_work(graph)


def any_kind(caller: Caller, graph: Graph, node: AnyNode) -> Work:
    details = address(node) + offset(AnyNode, "details")
    match node.kind:
        case NodeKind.KERNEL:
            return kernel(caller, KernelNode.at(details))
        case NodeKind.MEMCPY:
            return copy(caller, details + COPY_IN_ANY_NODE)
        case NodeKind.MEMSET:
            return fill(FillNode.at(details))
        case NodeKind.HOST:
            return host(HostNode.at(details))
        case NodeKind.GRAPH:
            return child(Graph.of(node.details), bool(ChildNode.at(details).moved))
        case NodeKind.EMPTY:
            return Work(NodeKind.EMPTY)
        case NodeKind.WAIT_EVENT:
            return wait(Event.of(node.details))
        case NodeKind.EVENT_RECORD:
            return record(Event.of(node.details))
        case NodeKind.MEM_ALLOC:
            return allocation(caller, graph, AllocationNode.at(details))
        case NodeKind.MEM_FREE:
            return freeing(graph, node.details)
        case NodeKind.BATCH_MEM_OP:
            return batch(caller, BatchNode.at(details))
        case NodeKind.CONDITIONAL:
            return conditional(ConditionalNode.at(details))
    raise unsupported(f"a graph node of type {node.kind}")
