"""One thread's ordered accesses in LLVM's instructions."""

from translator.ir import VOID, Access, Order, Type
from translator.targets.writer import Operand, Writer, spell


def _ordering(access: Access) -> str:
    return "monotonic" if access.order in (Order.PLAIN, Order.RELAXED) else access.order


def load(out: Writer, pointer: Operand, type: Type, access: Access) -> Operand:
    if access.order is Order.PLAIN:
        return out.load(pointer, type)
    text = f"load atomic volatile {spell(type)}, {pointer} {_ordering(access)}, align {type.size}"
    return out.value(type, 1, text)


def store(out: Writer, pointer: Operand, value: Operand, access: Access) -> None:
    if access.order is Order.PLAIN:
        out.store(pointer, value)
    else:
        ordering = _ordering(access)
        out.line(f"store atomic volatile {value}, {pointer} {ordering}, align {value.type.size}")


def modify(out: Writer, pointer: Operand, value: Operand, access: Access) -> Operand:
    return out.value(
        value.type, 1, f"atomicrmw {access.kind} {pointer}, {value} {_ordering(access)}"
    )


def compare_exchange(
    out: Writer, pointer: Operand, expected: Operand, new: Operand, access: Access
) -> Operand:
    on_failure = {Order.RELEASE: "monotonic", Order.ACQ_REL: "acquire"}.get(access.order)
    orderings = f"{_ordering(access)} {on_failure or _ordering(access)}"
    pair = "%" + out.fresh("pair")
    out.line(f"{pair} = cmpxchg {pointer}, {expected}, {new} {orderings}")
    return out.value(new.type, 1, f"extractvalue {{{spell(new.type)}, i1}} {pair}, 0")


def fence(out: Writer, access: Access) -> Operand:
    weak = access.order in (Order.PLAIN, Order.RELAXED)
    return out.value(VOID, 1, f"fence {Order.ACQ_REL if weak else access.order}")
