"""Launches, in native code."""

from typing import Annotated

from runtime import libc
from runtime.backends.commands import Dim3, Launch
from runtime.backends.gpu.abi import RAGGED, SPIRV_GRAIN, SPIRV_INLINE_BYTES, WIDE, Preamble
from runtime.backends.gpu.launches import (
    GRID_BYTES,
    Outcome,
    Program,
    argument_bytes,
    write_argument,
)
from runtime.backends.level_zero.api import Call, Result
from runtime.backends.level_zero.staging import stage
from runtime.backends.level_zero.state import DRIVER, Queue, function
from runtime.backends.level_zero.transfers import fill_bytes
from runtime.concurrency import Opaque, Pair
from runtime.kernel_record import LANES
from runtime.native import (
    Array,
    Record,
    address,
    call,
    i32,
    inline,
    local,
    native,
    record,
    sizeof,
    u64,
)

_ARGUMENT, _SHARED_MEMORY = 0, 1


@record
class Build(Record):
    module: int
    kernel: int
    most_threads: int
    spilled_bytes: int


@record
class Kernel(Record):
    """What `Program.function` points at."""

    lock: Opaque
    """Level Zero keeps the shape and the arguments of the next launch in the kernel."""
    usual: Build
    roomy: Build
    """With the large register file, which takes smaller blocks only. It may be empty."""
    in_one_row: bool


@record
class _InlineArgument(Record):
    words: Annotated[Array[u64], SPIRV_INLINE_BYTES // 8]


@native
def variant(launch: Launch) -> int:
    ragged = RAGGED if _is_ragged(launch.block) else 0
    return ragged | (WIDE if _threads(launch.block) > DRIVER.narrow_threads else 0)


@native
def start(queue: Queue, launch: Launch) -> i32:
    """On a locked queue. Gives a `Result`."""
    size = (argument_bytes(launch) + SPIRV_GRAIN - 1) // SPIRV_GRAIN * SPIRV_GRAIN
    argument = local(_InlineArgument)
    preamble = address(argument)
    if size > SPIRV_INLINE_BYTES:
        preamble = stage(queue, size)
        argument.words[0], size = preamble, sizeof(u64)
    if not preamble:
        return Result.ERROR_OUT_OF_HOST_MEMORY
    write_argument(Preamble.at(preamble), launch, Outcome.at(queue.outcome), queue.workspace)
    Preamble.at(preamble).mailbox = queue.mailbox
    result = fill_bytes(queue, queue.workspace, GRID_BYTES, 0, 1) if launch.cooperative else i32(0)
    if result:
        return result
    program = Program.at(launch.program)
    kernel = Kernel.at(program.function)
    handle = _handle_for(kernel, launch.block)
    libc.pthread_mutex_lock(kernel.lock)
    result = _set_shape(program, handle, launch.block, launch.shared_bytes)
    if not result:
        result = _set_argument(handle, _ARGUMENT, size, address(argument))
    if not result:
        append = function(
            Call.COMMAND_LIST_APPEND_LAUNCH_COOPERATIVE_KERNEL
            if launch.cooperative
            else Call.COMMAND_LIST_APPEND_LAUNCH_KERNEL
        )
        result = i32(call(append, queue.list, handle, launch.grid, 0, 0, 0))
    libc.pthread_mutex_unlock(kernel.lock)
    return result


@native
def count_resident(program: Program, block: Dim3, dynamic_shared: int) -> int:
    """How many such blocks the whole device holds at once, or 0 if the driver does not say."""
    kernel, count = Kernel.at(program.function), local(Pair)
    handle = _handle_for(kernel, block)
    libc.pthread_mutex_lock(kernel.lock)
    if not DRIVER.gone and not _set_shape(program, handle, block, dynamic_shared):
        call(function(Call.KERNEL_SUGGEST_MAX_COOPERATIVE_GROUP_COUNT), handle, count)
    libc.pthread_mutex_unlock(kernel.lock)
    return count.first


@inline
def _threads(block: Dim3) -> int:
    return int(block.x) * block.y * block.z


@inline
def _is_ragged(block: Dim3) -> bool:
    return block.x % LANES != 0 and block.y * block.z > 1


@inline
def _handle_for(kernel: Kernel, block: Dim3) -> int:
    fits = _threads(block) <= kernel.roomy.most_threads
    return kernel.roomy.kernel if fits else kernel.usual.kernel


@inline
def _set_shape(program: Program, handle: int, block: Dim3, dynamic_shared: int) -> i32:
    x, y, z = int(block.x), int(block.y), int(block.z)
    if Kernel.at(program.function).in_one_row:
        x, y, z = x * y * z, 1, 1
    result = i32(call(function(Call.KERNEL_SET_GROUP_SIZE), handle, x, y, z))
    shared = max(program.shared_bytes + dynamic_shared, SPIRV_GRAIN)
    return result if result else _set_argument(handle, _SHARED_MEMORY, shared, 0)


@inline
def _set_argument(handle: int, index: int, size: int, value: int) -> i32:
    return i32(call(function(Call.KERNEL_SET_ARGUMENT_VALUE), handle, index, size, value))
