"""Where every CUDA call arrives: it goes to its native shortcut if it has one, else to Python."""

from typing import Annotated

from runtime.api.hot.common import DECLINED, UNSETTLED
from runtime.api.table import EXPORTS
from runtime.core.records import LEGACY_STREAM, PER_THREAD_STREAM
from runtime.core.thread_record import this_thread
from runtime.interpreter import call_python
from runtime.native import Array, Record, Routine, address, call, native, record, static

REGISTER_WORDS = 6
FLOAT_OFFSETS = -16, -8
"""Where the first two floating-point arguments are, from the start of a call's frame."""
_SLOT_COUNT = len(EXPORTS)


@record
class Frame(Record):
    """A call's six register arguments, and then those on the stack."""

    words: Annotated[Array[int], 11]


@record
class Route(Record):
    shortcut: int
    per_thread: bool


@record
class Routes(Record):
    python: int
    settle: int
    slots: Annotated[Array[Route], _SLOT_COUNT]


ROUTES = static(Routes, "runtime.api.entry.routes")


@native
def _route(slot: int, frame: Frame) -> int:
    if slot >= _SLOT_COUNT:  # It is the address of another library's function.
        return call_python(ROUTES.python, slot, address(this_thread()), address(frame))
    thread, route = this_thread(), ROUTES.slots[slot]
    shortcut = route.shortcut
    if shortcut:
        thread.default_stream = PER_THREAD_STREAM if route.per_thread else LEGACY_STREAM
        w = frame.words
        result = call(
            shortcut, thread, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]
        )
        if result == UNSETTLED:
            return call_python(ROUTES.settle, slot, address(thread), 0)
        if result != DECLINED:
            return result
    return call_python(ROUTES.python, slot, address(thread), address(frame))


ENTRY = Routine(
    "zluda_runtime_entry",
    # The slot is in r11. The return address moves aside, so that the arguments are one array.
    """
    pop %rax
    push %r9
    push %r8
    push %rcx
    push %rdx
    push %rsi
    push %rdi
    mov %rsp, %rsi
    mov %r11, %rdi
    sub $24, %rsp
    movq %xmm0, 8(%rsp)
    movq %xmm1, 16(%rsp)
    push %rax
    call {route}
    pop %rcx
    add $72, %rsp
    push %rcx
    ret
    """,
    route=_route,
)
