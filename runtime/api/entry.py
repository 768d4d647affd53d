"""Where every CUDA call arrives: it goes to its native shortcut if it has one, else to Python."""

from typing import Annotated

from runtime.api.hot.common import DECLINED, UNSETTLED
from runtime.api.table import EXPORTS
from runtime.core.records import LEGACY_STREAM, PER_THREAD_STREAM
from runtime.core.thread_record import this_thread
from runtime.interpreter import call_python
from runtime.native import Array, Record, Routine, address, call, native, record, static, u32

REGISTER_WORDS = 6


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
    slots: Annotated[Array[Route], len(EXPORTS)]


ROUTES = static(Routes, "runtime.api.entry.routes")


@native
def _route(slot: u32, frame: Frame) -> int:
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
    # The slot is in r11d. The return address moves aside, so that the arguments are one array.
    """
    pop %rax
    push %r9
    push %r8
    push %rcx
    push %rdx
    push %rsi
    push %rdi
    mov %rsp, %rsi
    mov %r11d, %edi
    push %rax
    push %rax
    call {route}
    pop %rcx
    add $56, %rsp
    push %rcx
    ret
    """,
    route=_route,
)
