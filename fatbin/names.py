"""Demangles C++ names."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable
from functools import cache

_BACK_REFERENCE = re.compile(r"[ST][0-9A-Z]{0,2}_")
_MAX_WORST_CASE = 1 << 29


def demangle(name: str) -> str:
    """The name as source code spells it, or as it is if it is not a mangled one."""
    if not name.startswith("_Z") or not name.isascii():
        return name
    # References can nest, so that 300 crafted letters would expand to terabytes.
    repeats = Counter(_BACK_REFERENCE.findall(name)).values()
    if len(name) * math.prod(1 + count for count in repeats) > _MAX_WORST_CASE:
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
