"""What `--check-memory` adds in front of each access."""

from translator.ir import I32, I64, VOID, Instruction, Op, Order, Space
from translator.targets.cpu.addresses import Address
from translator.targets.cpu.context import Context
from translator.targets.cpu.neighbours import Touch
from translator.targets.writer import constant


def emit_check(context: Context, access: Instruction) -> None:
    out, detail = context.out, access.attr
    if not access.args or detail.space in (Space.PARAM, Space.LOCAL):
        return
    touch = Touch.of(access)
    address = Address.of(context, touch)
    pointers = out.held(out.integer(address.pointer(address.vector())))
    # An atomic on 16 bits reads and exchanges the word around them.
    in_word = access.op is Op.COMPARE_EXCHANGE or (
        access.op is Op.LOAD and detail.order is not Order.PLAIN
    )
    size = 1 if in_word and touch.size == I32.size else touch.size
    writes = access.op not in (Op.LOAD, Op.LOAD_VECTOR)
    facts = (constant(I32, each) for each in (access.line, detail.space is Space.SHARED, writes))
    context.support("check_accesses", VOID, pointers, context.mask, constant(I64, size), *facts)
