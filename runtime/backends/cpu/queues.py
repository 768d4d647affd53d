"""The CPU's `Operations`: submitting to a queue, and waiting for it."""

from runtime import libc
from runtime.backends.commands import Command, Kind, Launch, Signal, span
from runtime.backends.cpu.grid import CHECKED, warp_layout
from runtime.backends.cpu.staffing import summon
from runtime.backends.cpu.state import (
    POOL,
    RING_BYTES,
    Marker,
    Queue,
    command_at,
    is_empty,
    is_reached,
    point,
    queue_number,
    queue_of,
    ticket_of,
)
from runtime.backends.cpu.waiting import wait_for
from runtime.concurrency import Spin, nanoseconds, pause
from runtime.native import (
    address,
    atomic_compare_exchange,
    atomic_load,
    atomic_store,
    i32,
    inline,
    local,
    native,
)
from runtime.status import Status

_PATIENCE_NANOSECONDS = 20_000_000
_RESPITE_MICROSECONDS = 5000


@native
def submit(queue: Queue, command: Command) -> i32:
    libc.pthread_mutex_lock(queue.senders)
    while queue.submitted + span(command) - atomic_load(queue.completed) > RING_BYTES:
        halfway = queue.submitted - RING_BYTES // 2
        libc.pthread_mutex_unlock(queue.senders)
        wait_for(queue, halfway)
        libc.pthread_mutex_lock(queue.senders)
    copy = libc.memcpy(command_at(queue, queue.submitted), command, command.size)
    needed = True
    if command.kind == Kind.MARK:
        needed = _move_marker(queue, Signal.at(copy))
    elif command.kind == Kind.WAIT:
        needed = _fix_point(queue, Signal.at(copy))
    if needed:
        atomic_store(queue.submitted, queue.submitted + span(command))
    libc.pthread_mutex_unlock(queue.senders)
    if needed and not command.awaited:
        summon()
    return Status.SUCCESS


@native
def finish(queue: Queue, wait: bool) -> bool:
    if wait:
        wait_for(queue, atomic_load(queue.submitted))
    return wait or is_empty(queue)


@native
def variant(launch: Launch) -> int:
    if POOL.device.shadow:
        return CHECKED
    return warp_layout(launch.block.x, launch.block.y, launch.block.z)


@native
def reach(marker: Marker, wait: bool) -> bool:
    place = atomic_load(marker.point)
    if wait and place:
        wait_for(queue_of(place), ticket_of(place))
    return is_reached(place)


@native
def hold_queues() -> None:
    """Stop every queue between two commands. No queue may be made until they are released."""
    held, spin = 0, local(Spin)
    while held < POOL.queue_count:
        if atomic_compare_exchange(queue_number(held).crew, 0, 1) == 0:
            held += 1
        elif pause(spin) > _PATIENCE_NANOSECONDS:  # Its kernel may be waiting for a held queue.
            _release(held)
            libc.usleep(_RESPITE_MICROSECONDS)
            held = spin.pauses = 0


@native
def release_queues() -> None:
    _release(POOL.queue_count)


@inline
def _release(count: int) -> None:
    for number in range(count):
        atomic_store(queue_number(number).crew, 0)
    summon()


@inline
def _move_marker(queue: Queue, mark: Signal) -> bool:
    """Gives whether the command has to be queued, which is only to note the time later."""
    marker = Marker.at(mark.marker)
    later = marker.timed and not is_empty(queue)
    if marker.timed and not later:
        marker.nanoseconds = nanoseconds()
    atomic_store(marker.point, point(queue, queue.submitted + (span(mark.head) if later else 0)))
    return later


@inline
def _fix_point(queue: Queue, wait: Signal) -> bool:
    """Put the marker's present point in its place. Gives whether there is anything to wait for."""
    wait.marker = atomic_load(Marker.at(wait.marker).point)
    return not is_reached(wait.marker) and address(queue_of(wait.marker)) != address(queue)
