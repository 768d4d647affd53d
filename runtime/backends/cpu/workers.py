"""The CPU back end's threads: a worker for each core, one for host calls, and their monitor."""

from runtime import libc
from runtime.backends.commands import HostCall
from runtime.backends.contract import Report
from runtime.backends.cpu.execute import new_executor
from runtime.backends.cpu.grid import SCRATCH_BYTES, ServiceCall
from runtime.backends.cpu.serving import complete, serve
from runtime.backends.cpu.staffing import free_cores, staff, summon, wake_workers
from runtime.backends.cpu.state import (
    HELPERS,
    NEVER,
    POOL,
    SPARE_WORKERS,
    Queue,
    command_at,
    is_empty,
    is_ready,
    queue_number,
)
from runtime.backends.host_calls import make_host_call
from runtime.concurrency import Spin, nanoseconds, pause, sleep_while, start_thread
from runtime.interpreter import call_python
from runtime.native import (
    address,
    assembly,
    atomic_add,
    atomic_exchange,
    atomic_load,
    atomic_store,
    inline,
    local,
    native,
    offset,
)

_SPIN_NANOSECONDS = 200_000
_CROWDED_SPIN_NANOSECONDS = 10_000
"""For a worker on a core that the application may want."""
_HESITATION_NANOSECONDS = 1500
_MOST_HESITATIONS = 16
_TICK_MICROSECONDS = 2000
_TICKS_TO_STARVE = 3
_TICKS_TO_DOZE = 25


@native
def start_pool() -> bool:
    """`POOL` has been filled in, but for what only native code can name."""
    POOL.device.service = address(_serve_kernel)
    libc.sem_init(POOL.permits, 0, 0)
    libc.pthread_key_create(address(POOL.faults_key), 0)
    calls = start_thread(b"zluda callbacks", address(_make_host_calls), 0)
    # All now: gdb fails if a short program exits while one of its threads is starting another.
    return calls and start_thread(b"zluda monitor", address(_monitor), _start_workers(0))


@native
def _start_workers(started: int) -> int:
    """Gives how many there are afterwards."""
    wanted = max(POOL.cores, atomic_load(POOL.awake))
    while started < wanted and start_thread(b"zluda worker", address(_work), started):
        started += 1
    return started


@native
def _serve_kernel(grid: int, service: int, request: ServiceCall) -> int:
    return call_python(POOL.serve, grid - offset(Queue, "grid"), service, address(request))


@native
def _work(number: int) -> None:
    executor = new_executor(POOL.device, POOL.scratch + (HELPERS + number) * SCRATCH_BYTES)
    while executor:
        if libc.sem_wait(POOL.permits) == 0:
            staff(free_cores())
            _work_while_needed(executor)
            atomic_add(POOL.awake, -1)
            staff(free_cores())  # Work may have come while this worker still counted as awake.


@inline
def _work_while_needed(executor: int) -> None:
    while True:
        bell = atomic_load(POOL.bell)
        served = False
        for number in range(atomic_load(POOL.queue_count)):
            served |= serve(queue_number(number), executor, NEVER)
        if atomic_load(POOL.awake) + atomic_load(POOL.helpers) > POOL.cores:
            summon()  # For the others, who may have passed over a queue that this worker held.
            return
        if not served and not _rings_soon(bell):
            return


@native
def _rings_soon(bell: int) -> bool:
    spin = local(Spin)
    while atomic_load(POOL.bell) == bell:
        spun = pause(spin)
        if spun > _SPIN_NANOSECONDS:
            return False
        if spun > _CROWDED_SPIN_NANOSECONDS and atomic_load(POOL.awake) > free_cores():
            return False
    _hesitate()
    return True


@inline
def _hesitate() -> None:
    """Leave a short kernel to a thread that waits for it. Moving it here would take longer."""
    for _ in range(_MOST_HESITATIONS):
        waits, start = atomic_load(POOL.waits), nanoseconds()
        while nanoseconds() - start < _HESITATION_NANOSECONDS:
            assembly("pause", "")
        if atomic_load(POOL.waits) == waits:
            return


@native
def _make_host_calls(_: int) -> None:
    """Host functions may block, so they get neither a worker nor a thread of the application."""
    while True:
        requests = atomic_load(POOL.host_calls)
        for number in range(atomic_load(POOL.queue_count)):
            queue = queue_number(number)
            if atomic_load(queue.calling):
                _call_host(queue, HostCall.at(address(command_at(queue, queue.completed))))
                atomic_store(queue.calling, 0)
                complete(queue)
                summon()
        sleep_while(address(POOL.host_calls), requests)


@inline
def _call_host(queue: Queue, request: HostCall) -> None:
    report = Report.at(queue.report)
    if atomic_load(report.pending):
        call_python(POOL.collect, queue.report, 0, 0)
    make_host_call(request, report.fault)


@native
def _monitor(started: int) -> None:
    """Starts spare workers, and wakes those that `staffing` holds back, when work goes undone."""
    quiet_ticks = bell = 0
    while True:
        started = _start_workers(started)
        libc.usleep(_TICK_MICROSECONDS)
        staff(POOL.cores - atomic_load(POOL.helpers))
        if _some_queue_starves():
            wake_workers(min(atomic_load(POOL.awake) + 1, POOL.cores + SPARE_WORKERS))
        quiet_ticks = quiet_ticks + 1 if bell == atomic_load(POOL.bell) else 0
        bell = atomic_load(POOL.bell)
        if quiet_ticks >= _TICKS_TO_DOZE:
            _doze_if_idle()


@native
def _some_queue_starves() -> bool:
    """Kernels that hold every core may be waiting for the very queue that they hold up."""
    starves = False
    for number in range(atomic_load(POOL.queue_count)):
        queue = queue_number(number)
        completed = atomic_load(queue.completed)
        stalled = is_ready(queue) and completed == queue.stalled_at
        queue.stalled_ticks = queue.stalled_ticks + 1 if stalled else 0
        queue.stalled_at = completed
        starves |= queue.stalled_ticks >= _TICKS_TO_STARVE
    return starves


@native
def _doze_if_idle() -> None:
    atomic_exchange(POOL.monitor_dozes, 1)
    for number in range(atomic_load(POOL.queue_count)):
        if not is_empty(queue_number(number)):
            atomic_store(POOL.monitor_dozes, 0)
    sleep_while(address(POOL.monitor_dozes), 1)
