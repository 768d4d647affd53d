"""Demangles C++ names."""

import ctypes
from collections.abc import Callable
from functools import cache


def demangle(name: str) -> str:
    """The name as source code spells it, or as it is if it is not a mangled one."""
    if not name.startswith("_Z") or not name.isascii():
        return name
    decode, free = _functions()
    result = decode(name.encode(), None, None, None)
    if not result:
        return name
    text = ctypes.string_at(result).decode(errors="replace")
    free(result)
    return text


@cache
def _functions() -> tuple[Callable[..., int | None], Callable[[int], None]]:
    library = ctypes.CDLL("libstdc++.so.6")
    decode, free = library["__cxa_demangle"], library["free"]
    decode.restype = ctypes.c_void_p
    free.argtypes, free.restype = [ctypes.c_void_p], None
    return decode, free
