"""Runs the first command of a queue, on however many threads come to it."""

from runtime import libc
from runtime.backends.commands import Command, Dim3, Kind, Launch, Signal, Transfer, span
from runtime.backends.contract import Report
from runtime.backends.cpu.execute import execute
from runtime.backends.cpu.grid import used_bytes
from runtime.backends.cpu.staffing import summon
from runtime.backends.cpu.state import (
    NEVER,
    OPEN,
    POOL,
    WORKSPACE_BYTES,
    Marker,
    Program,
    Queue,
    command_at,
    is_reached,
    is_ready,
    point,
    queue_of,
    ticket_of,
)
from runtime.backends.cpu.transfers import count_pieces, run_pieces
from runtime.backends.faults import status_of
from runtime.concurrency import nanoseconds, wake_all
from runtime.native import (
    address,
    atomic_add,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_load,
    atomic_store,
    inline,
    native,
    sizeof,
)


@native
def serve(queue: Queue, executor: int, until: int) -> bool:
    """Start or join the first command if it begins before `until`. False if there was no way in."""
    crew = atomic_load(queue.crew)
    if crew & OPEN:
        full = crew - OPEN >= queue.crew_limit
        if full or atomic_compare_exchange(queue.crew, crew, crew + 1) != crew:
            return False
        wanted = queue.completed < until
        if wanted:
            _work(queue, executor)
        _leave(queue, OPEN if wanted else 0)
    elif is_ready(queue) and atomic_compare_exchange(queue.crew, 0, 1) == 0:
        if queue.completed < min(until, atomic_load(queue.submitted)):
            _start(queue, executor)
        else:
            atomic_store(queue.crew, 0)
    else:
        return False
    return True


@native
def complete(queue: Queue) -> None:
    """End the first command, and let go of the queue."""
    start = queue.completed
    end = start + span(command_at(queue, start))
    atomic_exchange(queue.completed, end)
    atomic_store(queue.crew, 0)
    if end >= atomic_load(queue.wake_at):
        atomic_store(queue.wake_at, NEVER)
        atomic_add(queue.wakes, 1)
        wake_all(address(queue.wakes))
    if start < atomic_load(queue.followed_until):
        summon()


@inline
def _start(queue: Queue, executor: int) -> None:
    command = command_at(queue, queue.completed)
    if command.kind == Kind.WAIT:
        _follow(queue, Signal.at(address(command)).marker)
    elif command.kind == Kind.MARK:
        marker = Marker.at(Signal.at(address(command)).marker)
        if atomic_load(marker.point) == point(queue, queue.completed + span(command)):
            marker.nanoseconds = nanoseconds()
        complete(queue)
    elif command.kind == Kind.HOST_CALL:
        atomic_store(queue.calling, 1)
        atomic_add(POOL.host_calls, 1)
        wake_all(address(POOL.host_calls))
    elif atomic_load(Report.at(queue.report).fault):
        complete(queue)
    else:
        queue.crew_limit = min(_prepare(queue, command), POOL.cores)
        if queue.crew_limit > 1:
            atomic_store(queue.crew, OPEN + 1)
            summon()
        _work(queue, executor)
        _leave(queue, OPEN)


@inline
def _follow(queue: Queue, blocker: int) -> None:
    if is_reached(blocker):
        complete(queue)
        return
    leader, ticket = queue_of(blocker), ticket_of(blocker)
    latest = atomic_load(leader.followed_until)
    while latest < ticket:
        latest = atomic_compare_exchange(leader.followed_until, latest, ticket)
    atomic_store(queue.blocker, blocker)
    atomic_exchange(queue.crew, 0)


@inline
def _prepare(queue: Queue, command: Command) -> int:
    """Gives how many parts the command has."""
    if command.kind != Kind.LAUNCH:
        queue.next_piece = 0
        return count_pieces(Transfer.at(address(command)))
    launch, grid = Launch.at(address(command)), queue.grid
    libc.memset(grid, 0, used_bytes(POOL.cores))
    grid.image = Program.at(launch.program).image
    grid.variables = Program.at(launch.program).variables
    grid.parameters = address(launch) + sizeof(Launch)
    grid.number = point(queue, queue.completed + span(command))
    grid.dynamic_shared_bytes = launch.shared_bytes
    libc.memcpy(address(grid.grid_size), launch.grid, sizeof(Dim3))
    libc.memcpy(address(grid.block_size), launch.block, sizeof(Dim3))
    if launch.cooperative:
        grid.workspace = libc.memset(queue.workspace, 0, WORKSPACE_BYTES)
    return int(launch.grid.x) * launch.grid.y * launch.grid.z


@inline
def _work(queue: Queue, executor: int) -> None:
    command = command_at(queue, queue.completed)
    if command.kind == Kind.LAUNCH:
        execute(executor, queue.grid)
    else:
        run_pieces(queue, Transfer.at(address(command)))


@native
def _leave(queue: Queue, closing: int) -> None:
    """A thread that has worked found no part left to claim, so it closes the command."""
    while True:
        crew = atomic_load(queue.crew)
        last = crew & ~OPEN == 1
        if atomic_compare_exchange(queue.crew, crew, 1 if last else (crew & ~closing) - 1) == crew:
            break
    if not last:
        return
    if queue.grid.fault:
        report = Report.at(queue.report)
        atomic_store(report.pending, 1)
        atomic_compare_exchange(report.fault, 0, status_of(queue.grid.fault))
    complete(queue)
