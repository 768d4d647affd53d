"""What the application is told when a kernel fails."""

from collections.abc import Callable
from typing import Protocol

from runtime.kernel_record import Fault
from runtime.native import Array, inline
from runtime.status import Status

CAUSES = {
    Fault.ILLEGAL_ADDRESS: "illegal memory access",
    Fault.MISALIGNED_ADDRESS: "misaligned access",
    Fault.TRAP: "it trapped",
    Fault.ASSERT: "an assertion failed",
    Fault.STACK_OVERFLOW: "its stack overflowed",
    Fault.BAD_CALL: "it called a pointer that is no function of that type",
    Fault.UNTRANSLATED_CALL: "it called a function whose PTX is not supported",
    Fault.OUT_OF_MEMORY: "there is no memory for its blocks",
}


class Request(Protocol):
    """A thread's call of a `Service`."""

    block: Array[int]
    thread: Array[int]
    operands: Array[int]


@inline
def status_of(fault: int) -> int:
    if fault in (Fault.ILLEGAL_ADDRESS, Fault.STACK_OVERFLOW) or fault >= Fault.OUTSIDE_ALLOCATION:
        return Status.ILLEGAL_ADDRESS
    if fault == Fault.MISALIGNED_ADDRESS:
        return Status.MISALIGNED_ADDRESS
    if fault in (Fault.BAD_CALL, Fault.UNTRANSLATED_CALL):
        return Status.INVALID_PC
    return Status.ASSERT if fault == Fault.ASSERT else Status.LAUNCH_FAILED


def failed_assertion(request: Request, read_text: Callable[[int], bytes]) -> bytes:
    """The line is laid out as on CUDA, since programs and people search for it."""
    condition, file, function = (read_text(request.operands[index]) for index in (0, 1, 3))
    line = request.operands[2] & 0xFFFFFFFF
    places = [where[axis] for where in (request.block, request.thread) for axis in range(3)]
    layout = b"%s:%d: %s: block: [%d,%d,%d], thread: [%d,%d,%d] Assertion `%s` failed.\n"
    return layout % (file, line, function, *places, condition)
