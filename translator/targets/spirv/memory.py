"""Loads, stores, atomic operations and fences in SPIR-V's memory model."""

from collections.abc import Sequence

from translator.ir import F32, I32, I64, Access, AtomicKind, Order, Scope, Space, Type
from translator.targets.spirv.writer import Writer
from translator.targets.writer import Operand, constant

STORAGE = {
    Space.GLOBAL: "CrossWorkgroup",
    Space.CONSTANT: "CrossWorkgroup",
    Space.SHARED: "Workgroup",
    Space.LOCAL: "Function",
    Space.PARAM: "Function",
}
SUB_GROUP, WORK_GROUP, DEVICE = (constant(I32, scope) for scope in (3, 2, 1))
_SCOPES = {Scope.BLOCK: WORK_GROUP, Scope.DEVICE: DEVICE, Scope.SYSTEM: constant(I32, 0)}
_ORDERS = {Order.ACQUIRE: 0x2, Order.RELEASE: 0x4, Order.ACQ_REL: 0x8, Order.SEQ_CST: 0x10}
_SHARED_AND_GLOBAL = 0x300
"""An order applies only to the kinds of memory that it names."""
_ON_FAILURE = {Order.RELEASE: Order.RELAXED, Order.ACQ_REL: Order.ACQUIRE}
_UPDATES = {
    AtomicKind.XCHG: "Exchange",
    AtomicKind.ADD: "IAdd",
    AtomicKind.AND: "And",
    AtomicKind.OR: "Or",
    AtomicKind.XOR: "Xor",
    AtomicKind.MIN: "SMin",
    AtomicKind.MAX: "SMax",
    AtomicKind.UMIN: "UMin",
    AtomicKind.UMAX: "UMax",
    AtomicKind.FADD: "FAddEXT",
}


def semantics(order: Order) -> Operand:
    return constant(I32, _ORDERS[order] | _SHARED_AND_GLOBAL if order in _ORDERS else 0)


def fence(out: Writer, access: Access) -> None:
    order = access.order if access.order in _ORDERS else Order.ACQ_REL
    out.act("MemoryBarrier", _SCOPES[access.scope], semantics(order))


def load(out: Writer, pointer: Operand, type: Type, access: Access) -> Operand:
    if _is_atomic(type, access.length, access):
        return out.value("AtomicLoad", type, pointer, *_ordering(out, type, access))
    loaded = out.value(
        "Load", type, pointer, _manner(type, access.length, access), lanes=access.length
    )
    if access.order is Order.ACQUIRE:
        fence(out, access)
    return loaded


def store(out: Writer, pointer: Operand, values: Sequence[Operand], access: Access) -> None:
    value, type, length = values[0], values[0].type, len(values)
    if _is_atomic(type, length, access):
        out.act("AtomicStore", pointer, *_ordering(out, type, access), value)
        return
    if access.order is Order.RELEASE:
        fence(out, access)
    if length > 1:
        value = out.value("CompositeConstruct", type, *values, lanes=length)
    out.act("Store", pointer, value, _manner(type, length, access))


def modify(out: Writer, pointer: Operand, value: Operand, access: Access) -> Operand:
    type = value.type
    assert access.kind is not None
    if access.kind is AtomicKind.FADD:
        out.module.require(f"AtomicFloat{type.bits}AddEXT", "SPV_EXT_shader_atomic_float_add")
    opcode = f"Atomic{_UPDATES[access.kind]}"
    return out.value(opcode, type, pointer, *_ordering(out, type, access), value)


def compare_exchange(
    out: Writer, pointer: Operand, expected: Operand, new: Operand, access: Access
) -> Operand:
    on_failure = semantics(_ON_FAILURE.get(access.order, access.order))
    orderings = *_ordering(out, new.type, access), on_failure
    return out.value("AtomicCompareExchange", new.type, pointer, *orderings, new, expected)


def _is_atomic(type: Type, length: int, access: Access) -> bool:
    """There are no narrow atomics, nor vectors. Shared memory has no cache to get past."""
    cached = access.space is Space.GLOBAL
    return access.order is not Order.PLAIN and cached and length == 1 and type.size >= F32.size


def _ordering(out: Writer, type: Type, access: Access) -> tuple[Operand, Operand]:
    if type.size == I64.size:
        out.module.require("Int64Atomics")
    unordered_in_block = access.space is Space.SHARED and access.order not in _ORDERS
    return WORK_GROUP if unordered_in_block else _SCOPES[access.scope], semantics(access.order)


def _manner(type: Type, length: int, access: Access) -> str:
    alignment = type.size * length
    if access.space is Space.PARAM:  # The driver aligns the argument as it does an i64.
        alignment = min(alignment, I64.size)
    volatile = access.order is not Order.PLAIN and access.space is not Space.LOCAL
    return f"{'Volatile|' if volatile else ''}Aligned {alignment}"
