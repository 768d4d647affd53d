"""Tells from an entry's address which function was called, and reaches NVIDIA's own."""

import ctypes
import os
import re
from collections.abc import Callable
from typing import Annotated, Any

from runtime import libc
from runtime.api.caller import Caller
from runtime.api.parameters import IMPLIED
from runtime.api.table import Export
from runtime.libraries.catalog import library_of
from runtime.native import load, u64

WRAPPED_ENTRY = b"\xff\x15\0\0\0\0"
"""`call *0(%rip)`, which starts a wrapped function. The address of its thunk follows."""
ORIGINAL_OFFSET = 16
"""Where in its thunk the function's displaced instructions are."""

_FOREIGN = ctypes.CFUNCTYPE(ctypes.c_int32)


def export_at(entry: int) -> Export:
    place = _place(entry)
    symbol = libc.text_at(place.symbol)
    library = library_of(symbol)
    assert library, "only the functions of the catalog's libraries are given entries"
    library.load()
    numbered = re.search(r"\.so\.(\d+)[.\d]*$", libc.text_at(place.file))
    major = int(numbered[1]) if numbered else max(library.majors, default=0)
    return library.export(symbol, major, entry)


class Original:
    """The library that is being called, as NVIDIA wrote it: `real.nvrtcGetPTX(program, text)`."""

    def __init__(self, caller: Caller) -> None:
        self._export = caller.export

    def __getattr__(self, name: str) -> Callable[..., int]:
        called = self._export
        handle = _handle(_place(called.slot).file)
        # The first nvJitLink has its functions only under names with the release in them.
        symbols = called.symbol.replace(called.meaning, name), name
        start = next(filter(None, (libc.dlsym(handle, os.fsencode(each)) for each in symbols)), 0)
        if not start:
            raise AttributeError(name)
        if ctypes.string_at(start, len(WRAPPED_ENTRY)) == WRAPPED_ENTRY:
            start = load(u64, start + len(WRAPPED_ENTRY)) + ORIGINAL_OFFSET
        return foreign(start)


Real = Annotated[Original, IMPLIED]


def foreign(start: int) -> Callable[..., int]:
    """The C function there, which gives a status. It takes integers, bytes and ctypes' objects."""
    return lambda *arguments: _FOREIGN(start)(*map(_as_argument, arguments))


def _as_argument(value: Any) -> Any:
    return ctypes.c_uint64(value) if isinstance(value, int) else value


def _place(entry: int) -> libc.AddressInfo:
    place = libc.AddressInfo()
    libc.dladdr(entry, place)
    return place


def _handle(path: int) -> int:
    return libc.dlmopen(libc.LM_ID_BASE, path, libc.RTLD_NOW | libc.RTLD_NOLOAD)
