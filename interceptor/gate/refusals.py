"""Remembers which modules still hold NVIDIA's own cudart, and keeps those from finding a driver.

The reason is given only when such a cudart starts, so a program that never uses CUDA hears nothing.
"""

from interceptor.gate import modules
from runtime import libc
from runtime.native import (
    Record,
    address,
    atomic_exchange,
    atomic_load,
    atomic_store,
    local,
    native,
    record,
    sizeof,
    static,
)

EVERY_MODULE = 0


@record
class _Verdict(Record):
    base: int
    is_refused: bool
    message: int
    """It is 0 once it has been said."""
    earlier: int


@record
class _Verdicts(Record):
    latest: int


_VERDICTS = static(_Verdicts, "zluda.verdicts")


@native
def refuse(base: int, message: int) -> None:
    """Keep the module at `base` from loading a driver, and say `message` when it tries."""
    _add(base, libc.strdup(message))


@native
def accept(base: int) -> None:
    """Overrides the refusals so far."""
    _add(base, 0)


@native
def _add(base: int, message: int) -> None:
    verdict = _Verdict.at(libc.calloc(1, sizeof(_Verdict)))
    verdict.base, verdict.is_refused, verdict.message = base, message != 0, message
    verdict.earlier = _VERDICTS.latest
    atomic_store(_VERDICTS.latest, address(verdict))


@native
def bars(path: int, caller: int) -> bool:
    """Whether this call of `dlopen` is a refused cudart's search for the driver."""
    following, module = atomic_load(_VERDICTS.latest), local(libc.AddressInfo)
    if following == 0 or libc.strstr(path, b"libcuda.so") == 0 or not libc.dladdr(caller, module):
        return False
    while following != 0 and modules.holds_cuda(module.base):
        verdict = _Verdict.at(following)
        if verdict.base in (module.base, EVERY_MODULE):
            message = atomic_exchange(verdict.message, 0)
            if message != 0:
                libc.dprintf(libc.STANDARD_ERROR, b"zluda: %s\n", message)
            return verdict.is_refused
        following = verdict.earlier
    return False


@native
def find_no_driver() -> int:
    """Stands for `dlopen`. cudart then answers every call with cudaErrorInsufficientDriver."""
    return libc.dlmopen(libc.LM_ID_BASE, b"/dev/null/libcuda.so.1", libc.RTLD_NOW)
