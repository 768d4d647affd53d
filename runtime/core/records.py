"""What the hot path knows of contexts, streams, events and functions: a slot for each."""

from enum import IntEnum
from typing import Annotated

from runtime.backends.commands import Dim3
from runtime.backends.contract import VARIANTS, Operations
from runtime.native import Array, Record, i32, record, u32

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
"""The handles by which CUDA names the two default streams."""


class Tag(IntEnum):
    STREAM = 1
    EVENT = 2
    FUNCTION = 3


class EventState(IntEnum):
    UNRECORDED = 0
    RECORDED = 1
    CAPTURED = 2


@record
class ContextRecord(Record):
    tag: u32
    """Always 0, so that a context's handle passes for no other kind."""
    ordinal: i32
    direct: bool
    """Native code may serve calls: the context is in order, and no stream is capturing."""
    primary: bool
    operations: Operations
    report: int
    legacy: int
    streams: int
    """A list that only grows, since it is read without a lock."""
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
    max_dynamic_shared: int
    required_block: Dim3
    """Zeros if any shape will do."""
