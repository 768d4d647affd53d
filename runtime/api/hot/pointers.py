"""What CUDA knows about an address. Libraries ask before every launch, so all of it is native."""

from enum import IntEnum

from runtime.api.hot.common import DECLINED
from runtime.api.structures import PointerAttributes
from runtime.core.address_map import Place, Range, find
from runtime.core.records import DEVICES, ContextRecord
from runtime.core.thread_record import ThreadRecord
from runtime.native import address, i32, inline, load, local, native, store, u32
from runtime.status import Status

_HOST, _DEVICE, _MANAGED = 1, 2, 3
_NO_DEVICE = -2


class PointerAttribute(IntEnum):
    CONTEXT = 1
    MEMORY_TYPE = 2
    DEVICE_POINTER = 3
    HOST_POINTER = 4
    SYNC_MEMOPS = 6
    BUFFER_ID = 7
    IS_MANAGED = 8
    DEVICE_ORDINAL = 9
    IS_LEGACY_CUDA_IPC_CAPABLE = 10
    RANGE_START_ADDR = 11
    RANGE_SIZE = 12
    MAPPED = 13
    ALLOWED_HANDLE_TYPES = 14
    IS_GPU_DIRECT_RDMA_CAPABLE = 15
    ACCESS_FLAGS = 16
    MEMPOOL_HANDLE = 17
    MAPPING_SIZE = 18
    MAPPING_BASE_ADDR = 19
    MEMORY_BLOCK_ID = 20
    IS_HW_DECOMPRESS_CAPABLE = 21


_KNOWN = sum(1 << each for each in PointerAttribute)
_NARROW = sum(1 << each for each in (2, 6, 8, 9, 10, 13, 15, 16, 21))
"""The attributes that have 32 bits."""


@native
def cudaPointerGetAttributes(thread: ThreadRecord, result: PointerAttributes, pointer: int) -> int:
    if not address(result) or not DEVICES.count:
        return DECLINED
    found = local(Range)
    find(pointer, found)
    result.kind = _MANAGED if found.managed else _value(found, PointerAttribute.MEMORY_TYPE, 0)
    result.device = _value(found, PointerAttribute.DEVICE_ORDINAL, pointer)
    result.device_pointer = _value(found, PointerAttribute.DEVICE_POINTER, pointer)
    result.host_pointer = _value(found, PointerAttribute.HOST_POINTER, pointer)
    return Status.SUCCESS


@native
def cuPointerGetAttribute(thread: ThreadRecord, target: int, attribute: u32, pointer: int) -> int:
    found = local(Range)
    if not DEVICES.count or not find(pointer, found):
        return DECLINED
    if attribute == PointerAttribute.HOST_POINTER and found.place >= Place.DEVICE:
        return DECLINED
    return Status.SUCCESS if _tell(found, attribute, pointer, target) else DECLINED


@native
def cuPointerGetAttributes(
    thread: ThreadRecord, count: u32, attributes: int, targets: int, pointer: int
) -> int:
    """Unlike the function for one attribute, this accepts any address."""
    if not DEVICES.count or not attributes or not targets:
        return DECLINED
    found = local(Range)
    find(pointer, found)
    for n in range(count):
        if not _tell(found, load(u32, attributes + 4 * n), pointer, load(int, targets + 8 * n)):
            return DECLINED
    return Status.SUCCESS


@inline
def _tell(found: Range, attribute: u32, pointer: int, target: int) -> bool:
    if not target or attribute >= 32 or not u32(_KNOWN) >> attribute & 1:
        return False
    of_range = attribute in (PointerAttribute.RANGE_START_ADDR, PointerAttribute.RANGE_SIZE)
    if u32(_NARROW) >> attribute & 1:
        store(i32, target, _value(found, attribute, pointer))
    elif found.start or not of_range:
        store(int, target, _value(found, attribute, pointer))
    return True


@native
def _value(found: Range, attribute: u32, pointer: int) -> int:
    if attribute == PointerAttribute.HOST_POINTER:
        return pointer if found.place < Place.DEVICE else 0
    if not found.start:
        return _NO_DEVICE if attribute == PointerAttribute.DEVICE_ORDINAL else 0
    if attribute == PointerAttribute.DEVICE_POINTER:
        return pointer + found.shift
    if attribute == PointerAttribute.MEMORY_TYPE:
        return _HOST if found.place == Place.SHARED and not found.managed else _DEVICE
    if attribute == PointerAttribute.DEVICE_ORDINAL:
        return ContextRecord.at(found.context).ordinal
    if attribute == PointerAttribute.CONTEXT:
        return 0 if found.pool or found.place == Place.MAPPED else found.context
    if attribute in (PointerAttribute.BUFFER_ID, PointerAttribute.MEMORY_BLOCK_ID):
        return found.identity
    if attribute in (PointerAttribute.RANGE_START_ADDR, PointerAttribute.MAPPING_BASE_ADDR):
        return found.start
    if attribute in (PointerAttribute.RANGE_SIZE, PointerAttribute.MAPPING_SIZE):
        return found.end - found.start
    if attribute == PointerAttribute.IS_MANAGED:
        return int(found.managed)
    if attribute == PointerAttribute.SYNC_MEMOPS:
        return int(found.synchronous or found.managed)
    if attribute == PointerAttribute.IS_LEGACY_CUDA_IPC_CAPABLE:
        return int(found.place == Place.DEVICE and not found.pool)
    if attribute == PointerAttribute.ACCESS_FLAGS:
        return found.access
    if attribute == PointerAttribute.MEMPOOL_HANDLE:
        return found.pool
    return int(attribute == PointerAttribute.MAPPED)
