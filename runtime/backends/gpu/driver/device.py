"""A device and its sessions, over the vendor's library."""

import ctypes
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import cast

from runtime import libc
from runtime.backends import contract
from runtime.backends.attributes import Attribute
from runtime.backends.contract import Description, Memory, Operations
from runtime.backends.gpu import device, launches, session
from runtime.backends.gpu.abi import ENTRY
from runtime.backends.gpu.driver import queues, table, transfers
from runtime.backends.gpu.driver.library import Library
from runtime.backends.gpu.driver.state import DRIVER, Marker, Queue
from runtime.backends.gpu.driver.table import Call
from runtime.backends.gpu.driver.virtual import VirtualMemory
from runtime.backends.gpu.launches import GRID_BYTES, Program, Workspace
from runtime.concurrency import Pair
from runtime.kernel_record import CompiledKernel
from runtime.messages import say_once
from runtime.native import address, live, offset, sizeof, u64
from runtime.status import CudaError, Status, unsupported

NATIVE = (launches, queues, transfers)

_ALIGNMENT = 512
_STACK_FACTOR = 4
"""A program sizes its stack for the frames of NVIDIA's compiler, and ours may be larger."""
_ALLOCATORS = {
    Memory.DEVICE: (Call.ALLOCATE, 0, Call.FREE),
    Memory.PINNED: (Call.ALLOCATE_PINNED, table.PORTABLE_AND_MAPPED, Call.FREE_PINNED),
    Memory.MANAGED: (Call.ALLOCATE_MANAGED, table.ATTACH_GLOBAL, Call.FREE),
}
"""For each kind of memory: how it is allocated, with which flags, and how it is freed."""


class Device(device.Device):
    def __init__(self, library: Library, devices: Mapping[int, Description], index: int) -> None:
        """`devices` are all of the back end's, by the vendor's ordinals."""
        ordinals = list(devices)
        super().__init__(devices[ordinals[index]])
        self._library = library
        self._ordinal = ordinals[index]
        self._guests = [each for each in ordinals if index in devices[each].peers]
        self.selector = library.selector(self._ordinal)
        self._allocations: dict[int, tuple[Call, int]] = {}
        """How each is freed, and where the driver's own allocation starts."""
        self._unwanted: list[tuple[Call, int]] = []
        """Freed while work was running, for all of which the driver's free would have waited."""
        self.sessions: list[Session] = []
        self._markers: dict[int, Marker] = {}
        self._spare_markers: dict[bool, list[Marker]] = {False: [], True: []}
        self.closed_queues: list[Queue] = []
        """Markers may still point at them."""
        functions = queues.submit, queues.finish, queues.reach, queues.variant
        self.operations = Operations(*map(address, functions))
        _connect(library)

    @property
    def driver(self) -> Library:
        """The library, with this device selected for the calling thread."""
        self._library.attempt(Call.SELECT, self.selector)
        return self._library

    def open_session(self) -> "Session":
        return Session(self)

    def explain(self, error: int) -> str:
        return f"{self._library.table.vendor} reports {self._library.name_error(error)}"

    def free_bytes(self) -> int:
        self._free_if_idle()
        return self.driver.get(Call.GET_FREE_MEMORY, Pair())

    def allocate(self, size: int, kind: Memory, align: int) -> int:
        return self._allocate(size, align, *_ALLOCATORS[kind])

    def allocate_visible(self, size: int, align: int) -> int:
        flags = self._library.table.cached_pinned
        return self._allocate(size, align, Call.ALLOCATE_PINNED, flags, Call.FREE_PINNED)

    def _allocate(self, size: int, align: int, allocate: Call, flags: int, free: Call) -> int:
        align = max(align, _ALIGNMENT)
        if size + align >= 1 << 63:
            raise CudaError(Status.OUT_OF_MEMORY)
        whole = self._take(allocate, size, flags)
        if whole % align:
            self._unwanted.append((free, whole))
            whole = self._take(allocate, size + align, flags)
        start = libc.round_up(whole, align)
        self._allocations[start] = free, whole
        return start

    def free(self, address: int) -> None:
        self._unwanted.append(self._allocations.pop(address))
        self._free_if_idle()

    def _take(self, allocate: Call, size: int, flags: int) -> int:
        self._free_if_idle()
        try:
            return self.driver.get(allocate, size, flags)
        except CudaError:
            if not self._unwanted:
                raise
        self._free_unwanted()
        return self.driver.get(allocate, size, flags)

    def _free_if_idle(self) -> None:
        if self._unwanted and all(each.is_idle() for each in list(self.sessions)):
            self._free_unwanted()

    def _free_unwanted(self) -> None:
        with suppress(IndexError):  # Another thread may take the last.
            while True:
                self.driver.attempt(*self._unwanted.pop())

    @cached_property
    def virtual(self) -> VirtualMemory:  # type: ignore[override]
        if not self.description.attributes[Attribute.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED]:
            raise unsupported("virtual memory management with this GPU's driver")
        return VirtualMemory(lambda: self.driver, self._ordinal, self._guests)

    def admit(self, peer: contract.Device) -> None:
        selector = cast(Device, peer).selector
        error = self.driver.attempt(Call.ENABLE_PEER_ACCESS, selector, 0)
        if error != table.PEER_ACCESS_ALREADY_ENABLED:
            self._library.check(Call.ENABLE_PEER_ACCESS, error)

    def share(self, start: int, size: int) -> bytes:
        _, whole = self._allocations[start]
        handle = ctypes.create_string_buffer(table.SHARED_HANDLE_BYTES)
        self.driver.call(Call.SHARE, address(handle), whole)
        return handle.raw + struct.pack("q", start - whole)

    def open_shared(self, handle: bytes) -> int:
        *words, skipped = memoryview(handle).cast("q")
        # The handle is passed by value, so it goes on the stack, after six registers.
        whole = self.driver.get(Call.OPEN_SHARED, table.LAZY_PEER_ACCESS, 0, 0, 0, 0, *words)
        self._allocations[whole + skipped] = Call.CLOSE_SHARED, whole
        return whole + skipped

    def close_shared(self, address: int) -> None:
        self.driver.attempt(*self._allocations.pop(address))

    def register(self, address: int, size: int, writable: bool) -> int:
        self.driver.call(Call.REGISTER, address, size, table.PORTABLE_AND_MAPPED)
        return self.driver.get(Call.GET_DEVICE_POINTER, address, 0)

    def unregister(self, address: int) -> None:
        self.driver.attempt(Call.UNREGISTER, address)

    def read(self, start: int, size: int) -> bytes:
        found = Pair()
        if self.driver.attempt(Call.FIND_ALLOCATION, found, address(found) + 8, start):
            return b""
        data = ctypes.create_string_buffer(max(min(size, found.first + found.second - start), 0))
        return data.raw if self._copy(address(data), start, len(data)) else b""

    def write(self, start: int, data: bytes) -> None:
        source = ctypes.create_string_buffer(data)
        if not self._copy(start, address(source), len(data)):
            raise CudaError(Status.UNKNOWN)

    def load_binary(
        self, program: Program, kernel: CompiledKernel, name: Callable[[], str]
    ) -> None:
        most = self.description.attributes[Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]
        if error := self.driver.attempt(Call.LOAD_MODULE, program, kernel.binary):
            say_once(f"cannot load kernel {name()}: {self.explain(error)}")
            raise CudaError(min(error, Status.UNKNOWN))
        program.function = self.driver.get(Call.GET_FUNCTION, program.module, ENTRY.encode())
        self.driver.allow_shared_memory(program.function, most)

    def unload_binary(self, program: Program) -> None:
        self.driver.attempt(Call.UNLOAD_MODULE, program.module)

    def resident_blocks(self, program: int, threads: int, dynamic_shared: int) -> int:
        loaded = Program.at(program)
        return self.driver.resident_blocks(loaded, threads, loaded.shared_bytes + dynamic_shared)

    def create_marker(self, timed: bool) -> int:
        try:
            marker = self._spare_markers[timed].pop()
        except IndexError:
            event = self.driver.get(Call.CREATE_EVENT, 0 if timed else table.UNTIMED_EVENT)
            marker = Marker(event, timed)
        marker.queue = 0
        self._markers[address(marker)] = marker
        return address(marker)

    def destroy_marker(self, marker: int) -> None:
        spare = self._markers.pop(marker)
        self._spare_markers[spare.timed].append(spare)

    def nanoseconds_between(self, start: int, end: int) -> int:
        milliseconds = ctypes.c_float()
        events = Marker.at(start).event, Marker.at(end).event
        self.driver.call(Call.GET_ELAPSED_TIME, address(milliseconds), *events)
        return round(milliseconds.value * 1e6)

    def _copy(self, target: int, source: int, size: int) -> bool:
        """On the default stream, which waits for none of ours."""
        if self.driver.gone or transfers.copy_bytes(0, target, source, size):
            return False
        return not self.driver.attempt(Call.SYNCHRONIZE_STREAM, 0)


class Session(session.Session):
    _device: Device

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._queues: list[Queue] = []
        device.sessions.append(self)

    def create_queue(self) -> int:
        device = self._device
        stream = device.driver.get(Call.CREATE_STREAM, table.NON_BLOCKING_STREAM)
        workspace = device.allocate(sizeof(Workspace), Memory.DEVICE, 1)
        device.driver.call(Call.FILL_8, workspace + GRID_BYTES, 0, sizeof(u64), stream)
        self._queues.append(
            queue := Queue(stream, device.selector, address(self.outcome), workspace)
        )
        return address(queue)

    def is_idle(self) -> bool:
        return all(queues.finish(queue, False) for queue in self._queues)

    def resize_stack(self, size: int) -> None:
        # A driver that refuses keeps its old size, which is then near the most that it has.
        self._device.driver.attempt(Call.SET_LIMIT, table.STACK_LIMIT, size * _STACK_FACTOR)

    def close(self) -> None:
        driver = self._device.driver
        self._device.sessions.remove(self)
        for queue in self._queues:
            driver.attempt(Call.DESTROY_STREAM, queue.stream)
            queue.stream = 0
            self._device.free(queue.workspace)
            if queue.staging.start:
                driver.attempt(Call.FREE_PINNED, queue.staging.start)
                for half in range(2):
                    driver.attempt(Call.DESTROY_EVENT, queue.staging.drained[half])
        self._device.closed_queues += self._queues
        super().close()


def _connect(library: Library) -> None:
    """Hand the library to native code."""
    driver = live(DRIVER)
    for call, function in library.functions.items():
        driver.functions[call] = function.address()
    driver.unified_memory = library.table.unified_memory
    driver.copy_direction = library.table.copy_direction
    driver.most_threads_in_x = library.table.most_threads_in_x
    library.gone = ctypes.c_bool.from_buffer(driver, offset(type(driver), "gone"))
    launches.watch_exit(address(library.gone))
