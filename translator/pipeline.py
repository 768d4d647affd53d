"""A kernel's whole way from PTX to a device's binary, and a look at each stage of it."""

from weakref import WeakKeyDictionary

from runtime.kernel_record import CompiledKernel
from translator.ir.printing import print_function
from translator.lower import lower_kernel, sketch_kernel
from translator.ptx import PtxModule
from translator.targets import amdgpu, cpu, nvptx, spirv
from translator.targets.target import Target

TARGETS: dict[str, Target] = {**cpu.TARGETS, **amdgpu.TARGETS, **nvptx.TARGETS, **spirv.TARGETS}


_reusable: WeakKeyDictionary[PtxModule, dict[tuple[str, str, int], CompiledKernel]]
_reusable = WeakKeyDictionary()
"""Binaries that serve variants which have not been asked for yet."""


def compile_kernel(module: PtxModule, name: str, target: str, variant: int) -> CompiledKernel:
    spare = _reusable.setdefault(module, {})
    if compiled := spare.pop((name, target, variant), None):
        return compiled
    translation = TARGETS[target].translate(lower_kernel(module, name), variant)
    compiled = translation.compile()
    spare.update(
        {(name, target, other): compiled for other in translation.alike if other != variant}
    )
    return compiled


def check_kernel(module: PtxModule, name: str, target: str) -> None:
    """Raise the `TranslationError` that `compile_kernel` would, at a fraction of its cost."""
    TARGETS[target].check(sketch_kernel(module, name))


def show_kernel(
    module: PtxModule, name: str, target: str, stage: str, variant: int | None = None
) -> str:
    """`stage` is "ir", "llvm" or "asm"."""
    kernel, chosen = lower_kernel(module, name), TARGETS[target]
    translation = chosen.translate(kernel, chosen.variants[0] if variant is None else variant)
    if stage == "ir":
        return "\n".join(map(print_function, kernel.entry.reachable()))
    return translation.optimised() if stage == "llvm" else translation.assembly()
