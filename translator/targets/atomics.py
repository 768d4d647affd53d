"""One thread's ordered accesses in LLVM's instructions."""

from translator.ir import VOID, Access, Order, Type
from translator.targets.writer import Operand, Writer, spell

_ON_FAILURE = {Order.ACQUIRE: "acquire", Order.ACQ_REL: "acquire", Order.SEQ_CST: "seq_cst"}


def _ordering(out: Writer, access: Access) -> str:
    order = "monotonic" if access.order in (Order.PLAIN, Order.RELAXED) else access.order
    return f'syncscope("{out.module.scopes.get(access.scope, "")}") {order}'


def load(out: Writer, pointer: Operand, type: Type, access: Access) -> Operand:
    if access.order is Order.PLAIN:
        return out.load(pointer, type)
    text = (
        f"load atomic volatile {spell(type)}, {pointer} {_ordering(out, access)}, align {type.size}"
    )
    return out.value(type, 1, text)


def store(out: Writer, pointer: Operand, value: Operand, access: Access) -> None:
    if access.order is Order.PLAIN:
        out.store(pointer, value)
    else:
        ordering = _ordering(out, access)
        out.line(f"store atomic volatile {value}, {pointer} {ordering}, align {value.type.size}")


def modify(out: Writer, pointer: Operand, value: Operand, access: Access) -> Operand:
    return out.value(
        value.type, 1, f"atomicrmw {access.kind} {pointer}, {value} {_ordering(out, access)}"
    )


def compare_exchange(
    out: Writer, pointer: Operand, expected: Operand, new: Operand, access: Access
) -> Operand:
    orderings = f"{_ordering(out, access)} {_ON_FAILURE.get(access.order, 'monotonic')}"
    pair = "%" + out.fresh("pair")
    out.line(f"{pair} = cmpxchg {pointer}, {expected}, {new} {orderings}")
    return out.value(new.type, 1, f"extractvalue {{{spell(new.type)}, i1}} {pair}, 0")


def fence(out: Writer, access: Access) -> Operand:
    if access.order in (Order.PLAIN, Order.RELAXED):
        access = access._replace(order=Order.ACQ_REL)
    return out.value(VOID, 1, f"fence {_ordering(out, access)}")
