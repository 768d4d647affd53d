"""One context's work on the CPU: its queues, its kernels' output, their heap and their faults."""

from _thread import RLock
from collections.abc import Callable
from functools import partial

from runtime import libc
from runtime.backends import contract, faults
from runtime.backends.contract import Report
from runtime.backends.cpu.arena import Arena
from runtime.backends.cpu.explaining import explain
from runtime.backends.cpu.grid import Grid, ServiceCall
from runtime.backends.cpu.heap import Heap
from runtime.backends.cpu.state import MAX_QUEUES, NEVER, POOL, RING_MEMORY, WORKSPACE_BYTES, Queue
from runtime.backends.printf import format_text, read_text, write_output
from runtime.kernel_record import Service
from runtime.messages import say, write_error
from runtime.native import address, live, sizeof
from runtime.status import CudaError, Status, require

_HELD_OUTPUT = 1 << 20
"""As on CUDA, a kernel's output waits for the host to synchronise; here, only up to this size."""

_sessions: dict[int, "Session"] = {}
"""By the address of their reports."""
queue_lock = RLock()
_spare_queues: list[Queue] = []
"""Workers and markers may look at a queue at any time, so none is ever unmapped."""


class Session(contract.Session):
    def __init__(self, arena: Arena, kernel_name: Callable[[int, int], str]) -> None:
        self.report = Report()
        self.muted = False
        """Its kernels print nothing."""
        self._arena = arena
        self._kernel_name = kernel_name
        self._lock = RLock()
        self._queues: list[Queue] = []
        self._output = bytearray()
        self._explained = False
        self._heap = Heap(arena)
        _sessions[address(self.report)] = self

    def create_queue(self) -> int:
        with queue_lock:
            queue = _spare_queues.pop() if _spare_queues else _new_queue(self._arena)
        queue.report = address(self.report)
        queue.grid.fault = 0
        self._queues.append(queue)
        return address(queue)

    def collect(self) -> None:
        with self._lock:
            write_output(bytes(self._output))
            self._output.clear()
            # Not sooner: another thread would see nothing to wait for, and might end the process.
            self.report.pending = 0
            failed = next((queue.grid for queue in self._queues if queue.grid.fault), None)
            if failed and not self._explained:
                self._explained = True
                say(self.explain(failed))

    def resize_heap(self, size: int) -> None:
        self._heap.resize(size)

    def close(self) -> None:
        del _sessions[address(self.report)]
        _spare_queues.extend(self._queues)
        self._heap.close()

    def serve(self, service: int, request: ServiceCall) -> int:
        operands = request.operands
        if service == Service.PRINTF:
            return self._print(operands[0], operands[1])
        if service == Service.MALLOC:
            return self._heap.allocate(operands[0])
        if service == Service.FREE:
            self._heap.free(operands[0])
        elif not self.muted:
            write_error(faults.failed_assertion(request, read_text))
        return 0

    def _print(self, template: int, arguments: int) -> int:
        if not template:
            return -1
        text, count = format_text(read_text(template), arguments)
        with self._lock:
            self._output += b"" if self.muted else text
            self.report.pending = 1
            if len(self._output) > _HELD_OUTPUT:
                self.collect()
        return count

    def explain(self, grid: Grid) -> str:
        return explain(grid, self._arena, partial(self._kernel_name, grid.image))


def serve_kernel(queue: int, service: int, request: int) -> int:
    try:
        return _sessions[Queue.at(queue).report].serve(service, ServiceCall.at(request))
    except (CudaError, MemoryError):
        return 0


def collect(report: int, *_: int) -> int:
    _sessions[report].collect()
    return 0


def _new_queue(arena: Arena) -> Queue:
    pool = live(POOL)
    require(pool.queue_count < MAX_QUEUES, Status.OUT_OF_MEMORY)
    header = libc.round_up(sizeof(Queue), 64)
    queue = Queue.at(libc.reserve(header + RING_MEMORY))
    queue.number = pool.queue_count
    queue.ring = address(queue) + header
    queue.workspace = arena.allocate(WORKSPACE_BYTES)
    queue.wake_at = NEVER
    pool.queues[queue.number] = address(queue)
    pool.queue_count += 1
    return queue
