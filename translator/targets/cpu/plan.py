"""What the emitters must know of the whole kernel before they write any function of it."""

from runtime.backends.cpu.grid import CHECKED
from translator.analysis.uniformity import Uniformity
from translator.analysis.waiting import SYNCHRONISING
from translator.ir import Function, Op
from translator.passes import run_pass
from translator.passes.close_loops import close_loops
from translator.passes.optimise import tidy
from translator.passes.promote_variables import promote_variables
from translator.targets.cpu.layouts import Layout
from translator.targets.cpu.neighbours import find_neighbours
from translator.targets.cpu.prefetching import plan_prefetches
from translator.targets.cpu.processor import Processor
from translator.targets.cpu.provenance import Provenance
from translator.targets.cpu.regroup import regroup
from translator.targets.cpu.streaming import find_streaming

_REGROUPINGS = 2
"""Lanes that have been brought back into rows may part again before the next loop."""


class FunctionPlan:
    def __init__(self, function: Function, layout: Layout) -> None:
        self.function, self.layout = function, layout
        run_pass(close_loops, function)
        self.uniformity = Uniformity(function, layout.shapes())
        for _ in range(_REGROUPINGS):
            if not regroup(function, self.uniformity, layout.width):
                break
            run_pass(promote_variables, function)
            tidy(function)
            run_pass(close_loops, function)
            self.uniformity = Uniformity(function, layout.shapes())
        self.schedule = self.uniformity.schedule
        self.used_by = self.uniformity.used_by
        self.provenance = Provenance(self.uniformity)
        self.prefetches = plan_prefetches(self.uniformity, self.provenance)
        self.streaming = find_streaming(self.provenance.everything, self.prefetches)
        self.neighbours = {} if layout.kind == CHECKED else find_neighbours(self.schedule.order)
        loops = self.schedule.waiting_loops
        self.waiting_headers = {loop.header: loop.latches[0] for loop in loops}
        self.synchronising = [
            block
            for block in self.schedule.order
            if any(each.op in SYNCHRONISING for each in block.instructions)
        ]
        self.length = sum(len(block.instructions) for block in function.blocks)
        self.ops = {each.op for each in function.instructions()}


class KernelPlan:
    def __init__(self, entry: Function, layout: Layout, processor: Processor) -> None:
        self.entry = entry
        self.layout = layout
        self.processor = processor
        self.functions = {f: FunctionPlan(f, layout) for f in entry.reachable()}
        top, *called = self.functions.values()
        self.waits = any(plan.waiting_headers for plan in self.functions.values())
        self.splits = (
            any(plan.synchronising or plan.waiting_headers for plan in called)
            or any(top.schedule.waiting[block] for block in top.synchronising)
            or any(top.schedule.worth_releasing(latch) for latch in top.waiting_headers.values())
        )
        """Whether a warp may have to become several strands."""
        self.suspends = self.splits or self.waits or bool(top.ops & {Op.BARRIER, Op.BARRIER_COUNT})
        self.counts = any(Op.BARRIER_COUNT in plan.ops for plan in self.functions.values())
        self.loses_lanes = self.splits or any(Op.EXIT in plan.ops for plan in called)
        """Whether running lanes can vanish in the middle of a block."""
