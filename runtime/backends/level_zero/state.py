"""What native code knows of the driver, and of queues and markers."""

from typing import Annotated

from runtime.backends.gpu.launches import Outcome, fail
from runtime.backends.level_zero.api import Call, Result
from runtime.concurrency import Opaque
from runtime.native import Array, Record, i32, inline, native, record, static
from runtime.status import Status


@record
class Driver(Record):
    functions: Annotated[Array[int], max(Call) + 1]
    context: int
    """Level Zero's. One serves all devices, so that they share the host's memory and events."""
    narrow_threads: int
    """The largest block that any kernel takes, whichever sub-groups the compiler has chosen."""
    gone: bool
    servers_inside: int
    """The threads for host calls that may be in the driver."""
    lock: Opaque
    """Over `free_points`, and over which point each marker has."""
    free_points: int


@record
class Copier(Record):
    """A device's list for the back end's own copies, which wait for no queue."""

    lock: Opaque
    list: int


@record
class Queue(Record):
    lock: Opaque
    """Over all the rest. Level Zero lets one thread at a time use a list."""
    list: int
    busy: bool
    """It has been given work since it was last seen to be idle."""
    ends_in_point: bool
    oldest_point: int
    newest_point: int
    chunk: int
    """The `Chunk` of staging memory that is being filled."""
    last_callback: int
    callbacks: Opaque
    """A semaphore that counts them."""
    workspace: int
    copier: int
    outcome: int
    mailbox: int
    """The one that kernels write. If it is not the outcome's, that is a copy of it."""


@record
class Marker(Record):
    timed: bool
    point: int
    """Or 0, if there is nothing to wait for."""
    queue: int
    """Where it was last set."""


DRIVER = static(Driver, "runtime.backends.level_zero.state.driver")


@inline
def function(call: int) -> int:
    return DRIVER.functions[call]


@native
def status_of(result: int) -> i32:
    if result == Result.SUCCESS:
        return Status.SUCCESS
    if result in (
        Result.ERROR_OUT_OF_HOST_MEMORY,
        Result.ERROR_OUT_OF_DEVICE_MEMORY,
        Result.ERROR_UNSUPPORTED_SIZE,
    ):
        return Status.OUT_OF_MEMORY
    if result in (Result.ERROR_INVALID_ARGUMENT, Result.ERROR_INVALID_SIZE):
        return Status.INVALID_VALUE
    if result in (Result.ERROR_UNSUPPORTED_FEATURE, Result.ERROR_UNSUPPORTED_ALIGNMENT):
        return Status.NOT_SUPPORTED
    if result == Result.ERROR_INVALID_GROUP_SIZE_DIMENSION:
        return Status.LAUNCH_OUT_OF_RESOURCES
    if result in (Result.ERROR_DEVICE_LOST, Result.ERROR_DEVICE_REQUIRES_RESET):
        return Status.LAUNCH_FAILED
    return Status.UNKNOWN


@native
def insist(queue: Queue, result: i32) -> None:
    """For a call without which the queue's order is lost: an error is its session's fault."""
    if result:
        outcome = Outcome.at(queue.outcome)
        outcome.driver_error = result
        fail(outcome, status_of(result))
