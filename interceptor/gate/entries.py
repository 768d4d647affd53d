"""Where every CUDA call arrives. Stub `i` jumps through slot `i`; the first call boots the runtime.

A stub passes its number in r11, which no calling convention uses for an argument. The functions
of the other libraries are too many to number: each calls `LIBRARY_ENTRY`, which passes its address
through the first slot.
"""

from typing import Annotated

from interceptor.gate import constants
from runtime import libc
from runtime.api.table import CUDART, EXPORTS, exports
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    atomic_load,
    i32,
    load,
    native,
    record,
    static,
    store,
)

SLOTS_SYMBOL, BOOT_SYMBOL = "zluda.slots", "zluda.boot"
STUB_BYTES = 16
CALL_BYTES = 6
"""The length of the indirect call with which a library's function starts."""
UNKNOWN_SLOT = len(EXPORTS)
"""Serves every function that is newer than the table. It takes the function's name."""

_INITIALIZATION_ERROR, _NOT_SUPPORTED = 3, 801
_ERROR_NAME_SLOT = exports(CUDART)["cudaGetErrorName"].slot
_ERROR_STRING_SLOT = exports(CUDART)["cudaGetErrorString"].slot


@record
class Slots(Record):
    targets: Annotated[Array[int], UNKNOWN_SLOT + 1]


@record
class Boot(Record):
    thread: int
    """The thread that is booting the private interpreter, whose `dlopen` calls are our own."""
    observer: int
    """The runtime's function for `zluda attach`. It is set once the runtime has started."""
    has_failed: bool


SLOTS = static(Slots, SLOTS_SYMBOL)
BOOT = static(Boot, BOOT_SYMBOL)


@native
def prepare() -> None:
    _fill(address(_FIRST_CALL))
    SLOTS.targets[UNKNOWN_SLOT] = address(_call_unknown)


@native
def boot() -> int:
    """Start the runtime unless that was done, and give its observer, or 0 if it cannot start.

    The library's initializer does the work, so the loader's lock is the only one taken. With a
    lock of our own, a constructor that calls CUDA could deadlock against another thread's boot.
    """
    if atomic_load(BOOT.observer) == 0 and not BOOT.has_failed:
        saved_errno = load(i32, libc.errno_location())
        if libc.dlmopen(libc.LM_ID_BASE, address(constants.RUNTIME_LIBRARY), libc.RTLD_NOW) == 0:
            libc.dprintf(libc.STANDARD_ERROR, b"zluda: cannot start: %s\n", libc.dlerror())
        if atomic_load(BOOT.observer) == 0:
            _fill(address(_fail))
            SLOTS.targets[_ERROR_NAME_SLOT] = address(_failure_name)
            SLOTS.targets[_ERROR_STRING_SLOT] = address(_failure_string)
            BOOT.has_failed = True
        store(i32, libc.errno_location(), saved_errno)
    return BOOT.observer


@native
def _fill(target: int) -> None:
    for slot in range(UNKNOWN_SLOT):
        SLOTS.targets[slot] = target


@native
def _fail() -> i32:
    return _INITIALIZATION_ERROR


@native
def _failure_name() -> int:
    return address(b"cudaErrorInitializationError")


@native
def _failure_string() -> int:
    return address(b"initialization error")


@native
def _call_unknown(name: int) -> i32:
    libc.dprintf(libc.STANDARD_ERROR, b"zluda: %s is not implemented\n", name)
    return _NOT_SUPPORTED


STUBS = Routine(
    "zluda.stubs",
    """
    .set .Lslot, 0
    .rept {count}
    mov $.Lslot, %r11d
    jmp *{slots} + 8 * .Lslot(%rip)
    .fill {padding}, 1, 0xcc
    .set .Lslot, .Lslot + 1
    .endr
    """,
    count=UNKNOWN_SLOT + 1,
    padding=STUB_BYTES - 12,
    slots=SLOTS,
)

LIBRARY_ENTRY = Routine(
    "zluda.library_entry",
    """
    pop %r11
    sub ${call_bytes}, %r11
    jmp *{slots}(%rip)
    """,
    call_bytes=CALL_BYTES,
    slots=SLOTS,
)

_FIRST_CALL = Routine(
    "zluda.first_call",
    """
    .irp register, rdi, rsi, rdx, rcx, r8, r9, r11
    push %\\register
    .endr
    sub $128, %rsp
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\\number, 16 * \\number(%rsp)
    .endr
    call {boot}
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \\number(%rsp), %xmm\\number
    .endr
    add $128, %rsp
    .irp register, r11, r9, r8, rcx, rdx, rsi, rdi
    pop %\\register
    .endr
    lea {slots}(%rip), %r10
    xor %eax, %eax
    cmp ${count}, %r11
    cmovb %r11, %rax
    jmp *(%r10, %rax, 8)
    """,
    boot=boot,
    count=UNKNOWN_SLOT,
    slots=SLOTS,
)
