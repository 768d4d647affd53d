"""The names and numbers in which two such APIs differ, and the layouts that they share."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from runtime.native import Record, record, u32

NON_BLOCKING_STREAM = 1
UNTIMED_EVENT = 2
PORTABLE_AND_MAPPED = 3
ATTACH_GLOBAL = 1
STACK_LIMIT = 0
PINNED_ALLOCATION = ON_DEVICE = LAZY_PEER_ACCESS = 1
PEER_ACCESS_ALREADY_ENABLED = 704
SHARED_HANDLE_BYTES = 64


class Call(IntEnum):
    """What each function is for. Its parameters are those of CUDA's."""

    INITIALIZE = auto()
    GET_VERSION = auto()
    COUNT_DEVICES = auto()
    GET_NAME = auto()
    GET_UUID = auto()
    GET_TOTAL_MEMORY = auto()
    GET_ATTRIBUTE = auto()
    SELECT = auto()
    """Makes a device the calling thread's."""
    SET_LIMIT = auto()
    GET_FREE_MEMORY = auto()
    ALLOCATE = auto()
    ALLOCATE_PINNED = auto()
    ALLOCATE_MANAGED = auto()
    FREE = auto()
    FREE_PINNED = auto()
    FIND_ALLOCATION = auto()
    REGISTER = auto()
    UNREGISTER = auto()
    GET_DEVICE_POINTER = auto()
    CAN_ACCESS_PEER = auto()
    ENABLE_PEER_ACCESS = auto()
    SHARE = auto()
    OPEN_SHARED = auto()
    CLOSE_SHARED = auto()
    GET_GRANULARITY = auto()
    RESERVE_ADDRESSES = auto()
    FREE_ADDRESSES = auto()
    CREATE_MEMORY = auto()
    RELEASE_MEMORY = auto()
    MAP = auto()
    UNMAP = auto()
    SET_ACCESS = auto()
    LOAD_MODULE = auto()
    UNLOAD_MODULE = auto()
    GET_FUNCTION = auto()
    CREATE_STREAM = auto()
    DESTROY_STREAM = auto()
    SYNCHRONIZE_STREAM = auto()
    QUERY_STREAM = auto()
    CREATE_EVENT = auto()
    DESTROY_EVENT = auto()
    RECORD_EVENT = auto()
    AWAIT_EVENT = auto()
    SYNCHRONIZE_EVENT = auto()
    QUERY_EVENT = auto()
    GET_ELAPSED_TIME = auto()
    ADD_CALLBACK = auto()
    LAUNCH = auto()
    LAUNCH_COOPERATIVE = auto()
    COPY = auto()
    COPY_ROWS = auto()
    FILL_8 = auto()
    FILL_16 = auto()
    FILL_32 = auto()
    WRITE_32 = auto()
    WRITE_64 = auto()


class Table(NamedTuple):
    vendor: str
    """What messages call the library."""
    names: Mapping[Call, str]
    unified_memory: int
    """The memory type of a `Side` that may be anywhere."""
    copy_direction: int
    """If not 0, `COPY` takes this before its stream."""
    cached_pinned: int
    """The flags for pinned memory that the GPU may cache, and do any atomic operation on."""
    most_threads_in_x: int
    """Of one launch: the grid's width times the block's."""


@record
class Side(Record):
    x: int
    y: int
    memory_type: u32
    host: int
    start: int
    array: int
    pitch: int


@record
class RowCopy(Record):
    """The argument of `COPY_ROWS`."""

    source: Side
    target: Side
    width: int
    height: int


@record
class MemoryProperties(Record):
    """An argument of `CREATE_MEMORY`."""

    type: u32
    handle_types: u32
    location_type: u32
    ordinal: u32
    metadata: int
    flags: int


@record
class Grant(Record):
    """An argument of `SET_ACCESS`."""

    location_type: u32
    ordinal: u32
    access: u32
