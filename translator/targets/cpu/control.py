"""One function as LLVM text: its blocks in their scheduled order, and the masks between them.

The lanes that wait for a block are in a slot, which is empty otherwise. Most are never read by more
than one edge, and vanish when LLVM turns slots into registers: a uniform branch stays a plain one.
That takes LLVM a walk of the function for each slot, so blocks share them.
"""

from collections.abc import Iterable

from runtime.backends.cpu.warp import Strand
from translator.analysis.shapes import EXACT
from translator.analysis.waiting import SYNCHRONISING
from translator.ir import I32, I64, VOID, Block, Function, Instruction, Op
from translator.targets.cpu import collectives, lanes
from translator.targets.cpu.context import FUNCTION_ATTRIBUTES, Context, field
from translator.targets.cpu.instructions import emit_instruction
from translator.targets.cpu.lanes import Lanes, WarpWriter, whole
from translator.targets.cpu.outlining import call_rare
from translator.targets.cpu.plan import KernelPlan
from translator.targets.cpu.warp_loop import kernel_entry
from translator.targets.writer import (
    POINTER,
    Kind,
    Module,
    Operand,
    constant,
    listed,
    returned,
    spell,
)

_PATIENCE = 64
"""Rounds of a waiting loop between pauses. A compare-and-swap loop is over before the first."""
_LONGEST_STRAIGHT = 256
"""Instructions. LLVM takes quadratic time to select those of one block."""


def _name(plan: KernelPlan, function: Function) -> str:
    return f"function{list(plan.functions).index(function)}"


def _results(out: WarpWriter, function: Function) -> list[Kind]:
    """The lanes that came back, then the function's own results."""
    return [(out.mask_type, 1), *((type, out.width) for type in function.results)]


class FunctionEmitter:
    def __init__(self, kernel: KernelPlan, function: Function, module: Module) -> None:
        self.kernel, self.function = kernel, function
        self.plan = kernel.functions[function]
        self.schedule = self.plan.schedule
        self.out = out = WarpWriter(module, kernel.layout.width)
        self.context = Context(out, kernel.processor, self.plan)
        self.is_entry = function is kernel.entry
        numbers = self.schedule.number_places()
        places = [out.slot(out.mask_type) for _ in range(max(numbers.values()) + 1)]
        self.pending = {block: places[number] for block, number in numbers.items()}
        self.ran_with = {block: out.slot(out.mask_type) for block in self.schedule.order}
        self.rounds = {latch: out.slot(I32) for latch in self.plan.waiting_headers.values()}
        self.callers_lanes, self.returned = out.slot(out.mask_type), out.slot(out.mask_type)
        self.results = [out.slot(type, out.width) for type in function.results]

    def emit(self) -> None:
        out = self.out
        if self.is_entry:
            with kernel_entry(self.context, self.kernel):
                out.store(self.callers_lanes, out.no_lanes)
                self._emit_body()
            return
        parameters, kinds = self._enter_function(), _results(out, self.function)
        self._emit_body()
        slots = zip([self.returned, *self.results], kinds, strict=True)
        out.give_back([out.load(slot, *kind) for slot, kind in slots])
        header = f"{spell(*returned(kinds))} @{_name(self.kernel, self.function)}"
        out.define(f"internal fastcc {header}({listed(parameters)}) {FUNCTION_ATTRIBUTES}")

    def _emit_body(self) -> None:
        out, context, order = self.out, self.context, self.schedule.order
        self._find_strand()
        for slot in dict.fromkeys(self.pending.values()):
            out.store(slot, out.no_lanes)
        out.store(self.pending[order[0]], context.mask)
        context.end_block()
        out.jump(self._label("run", order[0]))
        for block in order:
            self._emit_block(block)
        out.start("finish")

    def _enter_function(self) -> list[Operand]:
        out, context = self.out, self.context
        context.mask, others = (Operand(out.mask_type, 1, name) for name in ("%mask", "%others"))
        out.store(self.callers_lanes, others)
        out.store(self.returned, out.no_lanes)
        for slot, type in zip(self.results, self.function.results, strict=True):
            out.store(slot, constant(type, 0, out.width))
        passed = [Operand(p.type, out.width, f"%passed{p.attr}") for p in self.function.parameters]
        for parameter, operand in zip(self.function.parameters, passed, strict=True):
            context.define(parameter, whole(operand))
        return [context.block, context.warp, context.mask, others, *passed]

    # Blocks

    def _label(self, kind: str, block: Block) -> str:
        return f"{kind}{self.schedule.position[block]}"

    def _next(self, candidates: Iterable[Block]) -> str:
        """Where the warp goes when lanes may wait at these blocks, and at no others."""
        block = self.schedule.earliest(candidates)
        if block is None:
            return "finish"
        return self._label("test" if block in self.schedule.tested else "run", block)

    def _emit_block(self, block: Block) -> None:
        out, context, schedule = self.out, self.context, self.schedule
        if block in schedule.tested:
            out.start(self._label("test", block))
            wanted = out.compare("ne", out.load(self.pending[block], out.mask_type), 0)
            out.branch(wanted, self._label("run", block), self._label("skip", block))
            out.start(self._label("skip", block))
            out.store(self.pending[block], out.no_lanes)  # It is; but now LLVM knows.
            out.jump(self._next(schedule.waiting[block]))
        out.start(self._label("run", block))
        same = None
        if block in schedule.merges and not self.kernel.loses_lanes:
            same = schedule.same_lanes_as(block)
        context.mask = out.load(self.ran_with[same] if same else self.pending[block], out.mask_type)
        out.store(self.ran_with[block], context.mask)
        out.store(self.pending[block], out.no_lanes)
        context.begin_block()
        for index, instruction in enumerate(block.instructions[:-1], 1):
            if index % _LONGEST_STRAIGHT == 0:
                self._break_straight_line()
            if instruction.op is not Op.PHI and (result := self._emit(block, instruction)):
                context.define(instruction, result)
        if block in self.rounds:
            self._pause_now_and_then(block)
        context.end_block()
        self._leave_block(block)

    def _emit(self, block: Block, instruction: Instruction) -> Lanes | None:
        context, op, splits = self.context, instruction.op, self.kernel.splits
        if op is Op.CALL:
            self._call(block, instruction)
            return None
        if op not in SYNCHRONISING:
            return emit_instruction(context, instruction, instruction in self.plan.used_by)
        is_barrier = op in (Op.BARRIER, Op.BARRIER_COUNT)
        may_be_elsewhere = self.schedule.waiting[block] or not self.is_entry
        if may_be_elsewhere and instruction.attr is not collectives.WHOLE_WARP:
            members = None if is_barrier else instruction.args[-1]
            context.once(("split", members), lambda: self._make_way(block, instruction, is_barrier))
        if is_barrier:
            return collectives.emit_barrier(context, instruction, self.kernel.counts)
        return collectives.emit_warp_operation(context, instruction, splits)

    def _break_straight_line(self) -> None:
        """With a branch that LLVM cannot see is never taken."""
        context = self.context
        always = self.out.compare("ne", self.out.assembly(I32, "movl $$1, $0", "=r"), 0)
        context.choose([always], lambda: None, context.compiler_barrier)

    def _make_way(self, block: Block, instruction: Instruction, is_barrier: bool) -> None:
        """Free the lanes that a barrier or a warp operation would wait for."""
        needed = self._lanes_at(self.schedule.waiting[block])
        if not is_barrier:
            members = collectives.lanes_needed(self.context, instruction)
            needed = self.out.binary("and", needed, members)
        self._split_unless_none(block, needed)

    def _leave_block(self, block: Block) -> None:
        out, context, end = self.out, self.context, block.terminator
        waiting = self.schedule.waiting[block]
        if end.op is Op.TRAP:
            place = context.first_lane(), constant(I32, end.line)
            context.support("fault", VOID, constant(I32, end.attr), *place)
            out.line("unreachable")
        elif end.op is Op.BRANCH and block in self.plan.uniformity.divergent:
            taken = context.bits(context.vector(end.args[0]))
            masks = taken, out.binary("xor", context.mask, taken)
            targets = [
                t for t, mask in zip(end.blocks, masks, strict=True) if self._send(block, t, mask)
            ]
            out.jump(self._next([*waiting, *targets]))
        elif end.op is Op.BRANCH:
            labels = out.fresh("taken"), out.fresh("otherwise")
            out.branch(context.scalar(end.args[0]), *labels)
            for label, target in zip(labels, end.blocks, strict=True):
                out.start(label)
                with context.aside():
                    self._jump(block, target)
        elif end.op is Op.JUMP:
            self._jump(block, end.blocks[0])
        else:
            if end.op is Op.RETURN:
                out.store(
                    self.returned,
                    out.binary("or", out.load(self.returned, out.mask_type), context.mask),
                )
                for slot, value in zip(self.results, end.args, strict=True):
                    self._blend(slot, context.vector(value), context.mask)
            out.jump(self._next(waiting))

    def _jump(self, block: Block, target: Block) -> None:
        kept = [target] if self._send(block, target, self.context.mask) else []
        candidates = [*self.schedule.waiting[block], *kept]
        direct = self.schedule.earliest(candidates) is target
        self.out.jump(self._label("run", target) if direct else self._next(candidates))

    def _send(self, block: Block, target: Block, mask: Operand) -> bool:
        """Leave lanes waiting at `target`, with its phis' values. False if they just exit."""
        out, context = self.out, self.context
        if target not in self.pending:
            return False
        joins_others = target in self.schedule.waiting[block]
        phis = [phi for phi in target.phis() if context.shape(phi).known != EXACT]
        incoming = [
            lanes.reshape(out, context.lanes(phi.args[phi.blocks.index(block)]), context.shape(phi))
            for phi in phis
        ]
        for phi, value in zip(phis, incoming, strict=True):
            for slot, part in zip(context.slots(phi), value.stored, strict=True):
                if joins_others:
                    self._blend(slot, part, mask)
                else:
                    out.store(slot, part)
        if joins_others:
            mask = out.binary("or", mask, out.load(self.pending[target], out.mask_type))
        out.store(self.pending[target], mask)
        latch = self.plan.waiting_headers.get(target, block)
        if latch is not block:
            out.store(self.rounds[latch], constant(I32, 0))
        return True

    def _blend(self, slot: Operand, vector: Operand, mask: Operand) -> None:
        old = self.out.load(slot, vector.type, vector.lanes)
        self.out.store(slot, self.out.select(self.context.predicate(mask), vector, old))

    # Strands

    def _find_strand(self) -> None:
        context = self.context
        self.out.store(context.strand, self.out.pointer(context.of_warp("running", changes=True)))

    def _own_lanes(self) -> Operand:
        strand = self.out.load(self.context.strand, POINTER)
        return self.out.offset(strand, field(Strand, "lanes")[0])

    def _parked(self, blocks: Iterable[Block]) -> list[Operand]:
        """The slots that hold lanes of this strand which are not running."""
        ordered = sorted(blocks, key=self.schedule.position.__getitem__)
        outside = [] if self.is_entry else [self.callers_lanes, self.returned]
        return [*(self.pending[block] for block in ordered), *outside]

    def _lanes_at(self, blocks: Iterable[Block]) -> Operand:
        total = self.out.no_lanes
        for slot in self._parked(blocks):
            total = self.out.binary("or", total, self.out.load(slot, total.type))
        return total

    def _split_unless_none(self, block: Block, needed: Operand) -> None:
        """Give the lanes that are not running a strand of their own, if some must go on."""
        out, context = self.out, self.context

        def split() -> None:
            others = self._lanes_at(self.schedule.waiting[block])
            halves = (out.resize(mask, I64) for mask in (context.mask, others))
            (kept,) = call_rare(
                context,
                "split",
                list(halves),
                lambda inner, *own: [inner.support("split", I64, *own)],
            )
            kept = out.resize(kept, out.mask_type)
            self._find_strand()
            self._keep_only(block, kept, out.binary("and", context.mask, kept))

        context.choose([out.compare("eq", needed, 0)], lambda: None, split)

    def _keep_only(self, block: Block, kept: Operand, running: Operand) -> None:
        out, waiting = self.out, self.schedule.waiting[block]
        for slot in self._parked(waiting):
            out.store(slot, out.binary("and", out.load(slot, out.mask_type), kept))
        carry_on = out.fresh("carry_on")
        out.branch(out.compare("ne", running, 0), carry_on, self._next(waiting), likely=True)
        out.start(carry_on)

    def _pause_now_and_then(self, latch: Block) -> None:
        out, context = self.out, self.context

        def pause() -> None:
            # A warp that has had to split is waiting for its own lanes: do not keep them long.
            divided = out.binary("and", context.of_warp("divided", changes=True), _PATIENCE - 2)
            out.store(self.rounds[latch], divided)
            if self.kernel.splits:
                self._split_unless_none(latch, self._lanes_at(self.schedule.worth_releasing(latch)))
                alive = out.binary("or", context.mask, self._lanes_at(self.schedule.waiting[latch]))
                out.store(self._own_lanes(), out.resize(alive, I64))
            context.support("pause", VOID)

        rounds = out.binary("add", out.load(self.rounds[latch], I32), 1)
        out.store(self.rounds[latch], rounds)
        context.choose([out.compare("ult", rounds, _PATIENCE)], lambda: None, pause)

    def _call(self, block: Block, call: Instruction) -> None:
        out, context, callee = self.out, self.context, call.attr
        others = (
            self._lanes_at(self.schedule.waiting[block]) if self.kernel.splits else out.no_lanes
        )
        passed = [
            context.block,
            context.warp,
            context.mask,
            others,
            *map(context.vector, call.args),
        ]
        name = _name(self.kernel, callee)
        survivors, *results = out.call_function(name, _results(out, callee), passed, "fastcc")
        context.loaded[call] = list(map(whole, results))
        self._find_strand()
        if self.kernel.loses_lanes:
            kept = (
                out.load(self._own_lanes(), out.mask_type) if self.kernel.splits else out.all_lanes
            )
            context.mask = survivors
            self._keep_only(block, kept, survivors)
