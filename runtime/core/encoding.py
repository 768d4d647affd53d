"""Finds a kernel, checks a launch of it and gathers its parameters, in native code."""

from typing import Annotated

from runtime import libc
from runtime.backends.commands import Dim3, Kind, Launch
from runtime.core.function_facts import allows_shared
from runtime.core.handles import is_live
from runtime.core.records import ContextRecord, FunctionRecord, ParameterRecord, Tag
from runtime.native import (
    Array,
    Record,
    address,
    atomic_load,
    call,
    i32,
    inline,
    load,
    native,
    record,
    sizeof,
    static,
    store,
    u32,
    u64,
)
from runtime.status import Status

UNTRANSLATED = -1
"""From `encode`: the function has no program yet for this shape of block."""

_BUCKET_BITS = 12
_EXTRA_BUFFER, _EXTRA_SIZE = 1, 2


@record
class Aliases(Record):
    """A hash table of functions. Python changes it; a reader that is led astray only misses."""

    buckets: Annotated[Array[int], 1 << _BUCKET_BITS]


ALIASES = static(Aliases, "runtime.core.encoding.aliases")


@native
def bucket_of(alias: int) -> int:
    return int(u64(alias) * 0x9E3779B97F4A7C15 >> 64 - _BUCKET_BITS)


@inline
def find_function(context: int, name: int) -> int:
    """The record for a function's handle or its alias in that context, or 0."""
    if is_live(name, Tag.FUNCTION):
        return name if FunctionRecord.at(name).context == context else 0
    link = atomic_load(ALIASES.buckets[bucket_of(name)])
    while link:
        function = FunctionRecord.at(link)
        if function.alias == name and function.context == context:
            break
        link = atomic_load(function.next)
    return link


@native
def variant_of(context: ContextRecord, launch: Launch) -> int:
    return call(context.operations.variant, launch)


@native
def encode(function: FunctionRecord, launch: Launch, arguments: int, extra: int) -> i32:
    """Complete a launch whose shape is set, and which has room for its parameters.

    These come from an array of pointers, or from the driver API's list of extra options.
    """
    context = ContextRecord.at(function.context)
    if not _within(launch.grid, context.max_grid) or not _within(launch.block, context.max_block):
        return Status.INVALID_CONFIGURATION
    if not _suits(function, launch.block):
        return Status.INVALID_CONFIGURATION
    launch.program = atomic_load(function.programs[variant_of(context, launch)])
    if not launch.program:
        return UNTRANSLATED
    if not allows_shared(function, launch.shared_bytes) or (arguments and extra):
        return Status.INVALID_VALUE
    launch.head.kind, launch.head.size = Kind.LAUNCH, sizeof(Launch) + function.parameter_bytes
    buffer = address(launch) + sizeof(Launch)
    if arguments:
        _gather(function, arguments, buffer)
    elif function.parameter_count and not (extra and _unpack(function, extra, buffer)):
        return Status.INVALID_VALUE
    return Status.SUCCESS


@inline
def _within(size: Dim3, limit: Dim3) -> bool:
    return 0 < size.x <= limit.x and 0 < size.y <= limit.y and 0 < size.z <= limit.z


@inline
def _suits(function: FunctionRecord, block: Dim3) -> bool:
    required = function.required_block
    if required.x and (block.x != required.x or block.y != required.y or block.z != required.z):
        return False
    return int(block.x) * block.y * block.z <= function.max_threads


@inline
def _gather(function: FunctionRecord, arguments: int, buffer: int) -> None:
    for index in range(function.parameter_count):
        parameter = ParameterRecord.at(function.parameters + index * sizeof(ParameterRecord))
        source, target = load(int, arguments + 8 * index), buffer + parameter.offset
        if parameter.size == 8:
            store(u64, target, load(u64, source))
        elif parameter.size == 4:
            store(u32, target, load(u32, source))
        else:
            libc.memcpy(target, source, parameter.size)


@inline
def _unpack(function: FunctionRecord, extra: int, buffer: int) -> bool:
    source = size = 0
    while load(int, extra) in (_EXTRA_BUFFER, _EXTRA_SIZE):
        if load(int, extra) == _EXTRA_BUFFER:
            source = load(int, extra + 8)
        else:
            size = load(int, load(int, extra + 8))
        extra += 16
    if load(int, extra) or not source or size <= 0:
        return False
    libc.memcpy(buffer, source, min(size, function.parameter_bytes))
    return True
