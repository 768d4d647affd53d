"""What native code knows of the vendor's library, and of queues and markers."""

from typing import Annotated

from runtime.backends.gpu.driver.table import Call
from runtime.concurrency import Opaque
from runtime.native import Array, Record, inline, record, static


@record
class Driver(Record):
    """A process uses one vendor's. The numbers are those of its `Table`."""

    functions: Annotated[Array[int], max(Call) + 1]
    unified_memory: int
    copy_direction: int
    most_threads_in_x: int
    gone: bool


@record
class Staging(Record):
    """Pinned memory that small copies pass through. One half fills while the other drains."""

    lock: Opaque
    start: int
    used: int
    drained: Annotated[Array[int], 2]
    """For each half, an event that follows its last copy."""


@record
class Queue(Record):
    stream: int
    selector: int
    outcome: int
    workspace: int
    staging: Staging


@record
class Marker(Record):
    event: int
    timed: bool
    queue: int
    """Where it was last set, or 0."""


DRIVER = static(Driver, "runtime.backends.gpu.driver.state.driver")


@inline
def function(call: int) -> int:
    return DRIVER.functions[call]
