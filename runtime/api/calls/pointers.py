"""What CUDA knows about an address."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from runtime.api.declare import api
from runtime.api.parameters import Current, OptionalRef, Pointer, Ref
from runtime.api.structures import PointerAttributes
from runtime.backends.contract import Memory
from runtime.core import memory
from runtime.core.devices import System
from runtime.core.memory import Allocation
from runtime.native import i32, store, u32, u64
from runtime.status import CudaError, Status, require

_HOST, _DEVICE, _MANAGED = 1, 2, 3
_KINDS = {
    Memory.PINNED: _HOST,
    Memory.REGISTERED: _HOST,
    Memory.DEVICE: _DEVICE,
    Memory.MANAGED: _MANAGED,
}
_NO_DEVICE = -2
_HOST_POINTER, _DEVICE_ORDINAL = 4, 9
_READ_AND_WRITE = 3


def _identity(found: Allocation, _: int) -> int:
    found.publish(reusable=False)  # A later allocation must have another.
    return found.identity


_ATTRIBUTES: dict[int, tuple[Any, Callable[[Allocation, int], int]]] = {
    1: (u64, lambda found, _: found.context.handle),
    2: (u32, lambda found, _: min(_KINDS[found.kind], _DEVICE)),
    3: (u64, lambda found, pointer: pointer + found.shift),
    _HOST_POINTER: (u64, lambda found, pointer: 0 if found.kind is Memory.DEVICE else pointer),
    7: (u64, _identity),
    8: (u32, lambda found, _: found.kind is Memory.MANAGED),
    _DEVICE_ORDINAL: (i32, lambda found, _: found.context.device.ordinal),
    11: (u64, lambda found, _: found.start),
    12: (u64, lambda found, _: found.size),
    13: (u32, lambda *_: True),
    16: (u32, lambda *_: _READ_AND_WRITE),
    18: (u64, lambda found, _: found.size),
    19: (u64, lambda found, _: found.start),
    20: (u64, _identity),
    # Synchronous operations, sharing with other processes and devices, and decompression.
    **dict.fromkeys((6, 10, 15, 21), (u32, lambda *_: False)),
    14: (u64, lambda *_: 0),
}
"""The type of each `CUpointer_attribute`, and how to find its value."""


@api
def cudaPointerGetAttributes(_: System, attributes: PointerAttributes, pointer: Pointer) -> None:
    found = memory.containing(pointer)
    attributes.kind = _KINDS[found.kind] if found else 0
    attributes.device = found.context.device.ordinal if found else _NO_DEVICE
    attributes.device_pointer = pointer + found.shift if found else 0
    attributes.host_pointer = 0 if attributes.kind == _DEVICE else pointer


@api
def cuPointerGetAttribute(_: System, value: Pointer, attribute: i32, pointer: Pointer) -> None:
    found = memory.containing(pointer)
    require(found and not (attribute == _HOST_POINTER and found.kind is Memory.DEVICE))
    _describe(found, pointer, attribute, value)


@api
def cuPointerGetAttributes(
    _: System, count: u32, attributes: Ref[i32], values: Ref[Pointer], pointer: Pointer
) -> None:
    """Unlike the function for one attribute, this accepts any address."""
    found = memory.containing(pointer)
    for attribute, value in zip(attributes.get_all(count), values.get_all(count), strict=True):
        _describe(found, pointer, attribute, value)


@api
def cuMemGetAddressRange_v2(
    _: Current, start: OptionalRef[Pointer], size: OptionalRef[u64], pointer: Pointer
) -> None:
    found = memory.containing(pointer)
    if found is None:
        raise CudaError(Status.NOT_FOUND)
    start.set(found.start)
    size.set(found.size)


def _describe(found: Allocation | None, pointer: int, attribute: int, target: int) -> None:
    require(target and attribute in _ATTRIBUTES)
    kind, find = _ATTRIBUTES[attribute]
    unknown = _NO_DEVICE if attribute == _DEVICE_ORDINAL else 0
    store(kind, target, find(found, pointer) if found else unknown)
