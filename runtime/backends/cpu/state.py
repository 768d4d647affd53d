"""The records that the CPU's queues, workers and waiting threads share.

A queue is a ring of commands. A *ticket* is a position in it: the bytes that were ever submitted
before that place. A *point* is a queue and a ticket in one word, so that it changes atomically.
"""

from typing import Annotated

from runtime.backends.commands import MAX_COMMAND, Command
from runtime.backends.cpu.grid import Device, Grid
from runtime.concurrency import Gap, Opaque
from runtime.native import Array, Record, atomic_load, inline, record, static, u32

RING_BYTES = 512 << 10
RING_MEMORY = RING_BYTES + MAX_COMMAND
"""A command that starts near the ring's end runs on past it."""
MAX_QUEUES = 1 << 16
HELPERS = 16
"""How many application threads can execute commands at one time."""
SPARE_WORKERS = 16
"""Workers beyond one a core, for streams that long kernels would otherwise hold up."""
WORKSPACE_BYTES = 64
NEVER = (1 << 63) - 1

OPEN = 1 << 32
"""In `Queue.crew`: the running command has work left for more threads."""


@record
class Queue(Record):
    number: int
    ring: int
    report: int
    workspace: int
    stalled_at: int
    """The monitor's note of `completed`, and below, of how often it has found it unchanged."""
    stalled_ticks: int
    senders: Opaque
    before_progress: Annotated[Array[int], 2]
    # One cache line holds all that a launch and the wait for it must take from another core.
    submitted: int
    completed: int
    crew: int
    """How many threads are on the first command, with `OPEN`. The last to leave completes it."""
    crew_limit: int
    blocker: int
    """The point that the first command waits for."""
    followed_until: int
    """The last ticket that another queue waits for."""
    wake_at: int
    """The first ticket that a sleeping thread waits for."""
    wakes: u32
    calling: u32
    """The first command is with the thread that makes host calls."""
    grid: Grid
    next_piece: int


@record
class Marker(Record):
    point: int
    nanoseconds: int
    timed: bool


@record
class Program(Record):
    image: int
    variables: int


@record
class Seat(Record):
    """An executor that application threads take turns with."""

    executor: int
    taken: int


@record
class Pool(Record):
    """The process's workers. All CPU devices share them."""

    device: Device
    cores: int
    scratch: int
    """The executors' part of the arena: the helpers' first, then the workers'."""
    collect: int
    """A Python callback that prints what the kernels of a report have printed."""
    serve: int
    """A Python callback for `Device.service`."""
    faults_key: u32
    queue_count: int
    before_seats: Gap
    seats: Annotated[Array[Seat], HELPERS]
    before_staff: Gap
    bell: int
    """Changes when there may be new work. Idle workers watch it."""
    awake: int
    helpers: int
    """Application threads that execute commands while they wait."""
    sleepers: int
    """Application threads that wait asleep."""
    waits: int
    """Changes whenever a wait has ended."""
    monitor_dozes: u32
    host_calls: u32
    after_staff: Gap
    permits: Opaque
    """A semaphore on which workers sleep."""
    queues: Annotated[Array[int], MAX_QUEUES]


POOL = static(Pool, "runtime.backends.cpu.pool")


@inline
def queue_number(number: int) -> Queue:
    return Queue.at(POOL.queues[number])


@inline
def point(queue: Queue, ticket: int) -> int:
    return ticket // 64 * MAX_QUEUES + queue.number


@inline
def queue_of(place: int) -> Queue:
    return queue_number(place % MAX_QUEUES)


@inline
def ticket_of(place: int) -> int:
    return place // MAX_QUEUES * 64


@inline
def is_reached(place: int) -> bool:
    return place == 0 or atomic_load(queue_of(place).completed) >= ticket_of(place)


@inline
def is_empty(queue: Queue) -> bool:
    return atomic_load(queue.completed) >= atomic_load(queue.submitted)


@inline
def is_ready(queue: Queue) -> bool:
    """Whether its first command could start, and nobody has taken it."""
    idle = atomic_load(queue.crew) == 0
    return idle and not is_empty(queue) and is_reached(atomic_load(queue.blocker))


@inline
def command_at(queue: Queue, ticket: int) -> Command:
    return Command.at(queue.ring + ticket % RING_BYTES)
