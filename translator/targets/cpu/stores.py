"""Stores for a whole warp, checked so that a kernel cannot damage the application."""

from collections.abc import Sequence

from runtime.kernel_record import LANES
from translator.ir import (
    I64,
    VOID,
    Instruction,
    Order,
)
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.runs import Run, find_runs
from translator.targets.writer import POINTER, Operand, constant, mangle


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
    address, out = Address.of(context, store), context.out
    with context.in_order(store.attr.order is not Order.PLAIN):
        if address.shape.is_uniform:
            lane, operands = context.last_lane(), map(context.operand, store.args[1:])
            scalars = [out.extract(each, lane) if each.lanes > 1 else each for each in operands]
            _store_lane(address, address.lanes.parts[0], scalars)
        else:
            _store(address, [context.vector(value) for value in store.args[1:]])


def _store(address: Address, vectors: list[Operand]) -> None:
    context, out = address.context, address.context.out
    size = vectors[0].type.size * len(vectors)
    runs = find_runs(address.shape, vectors[0].type.size, len(vectors), False)

    def carefully() -> None:
        address.rarely("store", vectors, lambda inner, *own: _each_lane(inner, own, checked=True))

    if runs and not any(run.is_point for run in runs):
        conditions = address.exact()
        if not address.in_window:
            conditions += [allowed(context, out.integer(address.of_run(run)), size) for run in runs]
        context.choose(conditions, lambda: _dense(address, runs, vectors), carefully)
        return

    def scatter() -> None:
        permitted = []
        if not address.in_window:
            good = context.bits(allowed(context, address.vector(), size))
            permitted = [out.compare("eq", good, context.mask)]
        context.choose(permitted, lambda: _scatter(address, vectors), carefully)

    if guess := address.guess_dense(size):
        dense, conditions = guess
        context.choose(conditions, lambda: _store(dense, vectors), scatter, likely=False)
    else:
        scatter()


def _dense(address: Address, runs: Sequence[Run], vectors: Sequence[Operand]) -> None:
    out, type, count = address.context.out, vectors[0].type, len(vectors)
    all_values = out.concatenate(vectors)
    for run in runs:
        sources = [0] * run.length
        for lane, element in enumerate(run.elements, run.first_lane):
            sources[element : element + count] = range(lane, LANES * count, LANES)
        address.prefetch(run, type.size, writing=True)
        pieces = address.pieces(run, type.size, count)
        width = run.length // len(pieces)
        for first, piece in zip(range(0, run.length, width), pieces, strict=True):
            values = out.shuffle(sources[first : first + width], all_values)
            name = f"llvm.masked.store.{mangle(type, width)}.p0"
            out.call(name, VOID, 1, values, *piece, align=type.size)


def _scatter(address: Address, vectors: Sequence[Operand]) -> None:
    context, type = address.context, vectors[0].type
    if not context.processor.avx512 or len(vectors) > 1 or type.size < 4:
        _each_lane(address, vectors, checked=False)
        return
    name = f"llvm.masked.scatter.{mangle(type, LANES)}.{mangle(POINTER, LANES)}"
    operands = vectors[0], address.scattered(), context.predicate()
    context.out.call(name, VOID, 1, *operands, align=type.size)


def _each_lane(address: Address, vectors: Sequence[Operand], checked: bool) -> None:
    address.context.for_each_lane(
        [address.vector(), *vectors],
        [],
        lambda _, where, *scalars: _store_lane(address, where, scalars, checked),
    )


def _store_lane(
    address: Address, where: Operand, scalars: Sequence[Operand], checked: bool = True
) -> None:
    out, size = address.context.out, scalars[0].type.size * len(scalars)
    pointer = checked_pointer(address, where, size) if checked else address.pointer(where)
    out.store(pointer, out.pack(scalars))
