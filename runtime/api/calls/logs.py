"""CUDA's log of errors, which has a line for each call that has failed."""

from __future__ import annotations

import ctypes
from collections import deque
from itertools import count

from runtime.api.declare import also, api
from runtime.api.error_names import error_name
from runtime.api.parameters import OptionalRef, Pointer, Ref, write_text
from runtime.api.table import CUDA, Export
from runtime.core.handles import Handled
from runtime.native import u32, u64
from runtime.status import CudaError, Status, require

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t)
_ERROR_LEVEL = 0

_numbers = count()
_lines: deque[tuple[int, str]] = deque(maxlen=100)
_listeners: dict[Listener, None] = {}


class Listener(Handled):
    invalid = Status.INVALID_VALUE

    def __init__(self, function: int, argument: int) -> None:
        super().__init__()
        self.function = _CALLBACK(function)
        self.argument = argument


def log_failure(export: Export, status: int) -> None:
    line = f"{export.family} has failed with {error_name(status, export.library == CUDA)}"
    _lines.append((next(_numbers), f"{line}\n"))
    for listener in list(_listeners):
        listener.function(listener.argument, _ERROR_LEVEL, line.encode(), len(line))


@api
@also("cuLogsRegisterCallback")
def cudaLogsRegisterCallback(
    function: Pointer, argument: Pointer, result: OptionalRef[Listener]
) -> None:
    require(function)
    _listeners[listener := Listener(function, argument)] = None
    result.set(listener)


@api
@also("cuLogsUnregisterCallback")
def cudaLogsUnregisterCallback(listener: Listener) -> None:
    listener.destroy()
    del _listeners[listener]


@api
@also("cuLogsCurrent")
def cudaLogsCurrent(position: Ref[u32], flags: u32) -> None:
    require(flags == 0)
    position.set(_lines[-1][0] + 1 if _lines else 0)


@api
@also("cuLogsDumpToMemory")
def cudaLogsDumpToMemory(
    position: OptionalRef[u32], buffer: Pointer, size: Ref[u64], flags: u32
) -> None:
    """If there is no room for all, the newest lines are given."""
    require(buffer)
    lines, room = _take(position, flags), size.get()
    fitting = deque(lines)
    while fitting and sum(map(len, fitting)) >= room:
        fitting.popleft()
    size.set(write_text(buffer, room, "".join(fitting)))
    require(fitting or not lines)


@api
@also("cuLogsDumpToFile")
def cudaLogsDumpToFile(position: OptionalRef[u32], path: str, flags: u32) -> None:
    try:
        with open(path, "wb") as file:
            file.write("".join(_take(position, flags)).encode())
    except OSError:
        raise CudaError(Status.INVALID_VALUE) from None


def _take(position: Ref[u32], flags: int) -> list[str]:
    first = position.get() if position else 0
    cudaLogsCurrent(position, flags)
    return [line for number, line in list(_lines) if number >= first]
