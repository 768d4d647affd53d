"""Atomic read-modify-write operations for a whole warp, one lane after another."""

from collections.abc import Callable, Sequence

from translator.ir import (
    F32,
    I32,
    Access,
    AtomicKind,
    Instruction,
    Op,
    Order,
    Space,
    Type,
)
from translator.targets import atomics
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.neighbours import Touch
from translator.targets.cpu.stores import checked_pointer
from translator.targets.writer import Operand, Writer, constant, mangle


def emit_atomic(context: Context, atomic: Instruction, used: bool) -> Operand | None:
    """Gives each lane's old value if that is `used`."""
    out, address, type = context.out, Address.of(context, Touch.of(atomic)), atomic.type
    access: Access = atomic.attr
    operands = [context.operand(value) for value in atomic.args[1:]]
    results, line = [type] if used else [], constant(I32, atomic.line)

    def update(pointer: Operand, scalars: Sequence[Operand]) -> list[Operand]:
        old = out.load(pointer, type)
        out.store(pointer, _combine(out, access, old, scalars))
        return [old]

    def one_lane(lane: Operand, where: Operand, *scalars: Operand) -> list[Operand]:
        pointer = checked_pointer(address, where, type.size, lane, line)
        if access.space is Space.SHARED:  # One thread runs the whole block.
            return update(pointer, scalars)
        if atomic.op is Op.COMPARE_EXCHANGE:
            return [atomics.compare_exchange(out, pointer, scalars[0], scalars[1], access)]
        if access.kind is AtomicKind.FADD:
            return _retry(context, pointer, type, lambda held: update(held, scalars))
        return [atomics.modify(out, pointer, scalars[0], access)]

    def all_lanes(held: Operand) -> list[Operand]:
        return context.for_each_lane(operands, results, lambda _, *scalars: update(held, scalars))

    context.compiler_barrier()
    if not address.shape.is_uniform:
        olds = context.for_each_lane([address.vector(), *operands], results, one_lane)
    elif access.kind is AtomicKind.ADD and not used:
        running = out.select(
            context.predicate(), context.vector(atomic.args[1]), constant(type, 0, out.width)
        )
        total = out.call(f"llvm.vector.reduce.add.{mangle(type, out.width)}", type, 1, running)
        olds = one_lane(context.first_lane(), address.lanes.parts[0], total)
    else:  # The lanes take their turns on a copy, and one exchange publishes them all.
        where = address.lanes.parts[0]
        pointer = checked_pointer(address, where, type.size, context.first_lane(), line)
        olds = _retry(context, pointer, type, all_lanes, shared=access.space is Space.SHARED)
    context.compiler_barrier()
    return olds[0] if used else None


def _retry(
    context: Context,
    pointer: Operand,
    type: Type,
    change: Callable[[Operand], list[Operand]],
    shared: bool = False,
) -> list[Operand]:
    """Apply `change` to a copy of the word, until that replaces the word that it was made from."""
    out, access = context.out, Access(Space.GLOBAL, Order.RELAXED)
    again, publish, done = out.fresh("again"), out.fresh("publish"), out.fresh("done")
    out.jump(again)
    out.start(again)
    old = atomics.load(out, pointer, type, access)
    held = out.spill(old)
    results = change(held)
    old, new = out.as_integer(old), out.as_integer(out.load(held, type))
    # Waiting lanes change nothing, and must not take the cache line from whoever will.
    out.branch(out.compare("eq", old, new), done, publish)
    out.start(publish)
    if shared:
        out.store(pointer, new)
        out.jump(done)
    else:
        found = atomics.compare_exchange(out, pointer, old, new, access)
        out.branch(out.compare("eq", found, old), done, again, likely=True)
    out.start(done)
    return results


def _combine(out: Writer, access: Access, old: Operand, operands: Sequence[Operand]) -> Operand:
    given = operands[0]
    match access.kind:
        case None:
            return out.select(out.compare("eq", old, given), operands[1], old)
        case AtomicKind.XCHG:
            return given
        case AtomicKind.FADD if old.type is F32 and access.space is not Space.SHARED:
            return _flushed(out, out.binary("fadd", _flushed(out, old), _flushed(out, given)))
        case AtomicKind.MIN | AtomicKind.MAX:
            return out.intrinsic(f"s{access.kind}", old, given)
        case AtomicKind.UMIN | AtomicKind.UMAX:
            return out.intrinsic(access.kind, old, given)
        case AtomicKind.UINC_WRAP:
            return out.select(
                out.compare("uge", old, given), old.like(0), out.binary("add", old, 1)
            )
        case AtomicKind.UDEC_WRAP:
            less = out.binary("sub", old, 1)
            return out.select(out.compare("uge", less, given), given, less)
    return out.binary(access.kind, old, given)


def _flushed(out: Writer, real: Operand) -> Operand:
    """The hardware's adder for global memory has no subnormals."""
    bits = out.as_integer(real)
    subnormal = out.compare("eq", out.binary("and", bits, 0x7F800000), 0)
    return out.cast("bitcast", out.select(subnormal, out.binary("and", bits, 1 << 31), bits), F32)
