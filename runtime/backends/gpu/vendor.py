"""Loading and calling a vendor's library inside the application. Needs no native code."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from runtime import libc
from runtime.backends.attributes import Attribute
from runtime.concurrency import SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, SignalSet
from runtime.native import Extern, i32

RTLD_NOW = 2
FEATURES = {
    Attribute.CAN_MAP_HOST_MEMORY: 1,
    Attribute.CONCURRENT_KERNELS: 1,
    Attribute.GLOBAL_L1_CACHE_SUPPORTED: 1,
    Attribute.GPU_OVERLAP: 1,
    Attribute.HOST_REGISTER_SUPPORTED: 1,
    Attribute.LOCAL_L1_CACHE_SUPPORTED: 1,
    Attribute.MANAGED_MEMORY: 1,
    Attribute.UNIFIED_ADDRESSING: 1,
}
"""What every GPU has, unless its back end says otherwise."""

_dlerror = Extern("dlerror")
_dlmopen = Extern("dlmopen")


class Function(Extern):
    """A function of one library, whatever else in the process has its name."""

    def __init__(self, handle: int, symbol: str, result: object = i32) -> None:
        super().__init__(symbol, result)
        self._handle = handle

    def _library(self) -> int:
        return self._handle


@contextmanager
def signals_blocked() -> Iterator[None]:
    """Threads that the library starts meanwhile leave the application's signals to it."""
    blocked, before = SignalSet(), SignalSet()
    libc.sigfillset(blocked)
    for number in SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV:
        libc.sigdelset(blocked, number)
    libc.pthread_sigmask(libc.SIG_SETMASK, blocked, before)
    try:
        yield
    finally:
        libc.pthread_sigmask(libc.SIG_SETMASK, before, 0)


def open_library(path: bytes) -> int:
    """Raises `OSError`. Unlike `dlopen`, this does not make the gate attach Frida."""
    _dlerror.address()  # A lookup would clear the error.
    if handle := _dlmopen(0, path, RTLD_NOW):
        return handle
    raise OSError(libc.text_at(_dlerror()))


def library_stamp(names: Iterable[str]) -> list[tuple[int, int]]:
    """Changes when one of those libraries is installed or updated, and loads none."""
    folders = ["", *(libc.setting("LD_LIBRARY_PATH") or "").split(":")]
    paths = [os.path.join(folder, name) for name in names for folder in folders]
    files = [os.stat(path) for path in (*paths, "/etc/ld.so.cache") if os.path.exists(path)]
    return sorted({(file.st_size, file.st_mtime_ns) for file in files})
