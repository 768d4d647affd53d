"""Launching kernels. `runtime.api.hot` serves all but the first and the unusual launches."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import also, api
from runtime.api.parameters import Pointer, Value, records_at
from runtime.api.structures import DriverLaunchConfig, LaunchAttribute, Option, RuntimeLaunchConfig
from runtime.backends.commands import Dim3, Launch
from runtime.core.events import Event
from runtime.core.functions import Function
from runtime.core.streams import Stream
from runtime.native import address, load, u32, u64
from runtime.status import CudaError, Status, require, unsupported

_PLAIN_ERRORS_SINCE = 13000
"""From this release on, the runtime API calls a bad shape an invalid value, as the driver does."""


@api
@also("__cudaLaunchKernel")
def cudaLaunchKernel(
    caller: Caller,
    function: Function,
    grid: Value[Dim3],
    block: Value[Dim3],
    arguments: Pointer,
    shared_bytes: u64,
    stream: Stream,
) -> None:
    shape = Launch(grid=grid, block=block, shared_bytes=shared_bytes)
    _launch(caller, function, shape, stream, arguments)


@api
def cudaLaunchCooperativeKernel(
    caller: Caller,
    function: Function,
    grid: Value[Dim3],
    block: Value[Dim3],
    arguments: Pointer,
    shared_bytes: u64,
    stream: Stream,
) -> None:
    shape = Launch(grid=grid, block=block, shared_bytes=shared_bytes, cooperative=True)
    _launch(caller, function, shape, stream, arguments)


@api
def cuLaunchKernel(
    caller: Caller,
    function: Function,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: Stream,
    arguments: Pointer,
    extra: Pointer,
) -> None:
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    shape = Launch(grid=grid, block=block, shared_bytes=shared_bytes)
    _launch(caller, function, shape, stream, arguments, extra)


@api
def cuLaunchCooperativeKernel(
    caller: Caller,
    function: Function,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    shared_bytes: u32,
    stream: Stream,
    arguments: Pointer,
) -> None:
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    shape = Launch(grid=grid, block=block, shared_bytes=shared_bytes, cooperative=True)
    _launch(caller, function, shape, stream, arguments)


@api
def cudaLaunchKernelExC(
    caller: Caller, config: RuntimeLaunchConfig, function: Function, arguments: Pointer
) -> None:
    _launch_with_options(caller, config, function, arguments, 0)


@api
def cuLaunchKernelEx(
    caller: Caller,
    config: DriverLaunchConfig,
    function: Function,
    arguments: Pointer,
    extra: Pointer,
) -> None:
    _launch_with_options(caller, config, function, arguments, extra)


def encode(caller: Caller, function: Function, shape: Launch, arguments: int, extra: int) -> Launch:
    try:
        return function.encode(shape, arguments, extra)
    except CudaError as error:
        plain = caller.export.release >= _PLAIN_ERRORS_SINCE
        require(not plain or error.status != Status.INVALID_CONFIGURATION)
        raise


def shape_of(config: RuntimeLaunchConfig | DriverLaunchConfig) -> Launch:
    shape = Launch(grid=config.grid, block=config.block, shared_bytes=config.shared_bytes)
    for option in _options(config):
        apply_option(shape, option.identifier, address(option.value))
    return shape


def apply_option(shape: Launch, option: int, value: int) -> None:
    match option:
        case Option.COOPERATIVE:
            shape.cooperative = bool(load(u32, value))
        case Option.CLUSTER_DIMENSION if (size := Dim3.at(value)).x * size.y * size.z > 1:
            raise unsupported("a launch in thread block clusters")
        case Option.DEVICE_UPDATABLE_KERNEL_NODE if load(u32, value):
            raise unsupported("a kernel node that the device can update")


def _launch(
    caller: Caller,
    function: Function,
    shape: Launch,
    stream: Stream,
    arguments: int,
    extra: int = 0,
) -> None:
    require(function.context is stream.context, Status.INVALID_HANDLE)
    stream.submit(encode(caller, function, shape, arguments, extra).head, function)


def _launch_with_options(
    caller: Caller,
    config: RuntimeLaunchConfig | DriverLaunchConfig,
    function: Function,
    arguments: int,
    extra: int,
) -> None:
    stream = caller.stream(config.stream)
    events = [
        Event.of(load(u64, address(option.value)))
        for option in _options(config)
        if option.identifier in (Option.PROGRAMMATIC_EVENT, Option.LAUNCH_COMPLETION_EVENT)
    ]
    _launch(caller, function, shape_of(config), stream, arguments, extra)
    for event in events:  # They may fire before the kernel ends, but need not.
        event.record_in(stream)


def _options(config: RuntimeLaunchConfig | DriverLaunchConfig) -> list[LaunchAttribute]:
    return records_at(LaunchAttribute, config.attributes, config.attribute_count)
