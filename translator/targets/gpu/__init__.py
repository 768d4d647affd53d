"""The lowering that all GPUs share. Each kind adds a `Dialect`."""

from typing import TYPE_CHECKING

from runtime.backends.gpu.abi import IN_PARTS, Preamble
from runtime.kernel_record import CompiledKernel
from runtime.native import sizeof
from translator.analysis.waiting import may_wait_for_lanes
from translator.ir import Kernel
from translator.passes import run_pass
from translator.passes.close_loops import close_loops
from translator.passes.inline_calls import inline_calls
from translator.passes.leave_flushing import leave_flushing_to_processor
from translator.passes.make_reducible import make_reducible
from translator.passes.optimise import optimise, tidy
from translator.passes.promote_variables import promote_variables
from translator.targets.gpu import independent_lanes
from translator.targets.gpu.dialect import Dialect
from translator.targets.gpu.emit import emit_module
from translator.targets.gpu.lower_launch import lower_launch
from translator.targets.gpu.lower_services import count_at_barriers, lower_services, return_exits
from translator.targets.layout import check_memory
from translator.targets.target import Translation

if TYPE_CHECKING:
    from translator.targets.machine import Machine


class GpuKernel(Translation):
    def __init__(self, dialect: Dialect, kernel: Kernel, variant: int) -> None:
        self.dialect, self.kernel = dialect, kernel
        entry = kernel.entry
        check_memory(entry)
        for function in entry.reachable():  # Rounds cannot reach into a function.
            function.always_inline |= may_wait_for_lanes(function)
        self.services = lower_services(entry)
        self.flushes = not kernel.needs_subnormals
        for function in entry.reachable() if self.flushes else ():
            leave_flushing_to_processor(function)
        optimise(entry, dialect.is_native, canonical_nans=not dialect.canonical_nans)
        if may_wait_for_lanes(entry):
            self._free_the_lanes()
        count_at_barriers(entry)
        return_exits(entry)
        self.placement = lower_launch(entry, in_parts=bool(variant & IN_PARTS))
        for function in entry.reachable():
            tidy(function)

    def _free_the_lanes(self) -> None:
        entry = self.kernel.entry
        run_pass(close_loops, entry)
        schedule = independent_lanes.analyse(entry, self.dialect.wave).schedule
        if independent_lanes.needs_rounds(schedule):
            independent_lanes.run_in_rounds(entry, schedule)
            for transform in (inline_calls, make_reducible, promote_variables):
                run_pass(transform, entry)

    def llvm(self) -> str:
        record = self.kernel.record
        end = max((each.offset + each.size for each in record.parameters), default=0)
        size = sizeof(Preamble) + end
        return emit_module(self.dialect, self.kernel.entry, record, size, self.flushes)

    def machine(self) -> "Machine":
        return self.dialect.machine()

    def compile(self) -> CompiledKernel:
        shared_bytes, local_bytes, variables = self.placement
        binary = self.dialect.binary(self.llvm())
        return CompiledKernel(binary, variables, shared_bytes, local_bytes, self.services)
