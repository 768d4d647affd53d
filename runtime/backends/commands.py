"""The work that a back end's queue takes.

A command is one run of bytes that points at nothing of its sender's, so it can be copied into a
queue, kept in a graph and submitted many times.
"""

from enum import IntEnum
from typing import Annotated, TypeVar

from runtime.native import Array, Record, inline, record, sizeof, u8, u16, u32

MAX_PAYLOAD = 32 << 10
"""The most bytes that may follow a command: a launch's parameters, or the data of a small copy."""


class Kind(IntEnum):
    LAUNCH = 1
    COPY = 2
    FILL = 3
    MARK = 4
    """Moves a marker to this point of the queue."""
    WAIT = 5
    """Holds the queue until the point at which a marker stands now has been reached."""
    HOST_CALL = 6


@record
class Command(Record):
    kind: u16
    awaited: bool
    """The sender waits for it at once, so nobody else needs waking."""
    size: u32
    """The whole command, with its payload."""


@record
class Dim3(Record):
    x: u32
    y: u32
    z: u32


@record
class Launch(Record):
    """The kernel's parameters follow, at a multiple of 64 bytes."""

    head: Command
    program: int
    grid: Dim3
    block: Dim3
    shared_bytes: int
    cooperative: bool
    unused: Annotated[Array[u8], 15]


@record
class Box(Record):
    """Where the rows of a three-dimensional region are."""

    start: int
    row_pitch: int
    slice_pitch: int


@record
class Transfer(Record):
    """A copy or a fill. A copy whose source starts at 0 takes its bytes from the payload."""

    head: Command
    width: int
    """In bytes."""
    height: int
    depth: int
    target: Box
    source: Box
    pattern: u32
    pattern_bytes: u32
    """In a copy: the payload is one aligned word, and the sender must not be held up."""


@record
class Signal(Record):
    """A `MARK` or a `WAIT`."""

    head: Command
    marker: int


@record
class HostCall(Record):
    """Calls `function(argument)` on a thread of the back end's, unless a kernel has faulted.

    If it `tells_status` it is `function(stream, status, argument)`, and is always called.
    """

    head: Command
    function: int
    argument: int
    tells_status: bool
    stream: int


MAX_COMMAND = sizeof(Transfer) + MAX_PAYLOAD
C = TypeVar("C", Launch, Transfer)


@inline
def span(command: Command) -> int:
    """The bytes that it takes in a run of commands, where each starts a cache line."""
    return (int(command.size) + 63) // 64 * 64


def with_payload(command: C, payload: bytes) -> C:
    whole = bytearray(command) + payload
    extended = type(command).from_buffer(whole)
    extended.head.size = len(whole)
    return extended


def signal(kind: Kind, marker: int) -> Command:
    return Signal((kind, False, sizeof(Signal)), marker).head


def host_call(function: int, argument: int, stream: int | None = None) -> Command:
    head = Kind.HOST_CALL, False, sizeof(HostCall)
    return HostCall(head, function, argument, stream is not None, stream or 0).head
