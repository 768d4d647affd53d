"""Stores for a whole warp, checked so that a kernel cannot damage the application."""

from collections.abc import Sequence

from runtime.backends.cpu.warp import ARENA_MARGIN, LANES
from translator.ir import (
    I64,
    VOID,
    Instruction,
    Order,
)
from translator.targets.cpu.addresses import Address, Run, find_runs
from translator.targets.cpu.context import Context
from translator.targets.writer import Operand, constant, mangle


def allowed(context: Context, address: Operand, size: int) -> Operand:
    """Whether an address, or each of a vector, is aligned and well inside the arena."""
    out, width = context.out, address.lanes
    shift = size.bit_length() - 1
    offset = out.binary("sub", address, out.splat(context.of_block("device.arena"), width))
    rotated = out.intrinsic("fshr", offset, offset, offset.like(shift))  # Misaligned is huge.
    limit = out.binary("lshr", context.of_block("store_limit"), shift)
    return out.compare("ult", rotated, out.splat(limit, width))


def checked_pointer(address: Address, where: Operand, size: int) -> Operand:
    """One lane's pointer. The launch ends here if the lane may not write through it."""
    context = address.context

    def ask() -> None:
        context.support("check_store", VOID, where, constant(I64, size))

    if not address.in_window:
        context.choose([allowed(context, where, size)], lambda: None, ask)
    return address.pointer(where)


def emit_store(context: Context, store: Instruction) -> None:
    ordered = store.attr.order is not Order.PLAIN
    if ordered:
        context.compiler_barrier()
    _Store(context, store).emit()
    if ordered:
        context.compiler_barrier()


class _Store:
    def __init__(self, context: Context, store: Instruction) -> None:
        self.context, self.out = context, context.out
        self.address = Address(context, store)
        self.values = store.args[1:]
        self.type, self.count = self.values[0].type, len(self.values)
        self.size = self.type.size * self.count

    def emit(self) -> None:
        context, address = self.context, self.address
        if address.shape.is_uniform:
            lane = context.last_lane()
            operands = map(context.operand, self.values)
            scalars = [self.out.extract(o, lane) if o.lanes > 1 else o for o in operands]
            self._one_lane(lane, context.scalar(address.value), *scalars)
            return
        runs = find_runs(address.shape, self.type.size, self.count, False)
        if runs is None or any(run.is_point for run in runs):
            self._scatter()
            return
        conditions = address.exact()
        if not address.in_window:
            assert all(run.length * self.type.size < ARENA_MARGIN for run in runs)
            starts = (self.out.integer(address.of_run(run)) for run in runs)
            conditions += [allowed(context, start, self.size) for start in starts]
        context.choose(conditions, lambda: self._dense(runs), self._scatter)

    def _dense(self, runs: Sequence[Run]) -> None:
        out, vectors = self.out, [self.context.vector(value) for value in self.values]
        all_values = out.concatenate(vectors)
        for run in runs:
            sources = [0] * run.length
            for lane, element in enumerate(run.elements, run.first_lane):
                sources[element : element + self.count] = range(lane, LANES * self.count, LANES)
            out.call(
                f"llvm.masked.store.{mangle(self.type, run.length)}.p0",
                VOID,
                1,
                out.shuffle(sources, all_values),
                self.address.of_run(run),
                self.address.element_mask(run, self.count),
                align=self.type.size,
            )

    def _scatter(self) -> None:
        operands = [self.context.operand(value) for value in (self.address.value, *self.values)]
        self.context.for_each_lane(operands, [], self._one_lane)

    def _one_lane(self, _: Operand, where: Operand, *scalars: Operand) -> None:
        pointer = checked_pointer(self.address, where, self.size)
        self.out.store(pointer, self.out.pack(scalars))
