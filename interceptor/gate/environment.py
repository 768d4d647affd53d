"""Smooths over what LD_PRELOAD and LD_LIBRARY_PATH would otherwise get wrong."""

from typing import Annotated

from interceptor.gate import constants
from interceptor.gate.helpers import entry_count
from runtime import libc
from runtime.native import (
    Array,
    Record,
    Routine,
    address,
    call,
    i32,
    load,
    local,
    native,
    record,
    static,
    u8,
    u64,
)

_LIBRARY_PATH = b"LD_LIBRARY_PATH="
_NAME_LENGTH = len(_LIBRARY_PATH)
_MOST_VARIABLES = 2048
_LONGEST_PATH = 16 << 10


@record
class _Next(Record):
    execve: int


@record
class _Copy(Record):
    """On the stack, because the child of `vfork` must not allocate."""

    entries: Annotated[Array[int], _MOST_VARIABLES]
    library_path: Annotated[Array[u8], _LONGEST_PATH]


_NEXT = static(_Next, "zluda.next")


@native
def prepare() -> None:
    """Done ahead, because the child of `vfork` must not take the loader's lock either."""
    _NEXT.execve = libc.dlsym(libc.RTLD_NEXT, b"execve")


@native
def _execve(path: int, arguments: int, environment: int) -> i32:
    """Keeps the stand-ins on the library path when a start-up script replaces that path."""
    count = entry_count(environment)
    for index in range(count if count < _MOST_VARIABLES else 0):
        entry = load(u64, environment + 8 * index)
        if libc.strncmp(entry, _LIBRARY_PATH, _NAME_LENGTH) == 0 and _lacks_ours(entry):
            return _execve_with_stand_ins(path, arguments, environment, index)
    return i32(call(_NEXT.execve, path, arguments, environment))


@native
def _lacks_ours(entry: int) -> bool:
    ours = address(constants.LIBRARY_FOLDER)
    fits = libc.strlen(entry) + libc.strlen(ours) + 2 <= _LONGEST_PATH
    return fits and libc.strstr(entry, ours) == 0


@native
def _execve_with_stand_ins(path: int, arguments: int, environment: int, changed: int) -> i32:
    copy = local(_Copy)
    for index in range(entry_count(environment)):
        copy.entries[index] = load(u64, environment + 8 * index)
    end = libc.stpcpy(address(copy.library_path), copy.entries[changed])
    # An empty element would mean the current folder.
    if end - address(copy.library_path) > _NAME_LENGTH:
        end = libc.stpcpy(end, b":")
    libc.stpcpy(end, address(constants.LIBRARY_FOLDER))
    copy.entries[changed] = address(copy.library_path)
    return i32(call(_NEXT.execve, path, arguments, copy))


@native
def _sanitizer_options() -> int:
    """AddressSanitizer would refuse to follow the gate, and take the interpreter for a leak."""
    return address(b"verify_asan_link_order=0:detect_leaks=0")


EXECVE = Routine("execve", "jmp {ours}", ours=_execve)
SANITIZER_OPTIONS = Routine("__asan_default_options", "jmp {ours}", ours=_sanitizer_options)
