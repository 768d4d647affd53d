"""What CUDA knows about an address."""

from __future__ import annotations

from runtime.api.caller import Caller
from runtime.api.declare import api
from runtime.api.hot import pointers
from runtime.api.hot.pointers import PointerAttribute
from runtime.api.parameters import Current, OptionalRef, Pointer, Ref
from runtime.api.structures import PointerAttributes
from runtime.core import address_map, memory
from runtime.core.devices import System
from runtime.native import u32, u64
from runtime.status import CudaError, Status, require


@api
def cudaPointerGetAttributes(
    caller: Caller, _: System, attributes: PointerAttributes, pointer: Pointer
) -> None:
    pointers.cudaPointerGetAttributes(caller.thread.record, attributes, pointer)


@api
def cuPointerGetAttribute(
    caller: Caller, _: System, value: Pointer, attribute: PointerAttribute, pointer: Pointer
) -> None:
    require(not pointers.cuPointerGetAttribute(caller.thread.record, value, attribute, pointer))


@api
def cuPointerGetAttributes(
    caller: Caller, _: System, count: u32, attributes: Pointer, values: Pointer, pointer: Pointer
) -> None:
    thread = caller.thread.record
    require(not pointers.cuPointerGetAttributes(thread, count, attributes, values, pointer))


@api
def cuPointerSetAttribute(
    _: System, value: Ref[u32], attribute: PointerAttribute, pointer: Pointer
) -> None:
    require(attribute is PointerAttribute.SYNC_MEMOPS)
    require(address_map.make_synchronous(pointer, bool(value.get())))


@api
def cuMemGetAddressRange_v2(
    _: Current, start: OptionalRef[Pointer], size: OptionalRef[u64], pointer: Pointer
) -> None:
    found = memory.containing(pointer)
    if found is None:
        raise CudaError(Status.NOT_FOUND)
    start.set(found.start)
    size.set(found.size)
