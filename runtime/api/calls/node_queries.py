"""Reading back what a graph's nodes do, and the attributes of kernel nodes."""

from __future__ import annotations

import ctypes
from typing import TypeVar

from runtime.api import hints
from runtime.api.caller import Caller
from runtime.api.calls.launches import apply_option
from runtime.api.calls.pools import PINNED
from runtime.api.declare import also, api
from runtime.api.node_work import COPY_IN_ANY_NODE
from runtime.api.parameters import Pointer, Ref, overwrite
from runtime.api.regions import IN_DEVICE, IN_HOST
from runtime.api.structures import (
    AllocationNode,
    AnyNode,
    BatchNode,
    ConditionalNode,
    DriverCopy3D,
    DriverSide3D,
    FillNode,
    HostNode,
    KernelNode,
    Option,
    RuntimeCopy3D,
    RuntimeSide,
    ValueOperation,
)
from runtime.backends.commands import Box, HostCall, Launch, Transfer, with_payload
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.graphs import Graph, Node, NodeKind, Work
from runtime.core.pools import ON_DEVICE
from runtime.core.transfer_rules import Way
from runtime.native import Record, address, i32, offset, sizeof, store
from runtime.status import CudaError, Status, require

R = TypeVar("R", bound=Record)
S = TypeVar("S", Function, Event)


@api
@also("cuGraphKernelNodeGetParams", "cuGraphKernelNodeGetParams_v2")
def cudaGraphKernelNodeGetParams(caller: Caller, node: Node, parameters: KernelNode) -> None:
    launch, function = _command(node, NodeKind.KERNEL, Launch), _subject(node, Function)
    first = address(launch) + sizeof(Launch)
    arguments = _lend(node, [first + each.offset for each in function.kernel.parameters])
    name = function.handle if caller.is_driver else function.record.alias or function.handle
    shape = launch.grid, launch.block, launch.shared_bytes
    overwrite(parameters, KernelNode(name, *shape, arguments))


@api
def cudaGraphMemcpyNodeGetParams(node: Node, parameters: RuntimeCopy3D) -> None:
    copy = _command(node, NodeKind.MEMCPY, Transfer)

    def side(box: Box) -> RuntimeSide:
        pitch, rows = _layout(copy, box)
        return RuntimeSide(pointer=(box.start, pitch, copy.width, rows))

    extent = copy.width, copy.height, copy.depth
    way = Way.DEVICE_TO_HOST * _is_on_device(copy.source)
    way |= Way.HOST_TO_DEVICE * _is_on_device(copy.target)
    overwrite(parameters, RuntimeCopy3D(side(copy.source), side(copy.target), extent, way))


@api
def cuGraphMemcpyNodeGetParams(node: Node, parameters: DriverCopy3D) -> None:
    copy = _command(node, NodeKind.MEMCPY, Transfer)

    def side(box: Box) -> DriverSide3D:
        pitch, rows = _layout(copy, box)
        place = (IN_DEVICE, 0, box.start) if _is_on_device(box) else (IN_HOST, box.start)
        return DriverSide3D(memory=place, pitch=pitch, height=rows)

    extent = copy.width, copy.height, copy.depth
    overwrite(parameters, DriverCopy3D(side(copy.source), side(copy.target), extent))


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
    graph.set(_work(node, NodeKind.GRAPH).children[0])


@api
@also("cuGraphEventRecordNodeGetEvent")
@also("cudaGraphEventWaitNodeGetEvent", "cuGraphEventWaitNodeGetEvent")
def cudaGraphEventRecordNodeGetEvent(node: Node, event: Ref[Event]) -> None:
    event.set(_subject(node, Event))


@api
@also("cuGraphMemAllocNodeGetParams")
def cudaGraphMemAllocNodeGetParams(node: Node, parameters: AllocationNode) -> None:
    found = _work(node, NodeKind.MEM_ALLOC).details
    properties = PINNED, 0, (ON_DEVICE, found.context.device.ordinal)
    overwrite(parameters, AllocationNode(properties, size=found.size, start=found.start))


@api
@also("cuGraphMemFreeNodeGetParams")
def cudaGraphMemFreeNodeGetParams(node: Node, start: Ref[Pointer]) -> None:
    start.set(_work(node, NodeKind.MEM_FREE).details.start)


@api
def cuGraphBatchMemOpNodeGetParams(node: Node, parameters: BatchNode) -> None:
    context, operations = _work(node, NodeKind.BATCH_MEM_OP).details
    count = len(operations) // sizeof(ValueOperation)
    overwrite(parameters, BatchNode(context.handle, count, ctypes.addressof(operations)))


@api
@also("cuGraphNodeGetParams")
def cudaGraphNodeGetParams(caller: Caller, node: Node, parameters: AnyNode) -> None:
    work, details = node.work, address(parameters) + offset(AnyNode, "details")
    parameters.kind = work.kind
    match work.kind:
        case NodeKind.KERNEL:
            cudaGraphKernelNodeGetParams(caller, node, KernelNode.at(details))
        case NodeKind.MEMCPY if caller.is_driver:
            cuGraphMemcpyNodeGetParams(node, DriverCopy3D.at(details + COPY_IN_ANY_NODE))
        case NodeKind.MEMCPY:
            cudaGraphMemcpyNodeGetParams(node, RuntimeCopy3D.at(details + COPY_IN_ANY_NODE))
        case NodeKind.MEMSET:
            cudaGraphMemsetNodeGetParams(node, FillNode.at(details))
        case NodeKind.HOST:
            cudaGraphHostNodeGetParams(node, HostNode.at(details))
        case NodeKind.GRAPH:
            parameters.details = work.children[0].handle
        case NodeKind.WAIT_EVENT | NodeKind.EVENT_RECORD:
            parameters.details = _subject(node, Event).handle
        case NodeKind.MEM_ALLOC:
            cudaGraphMemAllocNodeGetParams(node, AllocationNode.at(details))
        case NodeKind.MEM_FREE:
            parameters.details = work.details.start
        case NodeKind.BATCH_MEM_OP:
            cuGraphBatchMemOpNodeGetParams(node, BatchNode.at(details))
        case NodeKind.CONDITIONAL:
            (condition, branching), bodies = work.details, [each.handle for each in work.children]
            found = ConditionalNode(condition.handle, branching, len(bodies), _lend(node, bodies))
            overwrite(ConditionalNode.at(details), found)


@api
@also("cuGraphKernelNodeSetAttribute")
def cudaGraphKernelNodeSetAttribute(node: Node, attribute: i32, value: Pointer) -> None:
    launch = _command(node, NodeKind.KERNEL, Launch)
    parameters = ctypes.string_at(address(launch), launch.head.size)[sizeof(Launch) :]
    changed = with_payload(launch, parameters)
    require(value and attribute in hints.OF_NODES)
    apply_option(changed, attribute, value)
    node.change(node.work._replace(command=changed.head))
    node.hints[attribute] = hints.read(attribute, value)


@api
@also("cuGraphKernelNodeGetAttribute")
def cudaGraphKernelNodeGetAttribute(node: Node, attribute: i32, value: Pointer) -> None:
    launch = _command(node, NodeKind.KERNEL, Launch)
    require(attribute in hints.OF_NODES)
    hints.write(node.hints, attribute, value)
    if attribute == Option.COOPERATIVE:
        store(i32, value, launch.cooperative)


@api
@also("cuGraphKernelNodeCopyAttributes")
def cudaGraphKernelNodeCopyAttributes(target: Node, source: Node) -> None:
    value = ctypes.create_string_buffer(hints.LARGEST)
    for attribute in hints.OF_NODES:
        cudaGraphKernelNodeGetAttribute(source, attribute, ctypes.addressof(value))
        cudaGraphKernelNodeSetAttribute(target, attribute, ctypes.addressof(value))


def _work(node: Node, kind: NodeKind) -> Work:
    require(node.work.kind is kind)
    return node.work


def _command(node: Node, kind: NodeKind, layout: type[R]) -> R:
    return layout.at(address(_work(node, kind).command))


def _subject(node: Node, kind: type[S]) -> S:
    if not isinstance(node.work.subject, kind):
        raise CudaError(Status.INVALID_VALUE)
    return node.work.subject


def _lend(node: Node, words: list[int]) -> int:
    """The address of an array of them, which lasts while they stay the same."""
    if node.lent is None or list(node.lent) != words:
        node.lent = (ctypes.c_uint64 * len(words))(*words)
    return ctypes.addressof(node.lent)


def _layout(copy: Transfer, box: Box) -> tuple[int, int]:
    pitch = box.row_pitch or copy.width
    return pitch, box.slice_pitch // pitch or copy.height


def _is_on_device(box: Box) -> bool:
    found = memory.containing(box.start)
    return found is not None and found.kind in (Memory.DEVICE, Memory.MANAGED)
