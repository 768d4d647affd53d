"""Patches modules where Frida cannot attach: under a debugger, or where `ptrace` is forbidden.

The C library's start-up code, which is in every module, calls `__gmon_start__` before the module's
constructors, if anybody defines it. The helper then says which bytes to write.
"""

from typing import Annotated

from interceptor.gate import entries, helpers, modules, refusals
from interceptor.helper import END_OF_WRITES, WRITES
from runtime import libc
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    i32,
    load,
    local,
    native,
    record,
    sizeof,
    static,
    store,
    u8,
)

_PATIENCE_MS = 300_000
_PAGE_MASK = -libc.PAGE
_NO_ANSWER = b"cannot take over CUDA calls: the locator did not answer"
_NOT_WRITABLE = b"cannot take over CUDA calls: the system forbids changing a program's code"


@record
class _State(Record):
    is_needed: bool


@record
class _Request(Record):
    text: Annotated[Array[u8], 80]


@record
class _Reader(Record):
    position: int


STATE = static(_State, "zluda.patching")


@native
def _before_constructors(caller: int) -> None:
    if not STATE.is_needed or entries.BOOT.thread == libc.pthread_self():
        return
    module = local(libc.AddressInfo)
    if libc.dladdr(caller, module) and modules.holds_cuda(module.base):
        saved_errno = load(i32, libc.errno_location())
        _patch(module.base)
        store(i32, libc.errno_location(), saved_errno)


@native
def _patch(base: int) -> None:
    request, stubs, entry = local(_Request), address(entries.STUBS), address(entries.LIBRARY_ENTRY)
    libc.snprintf(request, sizeof(_Request), b"%ld %ld %ld %ld", libc.getpid(), base, stubs, entry)
    answer = helpers.ask(address(b"writes"), address(request), _PATIENCE_MS)
    writes = libc.strstr(answer, WRITES)
    if writes == 0 or libc.strstr(writes, END_OF_WRITES) == 0:
        refusals.refuse(base, answer if writes == 0 and load(u8, answer) else address(_NO_ANSWER))
    elif _write(writes + libc.strlen(WRITES)):
        refusals.accept(base)
    else:
        refusals.refuse(base, address(_NOT_WRITABLE))
    libc.free(answer)


@native
def _write(numbers: int) -> bool:
    """Each write is an address, a size, the protection to leave behind, and the bytes."""
    reader = local(_Reader)
    reader.position = numbers
    start = _next_number(reader)
    while start != 0:
        end, page = start + _next_number(reader), start & _PAGE_MASK
        protection = _next_number(reader)
        if libc.mprotect(page, end - page, protection | libc.PROT_WRITE) != 0:
            return False
        for place in range(start, end):
            store(u8, place, _next_number(reader))
        libc.mprotect(page, end - page, protection)
        start = _next_number(reader)
    return True


@native
def _next_number(reader: _Reader) -> int:
    return libc.strtol(reader.position, reader, 10)


GMON_START = Routine("__gmon_start__", "mov (%rsp), %rdi\njmp {ours}", ours=_before_constructors)
