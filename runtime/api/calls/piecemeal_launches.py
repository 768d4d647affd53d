"""The driver API's first way to launch: the function keeps a shape and parameters."""

from __future__ import annotations

import ctypes
import struct

from runtime.api.caller import Caller
from runtime.api.calls.launches import cuLaunchKernel
from runtime.api.declare import api
from runtime.api.parameters import Pointer
from runtime.backends.commands import Dim3
from runtime.core.functions import Function
from runtime.core.streams import Stream
from runtime.native import f32, i32, u32
from runtime.status import require

_MOST_BYTES = 4096


@api
def cuFuncSetBlockShape(function: Function, x: i32, y: i32, z: i32) -> None:
    require(min(x, y, z) > 0 and x * y * z <= function.record.max_threads)
    function.kept_shape.block = Dim3(x, y, z)


@api
def cuFuncSetSharedSize(function: Function, size: u32) -> None:
    function.kept_shape.shared_bytes = size


@api
def cuParamSetSize(function: Function, size: u32) -> None:
    """The kernel knows its size."""
    require(size <= _MOST_BYTES)


@api
def cuParamSeti(function: Function, offset: i32, value: u32) -> None:
    _set(function, offset, struct.pack("I", value))


@api
def cuParamSetf(function: Function, offset: i32, value: f32) -> None:
    _set(function, offset, struct.pack("f", value))


@api
def cuParamSetv(function: Function, offset: i32, data: Pointer, size: u32) -> None:
    require(data and size <= _MOST_BYTES)
    _set(function, offset, ctypes.string_at(data, size))


@api
def cuLaunch(caller: Caller, function: Function) -> None:
    cuLaunchGrid(caller, function, 1, 1)


@api
def cuLaunchGrid(caller: Caller, function: Function, width: i32, height: i32) -> None:
    cuLaunchGridAsync(caller, function, width, height, caller.stream())


@api
def cuLaunchGridAsync(
    caller: Caller, function: Function, width: i32, height: i32, stream: Stream
) -> None:
    shape, parameters = function.kept_shape, function.kernel.parameters
    values = ctypes.create_string_buffer(function.kept_parameters, function.record.parameter_bytes)
    places = (ctypes.addressof(values) + each.offset for each in parameters)
    arguments = (ctypes.c_uint64 * len(parameters))(*places)
    sizes = width, height, 1, shape.block.x, shape.block.y, shape.block.z
    cuLaunchKernel(
        caller, function, *sizes, shape.shared_bytes, stream, ctypes.addressof(arguments), 0
    )


def _set(function: Function, offset: int, data: bytes) -> None:
    require(0 <= offset <= _MOST_BYTES - len(data))
    before = function.kept_parameters.ljust(offset, b"\0")
    whole = before[:offset] + data + before[offset + len(data) :]
    function.kept_parameters = whole[: function.record.parameter_bytes]
