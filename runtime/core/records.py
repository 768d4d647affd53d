"""What the hot path knows of devices, and of the things that have a handle."""

from enum import IntEnum
from typing import Annotated

from runtime.backends.attributes import LAST_ATTRIBUTE
from runtime.backends.commands import Dim3
from runtime.backends.contract import VARIANTS, Operations
from runtime.concurrency import Opaque
from runtime.native import Array, Record, i32, record, static, u32, u64

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
"""The handles by which CUDA names the two default streams."""
MAX_DEVICES = 64
MAP_HOST = 0x8
"""A flag that every context has, whatever it was given."""


class Tag(IntEnum):
    STREAM = 1
    EVENT = 2
    FUNCTION = 3
    CONTEXT = 4
    POOL = 5
    EXECUTABLE = 6


class EventState(IntEnum):
    UNRECORDED = 0
    RECORDED = 1
    CAPTURED = 2
    SPARE = 3
    """The application has destroyed it, and will get it again."""


@record
class DeviceRecord(Record):
    primary: int
    used_by_runtime: bool
    """The runtime API counts as one user of a primary context, and never lets go."""
    pool: int
    attributes: Annotated[Array[i32], LAST_ATTRIBUTE + 1]


@record
class Devices(Record):
    count: int
    each: Annotated[Array[DeviceRecord], MAX_DEVICES]


DEVICES = static(Devices, "runtime.core.records.devices")


@record
class ContextRecord(Record):
    tag: u32
    ordinal: i32
    direct: bool
    """Native code may serve calls: the context is in order, and no stream is capturing."""
    flags: u32
    operations: Operations
    report: int
    legacy: int
    streams: int
    """A list that only grows, since it is read without a lock."""
    heap: int
    spare_lock: Opaque
    spare_events: Annotated[Array[int], 2]
    """Lists of the untimed and of the timed."""
    max_grid: Dim3
    max_block: Dim3


@record
class StreamRecord(Record):
    tag: u32
    blocking: bool
    """It and the legacy stream wait for each other."""
    context: int
    next: int
    queue: int
    marker: int
    heap: int
    thread: int
    """The thread whose default stream it is, if any."""
    commands: int
    """How many it has been given."""
    awaited_by_legacy: int
    """Of `commands`, how many the legacy stream has been told to wait for."""
    legacy_awaited: int
    """Of the legacy stream's `commands`, how many this one has been told to wait for."""


@record
class EventRecord(Record):
    tag: u32
    state: u32
    context: int
    marker: int
    timed: bool
    next: int
    """The next spare one."""


@record
class PoolRecord(Record):
    tag: u32
    """Only a pool of device memory has one."""
    ordinal: i32
    max_bytes: u64
    used: int
    most_used: int
    kept: int
    """The most that has been used since it was last trimmed."""


@record
class ExecutableRecord(Record):
    tag: u32
    """It has one while a launch is no more than replaying the commands between two addresses."""
    context: int
    start: int
    end: int


@record
class ParameterRecord(Record):
    offset: u32
    size: u32


@record
class FunctionRecord(Record):
    tag: u32
    context: int
    alias: int
    """What else names it in its context: the host's stub, or a library's kernel."""
    next: int
    """The next function whose alias has the same hash."""
    programs: Annotated[Array[int], VARIANTS]
    parameters: int
    parameter_count: int
    parameter_bytes: int
    max_threads: int
    facts: int
    """Its `Facts`, once it has been translated."""
    required_block: Dim3
    """Zeros if any shape will do."""
