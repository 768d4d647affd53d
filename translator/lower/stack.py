"""`alloca`, which takes its memory from a fixed area of the function's frame."""

from runtime.kernel_record import Fault
from translator.ir import I32, I64, Op, Space, Symbol
from translator.lower.emitter import Emitter
from translator.lower.forms import Form
from translator.lower.rules import rule
from translator.lower.terms import Term
from translator.ptx.constants import evaluate_integer

AREA_BYTES = 32 << 10
RECURSIVE_AREA_BYTES = 4 << 10
"""Each level of a recursion takes a whole area. CUDA's default for a whole stack is 1 KB."""


def _used(code: Emitter) -> Term:
    return Term(code, code.fetch(code.stack_used))


@rule("alloca u32|u64")
def allocate(code: Emitter, form: Form, d: str, size: str, alignment: str = "8") -> None:
    align = max(evaluate_integer(alignment), 8)
    if code.stack_area is None:
        recursive = code.source in code.program.module.callees_of(code.source)
        capacity = RECURSIVE_AREA_BYTES if recursive else AREA_BYTES
        code.stack_area = Symbol("alloca", Space.LOCAL, capacity, 16)
    area = code.stack_area
    area.align = max(area.align, align)
    start = _used(code) + (align - 1) & -align
    end = start + code.read(size, form.type).resize(I64).min(area.size + 1).resize(I32)
    with code.when((end > area.size).value):
        code.op(Op.TRAP, attr=Fault.STACK_OVERFLOW)
    code.assign(code.stack_used, end.value)
    code.write(d, Term(code, code.address(area)) + start)


@rule("stacksave u32|u64")
def save(code: Emitter, form: Form, d: str) -> None:
    code.write(d, _used(code))


@rule("stackrestore u32|u64")
def restore(code: Emitter, form: Form, a: str) -> None:
    code.assign(code.stack_used, code.read(a, form.type).resize(I32).value)
