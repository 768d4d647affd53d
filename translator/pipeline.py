"""A kernel's whole way from PTX to a device's binary, and a look at each stage of it."""

from runtime.backends.cpu.grid import ROWS
from runtime.kernel_record import CompiledKernel
from translator.ir.printing import print_function
from translator.lower import lower_kernel
from translator.ptx import PtxModule
from translator.targets.cpu import CpuKernel

TARGETS = {"cpu": CpuKernel}


def compile_kernel(module: PtxModule, name: str, target: str, variant: int) -> CompiledKernel:
    return TARGETS[target](lower_kernel(module, name), variant).compile()


def check_kernel(module: PtxModule, name: str, target: str) -> None:
    """Raise the `TranslationError` that `compile_kernel` would, at a fraction of its cost."""
    TARGETS[target].check(lower_kernel(module, name))


def show_kernel(module: PtxModule, name: str, target: str, stage: str, variant: int = ROWS) -> str:
    """`stage` is "ir", "llvm" or "asm"."""
    kernel = lower_kernel(module, name)
    translated = TARGETS[target](kernel, variant)
    if stage == "ir":
        return "\n".join(map(print_function, kernel.entry.reachable()))
    return translated.optimised_llvm() if stage == "llvm" else translated.assembly()
