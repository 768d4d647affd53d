"""The contract's `Operations`: each command goes straight to a stream of the driver's."""

from runtime import libc
from runtime.backends.commands import Command, HostCall, Kind, Launch, Signal, Transfer
from runtime.backends.gpu.abi import IN_PARTS, Preamble
from runtime.backends.gpu.driver.state import DRIVER, Marker, Queue, function
from runtime.backends.gpu.driver.table import Call
from runtime.backends.gpu.driver.transfers import copy, fill
from runtime.backends.gpu.launches import (
    GRID_BYTES,
    Outcome,
    Program,
    SmallArgument,
    argument_bytes,
    call_host,
    fail,
    review,
    write_argument,
)
from runtime.concurrency import Pair
from runtime.native import (
    Record,
    address,
    atomic_load,
    call,
    i32,
    inline,
    local,
    native,
    record,
    sizeof,
    u32,
)
from runtime.status import Status


@record
class _Callback(Record):
    request: HostCall
    outcome: int


@native
def submit(queue: Queue, command: Command) -> i32:
    if not _select(queue):
        return Status.UNLOADING
    if command.kind == Kind.MARK:
        marker = Marker.at(Signal.at(address(command)).marker)
        marker.queue = address(queue)
        error = i32(call(function(Call.RECORD_EVENT), marker.event, queue.stream))
    elif command.kind == Kind.WAIT:
        marker = Marker.at(Signal.at(address(command)).marker)
        if not marker.queue:
            return Status.SUCCESS
        error = i32(call(function(Call.AWAIT_EVENT), queue.stream, marker.event, 0))
    elif command.kind == Kind.HOST_CALL:
        error = _add_callback(queue, command)
    elif atomic_load(Outcome.at(queue.outcome).report.fault):
        return Status.SUCCESS
    elif command.kind == Kind.LAUNCH:
        error = _launch(queue, Launch.at(address(command)))
    elif command.kind == Kind.COPY:
        error = copy(queue, Transfer.at(address(command)))
    else:
        error = fill(queue, Transfer.at(address(command)))
    if error == Status.ILLEGAL_ADDRESS:  # An earlier kernel's, which the driver now gives for all.
        _fail(queue, error)
    return min(error, Status.UNKNOWN)


@native
def finish(queue: Queue, wait: bool) -> bool:
    return _ask(queue, Call.SYNCHRONIZE_STREAM if wait else Call.QUERY_STREAM, queue.stream)


@native
def reach(marker: Marker, wait: bool) -> bool:
    question = Call.SYNCHRONIZE_EVENT if wait else Call.QUERY_EVENT
    return not marker.queue or _ask(Queue.at(marker.queue), question, marker.event)


@native
def variant(launch: Launch) -> int:
    return IN_PARTS if int(launch.grid.x) * launch.block.x > DRIVER.most_threads_in_x else 0


@inline
def _select(queue: Queue) -> bool:
    if DRIVER.gone:
        return False
    call(function(Call.SELECT), queue.selector)
    return True


@inline
def _ask(queue: Queue, question: int, handle: int) -> bool:
    if not queue.stream or not _select(queue):
        return True
    error = i32(call(function(question), handle))
    if error == Status.NOT_READY:
        return False
    review(Outcome.at(queue.outcome))
    if error:
        _fail(queue, error)
    return True


@inline
def _fail(queue: Queue, error: i32) -> None:
    outcome = Outcome.at(queue.outcome)
    outcome.driver_error = error
    fail(outcome, min(error, Status.UNKNOWN))


@inline
def _launch(queue: Queue, launch: Launch) -> i32:
    small = local(SmallArgument)
    if argument_bytes(launch) <= sizeof(SmallArgument):
        return _launch_with(queue, launch, small.preamble)
    large = libc.calloc(argument_bytes(launch) + sizeof(Preamble), 1)  # The driver may round up.
    if not large:
        return Status.OUT_OF_MEMORY
    error = _launch_with(queue, launch, Preamble.at(large))
    libc.free(large)
    return error


@native
def _launch_with(queue: Queue, launch: Launch, preamble: Preamble) -> i32:
    write_argument(preamble, launch, Outcome.at(queue.outcome), queue.workspace)
    if launch.cooperative:
        call(function(Call.FILL_8), queue.workspace, 0, GRID_BYTES, queue.stream)
        return _start(Call.LAUNCH_COOPERATIVE, queue, launch, launch.grid.x, preamble)
    most = u32(min(DRIVER.most_threads_in_x // launch.block.x, launch.grid.x))
    error = i32(0)
    while not error and preamble.first_block < launch.grid.x:
        width = min(most, launch.grid.x - preamble.first_block)
        error = _start(Call.LAUNCH, queue, launch, width, preamble)
        preamble.first_block += width
    return error


@inline
def _start(kind: int, queue: Queue, launch: Launch, width: u32, preamble: Preamble) -> i32:
    program, grid, block = Program.at(launch.program), launch.grid, launch.block
    arguments = local(Pair)
    arguments.first = address(preamble)
    error = call(
        function(kind),
        program.function,
        width,
        grid.y,
        grid.z,
        block.x,
        block.y,
        block.z,
        program.shared_bytes + launch.shared_bytes,
        queue.stream,
        arguments,
        0,
    )
    return i32(error)


@inline
def _add_callback(queue: Queue, command: Command) -> i32:
    callback = _Callback.at(libc.calloc(sizeof(_Callback), 1))
    if not address(callback):
        return Status.OUT_OF_MEMORY
    libc.memcpy(callback.request, command, sizeof(HostCall))
    callback.outcome = queue.outcome
    error = i32(call(function(Call.ADD_CALLBACK), queue.stream, address(_call_back), callback, 0))
    if error:
        libc.free(callback)
    return error


@native
def _call_back(stream: int, error: i32, callback: _Callback) -> None:
    outcome = Outcome.at(callback.outcome)
    review(outcome)
    call_host(callback.request, outcome, error)
    libc.free(callback)
