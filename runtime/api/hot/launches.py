"""Shortcuts for launching. A `dim3` arrives in two registers: x and y, then z."""

from runtime.api.hot.common import DECLINED, direct_stream
from runtime.api.structures import DriverLaunchConfig, LaunchAttribute, Option, RuntimeLaunchConfig
from runtime.backends.attributes import Attribute
from runtime.backends.commands import Dim3, Launch
from runtime.core.encoding import encode, find_function
from runtime.core.function_facts import recall_blocks
from runtime.core.ordering import enqueue
from runtime.core.records import DEVICES, ContextRecord, FunctionRecord
from runtime.core.thread_record import CONFIGURATIONS, ThreadRecord
from runtime.native import address, inline, native, sizeof, store, u32, u64
from runtime.status import Status

_OPTIONS = sum(1 << option for option in Option)


@native
def push_configuration(
    thread: ThreadRecord, grid: u64, grid_z: u32, block: u64, block_z: u32, shared: int, stream: int
) -> int:
    if thread.depth == CONFIGURATIONS:
        thread.last_error = Status.INVALID_CONFIGURATION
        return thread.last_error
    pushed = thread.configurations[thread.depth]
    _set(pushed.grid, u32(grid), u32(grid >> 32), grid_z)
    _set(pushed.block, u32(block), u32(block >> 32), block_z)
    pushed.shared_bytes, pushed.stream = shared, stream
    thread.depth += 1
    return Status.SUCCESS


@native
def pop_configuration(
    thread: ThreadRecord, grid: Dim3, block: Dim3, shared: int, stream: int
) -> int:
    if thread.depth == 0:
        thread.last_error = Status.MISSING_CONFIGURATION
        return thread.last_error
    thread.depth -= 1
    popped = thread.configurations[thread.depth]
    _assign(grid, popped.grid)
    _assign(block, popped.block)
    store(int, shared, popped.shared_bytes)
    store(int, stream, popped.stream)
    return Status.SUCCESS


@native
def cudaLaunchKernel(
    thread: ThreadRecord,
    function: int,
    grid: u64,
    grid_z: u32,
    block: u64,
    block_z: u32,
    arguments: int,
    shared_bytes: int,
    stream: int,
) -> int:
    _set(thread.launch.grid, u32(grid), u32(grid >> 32), grid_z)
    _set(thread.launch.block, u32(block), u32(block >> 32), block_z)
    return _launch(thread, function, shared_bytes, stream, arguments, 0)


@native
def cudaLaunchCooperativeKernel(
    thread: ThreadRecord,
    function: int,
    grid: u64,
    grid_z: u32,
    block: u64,
    block_z: u32,
    arguments: int,
    shared_bytes: int,
    stream: int,
) -> int:
    thread.launch.cooperative = True
    status = cudaLaunchKernel(
        thread, function, grid, grid_z, block, block_z, arguments, shared_bytes, stream
    )
    thread.launch.cooperative = False
    return status


@native
def cuLaunchKernel(
    thread: ThreadRecord,
    function: int,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: int,
    arguments: int,
    extra: int,
) -> int:
    _set(thread.launch.grid, grid_x, grid_y, grid_z)
    _set(thread.launch.block, block_x, block_y, block_z)
    return _launch(thread, function, shared_bytes, stream, arguments, extra)


@native
def cudaLaunchKernelExC(
    thread: ThreadRecord, config: RuntimeLaunchConfig, function: int, arguments: int
) -> int:
    if not address(config) or not _are_hints(config.attributes, config.attribute_count):
        return DECLINED
    _assign(thread.launch.grid, config.grid)
    _assign(thread.launch.block, config.block)
    return _launch(thread, function, config.shared_bytes, config.stream, arguments, 0)


@native
def cuLaunchKernelEx(
    thread: ThreadRecord, config: DriverLaunchConfig, function: int, arguments: int, extra: int
) -> int:
    if not address(config) or not _are_hints(config.attributes, config.attribute_count):
        return DECLINED
    _assign(thread.launch.grid, config.grid)
    _assign(thread.launch.block, config.block)
    return _launch(thread, function, config.shared_bytes, config.stream, arguments, extra)


@native
def _launch(
    thread: ThreadRecord, name: int, shared_bytes: int, handle: int, arguments: int, extra: int
) -> int:
    stream, function = direct_stream(thread, handle), find_function(thread.context, name)
    if not address(stream) or not function:
        return DECLINED
    thread.launch.shared_bytes = shared_bytes
    if encode(FunctionRecord.at(function), thread.launch, arguments, extra):
        return DECLINED
    if thread.launch.cooperative and not _is_resident(FunctionRecord.at(function), thread.launch):
        return DECLINED
    return DECLINED if enqueue(stream, thread.launch.head) else Status.SUCCESS


@inline
def _is_resident(function: FunctionRecord, launch: Launch) -> bool:
    grid, block = launch.grid, launch.block
    device = DEVICES.each[ContextRecord.at(function.context).ordinal]
    each = recall_blocks(function, block.x * block.y * block.z, launch.shared_bytes)
    return int(grid.x) * grid.y * grid.z <= each * device.attributes[Attribute.MULTIPROCESSOR_COUNT]


@inline
def _are_hints(attributes: int, count: int) -> bool:
    """An option that is set to 0 is none."""
    for index in range(count):
        attribute = LaunchAttribute.at(attributes + index * sizeof(LaunchAttribute))
        if not attributes or (
            u64(_OPTIONS) >> (attribute.identifier & 63) & 1 and attribute.value[0]
        ):
            return False
    return True


@inline
def _set(size: Dim3, x: u32, y: u32, z: u32) -> None:
    size.x, size.y, size.z = x, y, z


@inline
def _assign(target: Dim3, source: Dim3) -> None:
    _set(target, source.x, source.y, source.z)
