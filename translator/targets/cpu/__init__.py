"""The CPU target: a warp is a vector of lanes under a mask. See `docs/cpu.md`."""

from functools import partial
from typing import TYPE_CHECKING

from runtime.backends.cpu.grid import CHECKED, PADDED
from runtime.backends.cpu.warp import HEADER_BYTES, ImageHeader
from runtime.kernel_record import CompiledKernel
from translator.ir import Kernel
from translator.link import link_image
from translator.passes import run_pass
from translator.passes.leave_flushing import leave_flushing_to_processor
from translator.passes.optimise import optimise, tidy
from translator.targets.cpu import x86
from translator.targets.cpu.assume_strides import assume_strides
from translator.targets.cpu.choose_layout import WHOLE_ROWS, choose_layout
from translator.targets.cpu.control import FunctionEmitter
from translator.targets.cpu.keep_pace import keep_pace
from translator.targets.cpu.lower_memory import lower_memory
from translator.targets.cpu.plan import KernelPlan
from translator.targets.cpu.processor import host_processor
from translator.targets.cpu.products import use_own_products
from translator.targets.cpu.warp_loop import ENTRY
from translator.targets.layout import check_memory
from translator.targets.target import Target, ThroughLlvm
from translator.targets.writer import Module

if TYPE_CHECKING:
    from translator.targets.machine import Machine


class CpuKernel(ThroughLlvm):
    def __init__(self, kernel: Kernel, kind: int) -> None:
        self.processor = host_processor()
        self.flushes = not kernel.needs_subnormals
        if kind != CHECKED:
            use_own_products(kernel.entry, self.processor)
        for function in kernel.entry.reachable() if self.flushes else ():
            leave_flushing_to_processor(function)
        optimise(kernel.entry, partial(x86.is_native, self.processor))
        run_pass(keep_pace, kernel.entry)
        run_pass(assume_strides, kernel.entry)
        layout, self.alike = choose_layout(kernel.entry, kind, self.processor)
        self.memory = lower_memory(kernel.entry, layout)
        for function in kernel.entry.reachable():
            tidy(function)
        self.plan = KernelPlan(kernel.entry, layout, self.processor)

    def llvm(self) -> str:
        module = Module()
        for function in self.plan.functions:
            FunctionEmitter(self.plan, function, module).emit()
        return str(module)

    def assembly(self) -> str:
        import capstone

        image = link_image(self.machine().compile(self.llvm()))
        decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        lines = decoder.disasm_lite(image.data[: image.code_bytes], 0)
        return "".join(f"{at:6x}  {name} {operands}\n" for at, _, name, operands in lines)

    def machine(self) -> "Machine":
        from translator.targets.machine import x86_machine

        # The next level gains nothing on code that is in vectors already, and is quadratic.
        return x86_machine(self.processor.name, self.processor.features, level=1)

    def compile(self) -> CompiledKernel:
        image = link_image(self.machine().compile(self.llvm()))
        header = ImageHeader(
            entry=HEADER_BYTES + image.symbols[ENTRY],
            local_bytes=self.memory.local_bytes,
            shared_bytes=self.memory.shared_bytes,
            suspends=self.plan.suspends,
            waits=self.plan.waits,
            padded=self.plan.layout.kind == PADDED,
            width=self.plan.layout.width,
            abreast=self.plan.layout.abreast,
            transposed=self.plan.layout.transposed,
            flushes=self.flushes,
        )
        return CompiledKernel(
            binary=bytes(header).ljust(HEADER_BYTES, b"\0") + image.data,
            variables=self.memory.variables,
            shared_bytes=self.memory.shared_bytes,
            local_bytes=self.memory.frame_bytes,
        )


def _check(kernel: Kernel) -> None:
    host_processor()
    check_memory(kernel.entry)


_KINDS = list(dict.fromkeys([*WHOLE_ROWS, *range(CHECKED)]))
TARGETS = {"cpu": Target(CpuKernel, ".cpu.bin", _KINDS, _check, len(WHOLE_ROWS))}
