"""The lowering that all GPUs share. Each kind that LLVM compiles for adds a `Dialect`."""

from typing import TYPE_CHECKING

from runtime.kernel_record import CompiledKernel
from translator.ir import Kernel
from translator.targets.gpu.dialect import Dialect
from translator.targets.gpu.emit import emit_module
from translator.targets.gpu.lowering import LoweredKernel
from translator.targets.target import ThroughLlvm

if TYPE_CHECKING:
    from translator.targets.machine import Machine


class GpuKernel(LoweredKernel, ThroughLlvm):
    def __init__(self, dialect: Dialect, kernel: Kernel, variant: int) -> None:
        super().__init__(dialect, kernel, variant)
        self.dialect = dialect

    def llvm(self) -> str:
        entry, record = self.kernel.entry, self.kernel.record
        return emit_module(self.dialect, entry, record, self.argument_bytes, self.flushes)

    def machine(self) -> "Machine":
        return self.dialect.machine()

    def compile(self) -> CompiledKernel:
        return self.record(self.dialect.binary(self.llvm()))
