"""Intel's GPUs: the shared lowering, written out as SPIR-V for Level Zero.

LLVM has no part in it. Its SPIR-V back end makes plain accesses of atomic loads and stores, and
fences that order no memory.
"""

from runtime.backends.gpu.abi import RAGGED, SPIRV_GRAIN, SPIRV_INLINE_BYTES, WIDE
from runtime.kernel_record import CompiledKernel
from translator.ir import F64, I64, FloatMode, Function, Instruction, Kernel
from translator.passes import run_pass
from translator.passes.expand import APPROXIMATIONS
from translator.passes.optimise import tidy
from translator.passes.remove_dead_code import remove_dead_code
from translator.targets.gpu.dialect import Hardware
from translator.targets.gpu.lowering import LoweredKernel
from translator.targets.layout import align
from translator.targets.spirv import addresses, lock_step, lower_memory
from translator.targets.spirv.assembler import assemble
from translator.targets.spirv.emit import Interface, emit_module
from translator.targets.spirv.halves import keep_subnormal_halves
from translator.targets.spirv.remove_recursion import remove_recursion
from translator.targets.target import Target


class IntelGpu(Hardware):
    barriers_need_all = True
    shuffles_in_functions = False  # Intel's CPU runtime takes all memory to compile them.

    def is_native(self, instruction: Instruction) -> bool:
        """OpenCL's approximations promise less than PTX's, so the built-ins serve for all."""
        mode = instruction.attr
        plain = not isinstance(mode, FloatMode) or mode == FloatMode()
        return plain and instruction.op not in APPROXIMATIONS


class SpirvKernel(LoweredKernel):
    def __init__(self, kernel: Kernel, variant: int) -> None:
        entry = kernel.entry
        remove_recursion(entry)
        super().__init__(IntelGpu(), kernel, variant)
        self.frame = lower_memory.place_locals(entry)
        self.argument_bytes = align(self.argument_bytes, SPIRV_GRAIN)
        by_address = self.argument_bytes > SPIRV_INLINE_BYTES
        for function in entry.reachable():
            if by_address:
                run_pass(lower_memory.read_arguments_from_memory, function)
            run_pass(addresses.rebase_walking_addresses, function)
            tidy(function)
            run_pass(addresses.index_shared_by_column, function)  # Folding would undo it.
            run_pass(remove_dead_code, function)
            if self.whole_warps:
                run_pass(lock_step.pin_dispatchers, function)
        if by_address:
            self.argument_bytes = I64.size

    def adapt(self, entry: Function, variant: int) -> None:
        lower_memory.resolve_generic_addresses(entry)
        for function in entry.reachable():
            run_pass(lower_memory.expand_wrapping_atomics, function)
            if self.flushes:
                run_pass(keep_subnormal_halves, function)
        self.whole_warps = bool(variant & WIDE) or lock_step.needs_whole_warps(entry)
        self.in_one_row = bool(variant & RAGGED) and lock_step.needs_lane_order(entry)

    def _lines(self) -> list[str]:
        return emit_module(
            self.kernel.entry, Interface(self.argument_bytes, *self.frame, self.whole_warps)
        )

    def assembly(self) -> str:
        return "\n".join(self._lines())

    def optimised(self) -> str:
        return f"; This target does not go through LLVM. Here is its SPIR-V.\n{self.assembly()}"

    def compile(self) -> CompiledKernel:
        instructions = (each for f in self.kernel.entry.reachable() for each in f.instructions())
        doubles = any(value.type is F64 for each in instructions for value in (each, *each.args))
        return self.record(assemble(self._lines()))._replace(
            whole_warps=self.whole_warps, in_one_row=self.in_one_row, doubles=doubles
        )


TARGETS = {"spirv": Target(SpirvKernel, ".spv", (0, RAGGED))}
