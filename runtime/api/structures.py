"""The C structures that CUDA's functions take, as far as the runtime reads them."""

from enum import IntEnum
from typing import Annotated

from runtime.backends.commands import Dim3
from runtime.native import Array, Record, i32, record, u8, u32, u64


@record
class RuntimeLaunchConfig(Record):
    grid: Dim3
    block: Dim3
    shared_bytes: int
    stream: int
    attributes: int
    attribute_count: u32


@record
class DriverLaunchConfig(Record):
    grid: Dim3
    block: Dim3
    shared_bytes: u32
    stream: int
    attributes: int
    attribute_count: u32


class Option(IntEnum):
    """The launch attributes that are more than hints."""

    COOPERATIVE = 2
    CLUSTER_DIMENSION = 4
    PROGRAMMATIC_EVENT = 7
    LAUNCH_COMPLETION_EVENT = 12
    DEVICE_UPDATABLE_KERNEL_NODE = 13


@record
class LaunchAttribute(Record):
    identifier: i32
    padding: i32
    value: Annotated[Array[u32], 16]


@record
class FunctionAttributes(Record):
    """As in CUDA 11.8. Fields about clusters follow since CUDA 12."""

    shared_bytes: u64
    constant_bytes: u64
    local_bytes: u64
    max_threads: i32
    registers: i32
    ptx_version: i32
    binary_version: i32
    cache_mode: i32
    max_dynamic_shared: i32
    carveout: i32


@record
class PointerAttributes(Record):
    kind: i32
    device: i32
    device_pointer: u64
    host_pointer: u64


@record
class Uuid(Record):
    data: Annotated[Array[u8], 16]


@record
class ChannelFormat(Record):
    x: i32
    y: i32
    z: i32
    w: i32
    kind: i32


@record
class Location(Record):
    kind: i32
    identifier: i32


@record
class Triple(Record):
    """`cudaExtent` and `cudaPos`."""

    x: u64
    y: u64
    z: u64


@record
class PitchedPointer(Record):
    start: u64
    pitch: u64
    width: u64
    height: u64


@record
class RuntimeSide(Record):
    array: u64
    position: Triple
    pointer: PitchedPointer


@record
class RuntimeCopy3D(Record):
    source: RuntimeSide
    target: RuntimeSide
    extent: Triple
    direction: i32


@record
class RuntimePeerCopy3D(Record):
    source: RuntimeSide
    source_device: i32
    target: RuntimeSide
    target_device: i32
    extent: Triple


@record
class DriverMemory(Record):
    kind: i32
    host: u64
    device: u64
    array: u64


@record
class DriverSide2D(Record):
    x: u64
    y: u64
    memory: DriverMemory
    pitch: u64


@record
class DriverCopy2D(Record):
    source: DriverSide2D
    target: DriverSide2D
    width: u64
    height: u64


@record
class DriverSide3D(Record):
    position: Triple
    level: u64
    memory: DriverMemory
    context: u64
    pitch: u64
    height: u64


@record
class DriverCopy3D(Record):
    """`CUDA_MEMCPY3D`, and its `_PEER` form."""

    source: DriverSide3D
    target: DriverSide3D
    extent: Triple


@record
class MemoryProperties(Record):
    """`CUmemAllocationProp`, which is also how `cudaMemPoolProps` starts."""

    kind: i32
    handle_types: i32
    location: Location
    security: u64
    max_bytes: u64
    """Of a pool. An allocation has flags here."""


@record
class AccessDescription(Record):
    location: Location
    access: i32


@record
class KernelNode(Record):
    function: u64
    grid: Dim3
    block: Dim3
    shared_bytes: u32
    arguments: u64
    extra: u64


@record
class DriverKernelNode(Record):
    """Since CUDA 12, a node may name a library's kernel instead of a function."""

    common: KernelNode
    kernel: u64
    context: u64


@record
class FillNode(Record):
    target: u64
    pitch: u64
    value: u32
    element_bytes: u32
    width: u64
    height: u64


@record
class HostNode(Record):
    function: u64
    argument: u64


@record
class AllocationNode(Record):
    properties: MemoryProperties
    reserved: Annotated[Array[u8], 56]
    access: u64
    access_count: u64
    size: u64
    start: u64


@record
class AnyNode(Record):
    """`cudaGraphNodeParams`. The structure for its kind starts at `details`."""

    kind: i32
    reserved: Annotated[Array[i32], 3]
    details: u64


@record
class Instantiation(Record):
    flags: u64
    upload_stream: u64
    failed_node: u64
    result: i32


@record
class UpdateResult(Record):
    result: i32
    node: u64
    from_node: u64


@record
class InterprocessHandle(Record):
    """For memory, for an event, or for an allocation from a pool."""

    data: Annotated[Array[u8], 64]


@record
class ValueOperation(Record):
    """`CUstreamBatchMemOpParams`."""

    kind: i32
    word: u64
    value: u64
    flags: u32
    unused: Annotated[Array[u64], 2]


@record
class BatchNode(Record):
    context: u64
    count: u32
    operations: u64
    flags: u32


@record
class ChildNode(Record):
    graph: u64
    moved: i32


@record
class ConditionalNode(Record):
    condition: u64
    branching: i32
    count: u32
    bodies: u64
