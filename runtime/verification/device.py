"""A GPU whose launches are repeated on the CPU, from the same memory."""

import ctypes
from _thread import RLock
from contextlib import suppress
from typing import Any

from runtime.backends import contract
from runtime.backends.commands import Command, Kind, Launch, with_payload
from runtime.backends.contract import Memory, Operations
from runtime.backends.cpu import device as cpu
from runtime.backends.cpu import queues
from runtime.backends.cpu.state import Queue
from runtime.core import memory
from runtime.core.functions import Function
from runtime.core.ordering import finish_context
from runtime.interpreter import callback
from runtime.kernel_record import Service
from runtime.messages import say, say_once
from runtime.native import address, sizeof
from runtime.status import CudaError, Status
from runtime.translation import TranslationFailure
from runtime.verification.comparison import Tolerance, first_difference
from runtime.verification.snapshots import content_of, reachable_from

_SUBMIT = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int64, ctypes.c_int64)
_lock = RLock()
"""Holds back all other work while a launch is compared, since its memory goes back in time."""


class VerifiedDevice:
    """Everything but allocating and submitting is the GPU's own."""

    packs_allocations = False
    _cpu: cpu.Device | None = None

    def __init__(self, gpu: contract.Device) -> None:
        self._gpu = gpu
        self._submit_to_gpu = _SUBMIT(gpu.operations.submit)
        self.operations = Operations.from_buffer_copy(gpu.operations)
        self.operations.submit = callback(self._submit)
        self._settled: set[Function] = set()
        """The kernels that have been reported, and are not compared again."""
        self._launches = 0
        self._reference = VerifiedDevice._cpu = VerifiedDevice._cpu or cpu.Device(0)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._gpu, name)

    def allocate(self, size: int, kind: Memory, align: int) -> int:
        """Both sides see all memory at one address, so pointers in buffers stay valid."""
        if kind is Memory.DEVICE:
            return self._gpu.allocate_visible(size, align)
        return self._gpu.allocate(size, Memory.PINNED, align)

    def _submit(self, queue: int, command: int, _: int) -> int:
        with _lock:
            try:
                if Command.at(command).kind == Kind.LAUNCH:
                    return self._launch(queue, Launch.at(command))
                return int(self._submit_to_gpu(queue, command))
            except (CudaError, MemoryError):
                say_once("verify: there is no memory for copies of a kernel's buffers")
                return Status.OUT_OF_MEMORY

    def _launch(self, queue: int, launch: Launch) -> int:
        self._launches += 1
        function = next(each for each in Function.all() if launch.program in each.programs)
        if {Service.MALLOC, Service.FREE} & set(function.compiled.services):
            self._report(function, "is not compared: it uses the device's heap")
        if function in self._settled:
            return int(self._submit_to_gpu(queue, address(launch)))
        context = function.context
        parameters = ctypes.string_at(
            address(launch) + sizeof(Launch), launch.head.size - sizeof(Launch)
        )
        for other in list(context.device.contexts):
            finish_context(other.record, True)
        variables = [function.module.variables[name] for name in function.compiled.variables]
        before = reachable_from(parameters, variables)
        status = int(self._submit_to_gpu(queue, address(launch)))
        finish_context(context.record, True)
        if not status and not context.session.report.fault:
            self._compare(function, with_payload(launch, parameters), before)
        return status

    def _compare(
        self, function: Function, launch: Launch, before: dict[memory.Allocation, bytes]
    ) -> None:
        on_gpu = {buffer: _exchange(buffer, content) for buffer, content in before.items()}
        try:
            failure = self._run_on_cpu(function, launch, list(before))
        finally:
            on_cpu = {buffer: _exchange(buffer, content) for buffer, content in on_gpu.items()}
        if failure:
            self._report(function, f"is not compared: {failure}")
        elif on_gpu != on_cpu:
            self._judge(function, launch, on_gpu, on_cpu)

    def _judge(
        self,
        function: Function,
        launch: Launch,
        on_gpu: dict[memory.Allocation, bytes],
        on_cpu: dict[memory.Allocation, bytes],
    ) -> None:
        code = ""
        with suppress(TranslationFailure):
            code = function.module.code.show(function.kernel.name, "cpu", "ir")
        for buffer in on_gpu:
            if found := first_difference(on_gpu[buffer], on_cpu[buffer], Tolerance.of(code)):
                note = "\n  note: it has atomic operations, whose order may differ"
                self._report(
                    function,
                    f"differs between the GPU and the CPU, in launch {self._launches}\n"
                    f"  buffer: {_name_buffer(function, launch, buffer)}\n"
                    f"  offset {found.offset}: GPU {found.gpu}, CPU {found.cpu}"
                    + (note if "atomic" in code else ""),
                )
                return

    def _run_on_cpu(
        self, function: Function, launch: Launch, buffers: list[memory.Allocation]
    ) -> str:
        """Gives why it could not be done, or nothing."""
        reference, module = self._reference, function.module
        try:
            kernel = module.code.kernel(function.kernel.name, "cpu", queues.variant(launch))
        except TranslationFailure:
            return "it cannot be translated for the CPU"
        variables = [module.variables[name].start for name in kernel.variables]
        launch.program = reference.load(kernel, variables, function.describe)
        session = reference.open_session()
        session.muted = True
        for buffer in buffers:
            reference.register(buffer.start, buffer.size, writable=True)
        queue = Queue.at(session.create_queue())
        queues.submit(queue, launch.head)
        queues.finish(queue, True)
        failure = f"on the CPU, {session.explain(queue.grid)}" if session.report.fault else ""
        for buffer in buffers:
            reference.unregister(buffer.start)
        session.close()
        reference.unload(launch.program)
        return failure

    def _report(self, function: Function, finding: str) -> None:
        if function not in self._settled:
            self._settled.add(function)
            say(f"verify: kernel {function.title} {finding}")


def _exchange(buffer: memory.Allocation, content: bytes) -> bytes:
    """Give a buffer that content. One that has it already is not touched: it may be read-only."""
    old = content_of(buffer)
    if old == content:
        return content
    ctypes.memmove(buffer.start, content, buffer.size)
    return old


def _name_buffer(function: Function, launch: Launch, buffer: memory.Allocation) -> str:
    place = f"{buffer.size} bytes at {buffer.start:#x}"
    for index, (offset, size) in enumerate(function.kernel.parameters):
        value = ctypes.string_at(address(launch) + sizeof(Launch) + offset, size)
        if size == 8 and memory.containing(int.from_bytes(value, "little")) is buffer:
            return f"{place}, parameter {index}"
    names = [name for name, variable in function.module.variables.items() if variable is buffer]
    return ", ".join([place, *(f"variable {function.module.demangle(name)}" for name in names)])
