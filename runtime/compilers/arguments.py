"""What both compilers take and give: lists of options, versions, and outputs in two calls."""

import ctypes
from collections.abc import Callable, Sequence

from runtime import libc
from runtime.api.parameters import Pointer, Ref

Foreign = Callable[..., int]


def read_options(count: int, options: Ref[Pointer]) -> list[str] | None:
    """None for a list that the compiler itself will refuse."""
    if count < 0 or (count and not options):
        return None
    pointers = options.get_all(count)
    return list(map(libc.text_at, pointers)) if all(pointers) else None


def pass_options(options: Sequence[str]) -> tuple[int, object]:
    """The count and the array."""
    texts = (option.encode(errors="surrogateescape") for option in options)
    return len(options), (ctypes.c_char_p * len(options))(*texts)


def version(ask: Foreign) -> tuple[int, int]:
    major, minor = ctypes.c_int32(), ctypes.c_int32()
    ask(ctypes.byref(major), ctypes.byref(minor))
    return major.value, minor.value


def fetch(ask_size: Foreign, ask_content: Foreign, handle: int) -> bytes:
    """An output, or nothing if there is none."""
    size = ctypes.c_uint64()
    if ask_size(handle, ctypes.byref(size)) or not size.value:
        return b""
    content = ctypes.create_string_buffer(size.value)
    return b"" if ask_content(handle, content) else content.raw
