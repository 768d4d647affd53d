"""Loads for a whole warp. A lane that is not running never faults."""

from collections.abc import Sequence

from runtime.backends.cpu.warp import LANES
from translator.ir import Access, Instruction, Order, Space, Type
from translator.targets.cpu.addresses import Address, Run, find_runs
from translator.targets.cpu.context import INVARIANT, Context
from translator.targets.cpu.lanes import Lanes, whole
from translator.targets.writer import POINTER, Operand, constant, mangle


def emit_load(context: Context, load: Instruction) -> list[Lanes]:
    access: Access = load.attr
    ordered = access.order is not Order.PLAIN
    if ordered:  # x86 orders loads already, and does not tear aligned ones.
        context.compiler_barrier()
    results = _Load(context, load).emit()
    if ordered:
        context.compiler_barrier()
    return results


class _Load:
    def __init__(self, context: Context, load: Instruction) -> None:
        self.context, self.out = context, context.out
        self.address = Address(context, load)
        self.shape = context.shape(load)
        self.type: Type = load.attr.element or load.type
        self.count: int = load.attr.length

    def emit(self) -> list[Lanes]:
        address, group = self.address, self.shape.group
        if not self.shape.is_varying:
            points = (Run(lane, 0, (0,) * group, self.count) for lane in range(0, LANES, group))
            loaded = zip(*map(self._point, points), strict=True)
            return [Lanes(self.shape, parts) for parts in loaded]
        runs = find_runs(address.shape, self.type.size, self.count, address.has_slack)
        if runs is None:
            return list(map(whole, self._gather()))
        vectors = self.context.choose(address.exact(), lambda: self._dense(runs), self._gather)
        return list(map(whole, vectors))

    def _scalars(self, pointer: Operand) -> list[Operand]:
        suffix = INVARIANT if self.address.space is Space.PARAM and self.shape.is_uniform else ""
        loaded = self.out.load(pointer, self.type, self.count, suffix)
        return (
            [self.out.extract(loaded, i) for i in range(self.count)] if self.count > 1 else [loaded]
        )

    def _point(self, run: Run) -> list[Operand]:
        address = self.address
        sharing = address.shape.group if address.has_slack else len(run.elements)
        return self._scalars(address.readable(run, sharing))

    def _dense(self, runs: Sequence[Run]) -> list[Operand]:
        pieces = zip(*map(self._run, runs), strict=True)
        return [self.out.concatenate(piece) for piece in pieces]

    def _run(self, run: Run) -> list[Operand]:
        address, out = self.address, self.out
        if run.is_point:
            return [out.splat(scalar, len(run.elements)) for scalar in self._point(run)]
        if address.has_slack:
            loaded = out.load(address.readable(run, address.shape.group), self.type, run.length)
        else:
            loaded = out.call(
                f"llvm.masked.load.{mangle(self.type, run.length)}.p0",
                self.type,
                run.length,
                address.of_run(run),
                address.element_mask(run, self.count),
                constant(self.type, 0, run.length),
                align=self.type.size,
            )
        return [out.shuffle((e + i for e in run.elements), loaded) for i in range(self.count)]

    def _gather(self) -> list[Operand]:
        context, address = self.context, self.address
        if self.count > 1 or self.type.size < 4:  # A vector must not be torn.
            return context.for_each_lane(
                [context.vector(address.value)],
                [self.type] * self.count,
                lambda _, where: self._scalars(address.pointer(where)),
            )
        name = f"llvm.masked.gather.{mangle(self.type, LANES)}.{mangle(POINTER, LANES)}"
        operands = address.scattered(), context.predicate(), constant(self.type, 0, LANES)
        return [self.out.call(name, self.type, LANES, *operands, align=self.type.size)]
