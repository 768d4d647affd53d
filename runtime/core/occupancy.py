"""How many blocks of a kernel a multiprocessor holds at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from runtime.backends.attributes import Attribute
from runtime.backends.commands import Launch
from runtime.core.function_facts import UNKNOWN, FunctionAttribute, recall_blocks, remember_blocks
from runtime.libc import round_up
from runtime.status import require

if TYPE_CHECKING:
    from runtime.core.functions import Function

_WARP = 32


def resident_blocks(function: Function, threads: int, dynamic_shared: int) -> int:
    limits = function.context.device.attributes
    shared = _fixed_shared(function) + dynamic_shared
    if (blocks := recall_blocks(function.record, threads, dynamic_shared)) != UNKNOWN:
        return blocks
    program = function.programs[0]
    blocks = min(
        function.context.backend.resident_blocks(program, threads, dynamic_shared),
        limits[Attribute.MAX_BLOCKS_PER_MULTIPROCESSOR],
        limits[Attribute.MAX_THREADS_PER_MULTIPROCESSOR] // round_up(threads, _WARP),
        limits[Attribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] // max(shared, 1),
    )
    remember_blocks(function.record, threads, dynamic_shared, blocks)
    return blocks


def resident_grid(function: Function, shape: Launch) -> int:
    """How many blocks of a launch the whole device holds."""
    threads = shape.block.x * shape.block.y * shape.block.z
    require(threads)
    multiprocessors = function.context.device.attributes[Attribute.MULTIPROCESSOR_COUNT]
    return resident_blocks(function, threads, shape.shared_bytes) * multiprocessors


def available_shared(function: Function, blocks: int) -> int:
    """The dynamic shared memory that each of so many resident blocks can have."""
    total = function.context.device.attributes[Attribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR]
    left = total // blocks - _fixed_shared(function)
    return max(min(left, function.attributes[FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES]), 0)


def best_shape(function: Function, shared_for: Callable[[int], int], most: int) -> tuple[int, int]:
    """The smallest grid that fills the device, and the largest block that fills it best."""
    most = min(most or function.record.max_threads, function.record.max_threads)
    sizes = (min(size, most) for size in range(round_up(most, _WARP), 0, -_WARP))
    shapes = [(resident_blocks(function, size, shared_for(size)), size) for size in sizes]
    blocks, size = max(shapes, key=lambda shape: shape[0] * shape[1])
    multiprocessors = function.context.device.attributes[Attribute.MULTIPROCESSOR_COUNT]
    return blocks * multiprocessors, size if blocks else 0


def _fixed_shared(function: Function) -> int:
    reserved = function.context.device.attributes[Attribute.RESERVED_SHARED_MEMORY_PER_BLOCK]
    return function.compiled.shared_bytes + reserved
