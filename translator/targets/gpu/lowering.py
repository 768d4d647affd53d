"""The passes that a kernel goes through for any GPU, in their order."""

from runtime.backends.gpu.abi import IN_PARTS, Preamble
from runtime.kernel_record import CompiledKernel
from runtime.native import sizeof
from translator.analysis.uniformity import Uniformity
from translator.analysis.waiting import may_wait_for_lanes
from translator.ir import Function, Kernel, Op
from translator.passes import run_pass
from translator.passes.close_loops import close_loops
from translator.passes.inline_calls import inline_calls
from translator.passes.leave_flushing import leave_flushing_to_processor
from translator.passes.make_reducible import make_reducible
from translator.passes.optimise import optimise, tidy
from translator.passes.promote_variables import promote_variables
from translator.targets.gpu import independent_lanes
from translator.targets.gpu.attend_barriers import attend_barriers, isolate_barriers
from translator.targets.gpu.dialect import Hardware
from translator.targets.gpu.forget_neighbours import forget_neighbours
from translator.targets.gpu.lower_launch import lower_launch
from translator.targets.gpu.lower_services import count_at_barriers, lower_services, return_exits
from translator.targets.gpu.place_waits import place_waits
from translator.targets.gpu.stop_after_faults import skip_after_fault, stop_waiting_after_fault
from translator.targets.layout import check_memory
from translator.targets.products import use_native_products
from translator.targets.target import Translation


class LoweredKernel(Translation):
    in_one_row = False
    """Whether the hardware gets each block as one row of threads, whatever its shape."""

    def __init__(self, hardware: Hardware, kernel: Kernel, variant: int) -> None:
        self.kernel = kernel
        entry = kernel.entry
        check_memory(entry)
        use_native_products(entry, hardware.native_product)
        for function in entry.reachable():
            forget_neighbours(function)
        place_waits(entry, hardware.shuffles_in_functions)
        self.traps = any(i.op is Op.TRAP for f in entry.reachable() for i in f.instructions())
        self.services = lower_services(entry)
        run_pass(skip_after_fault, entry)
        self.flushes = not kernel.needs_subnormals
        for function in entry.reachable() if self.flushes else ():
            leave_flushing_to_processor(function)
        optimise(entry, hardware.is_native)
        return_exits(entry)
        if may_wait_for_lanes(entry):
            if self.traps:
                run_pass(stop_waiting_after_fault, entry)
            _let_threads_wait(entry, hardware)
        count_at_barriers(entry)
        self.adapt(entry, variant)
        self.placement = lower_launch(entry, bool(variant & IN_PARTS), self.in_one_row)
        for function in entry.reachable():
            tidy(function)
        ends = (each.offset + each.size for each in kernel.record.parameters)
        self.argument_bytes = sizeof(Preamble) + max(ends, default=0)

    def adapt(self, entry: Function, variant: int) -> None:
        """A target's own passes, while variables and the launch's sizes still have names."""

    def record(self, binary: bytes) -> CompiledKernel:
        shared_bytes, local_bytes, variables = self.placement
        return CompiledKernel(
            binary,
            variables,
            shared_bytes,
            local_bytes,
            self.services,
            flushes=self.flushes,
            traps=self.traps,
        )


def _let_threads_wait(entry: Function, hardware: Hardware) -> None:
    def analyse_lanes() -> Uniformity:
        run_pass(close_loops, entry)
        return independent_lanes.analyse(entry, hardware.wave)

    if hardware.barriers_need_all:
        run_pass(isolate_barriers, entry)
    lanes = analyse_lanes()
    lanes_wait, whole_block = independent_lanes.needs_rounds(lanes), False
    if hardware.barriers_need_all:
        whole_block = independent_lanes.polls_own_block(lanes.schedule) or not attend_barriers(
            entry
        )
        if lanes_wait and not whole_block:  # There may be bystanders now.
            lanes_wait = independent_lanes.needs_rounds(lanes := analyse_lanes())
    if lanes_wait or whole_block:
        independent_lanes.run_in_rounds(entry, lanes, hardware.wave, whole_block)
        for transform in (inline_calls, make_reducible, promote_variables):
            run_pass(transform, entry)
