"""A kernel in a context: its limits, its programs, and launching it."""

from __future__ import annotations

from _thread import allocate_lock
from functools import cached_property
from typing import TYPE_CHECKING

from runtime.backends.attributes import LIMITS, Attribute
from runtime.backends.commands import MAX_PAYLOAD, Dim3, Launch, with_payload
from runtime.backends.contract import VARIANTS
from runtime.core import occupancy
from runtime.core.encoding import ALIASES, UNTRANSLATED, bucket_of, encode, variant_of
from runtime.core.function_facts import Facts, FunctionAttribute
from runtime.core.handles import Handled
from runtime.core.records import FunctionRecord, ParameterRecord, Tag
from runtime.kernel_record import CompiledKernel, KernelRecord
from runtime.messages import say_once
from runtime.native import Array, address, live
from runtime.status import CudaError, Status, require

if TYPE_CHECKING:
    from runtime.core.modules import Module

_COMMON_SHAPE = Launch(grid=Dim3(1, 1, 1), block=Dim3(256, 1, 1))
_REGISTERS = 32
"""Programs divide by it. With this many, registers never limit occupancy, as is the case here."""
_alias_lock = allocate_lock()


class Function(Handled):
    def __init__(self, module: Module, kernel: KernelRecord) -> None:
        parameter_bytes = max((sum(parameter) for parameter in kernel.parameters), default=0)
        require(parameter_bytes <= MAX_PAYLOAD)
        super().__init__()
        self.module = module
        self.context = module.context
        self.kernel = kernel
        self.kept_shape, self.kept_parameters = Launch(block=(1, 1, 1)), b""
        """For `cuLaunch`."""
        self._facts = Facts()
        self._compiled: CompiledKernel | None = None
        self._parameters = (ParameterRecord * len(kernel.parameters))(
            *(ParameterRecord(*parameter) for parameter in kernel.parameters)
        )
        most = self.context.device.attributes[Attribute.MAX_THREADS_PER_BLOCK]
        record = self.record = FunctionRecord.at(self.handle)
        record.context = self.context.handle
        record.parameters, record.parameter_count = address(self._parameters), len(self._parameters)
        record.parameter_bytes = parameter_bytes
        record.max_threads = min(kernel.max_threads or most, most)
        record.required_block = Dim3(*kernel.required_block or ())
        record.tag = Tag.FUNCTION

    @cached_property
    def title(self) -> str:
        """Its name for people."""
        return self.module.demangle(self.kernel.name)

    def describe(self, line: int = 0) -> str:
        place = line and self.module.code.source_place(line)
        return f"{self.title} at {place}" if place else self.title

    @property
    def compiled(self) -> CompiledKernel:
        """Any of its variants: they need the same memory."""
        return self._compiled or self.translate()

    @property
    def attributes(self) -> Array[int]:
        """By `FunctionAttribute`."""
        if not self._compiled:
            self.translate()
        return self._facts.attributes

    @property
    def programs(self) -> list[int]:
        return [
            program for variant in range(VARIANTS) if (program := self.record.programs[variant])
        ]

    def limit_dynamic_shared(self, size: int) -> None:
        most = self.context.device.attributes[Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]
        needed = size + self.compiled.shared_bytes
        if most < needed <= LIMITS[Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]:
            say_once(
                f"kernel {self.title} asks for {needed} bytes of shared memory, "
                f"and this GPU has {most} for each block\n  help: use --backend cpu"
            )
        require(size >= 0 and needed <= most)
        self.attributes[FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES] = size

    def encode(self, shape: Launch, arguments: int, extra: int = 0) -> Launch:
        """The whole command for a launch of that shape. Translates the kernel if need be."""
        launch = with_payload(shape, bytes(self.record.parameter_bytes))
        while (status := encode(self.record, launch, arguments, extra)) == UNTRANSLATED:
            self.translate(launch)
        if status:
            raise CudaError(status)
        if launch.cooperative:
            grid, most = launch.grid, occupancy.resident_grid(self, launch)
            require(grid.x * grid.y * grid.z <= most, Status.COOPERATIVE_LAUNCH_TOO_LARGE)
        return launch

    def translate(self, shape: Launch = _COMMON_SHAPE) -> CompiledKernel:
        context, record = self.context, self.record
        variant = variant_of(context.record, shape)
        compiled = self.module.code.kernel(
            self.kernel.name, context.device.description.target, variant
        )
        with context.lock:
            if not self._compiled:
                self._note_facts(compiled)
                self._compiled = compiled._replace(binary=b"")
            if not record.programs[variant]:
                variables = [self.module.variables[name].start for name in compiled.variables]
                context.session.prepare(compiled)
                program = context.backend.load(compiled, variables, self.describe)
                record.programs[variant] = program
        return compiled

    def _note_facts(self, compiled: CompiledKernel) -> None:
        device, static = self.context.device, compiled.shared_bytes
        usual = device.attributes[Attribute.MAX_SHARED_MEMORY_PER_BLOCK]
        values = {
            FunctionAttribute.MAX_THREADS_PER_BLOCK: self.record.max_threads,
            FunctionAttribute.SHARED_SIZE_BYTES: static,
            FunctionAttribute.CONST_SIZE_BYTES: self.module.constant_bytes,
            FunctionAttribute.LOCAL_SIZE_BYTES: compiled.local_bytes,
            FunctionAttribute.NUM_REGS: _REGISTERS,
            # CUB picks its host policy by this, so it must be what the kernels were built for.
            FunctionAttribute.PTX_VERSION: self.module.code.record.target,
            FunctionAttribute.BINARY_VERSION: device.capability,
            FunctionAttribute.MAX_DYNAMIC_SHARED_SIZE_BYTES: max(usual - static, 0),
            FunctionAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT: -1,
        }
        for attribute, value in values.items():
            self._facts.attributes[attribute] = value
        most = device.attributes[Attribute.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]
        self._facts.most_dynamic_shared = most - static
        self.record.facts = address(self._facts)

    def publish(self, alias: int) -> None:
        """Let native code find it by that name too."""
        with _alias_lock:
            if not self.record.alias:
                buckets, bucket = live(ALIASES).buckets, bucket_of(alias)
                self.record.alias, self.record.next = alias, buckets[bucket]
                buckets[bucket] = self.handle

    def destroy(self) -> None:
        self.unpublish()
        for program in self.programs:
            self.context.backend.unload(program)
        super().destroy()

    def unpublish(self) -> None:
        with _alias_lock:
            if not self.record.alias:
                return
            buckets, bucket = live(ALIASES).buckets, bucket_of(self.record.alias)
            self.record.alias = 0
            if buckets[bucket] == self.handle:
                buckets[bucket] = self.record.next
                return
            earlier = FunctionRecord.at(buckets[bucket])
            while earlier.next != self.handle:
                earlier = FunctionRecord.at(earlier.next)
            earlier.next = self.record.next
