"""Finds the buffers that a kernel can reach, by following whatever looks like a pointer."""

import ctypes
from collections.abc import Iterable, Iterator

from runtime.core import memory
from runtime.core.memory import Allocation


def reachable_from(parameters: bytes, variables: Iterable[Allocation]) -> dict[Allocation, bytes]:
    """Each such buffer, with a copy of its content."""
    everything = memory.allocations()
    high_halves = {
        half.to_bytes(4, "little")
        for each in everything
        for half in range(each.start >> 32, (each.start + each.size >> 32) + 1)
    }
    found: dict[Allocation, bytes] = {}
    pending = [*_pointed_at(parameters, high_halves), *variables]
    for buffer in pending:
        if buffer not in found:
            found[buffer] = content_of(buffer)
            pending += set(_pointed_at(found[buffer], high_halves))
    return found


def content_of(buffer: Allocation) -> bytes:
    return bytes((ctypes.c_char * buffer.size).from_address(buffer.start))


def _pointed_at(data: bytes, high_halves: set[bytes]) -> Iterator[Allocation]:
    for half in high_halves:
        position = data.find(half, 4)
        while position >= 0:
            pointer = int.from_bytes(data[position - 4 : position + 4], "little")
            if buffer := memory.containing(pointer) or memory.containing(pointer - 1):
                yield buffer
            position = data.find(half, position + 1)
