"""The native side of any GPU back end: a launch's argument, and what ended work has left."""

from typing import Annotated

from runtime import libc
from runtime.backends.commands import Dim3, HostCall, Launch
from runtime.backends.contract import Report
from runtime.backends.faults import status_of
from runtime.backends.gpu.abi import Mailbox, Preamble
from runtime.backends.host_calls import make_host_call
from runtime.native import (
    Array,
    Record,
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_load,
    atomic_store,
    i32,
    inline,
    native,
    offset,
    record,
    sizeof,
    store,
    u8,
    u32,
)


@record
class Workspace(Record):
    """A queue's device memory."""

    grid: Annotated[Array[u8], 64]
    """For `grid.sync()`. It is cleared before each cooperative launch."""
    stop: int
    """See `Preamble.stop`. It starts as 0."""


GRID_BYTES = offset(Workspace, "stop")


@record
class Program(Record):
    module: int
    function: int
    """Both are the vendor's handles."""
    variables: int
    shared_bytes: int
    """The kernel's static shared memory, which the launch must ask for along with the dynamic."""
    number: u32
    processors: u32


@record
class Outcome(Record):
    """A session, as native code sees it."""

    report: Report
    mailbox: int
    printed: u32
    """How much of `Mailbox.written` the host has dealt with."""
    driver_error: i32
    """The vendor's own code, if the fault came from its driver."""
    may_trap: bool
    launches: int


@record
class SmallArgument(Record):
    """Room on the stack for the argument of nearly any kernel."""

    preamble: Preamble
    parameters: Annotated[Array[u8], 320]


@inline
def argument_bytes(launch: Launch) -> int:
    return sizeof(Preamble) + launch.head.size - sizeof(Launch)


@inline
def write_argument(preamble: Preamble, launch: Launch, outcome: Outcome, workspace: int) -> None:
    program = Program.at(launch.program)
    preamble.variables, preamble.mailbox = program.variables, outcome.mailbox
    preamble.workspace = workspace if launch.cooperative else 0
    preamble.stop = workspace + GRID_BYTES if outcome.may_trap else 0
    preamble.turn = atomic_add(outcome.launches, 1) + 1
    preamble.kernel, preamble.processors = program.number, program.processors
    preamble.first_block, preamble.dynamic_shared_bytes = 0, launch.shared_bytes
    libc.memcpy(address(preamble.block_size), launch.block, sizeof(Dim3))
    libc.memcpy(address(preamble.grid_size), launch.grid, sizeof(Dim3))
    parameters = address(launch) + sizeof(Launch)
    libc.memcpy(address(preamble) + sizeof(Preamble), parameters, launch.head.size - sizeof(Launch))


@inline
def review(outcome: Outcome) -> None:
    """Bring the report up to date with the mailbox."""
    mailbox = Mailbox.at(outcome.mailbox)
    if atomic_load(mailbox.written) != outcome.printed:
        atomic_store(outcome.report.pending, 1)
    if atomic_load(mailbox.fault):
        fail(outcome, status_of(mailbox.fault))


@native
def fail(outcome: Outcome, status: int) -> None:
    if not atomic_load(outcome.report.fault):
        atomic_store(outcome.report.pending, 1)
        atomic_compare_exchange(outcome.report.fault, 0, status)


@inline
def call_host(request: HostCall, outcome: Outcome, error: i32) -> None:
    """Its turn has come, with that status from the driver."""
    make_host_call(request, outcome.report.fault if outcome.report.fault else error)


@native
def watch_exit(flag: int) -> None:
    """Set the `bool` at that address before the destructors of a library that is loaded already.

    Exit handlers run in reverse order, and the application's own may follow those.
    """
    libc.at_exit(address(_raise_flag), flag, 0)


@native
def _raise_flag(flag: int) -> None:
    store(u8, flag, 1)


@native
def rewind(mailbox: Mailbox, written: u32) -> bool:
    """Start the messages afresh, unless more have been offered since that much was written."""
    return atomic_compare_exchange(mailbox.written, written, 0) == written
