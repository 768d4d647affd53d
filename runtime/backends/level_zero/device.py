"""A device and its sessions."""

import ctypes
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, cached_property
from typing import cast

from runtime import libc
from runtime.backends import contract
from runtime.backends.commands import Dim3
from runtime.backends.contract import Backend, Memory, Operations
from runtime.backends.gpu import device, launches, session
from runtime.backends.gpu.abi import Mailbox
from runtime.backends.gpu.launches import Program, Workspace
from runtime.backends.gpu.vendor import signals_blocked
from runtime.backends.level_zero import (
    api,
    callbacks,
    kernels,
    mailboxes,
    points,
    queues,
    state,
    system,
)
from runtime.backends.level_zero.api import Call, StructureType
from runtime.backends.level_zero.discovery import Gpu, find_gpus
from runtime.backends.level_zero.kernels import Kernel
from runtime.backends.level_zero.loader import name_result, open_loader
from runtime.backends.level_zero.mailboxes import KERNELS_PART, copy_now
from runtime.backends.level_zero.memory import Allocator, Registrations
from runtime.backends.level_zero.modules import Compiler
from runtime.backends.level_zero.points import Point
from runtime.backends.level_zero.state import DRIVER, Copier, Marker, Queue
from runtime.backends.level_zero.structures import CommandQueueDesc, ContextDesc
from runtime.backends.level_zero.virtual import VirtualMemory
from runtime.concurrency import Pair
from runtime.kernel_record import CompiledKernel
from runtime.native import address, live, load, offset, sizeof, u64
from runtime.status import CudaError, require, unsupported

_LEAST_SUB_GROUPS = 32
"""What a work-group of any kernel can hold, even if the compiler takes the large register file."""
_queues: list[Queue] = []
"""Of all devices. They last for good, since markers and threads point at them."""


class Device(device.Device):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu.describe())
        self.gpu = gpu
        self.spare_queues: list[Queue] = []
        self._loader, self._context = open_loader(), _open_context()
        self._allocator = Allocator(self._loader, self._context, gpu, self.description.memory_bytes)
        self._registrations = _open_registrations()
        self._compiler = Compiler(self._loader, self._context, gpu)
        self._copier = Copier(list=self._create_list(gpu.copy_engine))
        self._kernels: dict[int, Kernel] = {}
        self._markers: dict[int, Marker] = {}
        functions = queues.submit, queues.finish, queues.reach, kernels.variant
        self.operations = Operations(*map(address, functions))

    def open_session(self) -> session.Session:
        return Session(self) if self.gpu.has_host_atomics else MirroredSession(self)

    def take_queue(self) -> Queue:
        try:
            return self.spare_queues.pop()
        except IndexError:
            queue = Queue(list=self._create_list(self.gpu.compute_engine))
        queue.copier = address(self._copier)
        queue.workspace = self.allocate(sizeof(Workspace), Memory.DEVICE, 1)
        _queues.append(queue)
        return queue

    def explain(self, error: int) -> str:
        return f"Level Zero reports {name_result(error)}"

    def free_bytes(self) -> int:
        return self._allocator.free_bytes()

    def allocate(self, size: int, kind: Memory, align: int) -> int:
        return self._allocator.allocate(size, kind, align)

    def free(self, address: int) -> None:
        self._allocator.free(address)

    @cached_property
    def virtual(self) -> VirtualMemory:  # type: ignore[override]
        return VirtualMemory(self._loader, self._context, self.gpu.handle, self._allocator)

    def admit(self, peer: contract.Device) -> None:
        cast(Device, peer)._allocator.add_guest(self.gpu.handle)

    def register(self, address: int, size: int, writable: bool) -> int:
        if not self.gpu.driver.maps_host_memory:
            raise unsupported(f"registering host memory without {api.MAPPING_EXTENSION}")
        self._registrations.add(address, size)
        return address

    def unregister(self, address: int) -> None:
        self._registrations.remove(address)

    def read(self, start: int, size: int) -> bytes:
        found = Pair()
        where = address(found), address(found) + offset(Pair, "second")
        if self._loader.attempt(Call.MEM_GET_ADDRESS_RANGE, self._context, start, *where):
            return b""
        data = ctypes.create_string_buffer(min(size, found.first + found.second - start))
        return b"" if copy_now(self._copier, address(data), start, len(data)) else data.raw

    def write(self, start: int, data: bytes) -> None:
        source = ctypes.create_string_buffer(data)
        if result := copy_now(self._copier, start, address(source), len(data)):
            raise CudaError(state.status_of(result))

    def load_binary(
        self, program: Program, kernel: CompiledKernel, name: Callable[[], str]
    ) -> None:
        built = self._kernels[program.number] = self._compiler.load(kernel, name)
        program.function = address(built)

    def unload_binary(self, program: Program) -> None:
        self._compiler.unload(self._kernels.pop(program.number))

    def resident_blocks(self, program: int, threads: int, dynamic_shared: int) -> int:
        loaded = Program.at(program)
        blocks = kernels.count_resident(loaded, Dim3(threads, 1, 1), dynamic_shared)
        return max(blocks // loaded.processors, 1)

    def create_marker(self, timed: bool) -> int:
        marker = Marker(timed)
        self._markers[address(marker)] = marker
        return address(marker)

    def destroy_marker(self, marker: int) -> None:
        points.move_marker(self._markers.pop(marker), 0)

    def nanoseconds_between(self, start: int, end: int) -> int:
        require(Marker.at(start).point and Marker.at(end).point)
        first, last = Point.at(Marker.at(start).point), Point.at(Marker.at(end).point)
        facts = self.gpu.properties
        ticks = load(u64, last.ticks) - load(u64, first.ticks)
        # The counter may come round every hour. The host's clock tells how often it has.
        period = 1 << facts.timestamp_valid_bits
        expected = (last.submitted - first.submitted) * facts.timer_resolution // 10**9
        ticks += round((expected - ticks) / period) * period
        return ticks * 10**9 // facts.timer_resolution

    def _create_list(self, engine: int) -> int:
        wish = CommandQueueDesc(StructureType.COMMAND_QUEUE_DESC, ordinal=engine)
        wish.flags, wish.mode = api.COMMAND_QUEUE_FLAG_IN_ORDER, api.COMMAND_QUEUE_MODE_ASYNCHRONOUS
        with signals_blocked():
            return self._loader.get(
                Call.COMMAND_LIST_CREATE_IMMEDIATE, self._context, self.gpu.handle, wish
            )


class Session(session.Session):
    _device: Device

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._queues: list[Queue] = []
        self._kernels_mailbox = self.outcome.mailbox

    def create_queue(self) -> int:
        queue = self._device.take_queue()
        self._device.write(queue.workspace, bytes(Workspace()))
        queue.outcome, queue.mailbox = address(self.outcome), self._kernels_mailbox
        with self._lock:
            self._queues.append(queue)
        return address(queue)

    def is_idle(self) -> bool:
        return all(queues.finish(queue, False) for queue in self._queues)

    def close(self) -> None:
        self.is_idle()  # After this, no queue is busy and none looks at the mailbox.
        self._device.spare_queues += self._queues
        super().close()


class MirroredSession(Session):
    """Its kernels' mailbox is in device memory, and the host's is a copy."""

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._kernels_mailbox = device.allocate(sizeof(Mailbox), Memory.DEVICE, 1)
        device.write(self._kernels_mailbox, bytes(self._mailbox))

    def prepare(self, kernel: CompiledKernel) -> None:
        with self._lock:
            super().prepare(kernel)
            hosts_part = bytes(self._mailbox)[KERNELS_PART:]
            self._device.write(self._kernels_mailbox + KERNELS_PART, hosts_part)

    def close(self) -> None:
        super().close()
        self._device.free(self._kernels_mailbox)

    def _rewind(self, written: int) -> bool:
        with ExitStack() as held:
            for queue in self._queues:
                libc.pthread_mutex_lock(queue.lock)
                held.callback(libc.pthread_mutex_unlock, queue.lock)
            if any(queue.busy for queue in self._queues) or self._mailbox.written != written:
                return False
            self._device.write(self._kernels_mailbox + offset(Mailbox, "written"), bytes(4))
            mailboxes.read_mailbox(self._queues[0])
        return True


@cache
def _open_context() -> int:
    """Also hands the loader to native code."""
    loader, gpus, driver = open_loader(), find_gpus(), live(DRIVER)
    for call, function in loader.functions.items():
        driver.functions[call] = function.address()
    driver.narrow_threads = _LEAST_SUB_GROUPS * min(min(gpu.widths) for gpu in gpus)
    with signals_blocked():
        wish = ContextDesc(StructureType.CONTEXT_DESC)
        driver.context = loader.get(Call.CONTEXT_CREATE, gpus[0].driver.handle, wish)
    loader.gone = ctypes.c_bool.from_buffer(driver, offset(type(driver), "gone"))
    callbacks.await_servers_at_exit()
    launches.watch_exit(address(loader.gone))
    return driver.context


@cache
def _open_registrations() -> Registrations:
    """Those of all devices."""

    def drain() -> None:
        for queue in list(_queues):
            queues.finish(queue, True)

    return Registrations(open_loader(), _open_context(), drain)


BACKEND = Backend(
    "level-zero",
    describe=lambda: [gpu.describe() for gpu in find_gpus()],
    open=lambda index: Device(find_gpus()[index]),
    native=(callbacks, kernels, launches, mailboxes, points, queues, state),
    stamp=system.stamp,
)
