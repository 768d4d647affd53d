"""The CPU as a back end."""

import ctypes
import os
from _thread import allocate_lock
from collections.abc import Sequence
from functools import cache

from runtime import libc
from runtime.backends import contract
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Backend, Memory, Operations, Unavailable
from runtime.backends.cpu import machine, queues, registered, session, workers
from runtime.backends.cpu.arena import Arena
from runtime.backends.cpu.grid import SCRATCH_BYTES
from runtime.backends.cpu.sharing import Sharing
from runtime.backends.cpu.state import HELPERS, POOL, SPARE_WORKERS, Marker, Program
from runtime.backends.cpu.virtual import VirtualMemory
from runtime.backends.cpu.watched_arena import WatchedArena
from runtime.interpreter import callback
from runtime.kernel_record import CompiledKernel
from runtime.native import address, live, sizeof
from runtime.status import Status, require


class Device(contract.Device):
    frees_at_once = True

    def __init__(self, index: int) -> None:
        self._arena, self._sharing, self._quota = _start()
        self.packs_allocations = not isinstance(self._arena, WatchedArena)
        self._quota_lock = allocate_lock()
        self._sizes: dict[int, int] = {}
        self._programs: dict[int, tuple[int, contract.Naming]] = {}
        """The size and the name of each, by the address of its image."""
        self._markers: dict[int, Marker] = {}
        self._spare_markers: list[Marker] = []
        functions = queues.submit, queues.finish, queues.reach, queues.variant
        self.operations = Operations(*map(address, functions))
        self.virtual = VirtualMemory(self._arena, self._charge)

    def open_session(self) -> session.Session:
        return session.Session(self._arena, lambda image, line: self._programs[image][1](line))

    def free_bytes(self) -> int:
        return min(self._arena.free_bytes, self._quota)

    def allocate(self, size: int, kind: Memory, align: int) -> int:
        charged = size if kind is Memory.DEVICE else 0
        self._charge(charged)
        try:
            start = self._arena.allocate(size, align)
        except Exception:
            self._charge(-charged)
            raise
        self._sizes[start] = charged
        return start

    def free(self, address: int) -> None:
        self._sharing.withdraw(address)
        self._charge(-self._sizes.pop(address))
        self._arena.free(address)

    def share(self, address: int, size: int) -> bytes:
        return self._sharing.share(address, size)

    def open_shared(self, handle: bytes) -> int:
        return self._sharing.open(handle)

    def close_shared(self, address: int) -> None:
        self._sharing.close(address)

    def register(self, address: int, size: int, writable: bool) -> int:
        registered.allow(address, size, writable)
        return address

    def unregister(self, address: int) -> None:
        registered.forbid(address)

    def load(self, kernel: CompiledKernel, variables: Sequence[int], name: contract.Naming) -> int:
        """The image is followed by its `Program` and the table of variables, all read-only."""
        program = libc.round_up(len(kernel.binary), 64)
        table = program + sizeof(Program)
        size = table + 8 * len(variables)
        image = libc.reserve(size)
        words = (ctypes.c_int64 * (2 + len(variables)))(image, image + table, *variables)
        ctypes.memmove(image, kernel.binary.ljust(program, b"\0") + bytes(words), size)
        if libc.mprotect(image, size, libc.PROT_READ | libc.PROT_EXEC) != 0:
            raise MemoryError
        self._programs[image] = size, name
        return image + program

    def unload(self, program: int) -> None:
        image = Program.at(program).image
        libc.munmap(image, self._programs.pop(image)[0])

    def create_marker(self, timed: bool) -> int:
        try:
            marker = self._spare_markers.pop()
        except IndexError:
            marker = Marker()
        marker.point, marker.timed = 0, timed
        self._markers[address(marker)] = marker
        return address(marker)

    def destroy_marker(self, marker: int) -> None:
        self._spare_markers.append(self._markers.pop(marker))

    def nanoseconds_between(self, start: int, end: int) -> int:
        return self._markers[end].nanoseconds - self._markers[start].nanoseconds

    def _charge(self, size: int) -> None:
        with self._quota_lock:
            require(size <= self._quota, Status.OUT_OF_MEMORY)
            self._quota -= size


@cache
def _start() -> tuple[Arena, Sharing, int]:
    """What the devices have in common, and how many bytes each may allocate."""
    descriptions = machine.describe()
    cores = descriptions[0].attributes[Attribute.MULTIPROCESSOR_COUNT]
    arena = _reserve_arena(executors=HELPERS + cores + SPARE_WORKERS)
    _start_workers(arena, cores)
    return arena, Sharing(arena), arena.free_bytes // len(descriptions)


def _reserve_arena(executors: int) -> Arena:
    try:
        kind = WatchedArena if os.environ.get("ZLUDA_CHECK_MEMORY") == "1" else Arena
        return kind(executors * SCRATCH_BYTES, machine.available_memory())
    except MemoryError:
        raise Unavailable(
            "cannot reserve addresses for the CPU's device memory\n"
            "  help: lift the limit with `ulimit -v unlimited`; the addresses take no memory"
        ) from None


def _start_workers(arena: Arena, cores: int) -> None:
    pool = live(POOL)
    pool.device.arena, pool.device.arena_bytes = arena.start, arena.size
    pool.device.executors = pool.cores = cores
    pool.device.shadow = arena.shadow if isinstance(arena, WatchedArena) else 0
    pool.scratch = arena.scratch
    pool.serve = callback(session.serve_kernel)
    pool.collect = callback(session.collect)
    own_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, machine.allowed_cores())  # New threads inherit it.
    started = workers.start_pool()
    os.sched_setaffinity(0, own_cores)
    if not started:
        raise Unavailable("cannot start the CPU's worker threads\n  help: raise `ulimit -u`")


BACKEND = Backend("cpu", machine.describe, Device, (queues, workers))
